#pragma once

#include <set>

#include "advise/address_recovery.h"
#include "capacity/scale_up.h"
#include "operate/autoscale/autoscaler_snapshot.h"

namespace kubestow::operate {

// What the loop knows beyond the survey.
struct ScalingState {
  capacity::GroupStates states;
  std::map<std::string, int> below_minimum;  // how many nodes each group is to get in any case
  int most_new_nodes = 0;
  bool may_scale_up = true;
  std::set<std::string> emptying;     // nodes whose pods are being evicted
  std::vector<std::string> unneeded;  // as found before; those that are tainted already come first
  std::size_t round = 0;
};

struct ScalingDecision {
  advise::AddressRecovery recovery;
  std::vector<capacity::NewNode> for_minimum;
  capacity::ScaleUp up;
  std::optional<capacity::ScaleDown> down;    // not looked at while nodes are being added
  std::map<std::string, double> utilization;  // of the nodes that may go
  std::vector<capacity::SubnetUse> subnets;
  std::vector<std::string> spanning_groups;
  Warnings warnings;
};

// Touches nothing outside.
ScalingDecision decide(const AutoscalerSnapshot& scan, const ScalingState& scaling,
                       const AutoscaleSettings& settings);

}  // namespace kubestow::operate
