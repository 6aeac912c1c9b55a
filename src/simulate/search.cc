#include "simulate/search.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <deque>

namespace kubestow::simulate {
namespace {

constexpr std::size_t kSlotsPerStep = 32;
constexpr std::size_t kNodesPerStep = 64;
// Above this many nodes, kube-scheduler also looks at only some of those on which it could preempt.
constexpr std::size_t kPreemptionWindow = 100;

class Search {
 public:
  Search(Stage& stage, const Symmetry& symmetry, Sight& sight, const SearchPlan& plan, Budget budget,
         std::vector<Sighting>& sightings)
      : stage_(stage),
        cast_(stage.cast()),
        script_(stage.script()),
        symmetry_(symmetry),
        sight_(sight),
        plan_(plan),
        budget_(budget),
        sightings_(sightings),
        step_cost_(static_cast<std::int64_t>(1 + cast_.pods.size() / kSlotsPerStep)) {}

  Coverage run() {
    const Visit before_all{std::make_shared<const State>(script_.opening()), kNoParent};
    reach(*before_all.state, before_all, {});
    while (!frontier_.empty() && !gave_up_ && (plan_.lists_ends || !has_seen_enough())) {
      const Lead lead = std::move(plan_.exact ? frontier_.front() : frontier_.back());
      plan_.exact ? frontier_.pop_front() : frontier_.pop_back();
      const auto state = std::make_shared<State>(*lead.before);
      if (links_[lead.link].parent != kNoParent) script_.apply(*state, links_[lead.link].move);
      expand({state, lead.link});
    }
    return {frontier_.empty() && !gave_up_, std::ssize(seen_)};
  }

 private:
  static constexpr std::size_t kNoParent = ~std::size_t{0};
  struct Link {
    std::size_t parent;
    Move move;
  };
  // A state is kept as it was reached, and not in a canonical form, so that its links are a real run.
  struct Visit {
    std::shared_ptr<const State> state;
    std::size_t link;
  };
  // A state that waits for its visit. Most never get one, so they share the state from before their move.
  struct Lead {
    std::shared_ptr<const State> before;
    std::size_t link;
  };

  [[nodiscard]] bool has_seen_enough() const {
    return absl::c_all_of(sightings_, [](const Sighting& each) { return each.good && each.bad; });
  }

  void reach(const State& state, const Visit& from, const Move& move) {
    if (!seen_.insert(symmetry_.key_of(state)).second) return;
    const auto is_safe = [&](const Sighting& each) { return is_past_danger(cast_, state, each.question); };
    if (!plan_.exact && !plan_.lists_ends && absl::c_all_of(sightings_, is_safe)) {
      for (Sighting& each : sightings_) each.good = true;
      return;
    }
    links_.push_back({from.link, move});
    frontier_.push_back({from.state, links_.size() - 1});
  }

  void follow(const Visit& from, const Move& move) {
    budget_.spend(step_cost_);
    gave_up_ = gave_up_ || budget_.is_spent();
    if (gave_up_) return;
    scratch_ = *from.state;
    if (script_.apply(scratch_, move)) reach(scratch_, from, move);
  }

  // Returns whether the pod is certain to leave the queue.
  bool follow_landings(const Visit& visit, std::uint32_t slot) {
    stage_.show(*visit.state);
    budget_.spend(static_cast<std::int64_t>(4 + cast_.world.node_count() / kNodesPerStep));
    if (!stage_.fits_somewhere(slot)) {
      const std::vector<Move> preemptions = plan_.exact ? stage_.preemptions(slot) : std::vector<Move>{};
      gave_up_ = gave_up_ || (!preemptions.empty() && cast_.world.node_count() > kPreemptionWindow);
      for (const Move& move : preemptions) gave_up_ = gave_up_ || stage_.has_tied_victims(move);
      for (const Move& move : preemptions) follow(visit, move);
      return !preemptions.empty();
    }
    const schedule::NodeSet feasible = stage_.scheduler().filters(stage_.pod(slot)).feasible();
    const Landing landing = sight_.landing(*visit.state, slot, feasible);
    gave_up_ = gave_up_ || landing.beyond_sight;
    for (const NodeId node : symmetry_.representatives(landing.nodes, *visit.state))
      follow(visit, {Verb::bind, slot, node});
    return !landing.may_stay_pending;
  }

  void expand(const Visit& visit) {
    const State& state = *visit.state;
    bool must_move = false;
    const Move* previous = nullptr;
    const std::vector<Move> moves = script_.moves(state);
    for (const Move& move : moves) {
      if (gave_up_) return;
      const bool repeats = symmetry_.merges() && previous != nullptr && move.verb == Verb::bind &&
                           cast_.role_of[previous->slot] == cast_.role_of[move.slot];
      if (move.verb != Verb::bind) {
        follow(visit, move);
        must_move = true;
      } else if (!repeats) {
        previous = &move;
        must_move = follow_landings(visit, move.slot) || must_move;
      }
    }
    if (!must_move && !gave_up_) come_to_rest(visit);
  }

  void come_to_rest(const Visit& visit) {
    const State& state = *visit.state;
    stage_.show(state);
    if (cast_.may_grow() &&
        absl::c_any_of(state.slots, [](const Slot& slot) { return slot.phase == Phase::pending; })) {
      gave_up_ = !plan_.exact;
      const Move growth = plan_.exact && links_[visit.link].move.verb != Verb::grow ? grow(state) : Move{};
      if (!growth.offers.empty()) return follow(visit, growth);
    }
    if (script_.goes_on(state)) return follow(visit, {Verb::advance});
    budget_.spend(4 * step_cost_);
    for (Sighting& each : sightings_) {
      const Fate outcome = judge(stage_, state, each.question);
      each.good = each.good || outcome == Fate::good;
      each.bad = each.bad || outcome == Fate::bad;
      if (outcome == Fate::bad && !each.bad_run) each.bad_run = run_to(visit.link);
      if (plan_.lists_ends) each.ends.insert(census(cast_, state, *each.question.team));
    }
  }

  Move grow(const State& state) {
    std::int64_t work = 0;
    Move move = stage_.growth(state, work);
    budget_.spend(100 + work);
    return move;
  }

  [[nodiscard]] Run run_to(std::size_t link) const {
    Run run;
    for (; links_[link].parent != kNoParent; link = links_[link].parent) run.push_back(links_[link].move);
    absl::c_reverse(run);
    return run;
  }

  Stage& stage_;
  const Cast& cast_;
  const Script& script_;
  const Symmetry& symmetry_;
  Sight& sight_;
  const SearchPlan& plan_;
  Budget budget_;
  std::vector<Sighting>& sightings_;
  std::int64_t step_cost_;
  absl::flat_hash_set<Symmetry::Key> seen_;
  std::deque<Link> links_;
  std::deque<Lead> frontier_;
  State scratch_;
  bool gave_up_ = false;
};

}  // namespace

bool exceeds_window(Stage& stage, PodId pod, const schedule::NodeSet& feasible) {
  return feasible.size() >
         stage.scheduler().incoming(pod).profile.nodes_to_score(stage.cluster().nodes().present().size());
}

Landing ExactSight::landing(const State& /*state*/, std::uint32_t slot, const schedule::NodeSet& feasible) {
  const PodId pod = stage_.pod(slot);
  if (exceeds_window(stage_, pod, feasible)) return {.beyond_sight = true};
  return {stage_.scheduler().ranking(pod).all_best(feasible)};
}

Coverage search(Stage& stage, const Symmetry& symmetry, Sight& sight, const SearchPlan& plan, Budget budget,
                std::vector<Sighting>& sightings) {
  return Search(stage, symmetry, sight, plan, budget, sightings).run();
}

}  // namespace kubestow::simulate
