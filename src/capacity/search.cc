#include "capacity/search.h"

#include <absl/algorithm/container.h>

#include <set>

#include "capacity/construct.h"
#include "capacity/improve.h"

namespace kubestow {
namespace {

// In units of Replayer::work, each of which takes about a microsecond.
constexpr std::int64_t kWorkForMoreStarts = 150'000;
constexpr std::int64_t kWorkForImproving = 300'000;
constexpr int kMostRepairs = 100;

class Search {
 public:
  Search(Scheduler& scheduler, const Catalog& catalog, Replayer& replayer)
      : scheduler_(scheduler),
        cluster_(scheduler.cluster()),
        catalog_(catalog),
        replayer_(replayer),
        estimates_(scheduler, catalog),
        improver_(replayer, cluster_, catalog, estimates_) {
    nothing_.resize(catalog.offers.size());
  }

  SearchResult run() {
    const std::vector<PodId> input_order = replayer_.queue();
    std::vector<PodId> largest_first = input_order;
    sort_largest_first(largest_first, cluster_, estimates_);
    const Strategy anything = allowing([](const Offer&) { return true; });
    std::optional<Purchase> first = build(anything, largest_first != input_order);
    const bool reordered = !first;
    if (reordered) {
      replayer_.reorder(largest_first);
      first = build(anything, false);
    }
    const Replayed best = refine(first.value_or(nothing_));
    if (!reordered) return {best.purchase};
    replayer_.reorder(input_order);
    const int stranded = replayer_.replay(best.purchase).merit.pods_left_out - best.merit.pods_left_out;
    if (stranded > 0) replayer_.reorder(largest_first);
    return {best.purchase, std::max(stranded, 0)};
  }

 private:
  template <typename Predicate>
  [[nodiscard]] Strategy allowing(Predicate predicate) const {
    Strategy strategy;
    for (const Offer& offer : catalog_.offers) strategy.allowed.add(predicate(offer) ? 1 : 0);
    return strategy;
  }

  // Replays, adds nodes for the pods that are left, and replays again until that adds none. The
  // scheduler scatters small pods over every new node, so a large pod behind them can make each
  // repair call for another; with `may_give_up`, that returns nothing instead.
  std::optional<Purchase> build(const Strategy& strategy, bool may_give_up) {
    Purchase purchase = nothing_;
    int first_size = 0;
    // New nodes come before evictions; only pods that no new node can take get to preempt.
    Preempt preempt = Preempt::no;
    for (int round = 0; round < kMostRepairs; ++round) {
      Growth growth(scheduler_, catalog_);
      growth.add(purchase);
      std::vector<PodId> stuck = replayer_.run_on(growth, preempt).pending;
      const bool could_preempt = absl::c_any_of(
          stuck, [&](PodId pod) { return cluster_.has_bound_pod_below(cluster_.state(pod).priority); });
      grow_for(std::move(stuck), growth, scheduler_, catalog_, estimates_, strategy);
      if (growth.purchase() == purchase) {
        if (preempt == Preempt::yes || !could_preempt) return purchase;
        preempt = Preempt::yes;
      }
      purchase = growth.purchase();
      if (first_size == 0) first_size = node_count(purchase);
      if (may_give_up && node_count(purchase) > 2 * first_size + 2) return std::nullopt;
    }
    return may_give_up ? std::nullopt : std::optional(purchase);
  }

  Replayed refine(const Purchase& first) {
    Replayed best = replayer_.replay(first);
    if (best.merit.pods_left_out > 0) {
      Replayed unchanged = replayer_.replay(nothing_);
      if (unchanged.merit < best.merit) best = std::move(unchanged);
    }
    const std::int64_t limit = replayer_.work() + kWorkForMoreStarts;
    improver_.drop_nodes(best, limit - kWorkForMoreStarts / 2);
    std::set<Purchase> seen = {first};
    for (const Strategy& strategy : other_strategies(best.merit.pods_left_out > 0)) {
      if (replayer_.work() >= limit) break;
      const std::optional<Purchase> purchase = build(strategy, true);
      if (!purchase || !seen.insert(*purchase).second) continue;
      Replayed candidate = replayer_.replay(*purchase);
      if (candidate.merit.pods_left_out <= best.merit.pods_left_out) improver_.drop_nodes(candidate, limit);
      if (candidate.merit < best.merit) best = std::move(candidate);
    }
    improver_.exchange_nodes(best, replayer_.work() + kWorkForImproving);
    improver_.drop_idle_nodes(best);
    return best;
  }

  // The zones in which a new node would create a spread domain that holds the others down.
  [[nodiscard]] std::vector<std::string> risky_zones() const {
    if (absl::c_none_of(replayer_.queue(),
                        [&](PodId pod) { return cluster_.pod(pod).spec->has_hard_spread(); }))
      return {};
    std::set<std::string> zones;
    for (const Offer& offer : catalog_.offers) zones.insert(offer.zone);
    cluster_.nodes().present().for_each([&](NodeId node) { zones.erase(cluster_.nodes()[node].zone()); });
    return {zones.begin(), zones.end()};
  }

  [[nodiscard]] std::vector<Strategy> other_strategies(bool pods_are_left_out) const {
    std::vector<Strategy> strategies;
    // Every subset of up to six empty zones is left closed in turn. Further ones go with the sixth.
    const std::vector<std::string> risky = risky_zones();
    const std::size_t bits = std::min<std::size_t>(risky.size(), 6);
    for (unsigned closed = 1; closed < 1U << bits; ++closed) {
      strategies.push_back(allowing([&](const Offer& offer) {
        const auto position = static_cast<std::size_t>(absl::c_find(risky, offer.zone) - risky.begin());
        return position == risky.size() || (closed >> std::min(position, bits - 1) & 1U) == 0;
      }));
    }
    strategies.push_back(allowing([](const Offer&) { return true; }));
    strategies.back().cheapest_node = true;
    std::set<Cost> prices;
    for (const Offer& offer : catalog_.offers) prices.insert(offer.cost);
    for (const Cost price : prices)
      strategies.push_back(allowing([&](const Offer& offer) { return offer.cost == price; }));
    for (std::size_t group = 0; pods_are_left_out && group < catalog_.groups.size(); ++group) {
      strategies.push_back(allowing([&](const Offer& offer) { return index_of(offer.group) != group; }));
    }
    return strategies;
  }

  Scheduler& scheduler_;
  Cluster& cluster_;
  const Catalog& catalog_;
  Replayer& replayer_;
  Estimates estimates_;
  Improver improver_;
  Purchase nothing_;
};

}  // namespace

SearchResult search_purchase(Scheduler& scheduler, const Catalog& catalog, Replayer& replayer) {
  return Search(scheduler, catalog, replayer).run();
}

}  // namespace kubestow
