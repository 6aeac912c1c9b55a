#pragma once

#include "operate/shift.h"

namespace kubestow {

// Grows and shrinks the provider's groups, until the shift ends.
void scale_groups(Shift& shift);

}  // namespace kubestow
