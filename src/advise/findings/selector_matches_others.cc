#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/eligibility.h"
#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

// Guesses whether the author meant the rule to count other workloads too. The signs are a requirement other
// than a single key=value, a second rule of the same kind and key that counts only the workload's own
// pods, or a selector that names a component, which a chart may run as one workload for each zone.
bool is_broad_on_purpose(const CheckContext& context, const PodTemplateRef& pod_template,
                         const StatedRule& rule) {
  const auto names_one = [](const Requirement& requirement) {
    return requirement.op == Operator::in && requirement.values.size() == 1;
  };
  if (!rule.selector || !absl::c_all_of(rule.selector->requirements, names_one)) return true;
  const auto names_component = [](const Requirement& requirement) {
    return requirement.key == "app.kubernetes.io/component";
  };
  if (absl::c_any_of(rule.selector->requirements, names_component) &&
      absl::c_linear_search(context.counted_by(rule), &pod_template))
    return true;
  return absl::c_any_of(pod_template.rules, [&](const StatedRule& other) {
    const std::vector<const PodTemplateRef*>& counted = context.counted_by(other);
    return other.kind == rule.kind && other.topology_key == rule.topology_key && counted.size() == 1 &&
           counted[0] == &pod_template;
  });
}

std::vector<Finding> find_selector_matches_others(CheckContext& context) {
  std::vector<Finding> findings;
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.set == nullptr || context.most_replicas(pod_template.workload) == 0) continue;
    for (const StatedRule& rule : pod_template.rules) {
      const std::vector<const PodTemplateRef*>& counted = context.counted_by(rule);
      const bool counts_own = absl::c_linear_search(counted, &pod_template);
      // Anti-affinity that selects only other workloads is ordinary, but a spread constraint that does so is
      // not.
      if (!rule.separates() || (!counts_own && rule.kind != StatedRule::Kind::spread) ||
          is_broad_on_purpose(context, pod_template, rule))
        continue;
      std::vector<std::string> others;
      for (const PodTemplateRef* other : counted) {
        if (other->workload != pod_template.workload && context.most_replicas(other->workload) > 0 &&
            (others.empty() || others.back() != other->workload))
          others.push_back(other->workload);
      }
      if (others.empty()) continue;
      const bool repels = rule.kind == StatedRule::Kind::anti_affinity;
      findings.push_back(
          {.workload = pod_template.workload,
           .source = rule.selector_source,
           .message =
               fmt::format("the {} selects {}, which {} the pods of {}", rule.description(),
                           to_text(rule.selector.value_or(Selector{})),
                           counts_own ? "also counts" : "misses its own pods and counts", some_of(others)),
           .consequence =
               !repels     ? "The total is kept even, so this workload's own replicas can bunch up."
               : rule.hard ? "Those pods are kept away from these, and may find no node."
                           : "Those pods weigh as much as its own replicas, which can then end up together.",
           .advice = "Select " + to_text(pod_template.own_selector()) + ".",
           .edits = {select_own_pods(pod_template, rule)},
           .rule = rule.description(),
           // Required anti-affinity keeps the others away from even a single replica.
           .is_about_separation = !(repels && rule.hard)});
    }
  }
  return findings;
}

}  // namespace

const FindingKind kSelectorMatchesOthers = {
    .code = "selector-matches-others",
    .severity = Severity::warning,
    .summary = "A rule meant for one workload also counts another's pods",
    .find = find_selector_matches_others,
    .fix_frees_others = true};

}  // namespace kubestow::advise
