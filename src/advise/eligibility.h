#pragma once

#include "model/phrases.h"
#include "schedule/admitting_nodes.h"
#include "schedule/scheduler.h"

namespace kubestow::advise {

// Returns the zones in which an empty copy of one of the cluster's nodes would take the pod. The copy runs no
// DaemonSet pods. The cluster is left unchanged.
std::vector<std::string> zones_where_a_new_node_helps(schedule::Scheduler& scheduler, const PodPtr& pod);

// The domains that hold the minimum count of a DoNotSchedule spread constraint but cannot take the pod. While
// they stay at that count, no other domain may exceed it by more than maxSkew.
struct UnusableDomain {
  // The index in the pod's `spread`. It is past the end for a default constraint of the scheduler's profile.
  std::size_t constraint = 0;
  int count = 0;  // the number of matching pods in each of these domains
  std::vector<std::string> domains;
  // Why the first domain cannot take the pod. The text begins with a space, and follows the words "its
  // nodes".
  std::string reason;
  // True if taints, cordons or node selectors exclude the domains, so that removing pods would not help.
  bool is_permanent = false;
};
// Returns an entry for each of the unbound pod's hard spread constraints that has such domains.
std::vector<UnusableDomain> find_unusable_domains(schedule::Scheduler& scheduler, PodId pod);

}  // namespace kubestow::advise
