#pragma once

#include "advise/fix/fix.h"

namespace kubestow::advise {

// Rehearses the upgrade of every group with its provider's defaults, and turns the remedies that lie in
// manifests into fixes: a budget that is added or changed, and a further replica. Leaves Fixes::files empty.
Fixes upgrade_fixes(EditedInput& input, const FixOptions& options);

}  // namespace kubestow::advise
