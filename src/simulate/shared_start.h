#pragma once

#include <optional>

#include "simulate/forecast.h"

namespace kubestow::simulate {

// Works as forecast_rollouts(), for a cluster on which so many replicas are missing that placing them again
// for every run of every rollout would take too long.
//
// One typical run places the missing replicas, and every rollout goes on from the state in which it ends.
// Other workloads' pods that are still pending then wait until the rollout is over. The runs are real ones,
// so a good and a bad one establish `sometimes`. They cover only one of the ways to begin, however, so
// `always` and `never` still need a proof about the input itself, and no odds are given.
//
// The result is empty if no other workload lacks replicas, if the first run would preempt a static pod, or
// with ForecastOptions::replicas.
std::optional<Forecast> forecast_rollouts_from_shared_start(const Baseline& baseline,
                                                            const ForecastOptions& options);

}  // namespace kubestow::simulate
