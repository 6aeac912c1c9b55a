#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Runs `--rebalance` until the term ends. It evicts one pod at a time, checks where the replacement is
// placed, and then plans again.
void rebalance_pods(LeaderTerm& term);

}  // namespace kubestow::operate
