#pragma once

#include <string>
#include <vector>

#include "simulate/baseline.h"

namespace kubestow::simulate {

// What happens once the missing replicas have been placed.
enum class Disruption : std::uint8_t {
  none,
  rollout,  // of the first player
  outage,
  drain,
  upgrade,  // a drain of each node in turn
};

struct ParticipantSpec {
  const ReplicaGroup* group = nullptr;
  int wanted = 0;
  bool may_be_preempted = false;
  bool without_old_pods = false;  // its rollout is played as if the old pods were gone from the start

  // Whether all its pods are bound, and as many as it wants.
  [[nodiscard]] bool is_steady() const;
  [[nodiscard]] bool has_surplus() const;
};

// One what-if. Only the players' pods come and go; all others stay where they are.
struct Scenario {
  Disruption disruption = Disruption::none;
  std::vector<ParticipantSpec> participants;
  schedule::NodeSet nodes;          // lost or drained
  std::optional<std::size_t> zone;  // lost, with any node that is added to it beforehand
  bool autoscale = false;

  [[nodiscard]] bool drains() const {
    return disruption == Disruption::drain || disruption == Disruption::upgrade;
  }
  [[nodiscard]] bool rolls(std::size_t spec) const { return disruption == Disruption::rollout && spec == 0; }
};

// The node as the lifecycle controller leaves it when it is lost, or `kubectl drain` when it begins.
std::shared_ptr<const Node> disrupted(const Node& node, Disruption disruption);

// False for a pod that tolerates an unreachable node for ever, and so is never replaced.
bool is_evicted_from_lost_node(const Pod& pod);

}  // namespace kubestow::simulate
