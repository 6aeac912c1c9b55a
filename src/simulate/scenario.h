#pragma once

#include <memory>
#include <string>
#include <vector>

#include "simulate/baseline.h"

namespace kubestow::simulate {

class Procedure;

// What happens to the cluster once the missing replicas have been placed.
enum class Disruption : std::uint8_t {
  none,           // nothing: a run ends just before an outage would begin, which decides Property::survives
  rollout,        // a rollout of the first participant
  outage,         // the loss of Scenario::nodes, all at once
  drain,          // a drain of Scenario::nodes, all at once
  drain_in_turn,  // a drain of every node in turn, in the order of their names
  upgrade,        // the replacement of Scenario::nodes by Scenario::procedure
};

// A participant is a replica group whose pods a scenario simulates. This struct names the group and says how
// it is simulated.
struct ParticipantSpec {
  const ReplicaGroup* group = nullptr;
  int wanted = 0;  // the number of replicas, which may differ from that in the input
  // Set for a group whose pods may be preemption victims. Preemption looks at start times, so pods of such a
  // group are interchangeable only if they started at the same time.
  bool may_be_preempted = false;
  // Set by a relaxed search, to simulate a Deployment's rollout as if the old pods were gone from the start.
  bool without_old_pods = false;

  // Whether the controller has nothing to do before the disruption: all its pods are active and bound, and it
  // neither lacks pods nor has a surplus. A DaemonSet always counts as steady.
  [[nodiscard]] bool is_steady() const;
  // Whether the controller will delete pods to come down to `wanted`. The surge pods of an unfinished rollout
  // are no surplus, unless the workload is also resized.
  [[nodiscard]] bool has_surplus() const;

  bool operator==(const ParticipantSpec&) const = default;
};

// One what-if to check: a disruption, and the workloads that are simulated during it. Only the participants'
// pods come and go. All other pods stay where they are, and still take room and count for scheduling rules.
struct Scenario {
  Disruption disruption = Disruption::none;
  std::vector<ParticipantSpec> participants;
  schedule::NodeSet nodes;  // the nodes that are lost or drained
  // The zone that is lost, as an index into Baseline::zones(). Nodes that the autoscaler adds to the zone
  // before the outage are lost with it.
  std::optional<std::size_t> zone;
  bool autoscale = false;                      // whether nodes are added for pods that stay pending
  std::shared_ptr<const Procedure> procedure;  // null except in an upgrade

  [[nodiscard]] bool drains() const {
    return disruption == Disruption::drain || disruption == Disruption::drain_in_turn ||
           disruption == Disruption::upgrade;
  }
  // The number of pods that all the participants want.
  [[nodiscard]] std::int64_t replicas() const {
    std::int64_t sum = 0;
    for (const ParticipantSpec& spec : participants) sum += spec.wanted;
    return sum;
  }
  // Whether the participant at this index is the one that is rolled out.
  [[nodiscard]] bool rolls(std::size_t spec) const { return disruption == Disruption::rollout && spec == 0; }
};

// Returns a copy of the node, tainted as the node lifecycle controller does in an outage, or otherwise
// cordoned as `kubectl drain` does.
std::shared_ptr<const Node> disrupted(const Node& node, Disruption disruption);

bool tolerates_cordon(const Pod& pod);

// Returns false for a pod that tolerates an unreachable node for ever, and so is never evicted or replaced.
bool is_evicted_from_lost_node(const Pod& pod);

}  // namespace kubestow::simulate
