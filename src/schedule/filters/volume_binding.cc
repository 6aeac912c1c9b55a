#include "schedule/filters/volume_binding.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

// A claim that is not bound until its pod is placed, and the existing volume that it would take on each node.
struct WaitingClaim {
  ClaimId id{};
  absl::flat_hash_map<NodeId, const Volume*> volume_on;
  NodeSet unmatched;  // the nodes on which it has to be provisioned
};

NodeSet restricted(NodeSet nodes, const std::optional<NodeSelector>& selector, Cluster& cluster) {
  if (selector) nodes &= cluster.nodes().matching(*selector);
  return nodes;
}

// Returns those of `nodes` that can reach a bound volume. A node that has migrated the volume's in-tree
// plugin is tested against the translated affinity.
NodeSet reaching(const NodeSet& nodes, const Volume& volume, Cluster& cluster) {
  NodeSet result = restricted(nodes, volume.node_affinity, cluster);
  if (!volume.migration) return result;
  const Volume::Migration& migration = *volume.migration;
  const NodeSet translated = restricted(nodes, migration.node_affinity, cluster);
  nodes.for_each([&](NodeId node) {
    if (translated.contains(node) != result.contains(node) &&
        absl::c_linear_search(cluster.nodes()[node].csi.migrated_plugins, migration.plugin))
      result.set(node, translated.contains(node));
  });
  return result;
}

// Matches the pod's waiting claims to existing volumes on each of `nodes`. The claims are in kube-scheduler's
// order: first those that have a selected node, then the others from the smallest to the largest.
std::vector<WaitingClaim> match_waiting_claims(Cluster& cluster, PodId pod, const NodeSet& nodes) {
  const VolumeLedger& ledger = cluster.volumes();
  std::vector<WaitingClaim> waiting;
  for (const ClaimId id : cluster.state(pod).claims) {
    if (ledger[id].waits_for_pod()) waiting.push_back({id, {}, nodes});
  }
  const auto order = [&](const WaitingClaim& claim) {
    const ClaimState& state = ledger[claim.id];
    return state.binding.selected_node.empty() ? state.claim.traits.size.in_units() : -1;
  };
  absl::c_stable_sort(waiting,
                      [&](const WaitingClaim& a, const WaitingClaim& b) { return order(a) < order(b); });
  for (WaitingClaim& claim : waiting) {
    if (!ledger[claim.id].binding.selected_node.empty()) continue;
    for (const Volume* volume : ledger.volumes_for(claim.id)) {
      restricted(claim.unmatched, volume->node_affinity, cluster).for_each([&](NodeId node) {
        const bool taken = absl::c_any_of(waiting, [&](const WaitingClaim& other) {
          const auto choice = other.volume_on.find(node);
          return choice != other.volume_on.end() && choice->second == volume;
        });
        if (taken) return;
        claim.volume_on[node] = volume;
        claim.unmatched.erase(node);
      });
    }
  }
  return waiting;
}

NodeSet nodes_served_by(const StorageCapacity& capacity, const ClaimState& state, Cluster& cluster) {
  if (capacity.storage_class != state.storage_class->name || !capacity.nodes ||
      capacity.largest_volume < state.claim.traits.size)
    return {};
  return capacity.nodes->empty() ? cluster.nodes().present()
                                 : cluster.nodes().matching(NodeSelector::of(*capacity.nodes));
}

// Returns the nodes for which a CSIStorageCapacity has room for the claim, or all nodes if its driver does
// not report capacity.
NodeSet nodes_with_capacity(Cluster& cluster, const ClaimState& state) {
  const Storage& storage = cluster.volumes().storage();
  if (!absl::c_linear_search(storage.drivers_reporting_capacity, state.storage_class->provisioner)) {
    return cluster.nodes().present();
  }
  NodeSet nodes;
  for (const StorageCapacity& capacity : storage.capacities)
    nodes |= nodes_served_by(capacity, state, cluster);
  return nodes;
}

// A filter that rejects the nodes which cannot reach the pod's bound volumes, or on which a waiting claim can
// be neither bound nor provisioned. The constructor works out the result for every node.
class VolumeBindingFilter final : public Filter {
 public:
  VolumeBindingFilter(Cluster& cluster, PodId pod) {
    const NodeSet& all = cluster.nodes().present();
    NodeSet promised = all;
    reachable_ = all;
    for (const ClaimId id : cluster.state(pod).claims) {
      const ClaimState& state = cluster.volumes()[id];
      if (const Volume* volume = state.binding.volume) reachable_ = reaching(reachable_, *volume, cluster);
      if (state.waits_for_pod() && !state.binding.selected_node.empty()) {
        promised &= cluster.nodes().matching(NodeSelector::named(state.binding.selected_node));
      }
    }
    unbindable_ = all;
    unbindable_ -= promised;
    for (WaitingClaim& claim : match_waiting_claims(cluster, pod, promised)) {
      provision(cluster, cluster.volumes()[claim.id], std::move(claim.unmatched));
    }
  }

  Reasons check(NodeId node) override {
    Reasons reasons;
    if (!reachable_.contains(node)) reasons.push_back({ReasonCode::volume_affinity});
    if (unbindable_.contains(node)) reasons.push_back({ReasonCode::no_volume_to_bind});
    if (lacking_capacity_.contains(node)) reasons.push_back({ReasonCode::no_storage_capacity});
    return reasons;
  }

  void narrow(NodeSet& nodes) override {
    nodes &= reachable_;
    nodes -= unbindable_;
    nodes -= lacking_capacity_;
  }

  // Nothing needs updating, because the Scheduler makes new filters for a pod with claims after every change.
  void apply(const Change& /*change*/) override {}

 private:
  // Records on which of `nodes` the claim cannot be provisioned. On each node, only the first claim that
  // fails gives a reason.
  void provision(Cluster& cluster, const ClaimState& state, NodeSet nodes) {
    nodes -= unbindable_;
    nodes -= lacking_capacity_;
    NodeSet allowed;
    if (state.storage_class->can_provision())
      allowed = restricted(nodes, state.storage_class->allowed_topologies, cluster);
    nodes -= allowed;
    unbindable_ |= nodes;
    allowed -= nodes_with_capacity(cluster, state);
    lacking_capacity_ |= allowed;
  }

  NodeSet reachable_;
  NodeSet unbindable_;
  NodeSet lacking_capacity_;
};

std::string why_unbound(const ClaimState& state) {
  const VolumeClaim& claim = state.claim;
  const std::string class_name = claim.traits.storage_class.value_or("");
  if (!claim.volume_name.empty())
    return fmt::format("claim {} is not yet bound to volume {}", claim.name, claim.volume_name);
  if (class_name.empty())
    return fmt::format("claim {} has no volume, and the input has no default StorageClass for it",
                       claim.name);
  if (state.storage_class == nullptr)
    return fmt::format("claim {} needs StorageClass {}, which is not in the input", claim.name, class_name);
  return fmt::format("claim {} waits for StorageClass {} to provision it, in a zone that cannot be known yet",
                     claim.name, class_name);
}

// The filter of kube-scheduler's VolumeBinding plugin. The declarations take the binding of the pod's own
// claims as given; the explorer keeps those bindings in its states.
class VolumeBindingPlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    if (incoming.cluster.state(incoming.id).claims.empty()) return;
    filters.push_back(std::make_unique<VolumeBindingFilter>(incoming.cluster, incoming.id));
  }

  [[nodiscard]] Reads reads(const Cluster& cluster, PodId pod) const override {
    return cluster.state(pod).claims.empty() ? Reads::node : Reads::conflicting_pods;
  }

  // Another pod with a claim may take the existing volume that one of this pod's claims would bind to.
  [[nodiscard]] Conflict conflict(const Cluster& cluster, PodId pod, PodId other) const override {
    const VolumeLedger& ledger = cluster.volumes();
    const auto wants_existing_volume = [&](ClaimId claim) {
      return ledger[claim].waits_for_pod() && !ledger.volumes_for(claim).empty();
    };
    return !cluster.state(other).claims.empty() &&
                   absl::c_any_of(cluster.state(pod).claims, wants_existing_volume)
               ? Conflict::any_node
               : Conflict::none;
  }

  // Nodes differ only in which existing volumes they can reach, so all are equivalent unless a claim could
  // bind to such a volume.
  [[nodiscard]] std::optional<std::uint64_t> node_key(const Cluster& cluster, PodId pod,
                                                      NodeId /*node*/) const override {
    return conflict(cluster, pod, pod) == Conflict::none ? std::optional<std::uint64_t>(0) : std::nullopt;
  }
};

}  // namespace

std::optional<PreFilterReason> prefilter_claims(const Cluster& cluster, PodId pod) {
  // The fault that comes first in kube-scheduler's order of checks is the one that it reports.
  enum class Check : std::uint8_t { existence, health, binding, volume, passed };
  Check earliest = Check::passed;
  std::optional<PreFilterReason> prefilter_reason;
  const auto refuse = [&](Check check, const std::string& text, const std::string& detail = "") {
    if (check >= earliest) return;
    earliest = check;
    prefilter_reason = {BlockerRule::volume, text, detail.empty() ? text : detail};
  };
  for (const ClaimId id : cluster.state(pod).claims) {
    const ClaimState& state = cluster.volumes()[id];
    const VolumeClaim& claim = state.claim;
    if (!state.exists && state.binding.volume == nullptr) {
      refuse(Check::existence, fmt::format(R"(persistentvolumeclaim "{}" not found)", claim.name));
    } else if (claim.phase == ClaimPhase::lost) {
      refuse(Check::health,
             fmt::format(R"(persistentvolumeclaim "{}" bound to non-existent persistentvolume "{}")",
                         claim.name, claim.volume_name));
    } else if (claim.deleting) {
      refuse(Check::health, fmt::format(R"(persistentvolumeclaim "{}" is being deleted)", claim.name));
    } else if (!state.bound() && !state.waits_for_pod()) {
      refuse(Check::binding, "pod has unbound immediate PersistentVolumeClaims", why_unbound(state));
    } else if (state.bound() && state.binding.volume == nullptr) {
      refuse(Check::volume, fmt::format(R"(persistentvolume "{}" not found)", claim.volume_name));
    }
  }
  return prefilter_reason;
}

std::map<NodeId, std::map<std::string, StorageUse>> storage_use_of_waiting_claims(Cluster& cluster,
                                                                                  PodId pod) {
  std::map<NodeId, std::map<std::string, StorageUse>> existing;
  std::map<NodeId, std::map<std::string, StorageUse>> provisioned;
  const Storage& storage = cluster.volumes().storage();
  for (const WaitingClaim& claim : match_waiting_claims(cluster, pod, cluster.nodes().present())) {
    const ClaimState& state = cluster.volumes()[claim.id];
    const std::int64_t size = state.claim.traits.size.in_units();
    for (const auto& [node, volume] : claim.volume_on) {
      StorageUse& use = existing[node][state.storage_class->name];
      use = {use.requested + size, use.capacity + volume->traits.size.in_units()};
    }
    NodeSet left = claim.unmatched;
    for (const StorageCapacity& capacity : storage.capacities) {
      NodeSet nodes = nodes_served_by(capacity, state, cluster);
      nodes &= left;
      left -= nodes;
      nodes.for_each([&](NodeId node) {
        StorageUse& use = provisioned[node][state.storage_class->name];
        use = {use.requested + size, capacity.largest_volume.in_units()};
      });
    }
  }
  existing.merge(provisioned);
  return existing;
}

void bind_waiting_claims(Cluster& cluster, PodId pod, NodeId node) {
  if (cluster.state(pod).claims.empty()) return;
  NodeSet only;
  only.insert(node);
  for (const WaitingClaim& claim : match_waiting_claims(cluster, pod, only)) {
    const unsigned modes = cluster.volumes()[claim.id].claim.traits.access_modes;
    if (!claim.volume_on.empty()) {
      cluster.bind_claim(claim.id, {claim.volume_on.begin()->second, ""});
    } else if ((modes & (access::kReadWriteMany | access::kReadOnlyMany)) == 0) {
      // Only the driver knows which nodes can reach a new volume, so it is assumed to stay on this node. A
      // claim that many nodes may mount is left unrestricted.
      cluster.bind_claim(claim.id, {nullptr, cluster.nodes()[node].name});
    }
  }
}

std::unique_ptr<FilterPlugin> make_volume_binding_plugin() { return std::make_unique<VolumeBindingPlugin>(); }

}  // namespace kubestow::schedule
