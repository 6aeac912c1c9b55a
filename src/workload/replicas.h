#pragma once

#include <absl/container/flat_hash_set.h>

#include "workload/admission.h"
#include "workload/ownership.h"
#include "workload/pod_factory.h"

namespace kubestow::workload {

// Stands in for the workload controllers: appends the replicas that are missing as pending pods.
class ReplicaMaker {
 public:
  ReplicaMaker(Snapshot& snapshot, Ownership& ownership, const Admission& admission)
      : snapshot_(snapshot), ownership_(ownership), admission_(admission) {}

  // Works out each set's revision, and fills the snapshot's daemon templates. It comes first.
  void settle_templates();
  void add_missing_replicas();
  // Separate, because it needs the nodes, and an assumed cluster is sized by the other pods.
  void add_missing_daemon_pods();

 private:
  [[nodiscard]] int missing_count(const Workload& workload, const PodSet& set) const;
  [[nodiscard]] bool has_new_template(const Workload& workload, const PodSet& set) const;
  void withdraw_unwanted_pods(const Workload& workload, const PodSet& set);
  [[nodiscard]] std::optional<std::string> revision(const Workload& workload, const PodSet& set) const;
  [[nodiscard]] PodFactory factory_for(const Workload& workload, const PodSet& set) const;
  void add_replicas(const Workload& workload, const PodSet& set);
  bool reserve_name(const Pod& pod);
  void append(std::shared_ptr<Pod> pod);

  Snapshot& snapshot_;
  Ownership& ownership_;
  const Admission& admission_;

  absl::flat_hash_set<std::string> names_;
  std::vector<const PodSet*> daemon_sets_;  // parallel to the snapshot's daemons
  std::vector<std::pair<const Workload*, const PodSet*>> replicated_sets_;
  int added_ = 0;
};

}  // namespace kubestow::workload
