#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "report/text.h"
#include "report/zone_bars.h"

namespace kubestow::report {
namespace {

std::string place_of(const Node& node) {
  return node.zone().empty() ? node.name : fmt::format("{} ({})", node.name, node.zone());
}

}  // namespace

std::string rebalancing_as_text(const advise::Rebalancing& rebalancing, PageStyle style) {
  Page page(style);
  const auto& [moves, spreads, left] = rebalancing;
  const std::string headline =
      moves.empty() ? (left.empty() ? "Every workload is well spread." : "No eviction is sure to help.")
                    : counted(moves.size(), "eviction") +
                          (left.empty() ? " would restore the spread." : " would improve the spread.");
  page.line({{headline, left.empty() ? Tone::good : Tone::caution}});
  page.section("Evict one at a time, and wait for each replacement", moves, "eviction", 2,
               [](const advise::Relocation& move) {
                 return Line{{move.pod->full_name()},
                             {"from " + place_of(*move.from)},
                             {"to " + place_of(*move.to)},
                             {move.destinations.size() > 1
                                  ? fmt::format(", or {} that would also do",
                                                counted(move.destinations.size() - 1, "other node"))
                                  : "",
                              Tone::faint}};
               });
  std::vector<advise::WorkloadSpread> moved;
  absl::c_copy_if(spreads, std::back_inserter(moved),
                  [](const advise::WorkloadSpread& spread) { return spread.placed > 0; });
  if (!moved.empty()) write_zone_bars(page, moved);
  page.section("Left as it is", left, "workload", 1, [](const advise::LeftSkewed& each) {
    return Line{{each.workload}, {each.reason}};
  });
  return std::move(page).text();
}

}  // namespace kubestow::report
