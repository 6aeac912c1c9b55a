#include "capacity/search.h"

#include <absl/algorithm/container.h>

#include <set>

#include "capacity/construct.h"
#include "capacity/improve.h"
#include "capacity/karpenter/opened_domains.h"
#include "capacity/node_mix.h"
#include "capacity/shortlist.h"

namespace kubestow::capacity {
namespace {

// The limits for further greedy starts and for the local search, in the units of Replayer::work().
constexpr std::int64_t kWorkForMoreStarts = 150'000;
constexpr std::int64_t kWorkForImproving = 250'000;
constexpr int kMoreWorkWhenPacking = 12;  // multiplies both limits when a small queue is packed
constexpr std::size_t kSmallQueue = 500;  // the longest queue for which more search still pays
constexpr std::size_t kFewestPodsForMix = 100;
constexpr int kMostRepairs = 200;

// The search for new nodes with the replayer's queue in one fixed order: a start from a linear program and
// several greedy ones, then a local search from the best of them.
class NodeCountSearch {
 public:
  NodeCountSearch(Replayer& replayer, Estimates& estimates, const SearchEffort& effort)
      : base_(replayer.base()),
        cluster_(base_.cluster()),
        catalog_(base_.catalog()),
        replayer_(replayer),
        estimates_(estimates),
        improver_(replayer, estimates),
        effort_(replayer.placer() == Placer::packer && replayer.queue().size() <= kSmallQueue
                    ? kMoreWorkWhenPacking
                    : 1),
        effort_divisor_(effort.divisor),
        minimises_cost_(effort.minimises_cost) {
    nothing_.resize(catalog_.offerings.size());
  }

  // Returns nothing only if `may_give_up` is set and the first build() gives up.
  std::optional<Replayed> run(bool may_give_up) {
    std::optional<Replayed> best = start_from_mix();
    // A greedy start on a long queue takes seconds, and cannot gain much on a mix that has worked.
    constexpr std::size_t kLongQueue = 2000;
    if (!best || (!is_good_enough(*best) && (!is_near_mix_ || replayer_.queue().size() < kLongQueue))) {
      work_at_start_ = replayer_.work();
      std::optional<Replayed> greedy = start_greedily(may_give_up);
      if (greedy && (!best || greedy->objective <= best->objective)) best = std::move(greedy);
    }
    if (!best) return std::nullopt;
    if (!is_good_enough(*best))
      improver_.exchange_nodes(*best, replayer_.work() + effort_ * kWorkForImproving / effort_divisor_);
    improver_.drop_idle_nodes(*best);
    return best;
  }

 private:
  [[nodiscard]] bool is_good_enough(const Replayed& found) const {
    return !minimises_cost_ && found.objective.loss.none();
  }

  template <typename Predicate>
  [[nodiscard]] Strategy allowing(Predicate predicate) const {
    Strategy strategy;
    for (const Offering& offering : catalog_.offerings) strategy.allowed.add(predicate(offering) ? 1 : 0);
    return strategy;
  }

  std::optional<Replayed> start_greedily(bool may_give_up) {
    const std::optional<NodeCounts> first =
        build(allowing([](const Offering&) { return true; }), may_give_up);
    if (!first) return std::nullopt;
    Replayed best = replayer_.replay(*first);
    if (!best.objective.loss.none()) {
      Replayed unchanged = replayer_.replay(nothing_);
      if (unchanged.objective < best.objective) best = std::move(unchanged);
    }
    if (!is_good_enough(best)) try_other_starts(*first, best);
    return best;
  }

  // Returns the cheapest multiple of a linear program's mix that places the pods, if there is one.
  std::optional<Replayed> start_from_mix() {
    if (replayer_.queue().size() < kFewestPodsForMix) return std::nullopt;
    std::optional<Replayed> best;
    std::optional<double> least_cost;
    std::vector<NodeCounts> tried;
    // The scheduler leaves about half a pod's room on each node. The packer ends with the smallest pods, and
    // leaves less.
    std::vector<Packing> packings = {{Ratios::mixed, 0.5}, {Ratios::sorted, 0.5}};
    if (replayer_.placer() == Placer::packer) packings.push_back({Ratios::sorted, 0.1});
    for (const Packing& packing : packings) {
      const std::optional<NodeMix> mix = cheapest_mix(base_, estimates_, replayer_.queue(), packing);
      if (!mix || absl::c_linear_search(tried, mix->rounded(1))) continue;
      tried.push_back(mix->rounded(1));
      least_cost = std::min(mix->cost, least_cost.value_or(mix->cost));
      scale_until_placed(*mix, best);
    }
    constexpr double kNear = 1.25;
    is_near_mix_ = best && static_cast<double>(best->objective.cost) <= kNear * least_cost.value();
    return best;
  }

  // Grows the mix in doubling steps until it places the pods, and then bisects. Updates `best` if that gives
  // a cheaper plan.
  void scale_until_placed(const NodeMix& mix, std::optional<Replayed>& best) {
    constexpr double kPrecision = 0.006;
    constexpr double kMostScale = 2.5;
    const auto places_pods = [&](double scale) {
      const NodeCounts node_counts = mix.rounded(scale);
      if (!base_.has_room_for(node_counts)) return false;
      Replayed candidate = replayer_.replay(node_counts);
      if (candidate.objective.loss.unbootable_nodes > 0 ||
          candidate.objective.loss.pod_count() > mix.pods_left_out)
        return false;
      if (!best || candidate.objective < best->objective) best = std::move(candidate);
      return true;
    };
    double too_few = 1 - kPrecision;
    double enough = 1;
    if (best) {
      // Only a scale at which the mix is cheaper than the best plan is worth a replay.
      enough = static_cast<double>(best->objective.cost) / std::max(mix.cost, 1.0) - 2 * kPrecision;
      if (enough < 1 || !places_pods(enough)) return;
    } else {
      for (double step = 2 * kPrecision; !places_pods(enough); step *= 2) {
        too_few = std::exchange(enough, enough + step);
        if (enough > kMostScale) return;
      }
    }
    while (enough - too_few > 2 * kPrecision * enough && mix.rounded(enough) != mix.rounded(too_few)) {
      const double middle = (enough + too_few) / 2;
      (places_pods(middle) ? enough : too_few) = middle;
    }
  }

  // Replays the queue, adds nodes for the pods that are left, and repeats until no variant needs more nodes.
  // The scheduler scatters small pods over every new node, so a large pod behind them can make each repair
  // call for another. With `may_give_up`, the result is empty if the repairs take the first n nodes past 2n +
  // 1, or do not end within kMostRepairs rounds.
  std::optional<NodeCounts> build(const Strategy& strategy, bool may_give_up) {
    NodeCounts node_counts = nothing_;
    int first_size = 0;
    // New nodes come before evictions; only pods that no new node can take get to preempt.
    schedule::Preempt preempt = schedule::Preempt::no;
    int variants_passed = 0;
    for (int round = 0; round < kMostRepairs; ++round) {
      ClusterFork fork = base_.branch();
      fork.add(node_counts);
      Outcome outcome = replayer_.run_on(fork, preempt, round % replayer_.variants());
      const bool could_preempt = absl::c_any_of(outcome.pending, [&](PodId pod) {
        return cluster_.has_bound_pod_below(cluster_.state(pod).priority);
      });
      for (const Outcome::Starved& starved : outcome.starved) {
        cluster_.unbind(starved.pod);
        outcome.pending.push_back(starved.pod);
      }
      replayer_.add_work(grow_for(std::move(outcome.pending), fork, estimates_, strategy));
      variants_passed = fork.node_counts() == node_counts ? variants_passed + 1 : 0;
      if (variants_passed >= replayer_.variants()) {
        if (preempt == schedule::Preempt::yes || !could_preempt) return node_counts;
        preempt = schedule::Preempt::yes;
        variants_passed = 0;
      }
      node_counts = fork.node_counts();
      if (first_size == 0) first_size = node_count(node_counts);
      if (may_give_up && node_count(node_counts) > 2 * first_size + 1) return std::nullopt;
    }
    return may_give_up ? std::nullopt : std::optional(node_counts);
  }

  // Builds node counts with other strategies while the work limit allows, and keeps the best in `best`.
  void try_other_starts(const NodeCounts& first, Replayed& best) {
    // If the first start alone took more than the budget, there is no time for another.
    const std::int64_t budget = effort_ * kWorkForMoreStarts / effort_divisor_;
    const std::int64_t limit = replayer_.work() + budget;
    if (replayer_.work() - work_at_start_ > budget) return;
    improver_.drop_nodes(best, limit - budget / 2);
    std::set<NodeCounts> seen = {first};
    for (const Strategy& strategy : other_strategies(!best.objective.loss.none())) {
      if (replayer_.has_reached(limit)) break;
      const std::optional<NodeCounts> node_counts = build(strategy, true);
      if (!node_counts || !seen.insert(*node_counts).second) continue;
      Replayed candidate = replayer_.replay(*node_counts);
      if (candidate.objective.loss <= best.objective.loss) improver_.drop_nodes(candidate, limit);
      if (candidate.objective < best.objective) best = std::move(candidate);
    }
  }

  // Returns those of `zones` that have no node yet, or none if no queued pod has a hard spread constraint. A
  // first node in such a zone creates an empty spread domain, which limits the pods in all other zones.
  [[nodiscard]] std::vector<std::string> risky_zones(std::set<std::string> zones) const {
    if (absl::c_none_of(replayer_.queue(),
                        [&](PodId pod) { return cluster_.pod(pod).spec->has_hard_spread(); }))
      return {};
    cluster_.nodes().present().for_each([&](NodeId node) { zones.erase(cluster_.nodes()[node].zone()); });
    return {zones.begin(), zones.end()};
  }

  [[nodiscard]] std::vector<Strategy> other_strategies(bool pods_are_left_out) const {
    std::set<std::string> zones;
    std::set<Cost> prices;
    for (const OfferingId offering : estimates_.offerings()) {
      zones.insert(catalog_.offerings[offering].zone);
      prices.insert(catalog_.offerings[offering].cost);
    }
    std::vector<Strategy> strategies;
    // Each subset of the first six empty zones is excluded in turn. Any further empty zone is excluded
    // together with the sixth.
    const std::vector<std::string> risky = risky_zones(zones);
    const std::size_t bits = std::min<std::size_t>(risky.size(), 6);
    for (unsigned closed = 1; closed < 1U << bits; ++closed) {
      strategies.push_back(allowing([&](const Offering& offering) {
        const auto position = static_cast<std::size_t>(absl::c_find(risky, offering.zone) - risky.begin());
        return position == risky.size() || (closed >> std::min(position, bits - 1) & 1U) == 0;
      }));
    }
    strategies.push_back(allowing([](const Offering&) { return true; }));
    strategies.back().cheapest_node = true;
    for (const Cost price : prices)
      strategies.push_back(allowing([&](const Offering& offering) { return offering.cost == price; }));
    if (!pods_are_left_out) return strategies;
    // A pod that was placed early may have drawn the pods with affinity to it to where they cannot all fit.
    // So also try each zone alone, and leave out each group in turn.
    for (const std::string& zone : zones)
      strategies.push_back(allowing([&](const Offering& offering) { return offering.zone == zone; }));
    for (std::size_t group = 0; group < catalog_.groups.size(); ++group) {
      strategies.push_back(
          allowing([&](const Offering& offering) { return index_of(offering.group) != group; }));
    }
    return strategies;
  }

  const ClusterFork& base_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  Replayer& replayer_;
  Estimates& estimates_;
  Improver improver_;
  std::int64_t effort_;
  int effort_divisor_;
  bool minimises_cost_;
  std::int64_t work_at_start_ = replayer_.work();
  bool is_near_mix_ = false;  // whether start_from_mix() has come close to the cost that its program promised
  NodeCounts nothing_;
};

SearchResult search_in_best_order(Replayer& replayer, const SearchEffort& effort) {
  std::optional<Estimates> own;
  Estimates& estimates = effort.estimates != nullptr
                             ? *effort.estimates
                             : own.emplace(replayer.base(), shortlist(replayer.base(), replayer.queue()));
  const std::vector<PodId> input_order = replayer.queue();
  std::vector<PodId> largest_first = input_order;
  sort_largest_first(largest_first, replayer.base().cluster(), estimates);
  const auto search_largest_first = [&] {
    replayer.reorder(largest_first);
    return NodeCountSearch(replayer, estimates, effort).run(false).value();
  };
  if (replayer.placer() == Placer::packer || largest_first == input_order) return {search_largest_first()};

  std::optional<Replayed> as_given = NodeCountSearch(replayer, estimates, effort).run(true);
  if (as_given && as_given->objective.loss.pods.empty()) return {std::move(*as_given)};
  Replayed reordered = search_largest_first();
  replayer.reorder(input_order);
  // The user is asked for another order only if that order lets new nodes place more pods.
  if (as_given && (as_given->objective.loss <= reordered.objective.loss || reordered.objective.nodes == 0))
    return {std::move(*as_given)};
  const Loss in_input_order = replayer.replay(reordered.node_counts).objective.loss;
  if (in_input_order <= reordered.objective.loss) return {std::move(reordered)};
  replayer.reorder(largest_first);
  const int stranded = std::max(in_input_order.pod_count() - reordered.objective.loss.pod_count(), 1);
  return {std::move(reordered), stranded};
}

}  // namespace

SearchResult search_node_counts(Replayer& replayer, const SearchEffort& effort) {
  NodeCounts node_counts = nodes_for_empty_domains(replayer);
  SearchResult result = search_in_best_order(replayer, effort);
  if (opens_same_domains(result.best.node_counts, node_counts, replayer.base().catalog())) return result;
  // The search goes on from the nodes that open the domains. A replay adds all the nodes in another order,
  // which breaks ties differently, so it may leave out a pod that a further round then finds a node for.
  constexpr int kMostRounds = 3;
  for (int round = 0; round < kMostRounds; ++round) {
    {
      ClusterFork opened = replayer.base().branch();
      opened.add(node_counts);
      Replayer further(opened, replayer.queue(), replayer.placer());
      result = search_in_best_order(further, {effort.divisor, effort.minimises_cost});
      replayer.reorder(further.queue());
      replayer.add_work(further.work());
    }
    const int left_out = result.best.objective.loss.pod_count();
    absl::c_transform(node_counts, result.best.node_counts, node_counts.begin(), std::plus());
    result.best = replayer.replay(node_counts);
    if (result.best.objective.loss.pod_count() <= left_out) break;
  }
  return result;
}

}  // namespace kubestow::capacity
