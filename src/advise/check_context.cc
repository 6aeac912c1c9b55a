#include "advise/check_context.h"

#include "model/selector_index.h"

namespace kubestow::advise {

CheckContext::CheckContext(const Snapshot& input, simulate::Effort effort,
                           std::function<bool(const std::string&)> is_asked,
                           std::function<void(double)> on_progress)
    : input_(input),
      effort_(effort),
      is_asked_(std::move(is_asked)),
      on_progress_(std::move(on_progress)),
      baseline_(input),
      templates_(templates_of(baseline_)) {
  for (const Hpa& autoscaler : input.hpas)
    autoscaler_maximums_[autoscaler.workload] = autoscaler.max_replicas;
  SelectorIndex<const StatedRule*> rules;
  for (const PodTemplateRef& pod_template : templates_) {
    by_name_.try_emplace(pod_template.workload, &pod_template);
    for (const StatedRule& rule : pod_template.rules) {
      counted_[&rule];
      if (rule.query) rules.add(rule.query->labels, &rule);
    }
  }
  for (const PodTemplateRef& pod_template : templates_) {
    rules.for_each_candidate(*pod_template.example->labels, [&](const StatedRule* rule) {
      if (counts(*rule, *pod_template.example, input)) counted_[rule].push_back(&pod_template);
    });
  }
}

const PodTemplateRef* CheckContext::template_of(const std::string& workload) const {
  const auto found = by_name_.find(workload);
  return found != by_name_.end() ? found->second : nullptr;
}

std::vector<const PodTemplateRef*> CheckContext::editable_templates_of(const std::string& workload) const {
  std::vector<const PodTemplateRef*> editable;
  // The templates of one workload are adjacent in `templates_`.
  const PodTemplateRef* end = templates_.data() + templates_.size();
  for (const PodTemplateRef* each = template_of(workload);
       each != nullptr && each != end && each->workload == workload; ++each) {
    if (each->set != nullptr) editable.push_back(each);
  }
  return editable;
}

const std::vector<const PodTemplateRef*>& CheckContext::counted_by(const StatedRule& rule) const {
  return counted_.at(&rule);
}

int CheckContext::most_replicas(const PodTemplateRef& pod_template) const {
  const auto maximum = autoscaler_maximums_.find(pod_template.workload);
  return std::max(pod_template.set->wanted(), maximum != autoscaler_maximums_.end() ? maximum->second : 0);
}

int CheckContext::most_replicas(const std::string& workload) const {
  const PodTemplateRef* first = template_of(workload);
  if (first == nullptr || first->example->is_daemon()) return 1;
  if (first->set == nullptr) return first->group->set.wanted();
  int most = 0;
  for (const PodTemplateRef* each : editable_templates_of(workload)) most += most_replicas(*each);
  return first->owner->runs_may_overlap ? 2 * most : most;
}

const capacity::Plan& CheckContext::plan() {
  if (plan_) return *plan_;
  cluster_ = std::make_unique<schedule::Cluster>(input_);
  return plan_.emplace(capacity::make_plan(*cluster_, {.seed = effort_.seed, .minimises_cost = false}));
}

schedule::Scheduler& CheckContext::scheduler() {
  plan();
  return scheduler_ ? *scheduler_ : scheduler_.emplace(*cluster_, effort_.seed);
}

std::vector<std::pair<capacity::StuckPod, int>> CheckContext::stuck_workloads(
    const std::function<bool(const capacity::StuckPod&)>& is_relevant) {
  std::vector<std::pair<capacity::StuckPod, int>> workloads;
  absl::flat_hash_map<std::string, std::size_t> positions;
  for (const capacity::StuckPod& stuck : plan().pending) {
    if (!is_relevant(stuck)) continue;
    const auto [position, is_new] = positions.try_emplace(stuck.pod->workload_name(), workloads.size());
    if (is_new) workloads.emplace_back(stuck, 0);
    ++workloads[position->second].second;
  }
  return workloads;
}

const simulate::Baseline& CheckContext::verdict_baseline() const {
  if (std::ranges::none_of(baseline_.catalog().groups, &capacity::Group::limit_is_guess)) return baseline_;
  return without_guesses_
             ? *without_guesses_
             : without_guesses_.emplace(input_, capacity::CatalogOptions{.needs_autoscaler = true});
}

simulate::ForecastOptions CheckContext::forecast_options() const {
  simulate::Effort effort = effort_;
  effort.gives_odds = false;
  return {.is_asked = [this](const simulate::ReplicaGroup& group) { return is_asked(group.workload); },
          .autoscale = !verdict_baseline().catalog().offerings.empty(),
          .judges_undeclared_spread = false,
          .measures = false,
          .wants_all_proofs = false,
          .effort = effort,
          .on_progress = on_progress_};
}

const simulate::Forecast& CheckContext::rollouts() {
  return rollouts_ ? *rollouts_
                   : rollouts_.emplace(simulate::forecast_rollouts(verdict_baseline(), forecast_options()));
}

}  // namespace kubestow::advise
