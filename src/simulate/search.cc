#include "simulate/search.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <deque>

#include "simulate/commuting_steps.h"
#include "simulate/upgrades/drift_replacements.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

constexpr std::size_t kSlotsPerStep = 32;
constexpr std::size_t kNodesPerStep = 64;

// One explicit-state search: the keys of the states reached, the frontier of those yet to be expanded, and
// the links from which a run can be rebuilt.
class Search {
 public:
  Search(StateLoader& loader, const Symmetry& symmetry, PlacementOracle& oracle, const SearchPlan& plan,
         StepLimit step_limit, std::vector<Outcomes>& all_outcomes)
      : loader_(loader),
        layout_(loader.layout()),
        transitions_(loader.transitions()),
        symmetry_(symmetry),
        commuting_steps_(loader),
        oracle_(oracle),
        plan_(plan),
        step_limit_(step_limit),
        all_outcomes_(all_outcomes),
        step_cost_(static_cast<std::int64_t>(1 + layout_.pods.size() / kSlotsPerStep)) {}

  SearchResult run() {
    const Visit before_all{std::make_shared<const State>(transitions_.initial_state()), kNoParent};
    reach(*before_all.state, before_all, {});
    while (!frontier_.empty() && !gave_up_ && (plan_.lists_ends || !has_seen_enough())) {
      if (plan_.exact && frontier_.front().link >= first_link_of_next_level_) begin_level();
      const FrontierEntry entry = std::move(plan_.exact ? frontier_.front() : frontier_.back());
      plan_.exact ? frontier_.pop_front() : frontier_.pop_back();
      const auto state = std::make_shared<State>(*entry.before);
      if (links_[entry.link].parent != kNoParent) transitions_.apply(*state, links_[entry.link].action);
      expand({state, entry.link});
    }
    return {frontier_.empty() && !gave_up_, std::ssize(seen_)};
  }

 private:
  static constexpr std::size_t kNoParent = ~std::size_t{0};
  // How a state was first reached: by this action, from the state whose index in `links_` is `parent`.
  struct Link {
    std::size_t parent;
    Action action;
  };
  // A state that is being expanded. It is kept as it was reached, and not in a canonical form, so that its
  // links form a valid run.
  struct Visit {
    std::shared_ptr<const State> state;
    std::size_t link;
  };
  // A state that waits to be expanded. Most never are, so to save memory an entry shares its parent's state,
  // and the link's action is applied again when its turn comes.
  struct FrontierEntry {
    std::shared_ptr<const State> before;
    std::size_t link;
  };

  // Called when a breadth-first search comes to the states that are one action deeper. It gives up if the
  // levels have been widening, and the steps would not last even if the rest were on average only half as
  // wide as this one. That estimate can cost an answer, but cannot make one wrong.
  void begin_level() {
    const std::size_t expanded = links_.size() - frontier_.size();
    const std::size_t levels_left = plan_.run_length - std::min(plan_.run_length, ++depth_);
    const auto steps_per_state =
        static_cast<double>(steps_at_start_ - step_limit_.steps) / static_cast<double>(expanded + 1);
    if (frontier_.size() > std::exchange(width_, frontier_.size()) &&
        steps_per_state * static_cast<double>(width_ * levels_left) / 2 >
            static_cast<double>(step_limit_.steps))
      gave_up_ = true;
    first_link_of_next_level_ = links_.size();
  }

  [[nodiscard]] bool has_seen_enough() const {
    return absl::c_all_of(all_outcomes_, [](const Outcomes& each) { return each.good && each.bad; });
  }

  // Queues a state, unless one with the same key was reached before. A relaxed search also drops a state from
  // which no run can end badly, and records a good outcome for it. That shortcut needs a scenario without
  // preemption, and would leave ends unlisted.
  void reach(const State& state, const Visit& from, const Action& action) {
    if (!seen_.insert(symmetry_.key_of(state)).second) return;
    const auto is_safe = [&](const Outcomes& each) {
      return cannot_fail_from(layout_, state, each.question);
    };
    if (!plan_.exact && !plan_.lists_ends && absl::c_all_of(all_outcomes_, is_safe)) {
      for (Outcomes& each : all_outcomes_) each.good = true;
      return;
    }
    links_.push_back({from.link, action});
    frontier_.push_back({from.state, links_.size() - 1});
  }

  void follow(const Visit& from, const Action& action) {
    step_limit_.spend(step_cost_);
    gave_up_ = gave_up_ || step_limit_.is_spent();
    if (gave_up_) return;
    scratch_ = *from.state;
    if (transitions_.apply(scratch_, action)) reach(scratch_, from, action);
  }

  // Follows each way in which the slot's pending pod can be bound or can preempt. Returns whether the pod is
  // certain to leave the queue, in which case the run cannot end in this state.
  bool follow_placements(const Visit& visit, std::uint32_t slot) {
    loader_.load(*visit.state);
    step_limit_.spend(static_cast<std::int64_t>(4 + layout_.baseline.node_count() / kNodesPerStep));
    if (!loader_.fits_somewhere(slot)) {
      const std::vector<Action> preemptions = plan_.exact ? loader_.preemptions(slot) : std::vector<Action>{};
      gave_up_ = gave_up_ || (!preemptions.empty() && layout_.baseline.node_count() > kPreemptionWindow);
      for (const Action& action : preemptions) gave_up_ = gave_up_ || loader_.has_tied_victims(action);
      for (const Action& action : preemptions) follow(visit, action);
      return !preemptions.empty();
    }
    const schedule::NodeSet feasible = loader_.scheduler().filters(loader_.pod(slot)).feasible();
    const PossiblePlacements placements = oracle_.placements(*visit.state, slot, feasible);
    gave_up_ = gave_up_ || placements.is_unknown;
    for (const NodeId node : symmetry_.representatives(placements.nodes, *visit.state))
      follow(visit, {ActionKind::bind, slot, node});
    return !placements.may_stay_pending;
  }

  // Follows every action that is possible in the state. The state is also treated as quiescent if no action
  // is certain to happen.
  void expand(const Visit& visit) {
    const State& state = *visit.state;
    bool must_act = false;
    bool must_place = false;
    const Action* previous = nullptr;
    const std::vector<Action> actions = transitions_.actions(state);
    for (const Action& action : actions) {
      if (symmetry_.merges() && commuting_steps_.commutes(state, action)) return follow(visit, action);
    }
    for (const Action& action : actions) {
      if (gave_up_) return;
      // Pending pods of one slot class are interchangeable, so only the first is scheduled.
      const bool repeats = symmetry_.merges() && previous != nullptr && action.kind == ActionKind::bind &&
                           layout_.class_of_slot[previous->slot] == layout_.class_of_slot[action.slot];
      if (action.kind != ActionKind::bind) {
        follow(visit, action);
        must_act = true;
      } else if (!repeats) {
        previous = &action;
        must_place = follow_placements(visit, action.slot) || must_place;
      }
    }
    if (must_place || gave_up_) return;
    std::vector<Action> steps = transitions_.provider_steps(state);
    if ((must_act && steps.empty()) || follow_autoscaler(visit)) return;
    if (!must_act && may_time_out_in_a_batch(state, steps)) follow(visit, {ActionKind::next_epoch});
    if (!follow_provider(visit, steps) && !must_act) visit_quiescent(visit, steps);
  }

  // No provider but Karpenter says whether a drained node waits for the others of its batch. If it does, a
  // drain may time out that the return of that node would have let go on.
  [[nodiscard]] bool may_time_out_in_a_batch(const State& state, const std::vector<Action>& steps) const {
    return absl::c_any_of(steps, [](const Action& step) { return step.kind == ActionKind::retire_node; }) &&
           !layout_.scenario.procedure->plans_replacements && transitions_.has_next_epoch(state);
  }

  // Follows a step that the node planner has completed. For Karpenter's drift, every other choice of zones
  // follows too.
  void follow_plan(const Visit& visit, const Action& step) {
    follow(visit, step);
    if (gave_up_ || step.offerings.empty() || !layout_.scenario.procedure ||
        !layout_.scenario.procedure->plans_replacements)
      return;
    loader_.load(*visit.state);
    std::int64_t steps = 0;
    const std::optional<std::vector<Action>> others = in_other_zones(loader_, *visit.state, step, steps);
    step_limit_.spend(steps);
    gave_up_ = !others;
    for (const Action& other : others.value_or(std::vector<Action>{})) follow(visit, other);
  }

  // Gives the autoscaler a turn if pods are pending, though not two in a row. Returns whether it added nodes.
  bool follow_autoscaler(const Visit& visit) {
    const State& state = *visit.state;
    if (!layout_.may_add_nodes() ||
        absl::c_none_of(state.slots, [](const Slot& slot) { return slot.phase == Phase::pending; }))
      return false;
    gave_up_ = !plan_.exact;
    if (!plan_.exact || links_[visit.link].action.kind == ActionKind::add_nodes) return false;
    loader_.load(state);
    const Action new_nodes = add_nodes(state);
    if (!new_nodes.offerings.empty()) follow_plan(visit, new_nodes);
    return !new_nodes.offerings.empty();
  }

  // Follows the provider's steps, and returns whether there was any. Those that would strand a pod are left
  // in `steps`, as a last resort.
  bool follow_provider(const Visit& visit, std::vector<Action>& steps) {
    return std::erase_if(steps, [&](Action& step) {
             if (step.kind == ActionKind::drain_node && layout_.scenario.procedure->plans_replacements &&
                 !gave_up_) {
               loader_.load(*visit.state);
               step_limit_.spend(plan_drift_replacements(loader_, *visit.state, step));
             }
             if (step.victims.empty()) follow_plan(visit, step);
             return step.victims.empty();
           }) > 0;
  }

  // Handles a state in which nothing more may happen of itself. The next epoch begins, or else a provider
  // takes one of its last resorts. Failing both, the run ends here and each question is evaluated.
  void visit_quiescent(const Visit& visit, const std::vector<Action>& last_resorts) {
    const State& state = *visit.state;
    if (transitions_.has_next_epoch(state)) return follow(visit, {ActionKind::next_epoch});
    for (const Action& step : last_resorts) follow_plan(visit, step);
    if (!last_resorts.empty()) return;
    loader_.load(state);
    step_limit_.spend(4 * step_cost_);
    for (Outcomes& each : all_outcomes_) {
      const Outcome outcome = evaluate(loader_, state, each.question);
      each.good = each.good || outcome == Outcome::good;
      each.bad = each.bad || outcome == Outcome::bad;
      if (outcome == Outcome::bad && !each.counterexample) each.counterexample = run_to(visit.link);
      if (const Participant* participant = layout_.participant_of(*each.question.group);
          participant != nullptr && each.question.property == Property::survives) {
        const int survivors = count_survivors(layout_, state, *participant);
        each.fewest_survivors = std::min(survivors, each.fewest_survivors.value_or(survivors));
      }
      if (plan_.lists_ends) each.ends.insert(count_pods(layout_, state, *each.question.group));
    }
  }

  Action add_nodes(const State& state) {
    std::int64_t work = 0;
    Action action = loader_.plan_new_nodes(state, work);
    step_limit_.spend(100 + work);
    return action;
  }

  // The actions that lead from the initial state to the state of this link.
  [[nodiscard]] Run run_to(std::size_t link) const {
    Run run;
    for (; links_[link].parent != kNoParent; link = links_[link].parent) run.push_back(links_[link].action);
    absl::c_reverse(run);
    return run;
  }

  StateLoader& loader_;
  const StateLayout& layout_;
  const Transitions& transitions_;
  const Symmetry& symmetry_;
  CommutingSteps commuting_steps_;
  PlacementOracle& oracle_;
  const SearchPlan& plan_;
  StepLimit step_limit_;
  std::int64_t steps_at_start_ = step_limit_.steps;
  // These three follow the levels of a breadth-first search.
  std::size_t depth_ = 0;
  std::size_t width_ = 0;
  std::size_t first_link_of_next_level_ = 0;
  std::vector<Outcomes>& all_outcomes_;
  std::int64_t step_cost_;
  absl::flat_hash_set<Symmetry::Key> seen_;
  std::deque<Link> links_;
  std::deque<FrontierEntry> frontier_;
  State scratch_;
  bool gave_up_ = false;
};

}  // namespace

bool exceeds_window(StateLoader& loader, PodId pod, const schedule::NodeSet& feasible) {
  return feasible.size() >
         loader.scheduler().incoming(pod).profile.nodes_to_score(loader.cluster().nodes().present().size());
}

PossiblePlacements ExactOracle::placements(const State& /*state*/, std::uint32_t slot,
                                           const schedule::NodeSet& feasible) {
  const PodId pod = loader_.pod(slot);
  if (exceeds_window(loader_, pod, feasible)) return {.is_unknown = true};
  return {loader_.scheduler().ranking(pod).all_best(feasible)};
}

SearchResult search(StateLoader& loader, const Symmetry& symmetry, PlacementOracle& oracle,
                    const SearchPlan& plan, StepLimit step_limit, std::vector<Outcomes>& all_outcomes) {
  return Search(loader, symmetry, oracle, plan, step_limit, all_outcomes).run();
}

}  // namespace kubestow::simulate
