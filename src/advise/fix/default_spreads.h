#pragma once

#include <vector>

#include "advise/pod_template_ref.h"

namespace kubestow::advise {

// Returns the edits of `fix --spread`: zone and hostname constraints that count each revision apart, in place
// of any on those keys. With `strict` the zone constraint is hard, and there are two edits to choose from,
// with and without nodeTaintsPolicy: Honor. Without `has_zones` the zone constraint is left out.
std::vector<Edit> default_spreads(const PodTemplateRef& pod_template, bool strict, bool has_zones);

}  // namespace kubestow::advise
