#pragma once

#include <absl/container/flat_hash_set.h>

#include "workload/admission.h"
#include "workload/ownership.h"
#include "workload/pod_factory.h"

namespace kubestow::workload {

// A model of the workload controllers, which appends the missing replicas to the snapshot as pending pods.
class ReplicaMaker {
 public:
  ReplicaMaker(Snapshot& snapshot, Ownership& ownership, const Admission& admission)
      : snapshot_(snapshot), ownership_(ownership), admission_(admission) {}

  // Works out each set's revision, and how many pods it lacks. Call this first.
  void settle_templates();
  // Fills in the snapshot's DaemonTemplates.
  void add_daemon_templates();
  // Adds the missing pods of every workload except DaemonSets, and marks unwanted pending pods as
  // terminating.
  void add_missing_replicas();
  // Adds the missing DaemonSet pods. This is a separate step because it needs the nodes, and the size of an
  // assumed cluster depends on the other pods.
  void add_missing_daemon_pods();

 private:
  // The result is negative if the set has more pods than it wants.
  [[nodiscard]] int missing_count(const Workload& workload, const PodSet& set) const;
  [[nodiscard]] bool has_new_template(const Workload& workload, const PodSet& set) const;
  void withdraw_unwanted_pods(const Workload& workload, const PodSet& set);
  [[nodiscard]] std::optional<std::string> revision(const Workload& workload, const PodSet& set) const;
  [[nodiscard]] PodFactory factory_for(const Workload& workload, const PodSet& set) const;
  void add_replicas(const Workload& workload, const PodSet& set);
  // Returns false if another pod has the name already.
  bool reserve_name(const Pod& pod);
  void append(std::shared_ptr<Pod> pod);

  Snapshot& snapshot_;
  Ownership& ownership_;
  const Admission& admission_;

  absl::flat_hash_set<std::string> names_;
  std::vector<std::pair<const Workload*, const PodSet*>> daemon_sets_;  // parallel to the snapshot's daemons
  std::vector<std::pair<const Workload*, const PodSet*>> replicated_sets_;
  int added_ = 0;
};

}  // namespace kubestow::workload
