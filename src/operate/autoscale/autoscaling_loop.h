#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Grows and shrinks the provider's groups, until the shift ends.
void scale_groups(LeaderTerm& term);

}  // namespace kubestow::operate
