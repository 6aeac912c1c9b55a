#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Runs `--autoscale` until the term ends: grows and shrinks the provider's node groups.
void scale_groups(LeaderTerm& term);

}  // namespace kubestow::operate
