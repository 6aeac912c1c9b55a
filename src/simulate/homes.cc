#include "simulate/homes.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>

namespace kubestow::simulate {
namespace {

// Only a driver knows where its volumes reach. Disks on the node itself are told by the driver's name.
bool provisions_on_node(const std::string& provisioner) {
  return absl::c_any_of(std::array{"local", "hostpath", "lvm", "zfs"},
                        [&](const char* word) { return absl::StrContains(provisioner, word); });
}

}  // namespace

Reach reach_of(const schedule::Cluster& cluster, PodId pod, ClaimId claim, bool in_use) {
  const schedule::ClaimState& state = cluster.volumes()[claim];
  const bool ephemeral = state.claim.name.starts_with(cluster.pod(pod).name + "-");
  if (state.binding.volume != nullptr || ephemeral) return Reach::settled;
  if (!state.waits_for_pod()) return in_use ? Reach::zone : Reach::settled;
  if (!cluster.volumes().volumes_for(claim).empty()) return Reach::node;
  if ((state.claim.traits.access_modes & (access::kReadWriteMany | access::kReadOnlyMany)) != 0)
    return Reach::settled;
  return provisions_on_node(state.storage_class->provisioner) ? Reach::node : Reach::zone;
}

Homes::Homes(Cast& cast, const schedule::Cluster& cluster, const std::vector<PodId>& examples)
    : world_(cast.world), first_in_zone_(world_.zones().size(), kNowhere) {
  absl::flat_hash_map<ClaimId, std::size_t> known;
  for (std::size_t index = 0; index < cast.roles.size(); ++index) {
    Role& role = cast.roles[index];
    const NodeId node = cast.opening.slots[role.slots.first].node;
    for (const ClaimId claim : cluster.state(examples[index]).claims) {
      if (!known.contains(claim)) {
        const Reach reach = reach_of(cluster, examples[index], claim, node != kNowhere);
        if (reach == Reach::settled) continue;
        const schedule::ClaimState& state = cluster.volumes()[claim];
        known[claim] = claims_.size();
        claims_.push_back({claim, reach, role.part, state.waits_for_pod() ? "" : state.claim.name});
        cast.opening.homes.push_back(node);
      }
      role.claims.push_back(known[claim]);
    }
  }
  if (claims_.empty()) return;
  for (const NodeId node : world_.search_order()) {
    NodeId& first = first_in_zone_[world_.zone_of(node)];
    first = std::min(first, node);
  }
}

bool Homes::tie_to_nodes() const {
  return absl::c_any_of(claims_, [](const Floating& claim) { return claim.reach == Reach::node; });
}

std::string Homes::guessed_claim(std::size_t part) const {
  const auto found = absl::c_find_if(
      claims_, [&](const Floating& claim) { return claim.part == part && !claim.guessed_name.empty(); });
  return found != claims_.end() ? found->guessed_name : "";
}

NodeId Homes::home_for(std::size_t claim, NodeId node) const {
  const bool by_zone = claims_[claim].reach == Reach::zone && index_of(node) < world_.node_count();
  return by_zone ? first_in_zone_[world_.zone_of(node)] : node;
}

void Homes::give_volume(schedule::Cluster& cluster, std::size_t claim, NodeId home) {
  const Floating& floating = claims_[claim];
  const schedule::ClaimState& state = cluster.volumes()[floating.id];
  const Node& node = cluster.nodes()[home];
  if (state.waits_for_pod()) {
    for (const Volume* volume : cluster.volumes().volumes_for(floating.id)) {
      if (!volume->node_affinity || volume->node_affinity->matches(node.name, node.labels))
        return cluster.bind_claim(floating.id, {volume, ""});
    }
  }
  Volume& volume = volumes_[{claim, node.name}];
  volume.name = volume.handle = state.claim.ns + "/" + state.claim.name;
  if (state.storage_class != nullptr) volume.driver = state.storage_class->provisioner;
  if (floating.reach == Reach::node) {
    volume.node_affinity = NodeSelector::named(node.name);
  } else if (!node.zone().empty()) {
    const std::string key(node.labels.contains(label::kZone) ? label::kZone : label::kBetaZone);
    volume.node_affinity = NodeSelector::of(Selector::of({{key, node.zone()}}));
  }
  cluster.bind_claim(floating.id, {&volume, ""});
}

}  // namespace kubestow::simulate
