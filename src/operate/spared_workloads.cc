#include "operate/spared_workloads.h"

#include <fmt/format.h>

namespace kubestow::operate {

Json reference_to(const control::EvictedPod& evicted) {
  return reference_to(Pod{.ns = evicted.ns, .name = evicted.pod, .uid = evicted.uid});
}

control::WorkloadBackoff& SparedWorkloads::backoff() {
  if (!backoff_) read(term_.saved_state());
  return backoff_.value();
}

std::set<std::string> SparedWorkloads::current() {
  std::set<std::string> workloads = backoff().spared(unix_now());
  std::map<Metrics::Tags, double> series;
  for (const std::string& workload : workloads) series[{{"workload", workload}}] = 1;
  term_.metrics.set_all(gauge_, series);
  return workloads;
}

void SparedWorkloads::note_failure(const control::EvictedPod& evicted, const std::string& cause) {
  if (evicted.workload.empty()) return;
  const std::int64_t seconds = backoff().note_failure(evicted.workload, unix_now());
  current();
  term_.announce(
      {reference_to(evicted), "WorkloadBackedOff",
       fmt::format("no pod of {} is evicted for {} h: {}", evicted.workload, seconds / 3600, cause), true});
  term_.save_state({{"workloadBackoff", backoff().text()}});
}

}  // namespace kubestow::operate
