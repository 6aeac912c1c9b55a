#pragma once

#include <map>
#include <string>

#include "schedule/cluster.h"

namespace kubestow::capacity {

// The proof that evicted pods come back: that each one's controller creates a replacement, and that the API
// server admits it. Evictions are taken one at a time, each after the previous replacement is ready. They use
// up a Job's retries, and a quota if the replacements are larger, so the ledger keeps count. Copy it for a
// what-if.
class EvictionLedger {
 public:
  // Returns why the bound pod must not be evicted, in words that follow "pod NAME". If there is no such
  // reason, returns "" and counts the eviction. `replacement` is what NextPods makes for the pod.
  std::string book(schedule::Cluster& cluster, PodId pod, const Pod& replacement);

 private:
  [[nodiscard]] std::string job_blocker(const Pod& pod, const workload::NextPods::Maker& maker) const;

  workload::NextPods::QuotaGrowth quota_growth_;
  std::map<const Workload*, int> evictions_;
};

}  // namespace kubestow::capacity
