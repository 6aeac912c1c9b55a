#include "model/taint.h"

#include <algorithm>

namespace kubestow::inline model {

bool tolerates(std::span<const Toleration> tolerations, const Taint& taint) {
  return std::any_of(tolerations.begin(), tolerations.end(), [&](const Toleration& toleration) {
    return (toleration.key.empty() || toleration.key == taint.key) &&
           (!toleration.value || toleration.value == taint.value) &&
           (!toleration.effect || toleration.effect == taint.effect);
  });
}

bool repels(const Taint& taint, std::span<const Toleration> tolerations) {
  return taint.effect != TaintEffect::prefer_no_schedule && !tolerates(tolerations, taint);
}

}  // namespace kubestow::inline model
