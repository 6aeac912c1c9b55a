#include "report/zone_bars.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

namespace kubestow::report {
namespace {

constexpr int kBarWidth = 24;

// Returns one zone's part of a bar. Zones differ in pattern as well as in colour, so that the bar can be read
// without colour.
Span stripe(std::size_t zone, int width) {
  static constexpr std::array kPatterns = {"█", "▒", "▓", "░", "▚"};
  static constexpr std::array kTones = {Tone::cyan, Tone::magenta, Tone::blue};
  Span span{"", kTones[zone % kTones.size()]};
  for (int cell = 0; cell < width; ++cell) span.text += kPatterns[zone % kPatterns.size()];
  return span;
}

Line bar_row(const advise::WorkloadSpread& spread, const std::set<std::string>& zones) {
  Line row = {{spread.workload}, {fmt::format("{}/{}", spread.replicas - spread.pending, spread.replicas)}};
  const int full = std::min(spread.replicas, kBarWidth);
  std::int64_t replicas_drawn = 0;
  int cells_drawn = 0;
  const auto width_of = [&](int replicas) {
    replicas_drawn += replicas;
    const int width = std::max(static_cast<int>(replicas_drawn * full / spread.replicas) - cells_drawn,
                               replicas > 0 ? 1 : 0);
    cells_drawn += width;
    return width;
  };
  std::vector<int> counts;
  for (const std::string& zone : zones) {
    const int count = spread.zones.value_or(zone);
    row.push_back(stripe(counts.size(), width_of(count)));
    counts.push_back(count);
  }
  row.push_back({std::string(static_cast<std::size_t>(width_of(spread.pending)), 'x'), Tone::bad});
  row.push_back({std::string(static_cast<std::size_t>(std::max(kBarWidth - cells_drawn, 0) + 2), ' ')});
  row.push_back({fmt::format("{}", fmt::join(counts, " / "))});
  if (spread.pending > 0) row.push_back({fmt::format("  {} pending", spread.pending), Tone::bad});
  return row;
}

// Returns the workloads that have replicas, and one entry for all the bare pods that the plan places or
// leaves pending. That entry has the pod's own name if there is only one.
std::vector<advise::WorkloadSpread> worth_showing(const std::vector<advise::WorkloadSpread>& spreads) {
  std::vector<advise::WorkloadSpread> shown;
  advise::WorkloadSpread bare;
  for (const advise::WorkloadSpread& spread : spreads) {
    if (!spread.bare_pod && spread.replicas > 0) shown.push_back(spread);
    if (!spread.bare_pod || spread.placed + spread.pending == 0) continue;
    bare.workload = ++bare.replicas == 1 ? spread.workload : "Pods without an owner";
    bare.placed += spread.placed;
    bare.pending += spread.pending;
    for (const auto& [zone, count] : spread.zones) bare.zones[zone] += count;
  }
  if (bare.replicas > 0) shown.push_back(bare);
  return shown;
}

}  // namespace

void write_zone_bars(Page& page, const std::vector<advise::WorkloadSpread>& spreads) {
  std::vector<const advise::WorkloadSpread*> listed;
  std::set<std::string> zones;
  const std::vector<advise::WorkloadSpread> shown = worth_showing(spreads);
  for (const advise::WorkloadSpread& spread : shown) {
    listed.push_back(&spread);
    for (const auto& [zone, count] : spread.zones) zones.insert(zone);
  }
  if (listed.empty()) return;
  absl::c_stable_sort(listed, [](const advise::WorkloadSpread* a, const advise::WorkloadSpread* b) {
    return std::tuple(a->pending, a->placed) > std::tuple(b->pending, b->placed);
  });
  page.heading("Replicas by zone");
  Line legend;
  for (const std::string& zone : zones)
    legend.insert(legend.end(), {{"  "}, stripe(legend.size() / 3, 1), {" " + zone}});
  if (!legend.empty()) page.line(legend);
  std::vector<Line> rows;
  for (const advise::WorkloadSpread* spread : std::span(listed).first(page.shown_of(listed.size())))
    rows.push_back(bar_row(*spread, zones));
  page.table(rows, 2);
  page.note_omitted(listed.size(), "workload");
}

}  // namespace kubestow::report
