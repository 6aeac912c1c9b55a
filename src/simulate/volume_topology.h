#pragma once

#include <absl/container/node_hash_map.h>

#include <vector>

#include "simulate/state_layout.h"

namespace kubestow::simulate {

// How far the volume of a claim will reach from the node on which it is first used.
enum class VolumeScope : std::uint8_t {
  settled,  // the input tells, or it reaches every node
  zone,
  node,
};

// `in_use`: a pod runs with it already, so it has a volume even if the input does not show one.
VolumeScope scope_of(const schedule::Cluster& cluster, PodId pod, ClaimId claim, bool in_use);

// The claims of a cast whose volume does not exist yet, or is missing from the input. Each floats until
// its pod is placed, and from then on ties the pod's successors to that place.
class VolumeTopology {
 public:
  // Fills in the cast's `Role::claims` and `State::homes`. `examples` has a pod for each role.
  VolumeTopology(StateLayout& layout, const schedule::Cluster& cluster, const std::vector<PodId>& examples);

  [[nodiscard]] bool tie_to_nodes() const;
  // A claim of a running pod of this part about which the input says nothing; empty if there is none.
  [[nodiscard]] std::string guessed_claim(std::size_t participant) const;
  // What to remember of a first use on this node. Nodes that come to the same share an answer.
  [[nodiscard]] NodeId volume_node_for(std::size_t claim, NodeId node) const;
  void give_volume(schedule::Cluster& cluster, std::size_t claim, NodeId volume_node);

 private:
  struct UnboundClaim {
    ClaimId id;
    VolumeScope reach;
    std::size_t participant;
    std::string guessed_name;
  };

  const Baseline& baseline_;
  std::vector<UnboundClaim> claims_;
  std::vector<NodeId> first_in_zone_;
  absl::node_hash_map<std::pair<std::size_t, std::string>, Volume> volumes_;
};

}  // namespace kubestow::simulate
