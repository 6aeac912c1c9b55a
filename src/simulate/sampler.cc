#include "simulate/sampler.h"

#include <absl/algorithm/container.h>

namespace kubestow::simulate {
namespace {

// Above this many slots, actions are applied in batches, because listing them again after each one would take
// quadratic time.
constexpr std::size_t kMostSlotsMovedSingly = 48;
constexpr std::size_t kSlotsListedPerStep = 256;
constexpr std::size_t kNodesRatedPerStep = 256;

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

// Builds one run by choosing among the possible actions until none is left. The odds are only a heuristic for
// reaching varied ends: any choice gives a valid run.
class Sampler {
 public:
  Sampler(StateLoader& loader, std::uint64_t seed, StepLimit& step_limit)
      : loader_(loader),
        layout_(loader.layout()),
        transitions_(loader.transitions()),
        orderly_(seed == 0),
        random_(seed),
        step_limit_(step_limit),
        state_(transitions_.initial_state()) {
    // Some runs have slow kubelets and some a slow scheduler, which reaches ends that even odds rarely do.
    for (std::uint64_t& action_weight : action_weight_) action_weight = std::uint64_t{1} << below(7);
  }

  Sample run() && {
    while (make_actions() || add_nodes() ||
           (transitions_.has_next_epoch(state_) && make({ActionKind::next_epoch}))) {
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
    if (!transitions_.apply(state_, action)) return false;
    run_.push_back(action);
    return true;
  }

  // Picks a kind of action, at random by weight or else the first in order, and applies a batch of that kind.
  // Returns false if no action of any kind can be applied.
  bool make_actions() {
    step_limit_.spend(static_cast<std::int64_t>(state_.slots.size() / kSlotsListedPerStep));
    std::array<std::vector<Action>, kActionKindCount> by_kind;
    for (Action& action : transitions_.actions(state_))
      by_kind[static_cast<std::size_t>(action.kind)].push_back(std::move(action));
    for (;;) {
      std::vector<Action>* chosen = nullptr;
      std::uint64_t total = 0;
      for (const ActionKind kind : kActionOrder) {
        const auto index = static_cast<std::size_t>(kind);
        if (by_kind[index].empty() || (orderly_ && chosen != nullptr)) continue;
        total += action_weight_[index];
        if (below(total) < action_weight_[index]) chosen = &by_kind[index];
      }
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
    if (orderly_) return actions.size();
    return state_.slots.size() <= kMostSlotsMovedSingly ? 1
                                                        : actions.size() - below(actions.size() * 7 / 8 + 1);
  }

  // Applies a batch of these actions, which are all of one kind. Returns whether any was applied.
  bool make_some(std::vector<Action>& actions) {
    const std::size_t wanted = batch_size(actions);
    if (orderly_ && actions.front().kind == ActionKind::scale_down_old) return make(actions.back());
    if (actions.front().kind == ActionKind::bind) {
      // A rotation, unlike a shuffle, keeps the pods of a slot class together, which makes the scheduler much
      // faster.
      if (!orderly_)
        std::rotate(actions.begin(), actions.begin() + static_cast<std::ptrdiff_t>(below(actions.size())),
                    actions.end());
      return place_some(actions, wanted);
    }
    std::size_t made = 0;
    for (std::size_t index = 0; index < actions.size() && made < wanted; ++index) {
      if (!orderly_) std::swap(actions[index], actions[index + below(actions.size() - index)]);
      made += make(actions[index]) ? 1 : 0;
    }
    return made > 0;
  }

  // Schedules up to `wanted` of the pending pods, and returns whether any was placed. A preemption ends the
  // batch. Once a pod finds no node, the others of its slot class are skipped for this batch, as they would
  // fare alike.
  bool place_some(const std::vector<Action>& actions, std::size_t wanted) {
    loader_.load(state_);
    std::size_t placed = 0;
    std::optional<std::uint32_t> stuck_slot_class;
    for (const Action& action : actions) {
      if (placed == wanted) break;
      if (layout_.class_of_slot[action.slot] == stuck_slot_class) continue;
      step_limit_.spend(static_cast<std::int64_t>(1 + layout_.baseline.node_count() / kNodesRatedPerStep));
      if (loader_.fits_somewhere(action.slot)) {
        make({ActionKind::bind, action.slot, pick_node(loader_.pod(action.slot))});
        loader_.load_slot(state_, action.slot);
        ++placed;
      } else if (const std::vector<Action> preemptions = loader_.preemptions(action.slot);
                 !preemptions.empty()) {
        return make(preemptions[below(preemptions.size())]);
      } else {
        stuck_slot_class = layout_.class_of_slot[action.slot];
      }
    }
    return placed > 0;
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
    scheduler.vary_ties(static_cast<int>(below(1 << 20)));
    const NodeId best = scheduler.best_of(pod, nodes);
    scheduler.vary_ties(0);
    return best;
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
  bool orderly_;
  std::uint64_t random_;
  StepLimit& step_limit_;
  std::array<std::uint64_t, kActionKindCount> action_weight_{};
  State state_;
  Run run_;
};

}  // namespace

Sample sample(StateLoader& loader, std::uint64_t seed, StepLimit& step_limit) {
  return Sampler(loader, seed << 32, step_limit).run();
}

}  // namespace kubestow::simulate
