#include "schedule/diagnosis.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>
#include <set>

namespace kubestow::schedule {
namespace {

using NodesByText = std::map<std::string, int>;

NodesByText by_text(const std::map<Cause, int>& causes, const Cluster& cluster) {
  NodesByText counts;
  for (const auto& [cause, nodes] : causes) counts[text_of(cause, cluster.resources())] += nodes;
  return counts;
}

std::string unavailable(const Cluster& cluster, const std::string& why) {
  return fmt::format("0/{} nodes are available: {}.", cluster.nodes().present().size(), why);
}

// The entries are sorted as text, so that "10 ..." comes before "2 ...".
std::string histogram(const NodesByText& counts) {
  std::set<std::string> entries;
  for (const auto& [text, nodes] : counts) {
    if (nodes > 0) entries.insert(fmt::format("{} {}", nodes, text));
  }
  return fmt::format("{}", fmt::join(entries, ", "));
}

std::string preemption_tail(const Preemption& preemption, const Cluster& cluster) {
  if (!preemption.choices.empty()) return "";
  const std::string prefix = " no new claims to deallocate, preemption: ";
  if (preemption.ineligible == Ineligibility::policy_never)
    return prefix + "not eligible due to preemptionPolicy=Never.";
  if (preemption.ineligible == Ineligibility::victims_still_terminating) {
    return prefix + "not eligible due to a terminating pod on the nominated node.";
  }
  std::map<Cause, int> causes;
  for (const Rejection& rejection : preemption.rejections_without_victims) {
    for (const Cause& cause : rejection) ++causes[cause];
  }
  NodesByText counts = by_text(causes, cluster);
  counts["Preemption is not helpful for scheduling"] = preemption.nodes_beyond_help;
  counts["No preemption victims found for incoming pod"] = preemption.nodes_without_victims;
  return prefix + unavailable(cluster, histogram(counts));
}

std::string failure_message(Scheduler& scheduler, PodId pod) {
  const Cluster& cluster = scheduler.cluster();
  FilterChain& filters = scheduler.filters(pod);
  if (cluster.nodes().present().empty()) return "no nodes available to schedule pods";
  // "not found" leaks from the DynamicResources plugin, whose own checks never ran.
  if (const auto& refusal = filters.refusal()) return unavailable(cluster, refusal->text) + " not found";
  std::map<Cause, int> causes;
  cluster.nodes().present().for_each([&](NodeId node) {
    for (const Cause& cause : filters.check(node)) ++causes[cause];
  });
  return unavailable(cluster, histogram(by_text(causes, cluster))) +
         preemption_tail(scheduler.preemption(pod), cluster);
}

std::string untolerated_keys(const Cluster& cluster, const Pod& pod) {
  constexpr std::size_t kMostShown = 3;
  std::set<std::string> keys;
  for (const auto& [taint, nodes] : cluster.nodes().by_taint()) {
    if (repels(taint, pod.spec->tolerations) && nodes.intersects(cluster.nodes().present()))
      keys.insert(taint.key);
  }
  while (keys.size() > kMostShown) keys.erase(std::prev(keys.end()));
  return fmt::format(", such as {}", fmt::join(keys, ", "));
}

// Every rule that rejects some node, and not only the first on each node as in the message.
void add_blockers(Scheduler& scheduler, PodId id, Diagnosis& diagnosis) {
  const Cluster& cluster = scheduler.cluster();
  const Pod& pod = cluster.pod(id);
  FilterChain& filters = scheduler.filters(id);
  if (const auto& refusal = filters.refusal()) return diagnosis.add(pod, refusal->rule, refusal->detail);
  std::map<Cause, int> causes;
  int considered = 0;
  cluster.nodes().present().for_each([&](NodeId node) {
    Rejection rejection = filters.check_every_filter(node);
    if (!rejection.empty() && rejection.front().reason == Reason::not_named) return;
    ++considered;
    for (Cause& cause : rejection) {
      if (cause.reason == Reason::resource_too_small) cause.reason = Reason::resource_in_use;
    }
    absl::c_sort(rejection);
    std::for_each(rejection.begin(), std::unique(rejection.begin(), rejection.end()),
                  [&](const Cause& cause) { ++causes[cause]; });
  });
  if (considered == 0 && !cluster.nodes().present().empty()) {
    diagnosis.add(pod, Rule::node_selector, "the node that it names does not exist");
  }
  for (const auto& [cause, nodes] : causes) {
    std::string text = as_predicate(text_of(cause, cluster.resources()));
    if (cause.reason == Reason::taint) text += untolerated_keys(cluster, pod);
    diagnosis.add(pod, rule_of(cause.reason),
                  fmt::format("{} of {} node{}{}", nodes, considered, considered == 1 ? "" : "s", text));
  }
}

std::uint32_t line_of(Rule rule, const Pod& pod) {
  const auto first = [&](const auto& list, PlacementField field, auto predicate) {
    return pod.lines.find(field, static_cast<std::size_t>(absl::c_find_if(list, predicate) - list.begin()));
  };
  switch (rule) {
    case Rule::resources:
      return pod.lines.find(PlacementField::requests);
    case Rule::node_selector:
      return pod.lines.find(pod.spec->node_affinity.required ? PlacementField::node_affinity
                                                             : PlacementField::node_selector);
    case Rule::ports:
      return pod.lines.find(PlacementField::ports);
    case Rule::volume:
      return pod.lines.find(PlacementField::volume);
    case Rule::gated:
      return pod.lines.find(PlacementField::gates);
    case Rule::spread:
      return first(pod.spec->spread, PlacementField::spread,
                   [](const SpreadConstraint& each) { return each.hard; });
    case Rule::affinity:
    case Rule::anti_affinity:
      return first(pod.spec->affinity, PlacementField::affinity_term, [&](const AffinityTerm& term) {
        return term.required() && term.anti == (rule == Rule::anti_affinity);
      });
    default:
      return 0;
  }
}

}  // namespace

void Diagnosis::add(const Pod& pod, Rule rule, const std::string& detail) {
  const auto listed = absl::c_find_if(blockers, [&](const Blocker& blocker) { return blocker.rule == rule; });
  if (listed != blockers.end()) {
    listed->detail += "; " + detail;
    return;
  }
  const std::uint32_t line = line_of(rule, pod);
  blockers.push_back({rule, detail, line > 0 ? Source{pod.source.file, line} : Source{}});
}

std::string details_of(const std::vector<Blocker>& blockers) {
  std::string text;
  for (const Blocker& blocker : blockers) text += (text.empty() ? "" : "; ") + blocker.detail;
  return text;
}

Diagnosis diagnose(Scheduler& scheduler, PodId pod) {
  Diagnosis diagnosis;
  const Pod& stuck = scheduler.cluster().pod(pod);
  if (stuck.quota_refusal) {
    diagnosis.add(stuck, Rule::quota, *stuck.quota_refusal);
  } else if (stuck.spec->gated) {
    diagnosis.message = "Scheduling is blocked due to non-empty scheduling gates";
    diagnosis.add(stuck, Rule::gated, "the scheduler waits until its schedulingGates are removed");
  } else if (scheduler.would_try(pod)) {
    diagnosis.message = failure_message(scheduler, pod);
    add_blockers(scheduler, pod, diagnosis);
  }
  return diagnosis;
}

std::string as_predicate(const std::string& reason) {
  constexpr std::string_view kSubject = "node(s) ";
  return reason.starts_with(kSubject) ? " " + reason.substr(kSubject.size()) : ": " + reason;
}

bool interchangeable(const Cluster& cluster, PodId a, PodId b) {
  return cluster.state(a).shape == cluster.state(b).shape &&
         cluster.state(a).claims == cluster.state(b).claims &&
         !cluster.pod(a).quota_refusal == !cluster.pod(b).quota_refusal &&
         cluster.pod(a).pinned_node == cluster.pod(b).pinned_node && !cluster.nominations().contains(a) &&
         !cluster.nominations().contains(b);
}

}  // namespace kubestow::schedule
