#include "schedule/filters/resources.h"

#include <absl/algorithm/container.h>

#include "schedule/filters/plugin.h"
#include "schedule/kernels.h"

namespace kubestow::schedule {
namespace {

bool is_ignored(const std::string& resource, const Profile& profile) {
  const std::size_t slash = resource.find('/');
  const bool extended = slash != std::string::npos && resource.find("kubernetes.io/") == std::string::npos;
  return extended && (absl::c_linear_search(profile.ignored_resources, resource) ||
                      absl::c_linear_search(profile.ignored_resource_groups, resource.substr(0, slash)));
}

// A filter that rejects the nodes with too little free of some requested resource, or with no free pod slot.
class ResourceFilter final : public NodeLocalFilter {
 public:
  explicit ResourceFilter(const IncomingPod& incoming) : NodeLocalFilter(incoming.cluster) {
    const ResourceTable& table = incoming.cluster.resources();
    for (const auto& [resource, amount] : checked_requests(incoming.cluster, incoming.id)) {
      needs_.push_back(
          {resource, {table.allocatable(resource).data(), table.requested(resource).data(), amount, 1}});
    }
  }

  Reasons check(NodeId node) override {
    Reasons reasons;
    for (const auto& [resource, demand, supposed] : needs_) {
      const std::int64_t allocatable = demand.allocatable[index_of(node)];
      if (demand.request + demand.used[index_of(node)] + supposed <= allocatable) continue;
      const ReasonCode lack = demand.request > allocatable &&
                                      cluster().snapshot().version.has(Feature::oversized_request_is_final)
                                  ? ReasonCode::resource_too_small
                                  : ReasonCode::resource_in_use;
      reasons.push_back({resource == ResourceId::pods ? ReasonCode::too_many_pods : lack, resource});
    }
    return reasons;
  }

  void suppose(const Change& change) override {
    const Footprint& footprint = cluster().shape(change.pod).footprint;
    for (Need& need : needs_) need.supposed += change.sign * footprint.request(need.resource);
  }

 private:
  // The request for one resource. `supposed` is what the supposed changes add to the checked node's usage.
  struct Need {
    ResourceId resource;
    kernel::Demand demand;
    std::int64_t supposed = 0;
  };

  void narrow_afresh(NodeSet& nodes) override {
    for (const Need& need : needs_) {
      kernel::keep_nodes_with_room(need.demand, cluster().resources().assured_room(need.resource).data(),
                                   nodes.words());
    }
  }

  absl::InlinedVector<Need, 4> needs_;
};

// The filter of kube-scheduler's NodeResourcesFit plugin.
class ResourcePlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    filters.push_back(std::make_unique<ResourceFilter>(incoming));
  }

  [[nodiscard]] Reads reads(const Cluster& /*cluster*/, PodId /*pod*/) const override {
    return Reads::free_resources;
  }

  [[nodiscard]] bool is_final(ReasonCode /*code*/) const override { return true; }
};

}  // namespace

const std::vector<ResourceAmount>& checked_requests(const Cluster& cluster, PodId pod) {
  const Shape& shape = cluster.shape(pod);
  const Profile* profile = shape.profile;
  if (profile == nullptr || (profile->disabled_filters.empty() && profile->ignored_resources.empty() &&
                             profile->ignored_resource_groups.empty()))
    return shape.footprint.requests;
  struct Checked {
    std::vector<ResourceAmount> requests;
  };
  const auto without_ignored = [&] {
    Checked checked{shape.footprint.requests};
    std::erase_if(checked.requests, [&](const ResourceAmount& request) {
      return !profile->runs_filter("NodeResourcesFit") ||
             is_ignored(cluster.resources().name(request.resource), *profile);
    });
    return checked;
  };
  return shape.memo.get<Checked>(without_ignored).requests;
}

int copies_that_fit(const Cluster& cluster, PodId pod, NodeId node, int most) {
  const ResourceTable& table = cluster.resources();
  std::int64_t copies = most;
  for (const auto& [resource, amount] : checked_requests(cluster, pod))
    copies = std::min(copies, (table.allocatable(resource)[node] - table.requested(resource)[node]) / amount);
  return static_cast<int>(std::max<std::int64_t>(copies, 0));
}

std::unique_ptr<FilterPlugin> make_resource_plugin() { return std::make_unique<ResourcePlugin>(); }

}  // namespace kubestow::schedule
