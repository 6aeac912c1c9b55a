#pragma once

#include <absl/container/node_hash_map.h>

#include <vector>

#include "simulate/state_layout.h"

namespace kubestow::simulate {

// From which nodes a claim's volume can be used, relative to the node on which it is first used.
enum class VolumeScope : std::uint8_t {
  untracked,  // nothing to track: the input tells, every node can use it, or it goes with its pod
  zone,       // the nodes of the same zone
  node,       // that node alone
};

// Works out the scope of one of the pod's claims, by a guess where only the storage driver knows. `in_use`
// says that a pod already runs with the claim, which then has a volume even if the input does not show one.
VolumeScope scope_of(const schedule::Cluster& cluster, PodId pod, ClaimId claim, bool in_use);

// Tracks the simulated pods' claims whose volume does not exist yet, or is missing from the input. Such a
// claim has no place until its pod is bound. From then on it ties the pod's replacements to that zone or
// node, which State::volume_nodes records.
class VolumeTopology {
 public:
  // Fills in SlotClass::claims and the initial State::volume_nodes of the layout. `examples` has a pod for
  // each slot class.
  VolumeTopology(StateLayout& layout, const schedule::Cluster& cluster, const std::vector<PodId>& examples);

  // Whether any tracked claim has VolumeScope::node.
  [[nodiscard]] bool has_node_local_volumes() const;
  // The name of a claim that a running pod of the participant uses, and whose volume is not in the input, so
  // that its scope is a guess. Empty if there is none.
  [[nodiscard]] std::string guessed_claim(std::size_t participant) const;
  // The name of a ReadWriteOnce claim that keeps the new pod of a rollout from starting while the old one is
  // on another node. Empty unless a Deployment of one replica rolls, must start its new pod first, and has
  // such a claim.
  [[nodiscard]] const std::string& exclusive_claim() const { return exclusive_claim_; }
  // The value for State::volume_nodes when the claim is first used on `node`. For a zonal volume, all the
  // baseline's nodes of a zone give the same answer, so that equivalent states are equal.
  [[nodiscard]] NodeId volume_node_for(std::size_t claim, NodeId node) const;
  // Binds the claim in the cluster to a volume that can be used from `volume_node`: a free PersistentVolume
  // of the input if one matches, and otherwise a synthetic one, which this object owns.
  void give_volume(schedule::Cluster& cluster, std::size_t claim, NodeId volume_node);

 private:
  // A tracked claim. Its index in claims_ is also its index in State::volume_nodes.
  struct UnboundClaim {
    ClaimId id;
    VolumeScope scope;
    std::size_t participant;   // the first that uses it
    std::string guessed_name;  // the claim's name if its volume is missing from the input, or else empty
  };

  const Baseline& baseline_;
  std::vector<UnboundClaim> claims_;
  std::string exclusive_claim_;
  std::vector<NodeId> first_in_zone_;  // the lowest node id of each zone
  // The synthetic volumes, by claim and node name. Clusters point to them, so their addresses must be stable.
  absl::node_hash_map<std::pair<std::size_t, std::string>, Volume> volumes_;
};

}  // namespace kubestow::simulate
