#include "schedule/filters/devices.h"

#include <absl/algorithm/container.h>

#include "schedule/device_allocator.h"
#include "schedule/filters/plugin.h"
#include "workload/devices.h"

namespace kubestow::schedule {
namespace {

// A filter that rejects the nodes on which the pod's claims cannot all be allocated, or which cannot reach
// the devices of a claim that is allocated already.
class DeviceFilter final : public Filter {
 public:
  DeviceFilter(const Cluster& cluster, PodId pod)
      : cluster_(cluster), claims_(cluster.device_claims_of(pod)) {}

  Reasons check(NodeId id) override {
    const Node& node = cluster_.nodes()[id];
    const AllocationResult::Outcome outcome = allocate_devices(cluster_.devices(), claims_, node, id).outcome;
    if (outcome == AllocationResult::Outcome::timed_out) return {{ReasonCode::device_search_too_long}};
    if (outcome != AllocationResult::Outcome::allocated) return {{ReasonCode::no_devices}};
    const bool is_out_of_reach = absl::c_any_of(claims_, [&](DeviceClaimId claim) {
      const AllocationPtr& allocation = cluster_.devices()[claim].allocation;
      return allocation && allocation->status.nodes &&
             !allocation->status.nodes->matches(node.name, node.labels);
    });
    return is_out_of_reach ? Reasons{{ReasonCode::devices_elsewhere}} : Reasons{};
  }

  void narrow(NodeSet& nodes) override {
    nodes.for_each([&](NodeId node) { nodes.set(node, check(node).empty()); });
  }

  // The filter reads the ledger itself. To preemption, a victim's devices stay in use.
  void apply(const Change& /*change*/) override {}

 private:
  const Cluster& cluster_;
  std::vector<DeviceClaimId> claims_;
};

// The filter of kube-scheduler's DynamicResources plugin.
class DevicePlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    if (!incoming.cluster.device_claims_of(incoming.id).empty())
      filters.push_back(std::make_unique<DeviceFilter>(incoming.cluster, incoming.id));
  }

  [[nodiscard]] Reads reads(const Cluster& cluster, PodId pod) const override {
    return cluster.device_claims_of(pod).empty() ? Reads::node : Reads::conflicting_pods;
  }

  [[nodiscard]] Conflict conflict(const Cluster& cluster, PodId pod, PodId other) const override {
    if (cluster.device_claims_of(other).empty()) return Conflict::none;
    return workload::depends_on_choice_of_devices(cluster.pod(pod), cluster.snapshot()) ? Conflict::any_node
                                                                                        : Conflict::same_node;
  }

  [[nodiscard]] std::optional<std::uint64_t> node_key(const Cluster& cluster, PodId /*pod*/,
                                                      NodeId node) const override {
    return cluster.nodes()[node].device_slices.empty() && !cluster.devices().has_shared_slices()
               ? std::optional<std::uint64_t>(0)
               : std::nullopt;
  }
};

}  // namespace

std::optional<PreFilterReason> prefilter_device_claims(const Cluster& cluster, PodId pod) {
  using Stage = PreFilterReason::Stage;
  for (const DeviceClaimId claim : cluster.device_claims_of(pod)) {
    const DeviceClaimState& state = cluster.devices()[claim];
    if (state.spec == nullptr || (state.stored != nullptr && state.stored->deleting))
      return PreFilterReason{BlockerRule::device, "",
                             "its ResourceClaim " + state.name + " does not exist, or is being deleted",
                             Stage::before_queue};
  }
  for (const DeviceClaimId claim : cluster.device_claims_of(pod)) {
    const DeviceClaimState& state = cluster.devices()[claim];
    if (const std::string text = missing_device_class(*state.spec, cluster.snapshot().devices);
        !text.empty() && !state.allocation)
      return PreFilterReason{BlockerRule::device, text, text, Stage::device_claims};
  }
  return std::nullopt;
}

std::optional<PreFilterReason> device_error_among(const Cluster& cluster, PodId pod, const NodeSet& nodes) {
  for (const NodeId node : nodes.to_vector()) {
    const std::string error =
        allocate_devices(cluster.devices(), cluster.device_claims_of(pod), cluster.nodes()[node], node).error;
    if (!error.empty())
      return PreFilterReason{BlockerRule::device, "running \"DynamicResources\" filter plugin: " + error,
                             error, PreFilterReason::Stage::error};
  }
  return std::nullopt;
}

bool may_deallocate(const Cluster& cluster, PodId pod, DeviceClaimId claim) {
  const DeviceClaimState& state = cluster.devices()[claim];
  return state.allocation && state.users == 0 && state.stored != nullptr &&
         absl::c_all_of(state.stored->reserved_for,
                        [&](const std::string& name) { return name == cluster.pod(pod).name; });
}

std::unique_ptr<FilterPlugin> make_device_plugin() { return std::make_unique<DevicePlugin>(); }

}  // namespace kubestow::schedule
