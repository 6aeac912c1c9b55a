#pragma once

#include "advise/fix/fix.h"
#include "report/page.h"

namespace kubestow::report {

// Each fix, then a diff without lines of context, which might hold secrets.
std::string fixes_as_text(const advise::Fixes& fixes, bool written, PageStyle style);
std::string fixes_as_json(const advise::Fixes& fixes, bool written, const std::vector<std::string>& warnings);
// A kustomization's `patches`, each below the kubectl command that does the same.
std::string fixes_as_patches(const advise::Fixes& fixes);

}  // namespace kubestow::report
