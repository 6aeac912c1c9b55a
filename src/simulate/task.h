#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulate/forecast.h"
#include "simulate/properties.h"

namespace kubestow::simulate {

// One call of verify(), with its inputs and its results. Tasks are independent, and run in parallel.
struct Task {
  std::string scenario_name;
  Scenario scenario;
  std::vector<Question> questions;
  bool takes_measures = false;  // whether to fill in `shortfall` and `measures`
  Size size = Size::current;    // where the sizes of the groups that are asked about come from
  // How many of the last questions are about workloads that a drain does not touch. Such a workload gets a
  // verdict only if a run is known in which preemption harms it.
  std::size_t bystanders = 0;

  std::vector<std::string> exposed_bystanders;  // those without such a run, and without a proof
  std::vector<Verdict> verdicts;
  std::optional<Shortfall> shortfall;
  UpgradeMeasures measures;
};

// Fills in the results of all the tasks, on every core. Effort::budget is the most that one task gets, and
// many tasks share a fixed multiple of it, so that it bounds the whole forecast.
void run_tasks(const Baseline& baseline, const ForecastOptions& options, std::vector<Task>& tasks);

}  // namespace kubestow::simulate
