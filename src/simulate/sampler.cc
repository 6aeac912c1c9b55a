#include "simulate/sampler.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "simulate/upgrades/drift_replacements.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

// Above this many slots, actions are applied in batches, because listing them again after each one would take
// quadratic time.
constexpr std::size_t kMostSlotsMovedSingly = 48;
constexpr std::size_t kSlotsListedPerStep = 256;
constexpr std::size_t kNodesRatedPerStep = 256;
constexpr std::size_t kNodesTriedPerStep = 8;  // for preemption

// The kinds of action that Transitions lists, in the order in which an orderly run prefers them.
constexpr std::array kActionOrder = {ActionKind::mark_for_deletion,
                                     ActionKind::stop,
                                     ActionKind::evict,
                                     ActionKind::finish_termination,
                                     ActionKind::create,
                                     ActionKind::bind,
                                     ActionKind::start,
                                     ActionKind::scale_down_old,
                                     ActionKind::next_epoch};

// Whether an action of this kind waits for a kubelet, as a Deployment does before it scales old pods down.
bool is_slow(ActionKind kind) {
  return kind == ActionKind::start || kind == ActionKind::finish_termination ||
         kind == ActionKind::scale_down_old;
}

// Builds one run by choosing among the possible actions until none is left. Any choice gives a valid run.
class Sampler {
 public:
  Sampler(StateLoader& loader, const SamplePlan& plan, StepLimit& step_limit)
      : loader_(loader),
        layout_(loader.layout()),
        transitions_(loader.transitions()),
        plan_(plan),
        orderly_(plan.style == RunStyle::orderly || plan.style == RunStyle::aimed),
        random_(plan.seed << 32),
        step_limit_(step_limit),
        state_(transitions_.initial_state()) {
    for (std::uint64_t& action_weight : action_weight_) action_weight = std::uint64_t{1} << below(7);
  }

  Sample run() && {
    while (hurry_provider() || make_actions() || add_nodes() || take_provider_steps() ||
           make_withheld_actions() ||
           (transitions_.has_next_epoch(state_) && make({ActionKind::next_epoch})) ||
           take_provider_step(true)) {
    }
    loader_.load(state_);
    return {std::move(run_), std::move(state_)};
  }

 private:
  // The next pseudo-random number that is less than `limit`.
  std::size_t below(std::size_t limit) { return (stable_mix(++random_, 0x5EED) >> 16) % limit; }

  // Applies the action and records it in the run. Returns false if an earlier action of the same batch has
  // made it impossible.
  bool make(const Action& action) {
    step_limit_.spend(1);
    if (is_withheld(action) || !transitions_.apply(state_, action)) return false;
    run_.push_back(action);
    return true;
  }

  // In an aimed upgrade, the pods of a workload that goes last start as late as they can. Those of one that
  // goes first are evicted only while all its others are ready.
  [[nodiscard]] bool is_withheld(const Action& action) const {
    if (!withholds_ || (action.kind != ActionKind::start && action.kind != ActionKind::evict)) return false;
    const Turn turn = plan_.turns[layout_.slot_class(action.slot).participant];
    if (action.kind == ActionKind::start) return turn == Turn::last;
    return turn == Turn::first && layout_.participant(action.slot).slots.count(state_, [](const Slot& slot) {
      return slot.present() && slot.phase != Phase::ready;
    }) > 0;
  }

  bool make_withheld_actions() {
    if (!withholds_) return false;
    withholds_ = false;
    const bool made_any = make_actions();
    withholds_ = true;
    return made_any;
  }

  // Takes one of the provider's steps, and returns whether there was any. Nodes are launched and retired
  // before more are drained. A step that would strand a pod is taken only as a last resort.
  bool take_provider_step(bool is_last_resort) {
    std::vector<Action> steps = transitions_.provider_steps(state_);
    step_limit_.spend(steps.empty() ? 0
                                    : static_cast<std::int64_t>(state_.slots.size() / kSlotsListedPerStep));
    for (std::size_t index = 0; index < steps.size(); ++index)
      std::swap(steps[index], steps[index + below(steps.size() - index)]);
    if (plan_.style != RunStyle::varied)
      absl::c_stable_partition(steps, [](const Action& step) { return step.kind != ActionKind::drain_node; });
    for (Action& step : steps) {
      if (step.kind == ActionKind::drain_node && layout_.scenario.procedure->plans_replacements) {
        loader_.load(state_);
        step_limit_.spend(plan_drift_replacements(loader_, state_, step));
      }
      if (step.victims.empty() || is_last_resort) return make(step);
    }
    return false;
  }

  bool is_scheduler_idle() {
    loader_.load(state_);
    return loader_.is_scheduler_idle(state_);
  }

  // Lets the provider begin as many drains as it may, and returns whether it did anything.
  bool take_provider_steps() {
    if (!take_provider_step(false)) return false;
    while (is_scheduler_idle() && !add_nodes() && take_provider_step(false)) {
    }
    return true;
  }

  // A varied run now and then lets the provider go on while pods are still starting or stopping.
  bool hurry_provider() {
    return plan_.style == RunStyle::varied && layout_.scenario.procedure &&
           below(action_weight_.back() + 1) == 0 && !transitions_.provider_steps(state_).empty() &&
           is_scheduler_idle() && (add_nodes() || take_provider_step(false));
  }

  using ActionsByKind = std::array<std::vector<Action>, kActionKindCount>;

  // Picks a kind at random by its weight, or in an orderly run the first that has an action.
  std::vector<Action>* weighted_choice(ActionsByKind& by_kind) {
    std::vector<Action>* chosen = nullptr;
    std::uint64_t total = 0;
    for (const ActionKind kind : kActionOrder) {
      const auto index = static_cast<std::size_t>(kind);
      if (by_kind[index].empty() || (orderly_ && chosen != nullptr)) continue;
      total += action_weight_[index];
      if (below(total) < action_weight_[index]) chosen = &by_kind[index];
    }
    return chosen;
  }

  // Picks the first quick kind that has an action, or else the kind of a random slow action.
  std::vector<Action>* typical_choice(ActionsByKind& by_kind) {
    std::vector<Action>* chosen = nullptr;
    std::size_t total = 0;
    for (const ActionKind kind : kActionOrder) {
      std::vector<Action>& actions = by_kind[static_cast<std::size_t>(kind)];
      if (actions.empty()) continue;
      if (!is_slow(kind)) return &actions;
      total += actions.size();
      if (below(total) < actions.size()) chosen = &actions;
    }
    return chosen;
  }

  // Picks a kind of action, and applies a batch of that kind.
  // Returns false if no action of any kind can be applied.
  bool make_actions() {
    step_limit_.spend(static_cast<std::int64_t>(state_.slots.size() / kSlotsListedPerStep));
    ActionsByKind& by_kind = actions_by_kind_;
    for (std::vector<Action>& actions : by_kind) actions.clear();
    for (Action& action : transitions_.actions(state_))
      by_kind[static_cast<std::size_t>(action.kind)].push_back(std::move(action));
    for (;;) {
      std::vector<Action>* chosen =
          plan_.style == RunStyle::typical ? typical_choice(by_kind) : weighted_choice(by_kind);
      if (chosen == nullptr) return false;
      if (make_some(*chosen)) return true;
      chosen->clear();
    }
  }

  // How many of these actions, which are all of one kind, to apply before the actions are listed again.
  [[nodiscard]] std::size_t batch_size(const std::vector<Action>& actions) {
    const ActionKind kind = actions.front().kind;
    // The StatefulSet and DaemonSet controllers look at all their pods before each step of a rollout, so one
    // step may rule out the others that were listed.
    const bool paced = layout_.scenario.disruption == Disruption::rollout &&
                       layout_.participants.front().has_identities() &&
                       (kind == ActionKind::stop || kind == ActionKind::create);
    if (paced || kind == ActionKind::scale_down_old) return 1;
    if (orderly_ || (plan_.style == RunStyle::typical && (!is_slow(kind) || has_large_drain_)))
      return actions.size();
    return state_.slots.size() <= kMostSlotsMovedSingly ? 1
                                                        : actions.size() - below(actions.size() * 7 / 8 + 1);
  }

  // Applies a batch of these actions, which are all of one kind. Returns whether any was applied.
  bool make_some(std::vector<Action>& actions) {
    const std::size_t wanted = batch_size(actions);
    if (orderly_ && actions.front().kind == ActionKind::scale_down_old) return make(actions.back());
    if (actions.front().kind == ActionKind::bind) return place_in_turn(actions, wanted);
    if (plan_.crowds_zones && actions.front().kind == ActionKind::mark_for_deletion)
      return make_room_in_crowded_zone(actions);
    std::size_t made = 0;
    for (std::size_t index = 0; index < actions.size() && made < wanted; ++index) {
      if (!orderly_) std::swap(actions[index], actions[index + below(actions.size() - index)]);
      made += make(actions[index]) ? 1 : 0;
    }
    return made > 0;
  }

  // Puts the pending pods in the order of the run's style, and places some. Returns whether any was placed.
  bool place_in_turn(std::vector<Action>& actions, std::size_t wanted) {
    if (plan_.style == RunStyle::varied) {
      // A rotation, unlike a shuffle, keeps the pods of a slot class together, which makes the scheduler much
      // faster.
      std::rotate(actions.begin(), actions.begin() + static_cast<std::ptrdiff_t>(below(actions.size())),
                  actions.end());
    }
    if (plan_.style == RunStyle::orderly || plan_.style == RunStyle::varied)
      return place_some(actions, wanted);
    const bool is_aimed = plan_.style == RunStyle::aimed;
    const std::uint64_t salt = below(1 << 30);
    const auto turn_of = [&](const Action& action) {
      return is_aimed ? plan_.turns[layout_.slot_class(action.slot).participant] : Turn::middle;
    };
    // An aimed run keeps a workload's pods together, so that it gets all or none of them placed.
    const auto rank_of = [&](const Action& action) {
      return std::tuple(
          turn_of(action), -std::int64_t{layout_.pods[action.slot]->priority()},
          stable_mix(salt, is_aimed ? layout_.slot_class(action.slot).participant : action.slot),
          action.slot);
    };
    std::vector<decltype(rank_of(actions.front()))> ranks;
    ranks.reserve(actions.size());
    absl::c_transform(actions, std::back_inserter(ranks), rank_of);
    absl::c_sort(ranks);
    for (std::size_t index = 0; index < ranks.size(); ++index)
      actions[index].slot = std::get<3>(ranks[index]);
    // The last pods also wait for the replacements of the others' victims.
    const auto early = static_cast<std::size_t>(
        absl::c_count_if(actions, [&](const Action& action) { return turn_of(action) != Turn::last; }));
    return place_some(std::span(actions).first(early), wanted) ||
           place_some(std::span(actions).subspan(early), wanted);
  }

  // Schedules up to `wanted` of the pending pods, and returns whether any was placed. Once a pod finds no
  // node, the others of its slot class are skipped for this batch, as they would fare alike.
  bool place_some(std::span<const Action> actions, std::size_t wanted) {
    std::size_t placed = 0;
    bool is_loaded = false;
    absl::flat_hash_set<std::uint32_t> stuck_slot_classes;
    for (const Action& action : actions) {
      if (placed == wanted) break;
      if (stuck_slot_classes.contains(layout_.class_of_slot[action.slot])) continue;
      step_limit_.spend(static_cast<std::int64_t>(1 + layout_.baseline.node_count() / kNodesRatedPerStep));
      const bool has_a_chance = !state_.added.empty() || loader_.has_possible_node(action.slot);
      if (has_a_chance && !std::exchange(is_loaded, true)) loader_.load(state_);
      if (has_a_chance && place(action.slot)) {
        ++placed;
      } else {
        stuck_slot_classes.insert(layout_.class_of_slot[action.slot]);
      }
    }
    return placed > 0;
  }

  // Binds the slot's pod or lets it preempt, and keeps the state loaded. Returns false if it can do neither.
  bool place(std::uint32_t slot) {
    if (loader_.fits_somewhere(slot)) {
      make({ActionKind::bind, slot, pick_node(loader_.pod(slot))});
    } else {
      const std::vector<Action> preemptions = loader_.preemptions(slot);
      if (preemptions.empty()) return false;
      step_limit_.spend(static_cast<std::int64_t>(layout_.baseline.node_count() / kNodesTriedPerStep));
      const Action& preemption = preemptions[below(preemptions.size())];
      make(preemption);
      for (const std::uint32_t victim : preemption.victims) loader_.load_slot(state_, victim);
    }
    loader_.load_slot(state_, slot);
    return true;
  }

  // A node that kube-scheduler could choose for the pod, which must fit somewhere. Ties are broken at random.
  NodeId pick_node(PodId pod) {
    schedule::Scheduler& scheduler = loader_.scheduler();
    schedule::NodeSet nodes = scheduler.filters(pod).feasible();
    if (exceeds_window(loader_, pod, nodes)) {
      // kube-scheduler goes on through its list of nodes from wherever the previous pod left off, so the
      // window starts at a random place.
      const std::vector<NodeId>& order = layout_.baseline.search_order();
      const std::size_t count = loader_.cluster().nodes().slot_count();
      int left = scheduler.incoming(pod).profile.nodes_to_score(static_cast<int>(count));
      schedule::NodeSet window;
      for (std::size_t at = below(count); left > 0; at = at + 1 == count ? 0 : at + 1) {
        const NodeId node = at < order.size() ? order[at] : static_cast<NodeId>(at);
        if (!nodes.contains(node)) continue;
        window.insert(node);
        --left;
      }
      nodes = std::move(window);
    }
    if (plan_.crowds_zones) {
      scheduler.filters(pod);
      return most_crowded_of(scheduler.ranking(pod).all_best(nodes).to_vector());
    }
    scheduler.vary_ties(static_cast<int>(below(1 << 20)), true);
    const NodeId best = scheduler.best_of(pod, nodes);
    scheduler.vary_ties(0);
    return best;
  }

  // Counts the new pods of the rolled workload in each zone.
  [[nodiscard]] std::vector<int> new_pods_by_zone() const {
    std::vector<int> counts(layout_.baseline.zones().size() + 1);
    for (const std::uint32_t slot : layout_.participants.front().next) {
      if (state_.slots[slot].bound()) ++counts[layout_.zone_of(state_.slots[slot].node, state_)];
    }
    return counts;
  }

  // Returns a random one of the nodes in the zone that has the most new pods.
  NodeId most_crowded_of(const std::vector<NodeId>& nodes) {
    const std::vector<int> counts = new_pods_by_zone();
    const std::uint64_t salt = below(1 << 30);
    const auto rank = [&](NodeId node) {
      return std::pair(counts[layout_.zone_of(node, state_)], stable_mix(salt, index_of(node)));
    };
    return *absl::c_max_element(nodes, [&](NodeId a, NodeId b) { return rank(a) < rank(b); });
  }

  // Deletes an old pod from the zone with the most new pods, which invites yet another one there.
  bool make_room_in_crowded_zone(const std::vector<Action>& deletions) {
    std::vector<NodeId> nodes;
    nodes.reserve(deletions.size());
    for (const Action& action : deletions) nodes.push_back(state_.slots[action.slot].node);
    return make(
        deletions[static_cast<std::size_t>(absl::c_find(nodes, most_crowded_of(nodes)) - nodes.begin())]);
  }

  // Lets the autoscaler add nodes for the pending pods, and returns whether it added any. It does not get two
  // turns in a row, so that nodes which help no pod cannot be added for ever.
  bool add_nodes() {
    if (!layout_.scenario.autoscale || (!run_.empty() && run_.back().kind == ActionKind::add_nodes))
      return false;
    loader_.load(state_);
    std::int64_t work = 0;
    const Action action = loader_.plan_new_nodes(state_, work);
    step_limit_.spend(work);
    return !action.offerings.empty() && make(action);
  }

  StateLoader& loader_;
  const StateLayout& layout_;
  const Transitions& transitions_;
  const SamplePlan& plan_;
  bool orderly_;
  // Whether many pods are drained. The pods of one node then stop together, and their replacements start
  // together.
  bool has_large_drain_ = layout_.scenario.drains() && layout_.pods.size() > kMostSlotsMovedSingly;
  bool withholds_ = plan_.style == RunStyle::aimed && layout_.scenario.procedure;
  std::uint64_t random_;
  StepLimit& step_limit_;
  std::array<std::uint64_t, kActionKindCount> action_weight_{};
  ActionsByKind actions_by_kind_;  // a member only so that its memory is reused
  State state_;
  Run run_;
};

}  // namespace

Sample sample(StateLoader& loader, const SamplePlan& plan, StepLimit& step_limit) {
  return Sampler(loader, plan, step_limit).run();
}

}  // namespace kubestow::simulate
