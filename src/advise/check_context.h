#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "advise/finding.h"
#include "advise/pod_template_ref.h"
#include "capacity/plan.h"
#include "simulate/forecast.h"

namespace kubestow::advise {

// What findings are made from. The costly parts are worked out when they are first asked for.
class CheckContext {
 public:
  // `is_asked` picks workloads by name; empty for all. The snapshot must outlive this object.
  explicit CheckContext(const Snapshot& input, simulate::Effort effort = {},
                        std::function<bool(const std::string&)> is_asked = {},
                        std::function<void(double)> on_progress = {});

  [[nodiscard]] const Snapshot& snapshot() const { return input_; }
  [[nodiscard]] const simulate::Baseline& baseline() const { return baseline_; }
  [[nodiscard]] bool is_asked(const std::string& workload) const { return !is_asked_ || is_asked_(workload); }
  [[nodiscard]] const std::vector<PodTemplateRef>& templates() const { return templates_; }
  // The workload's first; null if it has none.
  [[nodiscard]] const PodTemplateRef* template_of(const std::string& workload) const;
  // Those of the workload's templates that have a set, and so can be edited.
  [[nodiscard]] std::vector<const PodTemplateRef*> editable_templates_of(const std::string& workload) const;
  // The subjects whose pods one of the subject's rules counts.
  [[nodiscard]] const std::vector<const PodTemplateRef*>& counted_by(const StatedRule& rule) const;

  // With every node group grown as far as helps.
  const capacity::Plan& plan();
  // The cluster as the plan leaves it.
  schedule::Scheduler& scheduler();
  // The first stuck pod of each workload, and how many it has.
  std::vector<std::pair<capacity::StuckPod, int>> stuck_workloads(
      const std::function<bool(const capacity::StuckPod&)>& is_relevant);

  [[nodiscard]] simulate::ForecastOptions forecast_options() const;
  const simulate::Forecast& rollouts();

 private:
  const Snapshot& input_;
  simulate::Effort effort_;
  std::function<bool(const std::string&)> is_asked_;
  std::function<void(double)> on_progress_;
  simulate::Baseline baseline_;
  std::vector<PodTemplateRef> templates_;
  absl::flat_hash_map<std::string_view, const PodTemplateRef*> by_name_;
  absl::flat_hash_map<const StatedRule*, std::vector<const PodTemplateRef*>> counted_;
  std::unique_ptr<schedule::Cluster> cluster_;
  std::optional<schedule::Scheduler> scheduler_;
  std::optional<capacity::Plan> plan_;
  std::optional<simulate::Forecast> rollouts_;
};

}  // namespace kubestow::advise
