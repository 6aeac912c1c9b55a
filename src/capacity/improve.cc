#include "capacity/improve.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "schedule/filters/resources.h"

namespace kubestow {

Improver::Improver(Replayer& replayer, const Cluster& cluster, const Catalog& catalog, Estimates& estimates)
    : replayer_(replayer), catalog_(catalog), estimates_(estimates) {
  const ResourceTable& table = cluster.resources();
  shortfall_.resize(table.resource_count());
  for (const PodId pod : replayer.queue()) {
    for (const auto& [resource, amount] : checked_requests(cluster, pod))
      shortfall_[resource] += static_cast<double>(amount);
  }
  cluster.nodes().present().for_each([&](NodeId node) {
    for (std::size_t index = 0; index < shortfall_.size(); ++index) {
      const auto resource = static_cast<ResourceId>(index);
      std::int64_t free = table.allocatable(resource)[node];
      for (const PodId pod : cluster.pods_on(node)) {
        if (!cluster.pod(pod).terminating) free -= cluster.shape(pod).footprint.request(resource);
      }
      shortfall_[resource] -= static_cast<double>(std::max<std::int64_t>(free, 0));
    }
  });
  for (const OfferId offer : catalog.offer_ids()) {
    if (absl::c_any_of(replayer.queue(), [&](PodId pod) { return estimates.copies(pod, offer) > 0; }))
      useful_.push_back(offer);
  }
}

void Improver::drop_idle_nodes(Replayed& best) {
  // An idle node can matter as a spread domain, so each removal is replayed too.
  for (bool dropped = true; dropped;) {
    dropped = false;
    for (const OfferId offer : catalog_.offer_ids()) {
      for (int count = best.idle[offer]; count > 0; count = std::min(count / 2, best.idle[offer])) {
        Purchase fewer = best.purchase;
        fewer[offer] -= count;
        Replayed candidate = replayer_.replay(fewer);
        if (candidate.merit.pods_left_out > best.merit.pods_left_out ||
            candidate.merit.daemons_left_out > best.merit.daemons_left_out)
          continue;
        best = std::move(candidate);
        dropped = true;
      }
    }
  }
}

void Improver::drop_nodes(Replayed& best, std::int64_t work_limit) {
  for (bool improved = true; improved;) {
    improved = false;
    for (const OfferId offer : dearest_first(best.purchase)) {
      improved = repeat_while_better({{offer, -1}}, best, work_limit) || improved;
    }
  }
}

void Improver::exchange_nodes(Replayed& best, std::int64_t work_limit) {
  for (bool improved = true; improved && replayer_.work() < work_limit;) {
    drop_nodes(best, work_limit);
    improved = false;
    for (const Move& move : exchanges(best))
      improved = repeat_while_better(move, best, work_limit) || improved;
  }
}

std::vector<OfferId> Improver::dearest_first(const Purchase& purchase) const {
  std::vector<OfferId> offers = catalog_.offer_ids();
  std::erase_if(offers, [&](OfferId offer) { return purchase[offer] == 0; });
  absl::c_stable_sort(
      offers, [&](OfferId a, OfferId b) { return catalog_.offers[a].cost > catalog_.offers[b].cost; });
  return offers;
}

// The simplest first: one node for another, then two for one, then one for several.
std::vector<Improver::Move> Improver::exchanges(const Replayed& best) const {
  constexpr std::size_t kMostMoves = 20'000;
  constexpr int kMostForOne = 4;
  const std::vector<OfferId> bought = dearest_first(best.purchase);
  const auto cost = [&](OfferId offer) { return catalog_.offers[offer].cost; };
  const bool complete = best.merit.pods_left_out == 0 && best.merit.daemons_left_out == 0;
  std::vector<Move> moves;
  const auto replace = [&](const Move& removal, int count) {
    Cost saved = 0;
    for (const auto& [offer, change] : removal) saved -= change * cost(offer);
    for (const OfferId offer : useful_) {
      const bool removed = absl::c_any_of(removal, [&](const auto& entry) { return entry.first == offer; });
      const bool worth_more_money = !complete && count == 1 && removal.size() <= 1;
      if (removed || moves.size() >= kMostMoves || (count * cost(offer) > saved && !worth_more_money))
        continue;
      moves.emplace_back(removal).emplace_back(offer, count);
    }
  };
  if (!complete) replace({}, 1);
  for (const OfferId offer : bought) replace({{offer, -1}}, 1);
  for (const OfferId first : bought) {
    for (const OfferId second : bought) {
      if (first <= second) replace({{first, -1}, {second, -1}}, 1);
    }
  }
  for (int count = 2; count <= kMostForOne; ++count) {
    for (const OfferId offer : bought) {
      replace({{offer, -1}}, count);
      replace({{offer, -count - 1}}, 1);
    }
  }
  return moves;
}

// Rules out by arithmetic what a replay would take longer to rule out.
bool Improver::could_beat(const Purchase& purchase, const Merit& merit) const {
  if (absl::c_any_of(purchase, [](int nodes) { return nodes < 0; }) ||
      !within_group_limits(purchase, catalog_))
    return false;
  if (merit.pods_left_out > 0 || merit.daemons_left_out > 0) return true;
  IdVector<ResourceId, double> lacking = shortfall_;
  for (const OfferId offer : useful_) {
    const Estimates::Room& room = estimates_.room(offer);
    for (std::size_t index = 0; purchase[offer] > 0 && index < std::min(room.size(), lacking.size());
         ++index) {
      const auto resource = static_cast<ResourceId>(index);
      lacking[resource] -= purchase[offer] * static_cast<double>(room[resource]);
    }
  }
  return absl::c_all_of(lacking, [](double amount) { return amount <= 0; });
}

// The step doubles after a success, so that a move which is good a thousand times takes few replays.
bool Improver::repeat_while_better(const Move& move, Replayed& best, std::int64_t work_limit) {
  bool improved = false;
  for (int times = 1; times > 0 && replayer_.work() < work_limit;) {
    Purchase changed = best.purchase;
    for (const auto& [offer, change] : move) changed[offer] += times * change;
    std::optional<Replayed> candidate;
    if (could_beat(changed, best.merit)) candidate = replayer_.replay(changed);
    if (candidate && candidate->merit < best.merit) {
      best = std::move(*candidate);
      improved = true;
      times *= 2;
    } else {
      times = times > 1 ? 1 : 0;
    }
  }
  return improved;
}

}  // namespace kubestow
