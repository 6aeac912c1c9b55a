#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulate/baseline.h"
#include "simulate/effort.h"
#include "simulate/upgrades/procedure.h"
#include "simulate/upgrades/upgrade_measures.h"
#include "simulate/verdict.h"

namespace kubestow::simulate {

// Which workloads a forecast judges, under which assumptions, and with how much effort.
struct ForecastOptions {
  std::function<bool(const ReplicaGroup&)> is_asked;  // picks the groups to judge; if empty, all are judged
  // If set, the groups that are judged and can scale are scaled to this size first. If not, the minimum and
  // maximum of a HorizontalPodAutoscaler get verdicts beside the present size.
  std::optional<int> replicas;
  bool autoscale = false;  // whether nodes are added for pods that stay pending
  // Whether a rollout is judged on keeping its spread even if its pods declare no topology spread constraint.
  bool judges_undeclared_spread = true;
  bool judges_other_sizes = true;  // whether a HorizontalPodAutoscaler's bounds get verdicts
  bool measures = true;            // whether to fill in Forecast::shortfalls and UpgradeOutline::measures
  // Whether `always` is worth proving where that is costly. If not, such a verdict may be left `unknown`.
  bool wants_all_proofs = true;
  std::vector<Property> properties;  // those to judge; if empty, all are
  Effort effort;
  std::function<void(double)> on_progress;  // called with the share that is done, from any thread
};

// What is known of one group's upgrade, beside the verdicts of its workloads.
struct UpgradeOutline {
  std::shared_ptr<const Procedure> procedure;
  UpgradeMeasures measures;
  Holds finishes = Holds::always;  // the worst `completes`, or `never` if the procedure holds a node
};

// The result of checking all the scenarios of a rollout, outage, drain or upgrade command.
struct Forecast {
  std::vector<Verdict> verdicts;      // by scenario name, then in the order of the input
  std::vector<Shortfall> shortfalls;  // at most one for each outage or drain
  std::vector<UpgradeOutline> upgrades;
  Warnings warnings;
  // The node groups that the input shows an autoscaler for, if ForecastOptions::autoscale was not set.
  std::vector<std::string> unused_autoscaling;
};

// The functions below are the entry points of the model checker, which state.h introduces. They use
// every core, and give the same answer on any number of cores. They throw InputError for a zone, node or
// group that the input lacks.
//
// Judges a rollout of each workload that can be rolled out, each in a scenario of its own.
Forecast forecast_rollouts(const Baseline& baseline, const ForecastOptions& options);
// Judges the loss of `node`, or if that is empty, of `zone`. If both are empty, it judges each zone's loss.
Forecast forecast_outages(const Baseline& baseline, const std::string& zone, const std::string& node,
                          const ForecastOptions& options);
// Judges a drain of the named nodes at the same time. With no names, it judges a drain of every node in turn.
Forecast forecast_drain(const Baseline& baseline, const std::vector<std::string>& nodes,
                        const ForecastOptions& options);
// Judges an upgrade of each named group, or with no names of every group, each from the present state. The
// baseline needs CatalogOptions::describes_every_group, and must outlive the result.
// ForecastOptions::autoscale is not used.
Forecast forecast_upgrades(const Baseline& baseline, const std::vector<std::string>& groups,
                           const UpgradeSettings& settings, const ForecastOptions& options);

}  // namespace kubestow::simulate
