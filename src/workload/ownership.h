#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "model/interner.h"
#include "model/selector_index.h"
#include "model/snapshot.h"

namespace kubestow::workload {

// An index of which workload owns each pod and each other workload. It follows owner references, and falls
// back on selectors. It points into the snapshot's workloads, which must not move.
class Ownership {
 public:
  // Sets every pod's `workload` and `controller_selector`, and the `ordinals` of the sets that operators
  // keep.
  explicit Ownership(Snapshot& snapshot);

  // Returns the end of the workload's chain of owners, which is the workload itself if nothing in the input
  // owns it.
  [[nodiscard]] const Workload& topmost(const Workload& workload) const;
  [[nodiscard]] const std::vector<const Workload*>& children(const Workload& workload) const;
  // Returns the pods that count as replicas of this set, whatever their phase.
  [[nodiscard]] const std::vector<Pod*>& members(const PodSet& set) const;

 private:
  // A PodSet together with its workload. Both are null if no owner was found.
  struct OwningSet {
    const Workload* workload = nullptr;
    const PodSet* set = nullptr;
    bool operator==(const OwningSet&) const = default;
  };

  // Follows `owner` through the OwnerLinks to the first workload that is in the input. Returns null if the
  // chain reaches none.
  [[nodiscard]] const Workload* nearest_known(const std::string& ns, OwnerRef owner) const;
  [[nodiscard]] OwningSet find_by_selector(const std::string& ns, const std::string& name,
                                           const Labels& labels, const OwnerRef& owner) const;
  void link_workloads(const Snapshot& snapshot);
  void assign(Pod& pod);
  std::shared_ptr<const Selector> controller_selector(const PodSet& set, const Labels& labels);

  absl::flat_hash_map<std::string, const Workload*> workloads_;
  absl::flat_hash_map<std::string, OwnerRef> links_;
  absl::flat_hash_map<const Workload*, const Workload*> parents_;
  absl::flat_hash_map<const Workload*, std::vector<const Workload*>> children_;
  absl::flat_hash_map<const PodSet*, std::vector<Pod*>> members_;
  absl::flat_hash_map<std::string, SelectorIndex<OwningSet>> selectors_by_namespace_;
  Interner<Selector> selectors_;
};

}  // namespace kubestow::workload
