#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <vector>

#include "schedule/queue.h"
#include "simulate/preemption_exposure.h"
#include "simulate/state_loader.h"
#include "simulate/unplaced_load.h"
#include "simulate/upgrades/upgrade_bounds.h"

namespace kubestow::simulate {

// Facts that hold in every run of a scenario, and the bounds on scheduling that follow from them.
//
// The participants' pods are of two kinds. A fixed pod is on the same node in every run, like the pods that
// are not simulated. A moving pod is one that may be created, deleted, replaced or preempted: only the number
// and the requests of such pods are known, and any of them may be on any node that admits it.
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
// A pod that may preempt leaves the pods of a lower priority out of step 4, since it can take their room.
// A hard spread rule admits its emptiest domain, unless it has fewer than minDomains. If the steps fail, they
// are therefore tried again without that rule, on each of its domains separately.
//
// For example, a pod requests 1 CPU, and three like nodes each have 3 CPUs free beside the fixed pods. The
// other moving pods also request 1 CPU each, so it takes three of them to fill a node and nine to fill all.
// With eight or fewer, the pod always finds room. If one of them is the only replica of its workload and has
// a host port that the pod needs, one node is taken away, and the proof holds only for five or fewer.
//
// The premises are these:
// - Only exposed pods are preempted, and their groups are participants. StaticAnalysis sees to both. A daemon
//   or static pod counts as fixed even if it is exposed, since it can come back only to the same node.
// - Each filter depends only on what its plugin declares (schedule/filters/plugin.h). Nothing is proved to
//   fit for a pod with a filter that may read anything.
// Scores do not matter, because the claim covers every choice of nodes. The bounds are one-sided: a result of
// false means "not proved".
//
// The constructor loads state() into the cluster. Only state() and moving_pods() may be used while another
// state is loaded.
class StaticBounds {
 public:
  // When a pod must find room.
  enum class Moment : std::uint8_t {
    end,   // in an end state, when deleted pods have gone and a drain in turn has uncordoned every node
    hang,  // while a drain can go no further, with another pod of the participant still on a drained node
    any,   // at any time in a run, when terminating pods still take room
  };

  explicit StaticBounds(StateLoader& loader, Exposure exposure = {});

  [[nodiscard]] StateLoader& loader() const { return loader_; }
  [[nodiscard]] const StateLayout& layout() const { return layout_; }
  [[nodiscard]] const Exposure& exposure() const { return exposure_; }
  // The state that has only the fixed pods, with the lost or drained nodes already tainted. For a drain in
  // turn or an upgrade, which cordon a few nodes at a time, no node is cordoned in it.
  [[nodiscard]] const State& state() const { return state_; }
  // An upper bound on how many of the participant's pods may end on a node that is not known.
  [[nodiscard]] int moving_pods(std::size_t participant) const { return moving_pods_[participant]; }

  // Whether it is proved that no pod of the participant is pending at Moment::end or Moment::hang: either an
  // existing node must have room, or the autoscaler would add one. Whether the pods get created, as under a
  // quota, is not checked.
  bool always_schedules(std::size_t participant, Moment moment,
                        schedule::Preempt preempt = schedule::Preempt::yes);

  // Whether a pod of the participant might be bound to a node that has no address for it. This may be asked
  // while any state is loaded.
  [[nodiscard]] bool may_lack_address(std::size_t participant) const {
    return may_lack_address_[participant];
  }

  // A bound on the victims of one preemptor.
  struct Victims {
    std::int32_t below;  // a priority
    bool may_break_budgets;
  };
  // Empty if it is proved that a pod of the class never preempts: it may not, has no pod of a lower priority
  // to evict, or finds room at every moment.
  std::optional<Victims> victims_of(std::size_t slot_class);
  // Whether the slot's pod may be preempted on the node where the input has it.
  [[nodiscard]] bool is_exposed(std::uint32_t slot) const;
  // Whether any pod of the participant may be preempted, be it in the input or new.
  bool may_be_preempted(std::size_t participant);
  // Whether the participant's pods are still those of the input when the disruption begins.
  [[nodiscard]] bool starts_as_in_input(std::size_t participant) const;

  // Whether one of the participant's disruption budgets covers another participant too.
  [[nodiscard]] bool shares_a_budget(std::size_t participant) const;

  // The participant's slot classes that can have a pending pod in some run.
  [[nodiscard]] std::vector<std::size_t> pending_slot_classes(std::size_t participant) const;
  // The nodes whose labels and taints admit a pod of the class in state().
  const schedule::NodeSet& admitting_nodes(std::size_t slot_class);
  // Whether the rule would count some pod of the participant, once that pod is bound.
  [[nodiscard]] bool counts_participant(const schedule::DomainRule& domain_rule,
                                        std::size_t participant) const;
  // Whether the rule would count a pod of any participant but this one.
  [[nodiscard]] bool counts_others(const schedule::DomainRule& domain_rule, std::size_t participant) const;

 private:
  struct FitQuery;

  // Which moving pods take room from the incoming one. By default, all do.
  struct Rivals {
    std::int32_t least_priority = Exposure::kNoPriority;
    bool with_budgets = false;  // whether pods with a disruption budget do, whatever their priority
  };

  [[nodiscard]] schedule::NodeSet nodes_short_of_addresses() const;
  void find_reach_of_disks();
  void count_competitors(std::size_t participant, Moment moment);
  void set_unplaced_load(const FitQuery& query, Rivals rivals);
  const schedule::NodeSet& possible_nodes(std::size_t participant);
  [[nodiscard]] bool has_unbound_claim(std::size_t slot_class) const;
  [[nodiscard]] bool counts_below(const schedule::DomainRule& domain_rule, std::int32_t priority) const;
  [[nodiscard]] int competitors_on(std::size_t participant, const schedule::NodeSet& nodes,
                                   std::size_t slot_class) const;
  [[nodiscard]] int counted_moving_pods(const schedule::DomainRule& domain_rule,
                                        const FitQuery* query = nullptr) const;
  [[nodiscard]] std::optional<int> closable_nodes(std::size_t slot_class, Moment moment) const;
  bool finds_room(std::size_t slot_class, Moment moment, Rivals rivals);
  bool gets_new_node(std::size_t slot_class, Moment moment);
  [[nodiscard]] bool has_room_by_any_split(const FitQuery& query) const;
  [[nodiscard]] bool has_room(const FitQuery& query, const schedule::DomainRule* split_by) const;
  [[nodiscard]] bool can_split_by(const FitQuery& query, const schedule::DomainRule& domain_rule) const;

  StateLoader& loader_;
  const StateLayout& layout_;
  Exposure exposure_;
  State state_;
  std::optional<UpgradeBounds> upgrade_;
  std::vector<int> moving_pods_;  // by participant
  UnplacedLoad unplaced_;         // the moving pods, with an entry for each participant
  // By participant, how many pods may be placed before an outage and then be stranded on a lost node. state()
  // does not have them.
  std::vector<int> lost_pods_;
  // By participant, for each ordinal of a StatefulSet with disks, the nodes that its pods can ever be on.
  std::vector<std::vector<schedule::NodeSet>> reach_of_ordinals_;
  std::vector<bool> may_lack_address_;    // by participant
  std::vector<int> competitors_;          // by participant
  std::vector<std::int32_t> priorities_;  // by participant, the highest of its pods
  std::int32_t lowest_priority_ = std::numeric_limits<std::int32_t>::max();  // of any simulated pod
  // These two are filled on first use.
  std::vector<std::optional<schedule::NodeSet>> possible_nodes_;  // by participant
  absl::node_hash_map<const PodSpec*, schedule::NodeSet> admitting_nodes_;
};

}  // namespace kubestow::simulate
