#pragma once

#include "advise/fix/fix.h"
#include "report/excerpt.h"
#include "report/input_summary.h"
#include "report/page.h"

namespace kubestow::report {

// Lists each fix, and then a diff. The diff has no lines of context, as those might hold secrets. `written`
// says whether the files were edited (--write).
std::string fixes_as_text(const advise::Fixes& fixes, const SourceTexts& texts, bool written,
                          PageStyle style);
std::string fixes_as_json(const advise::Fixes& fixes, const SourceTexts& texts, bool written,
                          const InputSummary& input);
// Returns a kustomization's `patches`, each below a comment with the equivalent kubectl command.
std::string fixes_as_patches(const advise::Fixes& fixes);

}  // namespace kubestow::report
