#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Carries out the moves of `rebalance`, one at a time and each from a new plan, until the shift ends.
void rebalance_pods(LeaderTerm& term);

}  // namespace kubestow::operate
