#pragma once

#include "operate/shift.h"

namespace kubestow::operate {

// Carries out the moves of `rebalance`, one at a time and each from a new plan, until the shift ends.
void rebalance_pods(Shift& shift);

}  // namespace kubestow::operate
