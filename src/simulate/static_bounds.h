#pragma once

#include <optional>
#include <vector>

#include "simulate/state_loader.h"
#include "simulate/unplaced_load.h"

namespace kubestow::simulate {

// Facts that hold in every run of a scenario, and the bounds on scheduling that follow from them.
//
// The participants' pods are of two kinds. A fixed pod is on the same node in every run, like the pods that
// are not simulated. A moving pod is one that may be created, deleted or replaced: only the number and the
// requests of such pods are known, and any of them may be anywhere.
//
// The main claim, always_schedules(), is that no run ends with a certain pod pending. A pod is pending in an
// end state only if every node is infeasible for it, so it is enough that the moving pods cannot make every
// node infeasible, wherever they go:
// 1. Take the nodes that are feasible beside the fixed pods, and keep those that the pod's spread and
//    affinity rules are sure to admit as long as no moving pod is in their domain.
// 2. Give each node a weight: the least load that would leave it without room for the pod (unplaced_load.h).
// 3. A moving pod can also close a node by a conflict, such as a host port, or help to close a topology
//    domain through anti-affinity or spread. Work out how many nodes and domains could be closed, and take
//    away that many of the heaviest.
// 4. If the remaining nodes weigh more than all the moving pods together, one of those nodes still has room.
// A hard spread rule admits its emptiest domain, unless it has fewer than minDomains. If the steps fail, they
// are therefore tried again without that rule, on each of its domains separately.
//
// For example, a pod requests 1 CPU, and three like nodes each have 3 CPUs free beside the fixed pods. The
// other moving pods also request 1 CPU each, so it takes three of them to fill a node and nine to fill all.
// With eight or fewer, the pod always finds room. If one of them is the only replica of its workload and has
// a host port that the pod needs, one node is taken away, and the proof holds only for five or fewer.
//
// The premises are these:
// - Nothing is preempted, or else fixed pods could move too. max_preemptor_priority() checks this.
//   static_proofs.h says when the bound holds for a pod in spite of preemption.
// - Each filter depends only on what its plugin declares (schedule/filters/plugin.h). Nothing is proved to
//   fit for a pod with a filter that may read anything.
// Scores do not matter, because the claim covers every choice of nodes. The bounds are one-sided: a result of
// false means "not proved".
//
// The constructor loads state() into the cluster. Only state() and moving_pods() may be used while another
// state is loaded.
class StaticBounds {
 public:
  explicit StaticBounds(StateLoader& loader);

  // The state that has only the fixed pods, with the lost or drained nodes already tainted. For an upgrade,
  // which cordons one node at a time, no node is cordoned in it.
  [[nodiscard]] const State& state() const { return state_; }
  // An upper bound on how many of the participant's pods may end on a node that is not known.
  [[nodiscard]] int moving_pods(std::size_t participant) const { return moving_pods_[participant]; }

  // Whether it is proved that no run ends with a pod of the participant pending: either an existing node must
  // have room, or the autoscaler would add one. Whether the pods get created, as under a quota, is not
  // checked.
  bool always_schedules(std::size_t participant);
  // Whether it is proved that no run places all the pods that the participant needs after a rollout or an
  // outage. The proof counts how many would fit beside the fixed pods alone, as other moving pods can only
  // take room away.
  bool never_schedules(std::size_t participant);
  // Empty if it is proved that no run preempts: each moving pod may not preempt, has no pod of lower priority
  // to evict, or finds room at every moment. Otherwise the result is the highest priority among the moving
  // pods, and only pods below that priority can be victims.
  std::optional<std::int32_t> max_preemptor_priority();
  // Whether the rule would count some pod of the participant, once that pod is bound.
  [[nodiscard]] bool counts_participant(const schedule::DomainRule& domain_rule,
                                        std::size_t participant) const;
  // Whether the rule would count some pod whose priority is lower than `priority`.
  [[nodiscard]] bool counts_below(const schedule::DomainRule& domain_rule, std::int32_t priority) const;

 private:
  // When a pod must find room: in an end state, by which time deleted pods have gone, or at any time in a
  // run, when terminating pods still take room.
  enum class Moment : std::uint8_t { end, any };
  struct FitQuery;

  void set_unplaced_load(std::size_t participant, Moment moment);
  [[nodiscard]] int counted_moving_pods(const schedule::DomainRule& domain_rule) const;
  [[nodiscard]] std::optional<int> closable_nodes(std::size_t slot_class) const;
  bool finds_room(std::size_t slot_class, Moment moment);
  bool gets_new_node(std::size_t slot_class);
  [[nodiscard]] bool has_room(const FitQuery& query, const schedule::DomainRule* split_by) const;
  [[nodiscard]] bool can_split_by(const FitQuery& query, const schedule::DomainRule& domain_rule) const;
  [[nodiscard]] std::optional<int> most_placed(std::size_t slot_class);

  StateLoader& loader_;
  const StateLayout& layout_;
  State state_;
  std::vector<int> moving_pods_;  // by participant
  UnplacedLoad unplaced_;         // the moving pods, with an entry for each participant
  // By participant, how many pods may be placed before an outage and then be stranded on a lost node. state()
  // does not have them.
  std::vector<int> lost_pods_;
};

}  // namespace kubestow::simulate
