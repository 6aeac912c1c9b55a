#pragma once

#include "model/phrases.h"
#include "schedule/scheduler.h"

namespace kubestow::advise {

// The nodes that the pod's node selector and tolerations admit, whatever runs on them.
schedule::NodeSet admitting_nodes(schedule::Cluster& cluster, const PodSpec& spec);

// The zones in which an empty copy of one of the cluster's nodes would take the pod, DaemonSets aside.
std::vector<std::string> zones_where_a_new_node_helps(schedule::Scheduler& scheduler, const PodPtr& pod);

// A hard spread constraint's emptiest domains, when none of them can take the pod.
struct UnusableDomain {
  std::size_t constraint = 0;  // among the pod's
  int count = 0;
  std::vector<std::string> domains;
  std::string reason;     // why the first cannot; completes "its nodes"
  bool for_good = false;  // taints, cordons or selectors close it, so that no pod's going would help
};
std::vector<UnusableDomain> find_unusable_domains(schedule::Scheduler& scheduler, PodId pod);

}  // namespace kubestow::advise
