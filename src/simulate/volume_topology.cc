#include "simulate/volume_topology.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>

#include "simulate/transitions.h"

namespace kubestow::simulate {
namespace {

// Guesses from a provisioner's name whether its volumes are disks on the node itself. This is a heuristic:
// only the driver knows from where its volumes can be used.
bool provisions_on_node(const std::string& provisioner) {
  return absl::c_any_of(std::array{"local", "hostpath", "lvm", "zfs"},
                        [&](const char* word) { return absl::StrContains(provisioner, word); });
}

// Whether the claim's volume is, or will be, attached to one node at a time.
bool attaches_to_one_node(const schedule::ClaimState& state, const Storage& storage) {
  const std::string driver = state.binding.volume != nullptr ? state.binding.volume->driver
                             : state.waits_for_pod()         ? state.storage_class->driver
                                                             : "";
  const auto modes = state.binding.volume != nullptr ? state.binding.volume->traits.access_modes
                                                     : state.claim.traits.access_modes;
  return modes == access::kReadWriteOnce && !driver.empty() &&
         !absl::c_linear_search(storage.drivers_without_attachment, driver);
}

// See VolumeTopology::exclusive_claim().
std::string find_exclusive_claim(const StateLayout& layout, const schedule::Cluster& cluster,
                                 const std::vector<PodId>& examples) {
  if (!layout.scenario.rolls(0)) return "";
  const Participant& rolling = layout.participants.front();
  if (rolling.has_identities() || rolling.wanted() != 1 || rolling.replacements.size() == 0 ||
      deployment_limits(rolling.set().update, 1).unavailable > 0)
    return "";
  for (const ClaimId claim : cluster.state(examples[layout.class_of_slot[rolling.next.first]]).claims) {
    bool is_shared = true;
    for (const std::uint32_t slot : rolling.slots)
      is_shared = is_shared &&
                  absl::c_linear_search(cluster.state(examples[layout.class_of_slot[slot]]).claims, claim);
    if (is_shared && attaches_to_one_node(cluster.volumes()[claim], cluster.snapshot().storage))
      return cluster.volumes()[claim].claim.name;
  }
  return "";
}

}  // namespace

VolumeScope scope_of(const schedule::Cluster& cluster, PodId pod, ClaimId claim, bool in_use) {
  const schedule::ClaimState& state = cluster.volumes()[claim];
  // A generic ephemeral volume is named after its pod and goes with it, so it ties no replacement.
  const bool ephemeral = state.claim.name.starts_with(cluster.pod(pod).name + "-");
  if (state.binding.volume != nullptr || ephemeral) return VolumeScope::untracked;
  if (!state.waits_for_pod()) return in_use ? VolumeScope::zone : VolumeScope::untracked;
  // An existing volume that the claim could take may have any node affinity, so the exact node is recorded.
  if (!cluster.volumes().volumes_for(claim).empty()) return VolumeScope::node;
  if ((state.claim.traits.access_modes & (access::kReadWriteMany | access::kReadOnlyMany)) != 0)
    return VolumeScope::untracked;
  return provisions_on_node(state.storage_class->provisioner) ? VolumeScope::node : VolumeScope::zone;
}

VolumeTopology::VolumeTopology(StateLayout& layout, const schedule::Cluster& cluster,
                               const std::vector<PodId>& examples)
    : baseline_(layout.baseline),
      exclusive_claim_(find_exclusive_claim(layout, cluster, examples)),
      first_in_zone_(baseline_.zones().size(), kNoNode) {
  absl::flat_hash_map<ClaimId, std::size_t> known;
  for (std::size_t index = 0; index < layout.slot_classes.size(); ++index) {
    SlotClass& slot_class = layout.slot_classes[index];
    const NodeId node = layout.initial_state.slots[slot_class.slots.first].node;
    for (const ClaimId claim : cluster.state(examples[index]).claims) {
      if (!known.contains(claim)) {
        const VolumeScope scope = scope_of(cluster, examples[index], claim, node != kNoNode);
        if (scope == VolumeScope::untracked) continue;
        const schedule::ClaimState& state = cluster.volumes()[claim];
        known[claim] = claims_.size();
        claims_.push_back(
            {claim, scope, slot_class.participant, state.waits_for_pod() ? "" : state.claim.name});
        layout.initial_state.volume_nodes.push_back(node);
      }
      slot_class.claims.push_back(known[claim]);
    }
  }
  if (claims_.empty()) return;
  for (const NodeId node : baseline_.search_order()) {
    NodeId& first = first_in_zone_[baseline_.zone_of(node)];
    first = std::min(first, node);
  }
}

bool VolumeTopology::has_node_local_volumes() const {
  return absl::c_any_of(claims_, [](const UnboundClaim& claim) { return claim.scope == VolumeScope::node; });
}

std::string VolumeTopology::guessed_claim(std::size_t participant) const {
  const auto found = absl::c_find_if(claims_, [&](const UnboundClaim& claim) {
    return claim.participant == participant && !claim.guessed_name.empty();
  });
  return found != claims_.end() ? found->guessed_name : "";
}

NodeId VolumeTopology::volume_node_for(std::size_t claim, NodeId node) const {
  const bool by_zone = claims_[claim].scope == VolumeScope::zone && index_of(node) < baseline_.node_count();
  return by_zone ? first_in_zone_[baseline_.zone_of(node)] : node;
}

void VolumeTopology::give_volume(schedule::Cluster& cluster, std::size_t claim, NodeId volume_node) {
  const UnboundClaim& unbound = claims_[claim];
  const schedule::ClaimState& state = cluster.volumes()[unbound.id];
  const Node& node = cluster.nodes()[volume_node];
  if (state.waits_for_pod()) {
    for (const Volume* volume : cluster.volumes().volumes_for(unbound.id)) {
      if (!volume->node_affinity || volume->node_affinity->matches(node.name, node.labels))
        return cluster.bind_claim(unbound.id, {volume, ""});
    }
  }
  Volume& volume = volumes_[{claim, node.name}];
  volume.name = volume.handle = state.claim.ns + "/" + state.claim.name;
  if (state.storage_class != nullptr) volume.driver = state.storage_class->driver;
  if (unbound.scope == VolumeScope::node) {
    volume.node_affinity = NodeSelector::named(node.name);
  } else if (!node.zone().empty()) {
    const std::string key(node.labels.contains(label::kZone) ? label::kZone : label::kBetaZone);
    volume.node_affinity = NodeSelector::of(Selector::of({{key, node.zone()}}));
  }
  cluster.bind_claim(unbound.id, {&volume, ""});
}

}  // namespace kubestow::simulate
