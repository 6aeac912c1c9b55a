#include "advise/subject.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

namespace kubestow::advise {
namespace {

constexpr std::array kJobNameLabels = {"job-name", "batch.kubernetes.io/job-name"};

void add_spread_rules(Subject& subject) {
  const std::vector<SpreadConstraint>& constraints = subject.written().spread;
  for (std::size_t index = 0; index < constraints.size(); ++index) {
    const SpreadConstraint& constraint = constraints[index];
    StatedRule& rule = subject.rules.emplace_back(
        StatedRule{StatedRule::Kind::spread, constraint.hard, constraint.topology_key, constraint.selector});
    // kube-scheduler counts nothing for an empty spread selector.
    if (const std::optional<Selector>& admitted = subject.example->spec->spread[index].selector;
        admitted && !admitted->empty())
      rule.query = schedule::PodQuery{{subject.example->ns}, std::nullopt, *admitted};
    rule.is_per_revision = subject.set != nullptr &&
                           absl::c_linear_search(constraint.match_label_keys, subject.set->revision_label);
    rule.pointer = fmt::format("/topologySpreadConstraints/{}", index);
    rule.source = subject.source_of(PlacementField::spread, index);
    rule.selector_source = subject.source_of(PlacementField::spread_selector, index);
  }
}

void add_affinity_rules(Subject& subject) {
  const std::vector<AffinityTerm>& terms = subject.written().affinity;
  // Terms without a line are an operator's own.
  for (std::size_t index = 0;
       index < terms.size() && subject.example->lines.find(PlacementField::affinity_term, index) > 0;
       ++index) {
    const AffinityTerm& term = terms[index];
    StatedRule& rule = subject.rules.emplace_back(StatedRule{
        term.anti ? StatedRule::Kind::anti_affinity : StatedRule::Kind::affinity, term.required(),
        term.topology_key, term.selector,
        schedule::query_of_incoming_term(subject.example->spec->affinity[index], subject.example->ns)});
    rule.is_per_revision =
        subject.set != nullptr && absl::c_linear_search(term.match_label_keys, subject.set->revision_label);
    rule.excludes_own_kind = !term.mismatch_label_keys.empty();
    const auto position = absl::c_count_if(std::span(terms).first(index), [&](const AffinityTerm& other) {
      return other.anti == term.anti && other.required() == term.required();
    });
    rule.pointer =
        fmt::format("/affinity/{}/{}DuringSchedulingIgnoredDuringExecution/{}{}",
                    term.anti ? "podAntiAffinity" : "podAffinity", term.required() ? "required" : "preferred",
                    position, term.required() ? "" : "/podAffinityTerm");
    rule.source = subject.source_of(PlacementField::affinity_term, index);
    rule.selector_source = subject.source_of(PlacementField::affinity_selector, index);
  }
}

}  // namespace

std::string StatedRule::description() const {
  const char* name = kind == Kind::spread     ? "spread constraint"
                     : kind == Kind::affinity ? "pod affinity"
                                              : "anti-affinity";
  return fmt::format("{} on {}", name, topology_key);
}

Source Subject::source_of(PlacementField field, std::size_t nth) const {
  const std::uint32_t line = example->lines.find(field, nth);
  return line > 0 ? Source{example->source.file, line} : example->source;
}

Selector Subject::own_selector() const {
  if (set->controller != Controller::job) return set->selector;
  Labels labels = set->pod.labels;
  for (const char* key : kJobNameLabels) labels.erase(key);
  return labels.empty() && owner->kind == "Job" ? set->selector : Selector::of(labels);
}

bool Subject::is_replicated() const {
  return team != nullptr && team->can_scale() && team->set.wanted() > 1 && team->set.pod.node_name.empty();
}

std::vector<Subject> subjects_of(const simulate::World& world) {
  const Snapshot& snapshot = world.snapshot();
  std::vector<Subject> subjects;
  for (const simulate::Team& team : world.teams()) {
    if (team.owner != nullptr)
      subjects.push_back({team.workload, team.owner, &team.set, &team,
                          team.make(simulate::Age::current, team.set.first_ordinal)});
  }
  Warnings given_before;
  const workload::Admission admission(snapshot, given_before);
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
    subjects.push_back({workload.full_name(), &workload, &set, nullptr,
                        workload::PodMould(admission, workload, workload, set, pod, {}).replica(0)});
  }
  absl::flat_hash_set<std::tuple<std::string_view, const Labels*, const PodSpec*>> seen;
  for (const simulate::Team& team : world.teams()) {
    if (team.owner != nullptr || jobs.contains(team.workload)) continue;
    const PodPtr& pod = team.pods.back();
    if (seen.emplace(pod->ns, pod->labels.get(), pod->spec.get()).second)
      subjects.push_back({team.workload, nullptr, nullptr, &team, pod});
  }
  for (Subject& subject : subjects) {
    add_spread_rules(subject);
    add_affinity_rules(subject);
  }
  return subjects;
}

bool counts(const StatedRule& rule, const Pod& pod, const Snapshot& snapshot) {
  if (!rule.query) return false;
  Labels of_namespace;
  if (rule.query->namespace_selector) {
    if (const auto found = snapshot.namespace_labels.find(pod.ns); found != snapshot.namespace_labels.end())
      of_namespace = found->second;
    of_namespace.set(label::kNamespaceName, pod.ns);
  }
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
