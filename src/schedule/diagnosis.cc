#include "schedule/diagnosis.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "schedule/filters/devices.h"

namespace kubestow::schedule {
namespace {

using NodesByText = std::map<std::string, int>;

// Returns the reason as the message gives it for one node. Before 1.34.2, the message names the first taint
// of the node that the pod does not tolerate.
std::string words_for(const Reason& reason, const Cluster& cluster, PodId pod, NodeId node) {
  if (reason.code != ReasonCode::taint || cluster.snapshot().version.has(Feature::hides_taint_in_message))
    return text_of(reason, cluster);
  const auto taint = absl::c_find_if(cluster.nodes()[node].taints, [&](const Taint& each) {
    return repels(each, cluster.pod(pod).spec->tolerations);
  });
  return fmt::format("node(s) had untolerated taint {{{}: {}}}", taint->key, taint->value);
}

std::string unavailable(const Cluster& cluster, const std::string& why) {
  return fmt::format("0/{} nodes are available: {}.", cluster.nodes().present().size(), why);
}

// Formats the counts as kube-scheduler does. The entries are sorted as text, so "10 ..." comes before "2
// ...".
std::string histogram(const NodesByText& counts) {
  std::set<std::string> entries;
  for (const auto& [text, nodes] : counts) {
    if (nodes > 0) entries.insert(fmt::format("{} {}", nodes, text));
  }
  return fmt::format("{}", fmt::join(entries, ", "));
}

// Returns what the DefaultPreemption plugin adds to the message. It is empty if preemption succeeds,
// before 1.37.
std::string preemption_words(const Preemption& preemption, const Cluster& cluster, PodId pod) {
  if (!preemption.choices.empty()) {
    const PreemptionCandidate& choice = preemption.choices.front();
    return cluster.snapshot().version.has(Feature::reports_preemption)
               ? fmt::format(
                     "preemption: found a potential placement for pod on node {}, preempting {} victims",
                     cluster.nodes()[choice.node].name, choice.victims.size())
               : "";
  }
  if (preemption.ineligible == Ineligibility::policy_never)
    return "preemption: not eligible due to preemptionPolicy=Never.";
  if (preemption.ineligible == Ineligibility::victims_still_terminating)
    return "preemption: not eligible due to a terminating pod on the nominated node.";
  NodesByText counts;
  for (const auto& [node, reasons] : preemption.reasons_after_removing_victims) {
    for (const Reason& reason : reasons) ++counts[words_for(reason, cluster, pod, node)];
  }
  counts["Preemption is not helpful for scheduling"] = preemption.nodes_beyond_help;
  counts["No preemption victims found for incoming pod"] = preemption.nodes_without_victims;
  return "preemption: " + unavailable(cluster, histogram(counts));
}

bool schedules_claims(Scheduler& scheduler, PodId pod) {
  const Snapshot& snapshot = scheduler.cluster().snapshot();
  return (snapshot.version.has(Feature::resource_claims) || !snapshot.devices.slices.empty()) &&
         scheduler.incoming(pod).profile.runs_filter("DynamicResources");
}

// Returns what the PostFilter plugins add to the message. `about_claims` is from the DynamicResources plugin.
std::string post_filter_words(Scheduler& scheduler, PodId pod, const Preemption& preemption,
                              const std::string& about_claims) {
  const Cluster& cluster = scheduler.cluster();
  // An error that only preemption meets replaces all else that these plugins say.
  if (preemption.choices.empty() && !cluster.device_claims_of(pod).empty()) {
    NodeSet reached;
    for (const auto& [node, reasons] : preemption.reasons_after_removing_victims) {
      if (reasons.front().code == ReasonCode::no_devices) reached.insert(node);
    }
    if (const auto error = device_error_among(cluster, pod, reached)) return " preemption: " + error->text;
  }
  std::vector<std::string> parts;
  const bool is_quiet =
      cluster.snapshot().version.has(Feature::quiet_deallocation) && !about_claims.starts_with("dealloc");
  if (schedules_claims(scheduler, pod) && !is_quiet && preemption.choices.empty())
    parts.push_back(about_claims);
  if (scheduler.incoming(pod).profile.preempts) parts.push_back(preemption_words(preemption, cluster, pod));
  std::erase(parts, "");
  return fmt::format("{}{}", parts.empty() ? "" : " ", fmt::join(parts, ", "));
}

constexpr const char* kNoClaimsToDeallocate = "no new claims to deallocate";

std::string prefilter_message(Scheduler& scheduler, PodId pod, const PreFilterReason& reason) {
  using enum PreFilterReason::Stage;
  const Cluster& cluster = scheduler.cluster();
  if (reason.stage == before_queue || reason.stage == error) return reason.text;
  // The message ends in a stray "not found" from the DynamicResources plugin, whose own checks never ran.
  if (reason.stage == earlier_plugin && schedules_claims(scheduler, pod))
    return unavailable(cluster, reason.text) + " not found";
  const Preemption hopeless{.ineligible = cluster.pod(pod).spec->may_preempt.value_or(true)
                                              ? Ineligibility::none
                                              : Ineligibility::policy_never,
                            .nodes_beyond_help = cluster.nodes().present().size()};
  return unavailable(cluster, reason.text) +
         post_filter_words(scheduler, pod, hopeless, kNoClaimsToDeallocate);
}

std::string failure_message(Scheduler& scheduler, PodId pod) {
  const Cluster& cluster = scheduler.cluster();
  const KubernetesVersion& version = cluster.snapshot().version;
  FilterChain& filters = scheduler.filters(pod);
  if (cluster.nodes().present().empty()) return "no nodes available to schedule pods";
  if (const auto& reason = filters.prefilter_reason()) return prefilter_message(scheduler, pod, *reason);
  NodesByText counts;
  bool deallocates = false;
  cluster.nodes().present().for_each([&](NodeId node) {
    for (const Reason& reason : filters.check(node)) {
      if (reason.code != ReasonCode::not_named || version.has(Feature::names_prefilter_result) ||
          version.has(Feature::names_prefilter_plugin))
        ++counts[words_for(reason, cluster, pod, node)];
      if (reason.code != ReasonCode::devices_elsewhere) continue;
      deallocates = deallocates || absl::c_any_of(cluster.device_claims_of(pod), [&](DeviceClaimId claim) {
                      return may_deallocate(cluster, pod, claim);
                    });
    }
  });
  const std::string head = counts.empty()
                               ? fmt::format("0/{} nodes are available:", cluster.nodes().present().size())
                               : unavailable(cluster, histogram(counts));
  return head + post_filter_words(scheduler, pod, scheduler.preemption(pod),
                                  deallocates ? "deallocation of ResourceClaim completed"
                                  : cluster.device_claims_of(pod).empty() ? kNoClaimsToDeallocate
                                                                          : "still not schedulable");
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

// Adds a blocker for every rule that rejects some node. kube-scheduler's message counts only the first filter
// that fails on each node.
void add_blockers(Scheduler& scheduler, PodId id, Diagnosis& diagnosis) {
  const Cluster& cluster = scheduler.cluster();
  const Pod& pod = cluster.pod(id);
  FilterChain& filters = scheduler.filters(id);
  if (const auto& prefilter_reason = filters.prefilter_reason())
    return diagnosis.add(pod, prefilter_reason->rule, prefilter_reason->detail);
  std::map<Reason, int> nodes_by_reason;
  int considered = 0;
  cluster.nodes().present().for_each([&](NodeId node) {
    Reasons reasons = filters.check_every_filter(node);
    if (!reasons.empty() && reasons.front().code == ReasonCode::not_named) return;
    ++considered;
    for (Reason& reason : reasons) {
      if (reason.code == ReasonCode::resource_too_small) reason.code = ReasonCode::resource_in_use;
    }
    absl::c_sort(reasons);
    std::for_each(reasons.begin(), std::unique(reasons.begin(), reasons.end()),
                  [&](const Reason& reason) { ++nodes_by_reason[reason]; });
  });
  if (considered == 0 && !cluster.nodes().present().empty()) {
    diagnosis.add(pod, BlockerRule::node_selector, "the node that it names does not exist");
  }
  for (const auto& [reason, nodes] : nodes_by_reason) {
    std::string text = predicate_of(reason, cluster);
    if (reason.code == ReasonCode::taint) text += untolerated_keys(cluster, pod);
    diagnosis.add(pod, rule_of(reason.code),
                  fmt::format("{} of {} node{}{}", nodes, considered, considered == 1 ? "" : "s", text));
  }
}

std::uint32_t line_of(BlockerRule rule, const Pod& pod) {
  const auto first = [&](const auto& list, PlacementField field, auto predicate) {
    return pod.lines.find(field, static_cast<std::size_t>(absl::c_find_if(list, predicate) - list.begin()));
  };
  switch (rule) {
    case BlockerRule::resources:
      return pod.lines.find(PlacementField::requests);
    case BlockerRule::node_selector:
      return pod.lines.find(pod.spec->node_affinity.required ? PlacementField::node_affinity
                                                             : PlacementField::node_selector);
    case BlockerRule::ports:
      return pod.lines.find(PlacementField::ports);
    case BlockerRule::volume:
      return pod.lines.find(PlacementField::volume);
    case BlockerRule::device:
      return pod.lines.find(PlacementField::device_claims);
    case BlockerRule::gated:
      return pod.lines.find(PlacementField::gates);
    case BlockerRule::spread:
      return first(pod.spec->spread, PlacementField::spread,
                   [](const SpreadConstraint& each) { return each.hard; });
    case BlockerRule::affinity:
    case BlockerRule::anti_affinity:
      return first(pod.spec->affinity, PlacementField::affinity_term, [&](const AffinityTerm& term) {
        return term.required() && term.anti == (rule == BlockerRule::anti_affinity);
      });
    default:
      return 0;
  }
}

}  // namespace

void Diagnosis::add(const Pod& pod, BlockerRule rule, const std::string& detail) {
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
  if (stuck.blocker) {
    diagnosis.add(stuck, rule_of(stuck.blocker->kind), stuck.blocker->message);
  } else if (stuck.spec->gated) {
    diagnosis.message = "Scheduling is blocked due to non-empty scheduling gates";
    diagnosis.add(stuck, BlockerRule::gated, "the scheduler waits until its schedulingGates are removed");
  } else if (scheduler.would_try(pod)) {
    diagnosis.message = failure_message(scheduler, pod);
    add_blockers(scheduler, pod, diagnosis);
  }
  return diagnosis;
}

bool interchangeable(const Cluster& cluster, PodId a, PodId b) {
  return cluster.state(a).shape == cluster.state(b).shape &&
         cluster.state(a).claims == cluster.state(b).claims &&
         cluster.pod(a).status.generated_claims == cluster.pod(b).status.generated_claims &&
         cluster.pod(a).blocker == cluster.pod(b).blocker &&
         cluster.pod(a).pinned_node == cluster.pod(b).pinned_node && !cluster.nominations().contains(a) &&
         !cluster.nominations().contains(b);
}

}  // namespace kubestow::schedule
