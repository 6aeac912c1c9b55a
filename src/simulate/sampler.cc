#include "simulate/sampler.h"

#include <absl/algorithm/container.h>

namespace kubestow::simulate {
namespace {

// Above this many slots, moves are made in batches, or listing them would take quadratic time.
constexpr std::size_t kMostSlotsMovedSingly = 48;
constexpr std::size_t kSlotsListedPerStep = 256;
constexpr std::size_t kNodesRatedPerStep = 256;

constexpr std::array kOrderlyVerbs = {Verb::doom, Verb::stop,  Verb::evict,  Verb::vanish, Verb::create,
                                      Verb::bind, Verb::start, Verb::shrink, Verb::advance};

class Sampler {
 public:
  Sampler(Stage& stage, std::uint64_t seed, Budget& budget)
      : stage_(stage),
        cast_(stage.cast()),
        script_(stage.script()),
        orderly_(seed == 0),
        random_(seed),
        budget_(budget),
        state_(script_.opening()) {
    // Some runs have slow kubelets and some a slow scheduler, which reaches ends that even odds rarely do.
    for (std::uint64_t& haste : haste_) haste = std::uint64_t{1} << below(7);
  }

  Sample run() && {
    while (make_moves() || grow() || (script_.goes_on(state_) && make({Verb::advance}))) {
    }
    stage_.show(state_);
    return {std::move(run_), std::move(state_)};
  }

 private:
  std::size_t below(std::size_t limit) { return (stable_mix(++random_, 0x5EED) >> 16) % limit; }

  bool make(const Move& move) {
    budget_.spend(1);
    if (!script_.apply(state_, move)) return false;
    run_.push_back(move);
    return true;
  }

  bool make_moves() {
    budget_.spend(static_cast<std::int64_t>(state_.slots.size() / kSlotsListedPerStep));
    std::array<std::vector<Move>, kVerbCount> by_verb;
    for (Move& move : script_.moves(state_))
      by_verb[static_cast<std::size_t>(move.verb)].push_back(std::move(move));
    for (;;) {
      std::vector<Move>* chosen = nullptr;
      std::uint64_t total = 0;
      for (const Verb verb : kOrderlyVerbs) {
        const auto index = static_cast<std::size_t>(verb);
        if (by_verb[index].empty() || (orderly_ && chosen != nullptr)) continue;
        total += haste_[index];
        if (below(total) < haste_[index]) chosen = &by_verb[index];
      }
      if (chosen == nullptr) return false;
      if (make_some(*chosen)) return true;
      chosen->clear();
    }
  }

  [[nodiscard]] std::size_t batch_size(const std::vector<Move>& moves) {
    const Verb verb = moves.front().verb;
    // These controllers look at all their pods before each step.
    const bool paced = cast_.situation.event == Event::rollout && cast_.parts.front().seated() &&
                       (verb == Verb::stop || verb == Verb::create);
    if (paced || verb == Verb::shrink) return 1;
    if (orderly_) return moves.size();
    return state_.slots.size() <= kMostSlotsMovedSingly ? 1 : moves.size() - below(moves.size() * 7 / 8 + 1);
  }

  bool make_some(std::vector<Move>& moves) {
    const std::size_t wanted = batch_size(moves);
    if (orderly_ && moves.front().verb == Verb::shrink) return make(moves.back());
    if (moves.front().verb == Verb::bind) {
      // Pods of one role stay together, as the scheduler is much faster then.
      if (!orderly_)
        std::rotate(moves.begin(), moves.begin() + static_cast<std::ptrdiff_t>(below(moves.size())),
                    moves.end());
      return place_some(moves, wanted);
    }
    std::size_t made = 0;
    for (std::size_t index = 0; index < moves.size() && made < wanted; ++index) {
      if (!orderly_) std::swap(moves[index], moves[index + below(moves.size() - index)]);
      made += make(moves[index]) ? 1 : 0;
    }
    return made > 0;
  }

  bool place_some(const std::vector<Move>& moves, std::size_t wanted) {
    stage_.show(state_);
    std::size_t placed = 0;
    std::optional<std::uint32_t> stuck_role;
    for (const Move& move : moves) {
      if (placed == wanted) break;
      if (cast_.role_of[move.slot] == stuck_role) continue;
      budget_.spend(static_cast<std::int64_t>(1 + cast_.world.node_count() / kNodesRatedPerStep));
      if (stage_.fits_somewhere(move.slot)) {
        make({Verb::bind, move.slot, pick_node(stage_.pod(move.slot))});
        stage_.show_slot(state_, move.slot);
        ++placed;
      } else if (const std::vector<Move> preemptions = stage_.preemptions(move.slot); !preemptions.empty()) {
        return make(preemptions[below(preemptions.size())]);
      } else {
        stuck_role = cast_.role_of[move.slot];
      }
    }
    return placed > 0;
  }

  NodeId pick_node(PodId pod) {
    schedule::Scheduler& scheduler = stage_.scheduler();
    schedule::NodeSet nodes = scheduler.filters(pod).feasible();
    if (exceeds_window(stage_, pod, nodes)) {
      // kube-scheduler goes on through its list from wherever the pod before left off.
      const std::vector<NodeId>& order = cast_.world.search_order();
      const std::size_t count = stage_.cluster().nodes().slot_count();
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

  bool grow() {
    if (!cast_.situation.autoscale || (!run_.empty() && run_.back().verb == Verb::grow)) return false;
    stage_.show(state_);
    std::int64_t work = 0;
    const Move move = stage_.growth(state_, work);
    budget_.spend(work);
    return !move.offers.empty() && make(move);
  }

  Stage& stage_;
  const Cast& cast_;
  const Script& script_;
  bool orderly_;
  std::uint64_t random_;
  Budget& budget_;
  std::array<std::uint64_t, kVerbCount> haste_{};
  State state_;
  Run run_;
};

}  // namespace

Sample sample(Stage& stage, std::uint64_t seed, Budget& budget) {
  return Sampler(stage, seed << 32, budget).run();
}

}  // namespace kubestow::simulate
