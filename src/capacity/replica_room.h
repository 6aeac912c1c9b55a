#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "capacity/cluster_fork.h"
#include "schedule/diagnosis.h"

namespace kubestow::capacity {

// Makes the further replicas of one workload: the first for 0, the next for 1, and so on.
using ReplicaSource = std::function<PodPtr(int)>;

// How many further replicas of one workload the nodes hold, if no pod is preempted.
struct ReplicaRoom {
  std::int64_t replicas = 0;
  schedule::Blocker limit;  // what stops the next one
  // For a workload whose own rule evens out or separates its replicas by zone: the most pods that each zone
  // could have, with those that it has, and how far one zone may lead. A zone may have no more than
  // `max_skew` if there are fewer zones than `min_domains`. Without such a rule, the map is empty.
  std::map<std::string, std::int64_t> most_by_zone;
  std::map<std::string, std::int64_t> running_by_zone;
  std::int64_t max_skew = 0;
  std::int64_t min_domains = 0;

  // The most pods that this rule lets any zone have, and the further replicas that follow from that.
  [[nodiscard]] std::int64_t ceiling() const;
  [[nodiscard]] std::int64_t replicas_by_zone_rule() const;
};

// Counts the replicas that kube-scheduler would place on the fork's nodes and that would get an address.
// Where the count does not depend on the scheduler's choices it is worked out, and otherwise the replicas are
// placed one by one. The cluster is left as it was.
ReplicaRoom count_replicas(const ClusterFork& fork, const ReplicaSource& next);

}  // namespace kubestow::capacity
