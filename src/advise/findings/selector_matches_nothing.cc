#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

// Returns whether adding the labels would put the pods behind a Service that does not select them yet.
bool would_join_a_service(const PodTemplateRef& pod_template, const Labels& added, const Snapshot& snapshot) {
  Labels labels = *pod_template.example->labels;
  labels.fill_gaps_from(added);
  return absl::c_any_of(snapshot.services, [&](const Service& service) {
    return service.ns == pod_template.example->ns && service.selector.matches(labels) &&
           !service.selector.matches(*pod_template.example->labels);
  });
}

Edit label_the_pods(const PodTemplateRef& pod_template, const Labels& labels) {
  return {pod_template.spec_location().object, "give the pods the label " + to_text(Selector::of(labels)),
          [labels, path = pod_template.set->paths.pod_metadata](Json& object) {
            for (const auto& [key, value] : labels) object[Json::json_pointer(path)]["labels"][key] = value;
          }};
}

// Returns the edits for a rule that counts no pod. `missing_labels` are the labels that the rule selects and
// that are on the workload object but not on its pods.
std::vector<Edit> edits_for_idle_selector(const PodTemplateRef& pod_template, const StatedRule& rule,
                                          const Labels& missing_labels, const Snapshot& snapshot) {
  std::vector<Edit> edits;
  if (pod_template.set == nullptr) return edits;
  if (!missing_labels.empty() && !would_join_a_service(pod_template, missing_labels, snapshot))
    edits.push_back(label_the_pods(pod_template, missing_labels));
  const std::string avoided = rule.kind == StatedRule::Kind::anti_affinity && rule.query && rule.selector
                                  ? to_text(*rule.selector)
                                  : "";
  edits.push_back(select_own_pods(
      pod_template, rule,
      avoided.empty() ? ""
                      : "it no longer avoids " + avoided +
                            "; if such pods run elsewhere, give them with -f and keep the rule"));
  return edits;
}

std::string consequence_of(const StatedRule& rule) {
  if (rule.kind == StatedRule::Kind::spread)
    return "The constraint does nothing, and having one switches the default spreading off.";
  if (rule.separates()) return "The term keeps nothing apart.";
  return rule.hard ? "The pods stay pending until such a pod runs." : "The term draws the pods nowhere.";
}

// Makes the finding for a selector that matches no pod, or returns nothing if the selector excludes the
// template's own pods on purpose, as with NotIn. Adds to `missing_labels` each selected label that is on the
// workload object but not on its pods.
std::optional<Finding> check_selector(const PodTemplateRef& pod_template, const StatedRule& rule,
                                      const Selector& selector, Labels& missing_labels) {
  const Labels& own = *pod_template.example->labels;
  const Labels none;
  const Labels& of_resource = pod_template.owner != nullptr ? pod_template.owner->labels : none;
  Finding finding{pod_template.workload, rule.selector_source,
                  fmt::format("the {} selects {}, which no pod has", rule.description(), to_text(selector))};
  bool fails_on_own_key = false;
  for (const Requirement& requirement : selector.requirements) {
    const std::string* value = own.find(requirement.key);
    if (requirement.accepts(value)) continue;
    if (requirement.op != Operator::in && requirement.op != Operator::exists) return std::nullopt;
    const std::string* misplaced = of_resource.find(requirement.key);
    if (value == nullptr && misplaced != nullptr && requirement.accepts(misplaced)) {
      finding.message += fmt::format("; {}={} is on the {} itself, not on its pods", requirement.key,
                                     *misplaced, pod_template.owner->kind);
      missing_labels.set(requirement.key, *misplaced);
    } else if (value != nullptr) {
      finding.message += fmt::format("; its own pods have {}={}", requirement.key, *value);
    }
    fails_on_own_key = fails_on_own_key || value != nullptr || misplaced != nullptr;
  }
  // Pod affinity usually means other workloads, and so does a term that looks only in other namespaces. Their
  // pods may be outside the input, so the finding is only a note.
  const bool looks_here =
      rule.query && (rule.query->namespace_selector ||
                     absl::c_linear_search(rule.query->namespaces, pod_template.example->ns));
  if (!fails_on_own_key || !looks_here || (!rule.separates() && missing_labels.empty())) {
    finding.severity = Severity::note;
    finding.message = fmt::format("the {} selects {}, which no pod in the input has", rule.description(),
                                  to_text(selector));
    finding.advice = "If it means pods elsewhere in the cluster, give those with -f too.";
  } else if (!missing_labels.empty()) {
    finding.advice =
        fmt::format("Add the label under {}.labels.",
                    absl::StrReplaceAll(pod_template.set->paths.pod_metadata.substr(1), {{"/", "."}}));
  }
  return finding;
}

std::vector<Finding> find_selector_matches_nothing(CheckContext& context) {
  std::vector<Finding> findings;
  for (const PodTemplateRef& pod_template : context.templates()) {
    for (const StatedRule& rule : pod_template.rules) {
      if (!context.counted_by(rule).empty() || (rule.has_mismatch_label_keys && rule.query)) continue;
      std::optional<Finding> finding;
      Labels missing_labels;
      if (rule.query && rule.selector) {
        finding = check_selector(pod_template, rule, *rule.selector, missing_labels);
      } else {
        finding = {pod_template.workload, rule.selector_source,
                   fmt::format("the {} has {}", rule.description(),
                               rule.selector ? "an empty labelSelector, for which the scheduler counts no pod"
                                             : "no labelSelector, so it counts no pod")};
      }
      if (!finding) continue;
      finding->consequence = consequence_of(rule);
      finding->rule = rule.description();
      finding->is_about_separation = rule.separates();
      if (finding->advice.empty())
        finding->advice = pod_template.set != nullptr && !pod_template.own_selector().empty()
                              ? "Select " + to_text(pod_template.own_selector()) + "."
                              : "Select labels that the pods have.";
      finding->edits = edits_for_idle_selector(pod_template, rule, missing_labels, context.snapshot());
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace

const FindingKind kSelectorMatchesNothing = {"selector-matches-nothing", Severity::error,
                                             "A rule's selector counts no pod",
                                             find_selector_matches_nothing};

}  // namespace kubestow::advise
