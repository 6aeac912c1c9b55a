#pragma once

#include <array>

#include "advise/check_context.h"

namespace kubestow::advise {

#define FINDING(kind) extern const FindingKind kind;
#include "advise/findings/kinds.def"
#undef FINDING

inline constexpr std::array kFindingKinds = {
#define FINDING(kind) &(kind),
#include "advise/findings/kinds.def"
#undef FINDING
};

}  // namespace kubestow::advise
