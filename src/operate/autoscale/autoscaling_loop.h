#pragma once

#include "operate/shift.h"

namespace kubestow::operate {

// Grows and shrinks the provider's groups, until the shift ends.
void scale_groups(Shift& shift);

}  // namespace kubestow::operate
