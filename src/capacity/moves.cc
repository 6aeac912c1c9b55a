#include "capacity/moves.h"

#include <absl/algorithm/container.h>

namespace kubestow::capacity {

Cost price_of(const Nodes& nodes, const Catalog& catalog) {
  return absl::c_accumulate(
      nodes, Cost{0}, [&](Cost sum, OfferingId offering) { return sum + catalog.offerings[offering].cost; });
}

std::vector<Nodes> selections(const std::vector<OfferingId>& offerings, std::size_t size) {
  constexpr std::size_t kMost = 400;
  std::vector<Nodes> all;
  if (offerings.empty() && size > 0) return all;
  for (std::vector<std::size_t> picks(size); all.size() < kMost;) {
    Nodes& selection = all.emplace_back();
    for (const std::size_t pick : picks) selection.push_back(offerings[pick]);
    const auto last = std::find_if(picks.rbegin(), picks.rend(),
                                   [&](std::size_t pick) { return pick + 1 < offerings.size(); });
    if (last == picks.rend()) break;
    std::fill(picks.rbegin(), last + 1, *last + 1);
  }
  return all;
}

std::vector<Nodes> cheaper_replacements(const Nodes& replaced, const std::vector<OfferingId>& offerings,
                                        const Catalog& catalog) {
  constexpr std::size_t kMostNodes = 40;
  constexpr int kMostSteps = 30'000;
  std::vector<Nodes> all;
  if (replaced.size() > kMostNodes || offerings.empty()) return all;
  std::vector<OfferingId> dearest_first = offerings;
  absl::c_stable_sort(dearest_first, [&](OfferingId a, OfferingId b) {
    return catalog.offerings[a].cost > catalog.offerings[b].cost;
  });
  const Cost cheapest = catalog.offerings[dearest_first.back()].cost;
  Nodes picked;
  int steps = 0;
  const auto extend = [&](const auto& self, std::size_t first, Cost left) -> void {
    if (left == 0 ? picked.size() < replaced.size() : left <= cheapest) all.push_back(picked);
    for (std::size_t index = first;
         index < dearest_first.size() && picked.size() < kMostNodes && ++steps < kMostSteps; ++index) {
      const Cost cost = catalog.offerings[dearest_first[index]].cost;
      if (cost > left) continue;
      picked.push_back(dearest_first[index]);
      self(self, index, left - cost);
      picked.pop_back();
    }
  };
  extend(extend, 0, price_of(replaced, catalog));
  absl::c_stable_sort(all, [](const Nodes& a, const Nodes& b) { return a.size() < b.size(); });
  return all;
}

}  // namespace kubestow::capacity
