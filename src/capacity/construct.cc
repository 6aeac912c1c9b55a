#include "capacity/construct.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <map>

#include "schedule/diagnosis.h"

namespace kubestow {
namespace {

// How many batches ahead a node's filling is estimated. More are slower and hardly better.
constexpr std::size_t kLookahead = 24;

class Constructor {
 public:
  Constructor(Growth& growth, Scheduler& scheduler, const Catalog& catalog, Estimates& estimates,
              const Strategy& strategy)
      : growth_(growth),
        scheduler_(scheduler),
        cluster_(scheduler.cluster()),
        catalog_(catalog),
        estimates_(estimates),
        strategy_(strategy) {
    std::map<std::string, std::size_t> zone_numbers;
    for (const Offer& offer : catalog.offers)
      zone_of_.add(zone_numbers.try_emplace(offer.zone, zone_numbers.size()).first->second);
    added_in_zone_.resize(zone_numbers.size());
    for (const Growth::Added& added : growth.added()) ++added_in_zone_[zone_of_[added.offer]];
  }

  // Returns the pods that are still stuck.
  std::vector<PodId> pass(const std::vector<PodId>& pods) {
    std::vector<Batch> batches;
    for (const PodId pod : pods) {
      if (batches.empty() || cluster_.pod(batches.back().example).spec != cluster_.pod(pod).spec)
        batches.push_back({pod, 0});
      ++batches.back().count;
    }
    std::span<Batch> ahead = batches;
    std::vector<PodId> stuck;
    bool last_failed = false;
    for (const PodId pod : pods) {
      const bool hopeless = last_failed && interchangeable(cluster_, stuck.back(), pod);
      last_failed = hopeless || !place(pod, ahead.first(std::min(ahead.size(), kLookahead)));
      if (last_failed) stuck.push_back(pod);
      if (--ahead.front().count == 0) ahead = ahead.subspan(1);
    }
    return stuck;
  }

 private:
  bool place(PodId pod, std::span<const Batch> ahead) {
    if (const std::optional<NodeId> node = scheduler_.choose(pod)) {
      scheduler_.place(pod, *node);
      return true;
    }
    for (const OfferId offer : ranked_offers(pod, ahead)) {
      const NodeId node = growth_.add(offer);
      if (scheduler_.fits(pod, node)) {
        scheduler_.place(pod, node);
        ++added_in_zone_[zone_of_[offer]];
        return true;
      }
      growth_.take_back_last();
    }
    return false;
  }

  std::vector<OfferId> ranked_offers(PodId pod, std::span<const Batch> ahead) {
    using Rank = std::tuple<bool, std::int64_t, int, Cost, OfferId>;
    std::vector<Rank> ranks;
    for (const OfferId offer : catalog_.offer_ids()) {
      if (strategy_.allowed[offer] == 0 || !growth_.has_room_for(offer) || estimates_.copies(pod, offer) == 0)
        continue;
      const Cost cost = std::max<Cost>(catalog_.offers[offer].cost, 1);
      // Rounded, so that offers of equal value tie and the emptier zone wins.
      const std::int64_t price =
          strategy_.cheapest_node
              ? cost
              : -std::llround(1e6 * estimates_.worth_of_filling(offer, ahead) / static_cast<double>(cost));
      ranks.emplace_back(!estimates_.runs_all_daemons(offer), price, added_in_zone_[zone_of_[offer]], -cost,
                         offer);
    }
    absl::c_sort(ranks);
    std::vector<OfferId> offers;
    offers.reserve(ranks.size());
    for (const Rank& rank : ranks) offers.push_back(std::get<OfferId>(rank));
    return offers;
  }

  Growth& growth_;
  Scheduler& scheduler_;
  Cluster& cluster_;
  const Catalog& catalog_;
  Estimates& estimates_;
  const Strategy& strategy_;
  IdVector<OfferId, std::size_t> zone_of_;
  std::vector<int> added_in_zone_;
};

}  // namespace

void sort_largest_first(std::vector<PodId>& pods, const Cluster& cluster, Estimates& estimates) {
  using Rank = std::tuple<std::int64_t, bool, double, ShapeId, PodId>;
  std::vector<Rank> ranks;
  ranks.reserve(pods.size());
  for (const PodId pod : pods) {
    const PodState& state = cluster.state(pod);
    ranks.emplace_back(-std::int64_t{state.priority}, !state.pod->is_daemon(), -estimates.worth(pod),
                       state.shape, pod);
  }
  absl::c_sort(ranks);
  absl::c_transform(ranks, pods.begin(), [](const Rank& rank) { return std::get<PodId>(rank); });
}

void grow_for(std::vector<PodId> stuck, Growth& growth, Scheduler& scheduler, const Catalog& catalog,
              Estimates& estimates, const Strategy& strategy) {
  std::erase_if(stuck, [&](PodId pod) { return !could_use_new_node(scheduler, pod); });
  sort_largest_first(stuck, scheduler.cluster(), estimates);
  Constructor constructor(growth, scheduler, catalog, estimates, strategy);
  // A pod may be waiting for one that comes after it.
  for (std::size_t before = 0; !stuck.empty() && stuck.size() != before;) {
    before = stuck.size();
    stuck = constructor.pass(stuck);
  }
}

bool could_use_new_node(Scheduler& scheduler, PodId pod) {
  const Cluster& cluster = scheduler.cluster();
  if (!scheduler.would_try(pod) || !cluster.pod(pod).pinned_node.empty() || cluster.pod(pod).is_daemon())
    return false;
  if (!cluster.nominations().contains(pod) && cluster.state(pod).claims.empty()) return true;
  FilterChain& filters = scheduler.filters(pod);
  return !filters.refusal() &&
         preemption_ineligibility(cluster, pod, filters) != Ineligibility::victims_still_terminating;
}

}  // namespace kubestow
