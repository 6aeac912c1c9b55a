#pragma once

#include "simulate/static_proofs.h"

// The static proofs that only an upgrade needs. Each is about the participant with the given index, and needs
// the state of `bounds` loaded.
namespace kubestow::simulate {

// A workload always stays up if a ready pod of it never moves. It also does if none of its pods can be
// preempted or deleted by force, and the eviction of its last ready pod would be refused. `completes` is the
// proof that no force is needed.
//
// It never stays up if it has no ready pod, or if it has only one pod and that pod is sure to be evicted.
Proof prove_stays_up(StaticBounds& bounds, std::size_t participant, const Proof& completes);

// Without a declared constraint, the spread is kept if pods that never move are in two zones.
//
// A hard zone constraint with a maxSkew of 1 keeps n replicas balanced over D zones, if they begin so,
// whichever pods are evicted. A pod is placed only in an emptiest zone. So a zone gets more than n / D pods,
// rounded down, only while every other has at least that many, and no more than n mod D zones ever have more.
// Once all n run, they are balanced again. The premises are that the constraint counts just these pods, and
// that its zones stay the same throughout.
Proof prove_spread_after_upgrade(StaticBounds& bounds, std::size_t participant, const Proof& completes);

}  // namespace kubestow::simulate
