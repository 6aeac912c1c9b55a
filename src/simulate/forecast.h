#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulate/baseline.h"
#include "simulate/effort.h"
#include "simulate/verdict.h"

namespace kubestow::simulate {

struct ForecastOptions {
  std::function<bool(const ReplicaGroup&)> is_asked;  // empty: all are
  std::optional<int> replicas;
  bool autoscale = false;
  bool judges_undeclared_spread = true;
  Effort effort;
  std::function<void(double)> on_progress;  // from 0 to 1, from any thread
};

struct Forecast {
  std::vector<Verdict> verdicts;  // by scenario, then in the order of the input
  std::vector<Shortfall> shortfalls;
  Warnings warnings;
};

// These use every core, and give the same answer on any number. They throw InputError for a name that the
// input lacks.
Forecast forecast_rollouts(const Baseline& baseline, const ForecastOptions& options);
// With neither a zone nor a node, each zone in turn.
Forecast forecast_outages(const Baseline& baseline, const std::string& zone, const std::string& node,
                          const ForecastOptions& options);
// With no names, each node in turn.
Forecast forecast_drain(const Baseline& baseline, const std::vector<std::string>& nodes,
                        const ForecastOptions& options);

}  // namespace kubestow::simulate
