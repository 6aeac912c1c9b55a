#pragma once

#include <set>

#include "advise/address_recovery.h"
#include "capacity/scale_up.h"
#include "operate/autoscale/autoscaler_snapshot.h"

namespace kubestow::operate {

// The input of decide() that is not in the AutoscalerSnapshot: limits, and what earlier scans have begun.
struct ScalingState {
  capacity::GroupStates states;
  // How many nodes each group needs to reach its minimum size, whether or not pods are pending.
  std::map<std::string, int> below_minimum;
  std::map<std::string, int> priorities;  // by group name, from the priority expander
  int most_new_nodes = 0;
  bool may_scale_up = true;           // false while new pending pods are still arriving
  std::vector<std::string> draining;  // the nodes that are tainted for removal
  std::vector<std::string>
      unneeded;  // the other nodes that the previous scan found unneeded, the longest first
  std::set<std::string> spared_workloads;
  std::set<std::string>
      outgoing;  // the nodes for which cheaper ones have been ordered; meanwhile no other is removed
  bool may_replace = false;  // whether to look for such an exchange
  std::size_t round = 0;     // counts the scans, to rotate through the candidates for removal
};

// What one scan should do, and the figures that it reports.
struct ScalingDecision {
  advise::AddressRecovery recovery;
  std::vector<capacity::NewNode> for_minimum;  // nodes that bring groups up to their minimum size
  capacity::ScaleUp up;
  // This is empty if scale-down was not considered: it is disabled, or nodes are being added or may be soon.
  std::optional<capacity::ScaleDown> down;
  // Cheaper nodes to order, and the names of those that they are to replace.
  std::vector<capacity::NewNode> cheaper;
  std::set<std::string> outgoing;
  std::map<std::string, double> utilization;  // of the nodes that are eligible for removal, by name
  std::vector<capacity::SubnetUse> subnets;
  std::vector<std::string> spanning_groups;  // groups for which the cloud picks among several zones
  Warnings warnings;
};

// Decides which nodes to add or remove, and how to recover pods that have no IP address. The function is
// pure: it sends no request and changes none of its arguments.
ScalingDecision decide(const AutoscalerSnapshot& scan, const ScalingState& scaling,
                       const AutoscaleSettings& settings);

}  // namespace kubestow::operate
