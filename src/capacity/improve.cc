#include "capacity/improve.h"

#include <absl/algorithm/container.h>
#include <set>

namespace kubestow::capacity {

Improver::Improver(Replayer& replayer, Estimates& estimates)
    : replayer_(replayer), catalog_(replayer.base().catalog()), estimates_(estimates) {
  const schedule::Cluster& cluster = replayer.base().cluster();
  shortfall_.resize(cluster.resources().resource_count());
  std::vector<bool> useful(catalog_.offerings.size());
  std::optional<ShapeId> previous;
  for (const PodId pod : replayer.queue()) {
    const Estimates::ShapeFacts& facts = estimates.of(pod);
    for (const auto& [resource, amount] : facts.requests) shortfall_[resource] += static_cast<double>(amount);
    if (std::exchange(previous, cluster.state(pod).shape) == cluster.state(pod).shape) continue;
    for (const OfferingId offering : estimates.offerings()) {
      if (!useful[index_of(offering)] && facts.copies[offering] > 0)
        useful[index_of(offering)] =
            catalog_.groups[catalog_.offerings[offering].group].launches_for(*cluster.pod(pod).spec);
    }
  }
  absl::c_copy_if(catalog_.offering_ids(), std::back_inserter(useful_),
                  [&](OfferingId offering) { return useful[index_of(offering)]; });
  cluster.nodes().present().for_each([&](NodeId node) {
    Room free = free_on(cluster, node);
    for (const PodId pod : cluster.pods_on(node)) {
      if (!cluster.pod(pod).terminating) continue;
      for (const auto& [resource, amount] : cluster.shape(pod).footprint.requests) free[resource] += amount;
    }
    absl::c_transform(shortfall_, free, shortfall_.begin(),
                      [](double lack, std::int64_t room) { return lack - static_cast<double>(room); });
  });
}

void Improver::drop_idle_nodes(Replayed& best) {
  // An idle node can matter as a spread domain, so each removal is replayed too.
  for (bool dropped = true; dropped;) {
    dropped = false;
    for (const OfferingId offering : catalog_.offering_ids()) {
      for (int count = best.idle[offering]; count > 0; count = std::min(count / 2, best.idle[offering])) {
        NodeCounts fewer = best.node_counts;
        fewer[offering] -= count;
        Replayed candidate = replayer_.replay(fewer);
        if (best.objective.loss < candidate.objective.loss) continue;
        best = std::move(candidate);
        dropped = true;
      }
    }
  }
}

void Improver::drop_nodes(Replayed& best, std::int64_t work_limit) {
  for (bool improved = true; improved;) {
    improved = false;
    for (const OfferingId offering : dearest_first(best.node_counts))
      improved = repeat_while_better({{offering}, {}}, best, work_limit) || improved;
  }
}

void Improver::exchange_nodes(Replayed& best, std::int64_t work_limit) {
  // Each pair is the number of nodes that a move removes and adds, the simplest moves first. rechoose_zones()
  // follows the last pair, and after any improvement the search starts again from the first.
  static constexpr std::array<std::pair<std::size_t, std::size_t>, 11> kSizes = {
      {{0, 1}, {1, 1}, {2, 1}, {1, 2}, {3, 1}, {2, 2}, {1, 3}, {4, 1}, {3, 2}, {0, 2}, {0, 3}}};
  drop_nodes(best, work_limit);
  for (std::size_t size = 0; size <= kSizes.size() && !replayer_.has_reached(work_limit);) {
    bool improved = size == kSizes.size() && rechoose_zones(best, work_limit);
    for (const Exchange& move : size < kSizes.size()
                                    ? exchanges(best, kSizes[size].first, kSizes[size].second)
                                    : std::vector<Exchange>{}) {
      improved = repeat_while_better(move, best, work_limit) || improved;
    }
    if (improved) drop_nodes(best, work_limit);
    size = improved ? 0 : size + 1;
  }
}

bool Improver::rechoose_zones(Replayed& best, std::int64_t work_limit) {
  std::set<std::string> zones;
  for (const OfferingId offering : useful_) zones.insert(catalog_.offerings[offering].zone);
  std::vector<std::set<std::string>> scopes;
  scopes.reserve(zones.size() * zones.size() + 1);
  for (const std::string& zone : zones) scopes.push_back({zone});
  for (const std::string& first : zones) {
    for (auto second = zones.upper_bound(first); second != zones.end(); ++second)
      scopes.push_back({first, *second});
  }
  if (zones.size() > 2) scopes.push_back(zones);
  for (const std::set<std::string>& scope : scopes) {
    std::vector<OfferingId> offerings = useful_;
    std::erase_if(offerings,
                  [&](OfferingId offering) { return !scope.contains(catalog_.offerings[offering].zone); });
    Nodes bought;
    for (const OfferingId offering : offerings)
      bought.insert(bought.end(), static_cast<std::size_t>(best.node_counts[offering]), offering);
    if (replayer_.has_reached(work_limit)) return false;
    for (const Nodes& instead : cheaper_replacements(bought, offerings, catalog_)) {
      replayer_.add_work(1);
      if (repeat_while_better({bought, instead}, best, work_limit)) return true;
    }
  }
  return false;
}

std::vector<OfferingId> Improver::dearest_first(const NodeCounts& node_counts) const {
  std::vector<OfferingId> offerings = catalog_.offering_ids();
  std::erase_if(offerings, [&](OfferingId offering) { return node_counts[offering] == 0; });
  absl::c_stable_sort(offerings, [&](OfferingId a, OfferingId b) {
    return catalog_.offerings[a].cost > catalog_.offerings[b].cost;
  });
  return offerings;
}

// The move with the smallest saving comes first, since it is the likeliest to work. Moves that save nothing
// come last.
std::vector<Exchange> Improver::exchanges(const Replayed& best, std::size_t removed, std::size_t added) {
  const bool may_cost_more = !best.objective.loss.none() && (removed == 0 || (removed == 1 && added == 1));
  const bool may_cost_the_same = removed + added <= 3;
  const std::vector<Nodes> additions = selections(useful_, added);
  std::vector<std::pair<Cost, Exchange>> moves;
  for (const Nodes& removal : selections(dearest_first(best.node_counts), removed)) {
    replayer_.add_work(1 + std::ssize(additions) / 8);
    for (const Nodes& addition : additions) {
      const Cost saving = price_of(removal, catalog_) - price_of(addition, catalog_);
      if ((saving <= 0 && !may_cost_more && !(saving == 0 && may_cost_the_same)) ||
          absl::c_find_first_of(addition, removal) != addition.end())
        continue;
      Exchange move{removal, addition};
      if (after(move, 1, best))
        moves.emplace_back(saving > 0 ? saving : std::numeric_limits<Cost>::max() / 2 - saving,
                           std::move(move));
    }
  }
  absl::c_stable_sort(moves, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Exchange> sorted;
  sorted.reserve(moves.size());
  for (auto& [rank, move] : moves) sorted.push_back(std::move(move));
  return sorted;
}

std::optional<NodeCounts> Improver::after(const Exchange& move, int times, const Replayed& best) const {
  NodeCounts node_counts = best.node_counts;
  for (const OfferingId offering : move.added) node_counts[offering] += times;
  for (const OfferingId offering : move.removed) {
    if ((node_counts[offering] -= times) < 0) return std::nullopt;
  }
  IdVector<ResourceId, double> lacking = shortfall_;
  for (const OfferingId offering : useful_) {
    const Room& room = estimates_.room(offering);
    for (std::size_t index = 0; node_counts[offering] > 0 && index < std::min(room.size(), lacking.size());
         ++index) {
      const auto resource = static_cast<ResourceId>(index);
      lacking[resource] -= node_counts[offering] * static_cast<double>(room[resource]);
    }
  }
  if (best.objective.loss.none() && absl::c_any_of(lacking, [](double amount) { return amount > 0; }))
    return std::nullopt;
  return replayer_.base().has_room_for(node_counts) ? std::optional(node_counts) : std::nullopt;
}

// The step doubles after each success, so that a move which helps a thousand times takes few replays.
bool Improver::repeat_while_better(const Exchange& move, Replayed& best, std::int64_t work_limit) {
  bool improved = false;
  for (int times = 1; times > 0 && !replayer_.has_reached(work_limit);) {
    std::optional<Replayed> candidate;
    if (const std::optional<NodeCounts> changed = after(move, times, best)) {
      const auto known = tried_.find(*changed);
      if (known == tried_.end() || known->second < best.objective) {
        candidate = replayer_.replay(*changed, &best.objective);
        tried_[*changed] = candidate->objective;
      }
    }
    if (candidate && candidate->objective < best.objective) {
      best = std::move(*candidate);
      improved = true;
      times *= 2;
    } else {
      times = times > 1 ? 1 : 0;
    }
  }
  return improved;
}

}  // namespace kubestow::capacity
