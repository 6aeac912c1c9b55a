#pragma once

#include <array>

#include "advise/inspection.h"

namespace kubestow {

extern const FindingKind kInvalidField;
extern const FindingKind kSelectorMatchesNothing;
extern const FindingKind kSelectorMatchesOthers;
extern const FindingKind kTopologyKeyMissing;
extern const FindingKind kUnschedulable;
extern const FindingKind kRolloutDeadlock;
extern const FindingKind kRolloutSkew;
extern const FindingKind kUnusableDomain;
extern const FindingKind kReplicasColocated;
extern const FindingKind kSpreadNotGuaranteed;
extern const FindingKind kBudgetBlocksDrain;
extern const FindingKind kMaxPodsExceedsAddresses;
extern const FindingKind kSubnetExhausted;
extern const FindingKind kSuspiciousQuantity;
extern const FindingKind kDaemonsetNoRoom;

inline constexpr std::array kFindingKinds = {
    &kInvalidField,      &kSelectorMatchesNothing, &kSelectorMatchesOthers, &kTopologyKeyMissing,
    &kUnschedulable,     &kRolloutDeadlock,        &kRolloutSkew,           &kUnusableDomain,
    &kReplicasColocated, &kSpreadNotGuaranteed,    &kBudgetBlocksDrain,     &kMaxPodsExceedsAddresses,
    &kSubnetExhausted,   &kSuspiciousQuantity,     &kDaemonsetNoRoom,
};

}  // namespace kubestow
