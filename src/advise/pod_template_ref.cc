#include "advise/pod_template_ref.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

namespace kubestow::advise {
namespace {

constexpr std::array kJobNameLabels = {"job-name", "batch.kubernetes.io/job-name"};

void add_spread_rules(PodTemplateRef& pod_template) {
  const std::vector<SpreadConstraint>& constraints = pod_template.written().spread;
  // A webhook may have removed rules from the pod.
  for (std::size_t index = 0; index < std::min(constraints.size(), pod_template.example->spec->spread.size());
       ++index) {
    const SpreadConstraint& constraint = constraints[index];
    StatedRule& rule = pod_template.rules.emplace_back(
        StatedRule{StatedRule::Kind::spread, constraint.hard, constraint.topology_key, constraint.selector});
    // kube-scheduler counts nothing for an empty spread selector.
    if (const std::optional<Selector>& admitted = pod_template.example->spec->spread[index].selector;
        admitted && !admitted->empty())
      rule.query = schedule::PodQuery{{pod_template.example->ns}, std::nullopt, *admitted};
    rule.is_per_revision =
        pod_template.set != nullptr &&
        absl::c_linear_search(constraint.match_label_keys, pod_template.set->revision_label);
    rule.pointer = fmt::format("/topologySpreadConstraints/{}", index);
    rule.source = pod_template.source_of(PlacementField::spread, index);
    rule.selector_source = pod_template.source_of(PlacementField::spread_selector, index);
  }
}

void add_affinity_rules(PodTemplateRef& pod_template, const KubernetesVersion& version) {
  const std::vector<AffinityTerm>& terms = pod_template.written().affinity;
  // A term without a source line was added by an operator, not written by the author, so it is left out.
  for (std::size_t index = 0; index < std::min(terms.size(), pod_template.example->spec->affinity.size()) &&
                              pod_template.example->lines.find(PlacementField::affinity_term, index) > 0;
       ++index) {
    const AffinityTerm& term = terms[index];
    StatedRule& rule = pod_template.rules.emplace_back(
        StatedRule{term.anti ? StatedRule::Kind::anti_affinity : StatedRule::Kind::affinity, term.required(),
                   term.topology_key, term.selector,
                   schedule::query_of_incoming_term(pod_template.example->spec->affinity[index],
                                                    pod_template.example->ns, version)});
    rule.is_per_revision = pod_template.set != nullptr &&
                           absl::c_linear_search(term.match_label_keys, pod_template.set->revision_label);
    rule.has_mismatch_label_keys = !term.mismatch_label_keys.empty();
    const auto position = absl::c_count_if(std::span(terms).first(index), [&](const AffinityTerm& other) {
      return other.anti == term.anti && other.required() == term.required();
    });
    rule.pointer =
        fmt::format("/affinity/{}/{}DuringSchedulingIgnoredDuringExecution/{}{}",
                    term.anti ? "podAntiAffinity" : "podAffinity", term.required() ? "required" : "preferred",
                    position, term.required() ? "" : "/podAffinityTerm");
    rule.source = pod_template.source_of(PlacementField::affinity_term, index);
    rule.selector_source = pod_template.source_of(PlacementField::affinity_selector, index);
  }
}

}  // namespace

std::string StatedRule::description() const {
  const char* name = kind == Kind::spread     ? "spread constraint"
                     : kind == Kind::affinity ? "pod affinity"
                                              : "anti-affinity";
  return fmt::format("{} on {}", name, topology_key);
}

Source PodTemplateRef::source_of(PlacementField field, std::size_t nth) const {
  const std::uint32_t line = example->lines.find(field, nth);
  return line > 0 ? Source{example->source.file, line} : example->source;
}

Source PodTemplateRef::source_of(PlacementField field, std::string_view name, Source fallback) const {
  if (const std::uint32_t line = example->lines.find_named(field, name); line > 0) fallback.line = line;
  return fallback;
}

Source PodTemplateRef::source_of_spreading() const {
  const auto rule = absl::c_find_if(rules, std::mem_fn(&StatedRule::separates));
  if (rule != rules.end()) return rule->source;
  return set != nullptr && set->replicas_line > 0 ? Source{owner->source.file, set->replicas_line}
                                                  : example->source;
}

Source source_of_refusal(const Pod& pod, const PodBlocker& blocker) {
  const auto mentions = [&](const char* word) { return absl::StrContains(blocker.message, word); };
  const bool is_about_resources =
      blocker.kind == PodBlocker::Kind::quota || mentions("per Container") || mentions("per Pod");
  const std::uint32_t line = mentions("PriorityClass") ? pod.lines.find(PlacementField::priority)
                             : is_about_resources      ? pod.lines.find(PlacementField::requests)
                                                       : 0;
  return line > 0 ? Source{pod.source.file, line} : pod.source;
}

Selector PodTemplateRef::own_selector() const {
  if (set->controller != Controller::job) return set->selector;
  Labels labels = set->pod.labels;
  for (const char* key : kJobNameLabels) labels.erase(key);
  return labels.empty() && owner->kind == "Job" ? set->selector : Selector::of(labels);
}

bool PodTemplateRef::is_replicated() const {
  return group != nullptr && group->can_scale() && group->set.wanted() > 1 &&
         group->set.pod.node_name.empty();
}

std::vector<PodTemplateRef> templates_of(const simulate::Baseline& baseline) {
  const Snapshot& snapshot = baseline.snapshot();
  std::vector<PodTemplateRef> templates;
  for (const simulate::ReplicaGroup& group : baseline.replica_groups()) {
    if (group.owner != nullptr)
      templates.push_back({group.workload, group.owner, &group.set, &group,
                           group.make(simulate::Revision::current, group.set.ordinal_at(0))});
  }
  Warnings ignored_warnings;
  const workload::Admission admission(snapshot, ignored_warnings);
  absl::flat_hash_set<std::string> jobs;
  for (const Workload& workload : snapshot.workloads) {
    if (!workload.topmost || workload.sets.empty() || workload.sets[0].controller != Controller::job)
      continue;
    const PodSet& set = workload.sets[0];
    PodTemplate pod = set.pod;
    // Each run of a CronJob is a Job with a name of its own.
    for (const char* key : kJobNameLabels) {
      if (workload.kind == "CronJob") pod.labels.set(key, workload.name + "-TIME");
    }
    jobs.insert(workload.full_name());
    templates.push_back({workload.full_name(), &workload, &set, nullptr,
                         workload::PodFactory(admission, workload, workload, set, pod, {}).replica(0)});
  }
  absl::flat_hash_set<std::tuple<std::string_view, const Labels*, const PodSpec*>> seen;
  for (const simulate::ReplicaGroup& group : baseline.replica_groups()) {
    if (group.owner != nullptr || jobs.contains(group.workload)) continue;
    const PodPtr& pod = group.pods.back();
    if (seen.emplace(pod->ns, pod->labels.get(), pod->spec.get()).second)
      templates.push_back({group.workload, nullptr, nullptr, &group, pod});
  }
  for (PodTemplateRef& pod_template : templates) {
    add_spread_rules(pod_template);
    add_affinity_rules(pod_template, snapshot.version);
  }
  return templates;
}

bool counts(const StatedRule& rule, const Pod& pod, const Snapshot& snapshot) {
  if (!rule.query) return false;
  const Labels of_namespace =
      rule.query->namespace_selector ? snapshot.labels_of_namespace(pod.ns) : Labels{};
  return rule.query->matches(pod.ns, of_namespace, *pod.labels);
}

std::string to_text(const Requirement& requirement) {
  const auto& [key, op, values] = requirement;
  if (op == Operator::exists || op == Operator::does_not_exist)
    return (op == Operator::exists ? "" : "!") + key;
  if (op == Operator::greater_than || op == Operator::less_than)
    return key + (op == Operator::less_than ? "<" : ">") + values.front();
  if (values.size() == 1) return key + (op == Operator::in ? "=" : "!=") + values.front();
  return fmt::format("{} {} ({})", key, op == Operator::in ? "in" : "notin", fmt::join(values, ","));
}

std::string to_text(const Selector& selector) {
  std::string text;
  for (const Requirement& requirement : selector.requirements)
    text += (text.empty() ? "" : ",") + to_text(requirement);
  return text;
}

}  // namespace kubestow::advise
