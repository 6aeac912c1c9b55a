#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "advise/finding.h"
#include "advise/pod_template_ref.h"
#include "capacity/plan.h"
#include "simulate/forecast.h"

namespace kubestow::advise {

// The input of the checks in findings/: a snapshot, its pod templates, and the results that several checks
// share. The costly results (the plan and the rollout verdicts) are computed on first use and then kept.
class CheckContext {
 public:
  // `is_asked` selects the workloads to report on, by Kind/namespace/name; an empty function selects all.
  // `on_progress` gets the progress of the rollout verdicts. The snapshot must outlive this object.
  explicit CheckContext(const Snapshot& input, simulate::Effort effort = {},
                        std::function<bool(const std::string&)> is_asked = {},
                        std::function<void(double)> on_progress = {});

  [[nodiscard]] const Snapshot& snapshot() const { return input_; }
  [[nodiscard]] const simulate::Baseline& baseline() const { return baseline_; }
  [[nodiscard]] bool is_asked(const std::string& workload) const { return !is_asked_ || is_asked_(workload); }
  [[nodiscard]] const std::vector<PodTemplateRef>& templates() const { return templates_; }
  // Returns the workload's first pod template, or null if it has none.
  [[nodiscard]] const PodTemplateRef* template_of(const std::string& workload) const;
  // Returns those of the workload's templates that have a PodSet, and so can be edited.
  [[nodiscard]] std::vector<const PodTemplateRef*> editable_templates_of(const std::string& workload) const;
  // Returns the templates whose pods the rule counts. The rule must belong to one of templates().
  [[nodiscard]] const std::vector<const PodTemplateRef*>& counted_by(const StatedRule& rule) const;

  // Returns the most replicas that the template's set may have, with its autoscaler at its maximum.
  [[nodiscard]] int most_replicas(const PodTemplateRef& pod_template) const;

  // Returns the most pods that the workload may have at once, over all its sets. A DaemonSet counts as one,
  // as its pods are apart in any case.
  [[nodiscard]] int most_replicas(const std::string& workload) const;

  // Returns the plan for the pending pods, with every node group grown as far as helps. Its new nodes
  // need not be the cheapest.
  const capacity::Plan& plan();
  // Returns a scheduler for the cluster as plan() leaves it. The checks share that cluster, so a caller must
  // roll back any change to it.
  schedule::Scheduler& scheduler();
  // Of the pods that plan() leaves pending and `is_relevant` accepts, returns each workload's first pod and
  // its number of such pods.
  std::vector<std::pair<capacity::StuckPod, int>> stuck_workloads(
      const std::function<bool(const capacity::StuckPod&)>& is_relevant);

  // Returns the baseline on which `check` and `fix` compute verdicts. A node's group label does not show that
  // anything adds nodes, so a group grows in it only if the input has a sign of an autoscaler.
  [[nodiscard]] const simulate::Baseline& verdict_baseline() const;
  // Returns the options with which `check` and `fix` compute verdicts: only the selected workloads and their
  // declared spread are judged, and node groups may grow. The options must not outlive this object.
  [[nodiscard]] simulate::ForecastOptions forecast_options() const;
  // Returns the rollout verdicts of the selected workloads.
  const simulate::Forecast& rollouts();

 private:
  const Snapshot& input_;
  simulate::Effort effort_;
  std::function<bool(const std::string&)> is_asked_;
  std::function<void(double)> on_progress_;
  simulate::Baseline baseline_;
  mutable std::optional<simulate::Baseline> without_guesses_;
  std::vector<PodTemplateRef> templates_;
  absl::flat_hash_map<std::string_view, const PodTemplateRef*> by_name_;
  absl::flat_hash_map<const StatedRule*, std::vector<const PodTemplateRef*>> counted_;
  absl::flat_hash_map<std::string_view, int> autoscaler_maximums_;
  std::unique_ptr<schedule::Cluster> cluster_;
  std::optional<schedule::Scheduler> scheduler_;
  std::optional<capacity::Plan> plan_;
  std::optional<simulate::Forecast> rollouts_;
};

}  // namespace kubestow::advise
