#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>

#include "workload/pod_factory.h"
#include "workload/quotas.h"

namespace kubestow::workload {

// The model of what a controller does once one of its pods has been deleted. A running pod is not its own
// replacement: the template, or the cluster's admission, may have changed since the pod was made. The
// snapshot must have been prepared, and must outlive this object.
class NextPods {
 public:
  // The workload that makes a pod, such as its ReplicaSet. Both are null if that is not in the input.
  struct Maker {
    const Workload* workload = nullptr;
    const PodSet* set = nullptr;
  };
  // The pods of one OrderedReady StatefulSet, by ordinal.
  using OrderedPods = std::map<int, PodPtr>;

  explicit NextPods(const Snapshot& snapshot);
  NextPods(const NextPods&) = delete;
  NextPods& operator=(const NextPods&) = delete;

  [[nodiscard]] Maker maker_of(const Pod& pod) const;

  // Returns the unbound pod that takes the place of a deleted one, or null if none does. It comes from the
  // maker's template, or else is a copy that is admitted again. It has a blocker if admission refuses it.
  // Quotas and a StatefulSet's order are left to the functions below, since they depend on other pods.
  std::shared_ptr<Pod> replacement_for(const Pod& deleted);

  // Returns why the pod's StatefulSet would not create it now, or null. A pod that is not ready is taken to
  // stay so.
  [[nodiscard]] PodBlockerPtr order_blocker(const Pod& pod) const;
  [[nodiscard]] const std::map<std::string, OrderedPods>& ordered_sets() const { return ordered_sets_; }

  // Returns the cluster's report that another pod of the same workload finds no node or no volume, or null. A
  // replacement might fare no better.
  [[nodiscard]] const std::string* report_on_sibling(const Pod& pod) const;

  // How far the use of each quota has grown through the replacements so far.
  using QuotaGrowth = std::map<const Quota*, QuotaUse>;
  // Returns why a quota could refuse the replacement once the deleted pod has gone. If none could, returns
  // null and adds to `growth`. Replicas that are missing in the namespace are taken to get their share first.
  PodBlockerPtr charge_replacement(const Pod& deleted, const Pod& replacement, QuotaGrowth& growth);

 private:
  const PodFactory& factory_of(const Maker& maker, const std::optional<std::string>& revision);
  void admit_again(Pod& copy);
  // Returns the quota's use once every missing replica has been created.
  const QuotaUse& use_with_missing_replicas(const Quota& quota);

  const Snapshot& snapshot_;
  Warnings given_before_;
  Admission admission_{snapshot_, given_before_};
  absl::flat_hash_map<std::string, const Workload*> workloads_;  // by Kind/namespace/name
  absl::flat_hash_map<std::string, std::string> reports_;        // by workload
  std::map<std::string, OrderedPods> ordered_sets_;              // by namespace/name
  std::map<std::pair<const PodSet*, std::optional<std::string>>, PodFactory> factories_;
  std::map<std::pair<std::shared_ptr<const PodSpec>, std::string>, std::shared_ptr<const PodSpec>> admitted_;
  std::map<const Quota*, QuotaUse> uses_;
};

// Returns the blocker of a pod whose StatefulSet waits for the pod with this name.
PodBlockerPtr waits_for(const std::string& earlier_pod, const char* its_state);

}  // namespace kubestow::workload
