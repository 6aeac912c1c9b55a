#include "advise/spread.h"

#include <absl/algorithm/container.h>
#include <tbb/parallel_sort.h>

namespace kubestow::advise {

std::vector<WorkloadSpread> spread_after(const capacity::Plan& plan, const Snapshot& snapshot) {
  std::vector<WorkloadSpread> spreads;
  spreads.reserve(snapshot.workloads.size() +
                  absl::c_count_if(snapshot.pods, [](const auto& pod) { return !pod->workload; }));
  absl::flat_hash_map<std::string, std::size_t> positions;
  const auto named = [&](const std::string& name) -> WorkloadSpread& {
    const auto [position, is_new] = positions.try_emplace(name, spreads.size());
    return is_new ? spreads.emplace_back(WorkloadSpread{name}) : spreads[position->second];
  };
  const auto count = [&](const Pod& pod, const std::string& zone) -> WorkloadSpread& {
    WorkloadSpread& spread =
        pod.workload ? named(pod.workload_name()) : spreads.emplace_back(WorkloadSpread{pod.workload_name()});
    spread.bare_pod = !pod.workload;
    ++spread.replicas;
    if (!zone.empty()) ++spread.zones[zone];
    return spread;
  };

  for (const Workload& workload : snapshot.workloads) {
    if (workload.topmost) named(workload.full_name());
  }
  absl::flat_hash_map<std::string, std::string> zone_of;
  for (const auto& node : snapshot.nodes) zone_of[node->name] = node->zone();
  const capacity::Departures departures(plan);
  for (const auto& pod : snapshot.pods) {
    if (!pod->node_name.empty() && pod->active() && !departures.includes(*pod))
      count(*pod, zone_of[pod->node_name]);
  }
  for (const capacity::Placement& placement : plan.placements)
    ++count(*placement.pod, placement.node->zone()).placed;
  for (const capacity::StuckPod& stuck : plan.pending) ++count(*stuck.pod, "").pending;
  tbb::parallel_sort(spreads, [](const WorkloadSpread& a, const WorkloadSpread& b) {
    return std::tie(a.bare_pod, a.workload) < std::tie(b.bare_pod, b.workload);
  });
  return spreads;
}

}  // namespace kubestow::advise
