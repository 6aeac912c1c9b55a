#include "operate/autoscale/removals.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "operate/autoscale/node_taints.h"
#include "workload/webhooks.h"

namespace kubestow::operate {
namespace {

constexpr Metric kUnneeded = {"unneeded_nodes", "Nodes whose pods would all fit elsewhere"};
constexpr Metric kRemovedNodes = {"scaled_down_nodes_total", "Nodes removed"};
constexpr Metric kFailedRemovals = {"failed_scale_downs_total", "Removals that were undone"};
constexpr Metric kScaleDownBackoff = {"scale_down_backed_off",
                                      "1 for a workload that is left alone after a failed eviction"};

// Returns what the decision says about the drain of one node.
control::NodeDrain::Event proof_for(const std::string& node, const AutoscalerSnapshot& scan,
                                    const ScalingDecision& decision, const InformerCache& cache) {
  using control::NodeDrain;
  if (!decision.down) return NodeDrain::NotProved{"pods are waiting for room"};
  for (const capacity::RemovedNode& removed : decision.down->removed) {
    if (removed.node->name != node) continue;
    if (removed.evictions.empty()) return NodeDrain::Proved{};
    const Pod& pod = *removed.evictions.front();
    const PodSet* set = workload::NextPods(scan.snapshot).maker_of(pod).set;
    control::EvictedPod next =
        control::evicted_pod(pod, cache.pods(pod.ns), set != nullptr ? set->min_ready_seconds : 0, scan.now);
    for (const WebhookConfiguration& configuration : scan.snapshot.webhook_configurations) {
      for (const Webhook& webhook : configuration.webhooks)
        next.serves_webhook |= workload::serves(pod, webhook);
    }
    return NodeDrain::Proved{std::move(next)};
  }
  for (const capacity::KeptNode& kept : decision.down->kept) {
    if (kept.node->name == node) return NodeDrain::NotProved{kept.reason, kept.waits_for_budget};
  }
  return NodeDrain::NotProved{scan.members.at(node).group->is_rolling_out ? "its group is being rolled out"
                                                                          : "it is in use again"};
}

}  // namespace

Removals::Removals(LeaderTerm& term, NodeGroupManager& node_groups)
    : term_(term),
      node_groups_(node_groups),
      settings_(term.settings.scaling),
      spared_(term, kScaleDownBackoff) {}

void Removals::undo_stray_taints(const AutoscalerSnapshot& scan) {
  if (term_.settings.dry_run) return;
  std::erase_if(under_way_, [&](const auto& entry) { return !scan.members.contains(entry.first); });
  for (const auto& [name, member] : scan.members) {
    if (under_way_.contains(name)) under_way_.at(name).is_delayed = member.node->delays_deletion;
    if (member.node->has_taint(kCandidateTaintKey)) remove_taint(term_, name, kCandidateTaintKey);
    if (!member.node->has_taint(kDeletionTaintKey) || under_way_.contains(name)) continue;
    node_groups_.cancel_termination(*member.group, member.instance);
    remove_taint(term_, name, kDeletionTaintKey);
    term_.announce({reference_to_node(name), "ScaleDownUndone",
                    "the taint of a removal that was not finished is taken off"});
  }
}

void Removals::abandon(const std::string& node, const std::string& cause) {
  term_.metrics.count(kFailedRemovals);
  term_.announce({reference_to_node(node), "ScaleDownFailed", "the node stays: " + cause, true});
  node_groups_.note_failed_delete();
  unneeded_since_.erase(node);
  // A termination that reported failure may have happened nonetheless, so a drained node keeps its taint. If
  // the next scan shows that the node is staying, undo_stray_taints() removes the taint.
  if (!under_way_.extract(node).mapped().is_emptied) remove_taint(term_, node, kDeletionTaintKey);
}

void Removals::abandon_all(const std::string& cause) {
  unneeded_since_.clear();
  while (!under_way_.empty()) {
    under_way_.begin()->second.is_emptied = false;
    abandon(std::string(under_way_.begin()->first), cause);
  }
}

bool Removals::terminate_emptied(AutoscalerSnapshot& scan) {
  bool has_changed = false;
  for (const auto& [name, removal] : std::map(under_way_)) {
    if (!removal.is_emptied) continue;
    const AutoscalerSnapshot::Member& member = scan.members.at(name);
    has_changed = true;
    try {
      if (member.group->desired <= member.group->min_size)
        throw cloud::Refused("its group is at its minimum");
      node_groups_.terminate(*member.group, member.instance);
    } catch (const kube::RemoteError& error) {
      abandon(name, error.what());
      continue;
    }
    under_way_.erase(name);
    unneeded_since_.erase(name);
    term_.metrics.count(kRemovedNodes, {{"group", member.group->name}});
    term_.announce({term_.state_reference(), removal.has_pods ? "ScaleDown" : "ScaleDownEmpty",
                    fmt::format("{} is terminated, and {} shrinks to {}", name, member.group->name,
                                member.group->desired)});
  }
  return has_changed;
}

void Removals::describe(ScalingState& scaling) {
  for (const auto& [name, removal] : under_way_) scaling.draining.push_back(name);
  std::vector<std::pair<std::int64_t, std::string>> oldest_first;
  for (const auto& [name, since] : unneeded_since_) {
    if (!under_way_.contains(name)) oldest_first.emplace_back(since, name);
  }
  absl::c_sort(oldest_first);
  for (const auto& [since, name] : oldest_first) scaling.unneeded.push_back(name);
  scaling.spared_workloads = spared_.current();
}

void Removals::follow(const AutoscalerSnapshot& scan, const ScalingDecision& decision) {
  if (decision.down) {
    track_unneeded(scan, *decision.down, decision);
  } else {
    unneeded_since_.clear();
  }
  term_.metrics.set(kUnneeded, static_cast<double>(unneeded_since_.size()));
  // A node may look unneeded only because it is about to get the pods of a drain, which this scan has not
  // counted.
  const bool counts_every_pod = !awaits_placement();
  if (report_proofs(scan, decision) && counts_every_pod && decision.down &&
      node_groups_.may_scale_down(scan.now))
    begin_due(scan, *decision.down);
}

void Removals::track_unneeded(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down,
                              const ScalingDecision& decision) {
  const std::map<std::string, std::int64_t> before = std::exchange(unneeded_since_, {});
  for (const capacity::RemovedNode& removed : down.removed) {
    const std::string& name = removed.node->name;
    unneeded_since_[name] = before.contains(name) ? before.at(name) : scan.now;
    if (!before.contains(name))
      term_.log_action("unneeded", {{"node", name}, {"utilization", decision.utilization.at(name)}});
  }
  std::erase_if(logged_in_dry_run_, [&](const std::string& name) { return !unneeded_since_.contains(name); });
}

bool Removals::awaits_placement() const {
  return absl::c_any_of(under_way_, [](const auto& entry) { return entry.second.drain.awaits_placement(); });
}

bool Removals::report_proofs(const AutoscalerSnapshot& scan, const ScalingDecision& decision) {
  bool is_all_proved = true;
  for (const auto& [name, removal] : std::map(under_way_)) {
    const bool is_tainted = scan.members.at(name).node->has_taint(kDeletionTaintKey);
    constexpr std::int64_t kLongestCacheLag = 30;
    const control::NodeDrain::Event event =
        is_tainted || scan.now < removal.since + kLongestCacheLag
            ? proof_for(name, scan, decision, term_.cache)
            : control::NodeDrain::NotProved{"its taint has been taken off"};
    const bool is_proved = std::holds_alternative<control::NodeDrain::Proved>(event);
    is_all_proved = is_all_proved && is_proved;
    // Pods may arrive until the taint is in place, and the drains take turns so that each proof sees every
    // pod.
    if (!is_proved || (is_tainted && !awaits_placement())) step(name, event);
  }
  return is_all_proved;
}

void Removals::begin_due(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down) {
  std::set<std::string> occupied;
  for (const PodPtr& pod : term_.cache.pods()) {
    if (!pod->status.finished() && !pod->is_tied_to_node()) occupied.insert(pod->node_name);
  }

  for (const capacity::RemovedNode& removed : down.removed) {
    const std::string& name = removed.node->name;
    const GroupStatus& group = *scan.members.at(name).group;
    const std::int64_t unneeded_for = scan.now - unneeded_since_.at(name);
    const bool has_pods = occupied.contains(name);
    const auto drains = absl::c_count_if(under_way_, [](const auto& entry) { return entry.second.has_pods; });
    if (under_way_.contains(name) ||
        unneeded_for <
            (removed.node->ready ? group.settings.unneeded_time : group.settings.unready_time).count() ||
        std::ssize(under_way_) >= settings_.most_removals || (has_pods && drains >= settings_.most_drains))
      continue;
    if (term_.settings.dry_run) {
      if (!logged_in_dry_run_.insert(name).second) continue;
    } else {
      add_taint(term_, name, kDeletionTaintKey, std::to_string(scan.now));
      // No kubelet confirms the end of a pod on a node that is not ready or is simulated, so such pods are
      // not waited for, unless the flag sets a time for simulated nodes.
      const int grace =
          settings_.termination_seconds.value_or(term_.settings.provider.name == "simulated" ? 0 : 600);
      const control::NodeDrain::Limits limits{settings_.delay_after_taint.count(),
                                              settings_.eviction_time.count(),
                                              term_.settings.replacement_timeout.count(),
                                              removed.node->ready ? grace : 0,
                                              settings_.expendable_below,
                                              settings_.deletion_delay.count()};
      under_way_.emplace(name, Removal{{name, limits, unix_now()},
                                       unix_now(),
                                       has_pods,
                                       static_cast<int>(limits.termination_grace),
                                       removed.node->delays_deletion});
    }
    term_.announce({reference_to_node(name), "ScaleDown",
                    fmt::format("the node is to be removed: for {} s it has {}", unneeded_for,
                                has_pods ? "been little used, and its pods would fit elsewhere"
                                         : "had no pods but daemons")});
  }
}

bool Removals::watch_drains() {
  const std::vector<PodPtr> pods = term_.cache.pods();
  bool needs_scan = false;
  for (const auto& [name, removal] : std::map(under_way_)) {
    const std::vector<PodPtr> daemons = daemons_to_evict(name, pods);
    needs_scan = removal.is_emptied ||
                 step(name, control::NodeDrain::PodsObserved{pods, daemons, removal.is_delayed}) ||
                 needs_scan;
  }
  return needs_scan;
}

std::vector<std::string> Removals::unneeded() const {
  std::vector<std::string> names;
  names.reserve(unneeded_since_.size());
  for (const auto& [name, since] : unneeded_since_) names.push_back(name);
  return names;
}

std::vector<PodPtr> Removals::daemons_to_evict(const std::string& node, std::span<const PodPtr> pods) const {
  const bool by_default = under_way_.at(node).has_pods ? settings_.evicts_daemons_when_occupied
                                                       : settings_.evicts_daemons_when_empty;
  std::vector<PodPtr> daemons;
  absl::c_copy_if(pods, std::back_inserter(daemons), [&](const PodPtr& pod) {
    return pod->node_name == node && workload::is_evicted_with_node(*pod, by_default);
  });
  return daemons;
}

kube::ApiReply Removals::evict_within(int grace, const std::string& ns, const std::string& name,
                                      const std::string& uid) {
  const ObservedPtr seen = term_.cache.find("Pod", ns + "/" + name);
  const bool is_too_long = grace > 0 && seen && seen->pod->termination_grace > grace;
  return evict(term_, ns, name, uid, is_too_long ? std::optional(grace) : std::nullopt);
}

bool Removals::step(const std::string& node, const control::NodeDrain::Event& event) {
  using control::NodeDrain;
  Removal& removal = under_way_.at(node);
  const NodeDrain::Command command = removal.drain.handle(event, unix_now());
  if (const auto* failure = std::get_if<NodeDrain::Abandon>(&command)) {
    if (failure->failed) spared_.note_failure(*failure->failed, failure->cause);
    abandon(node, failure->cause);
  } else if (const auto* evictions = std::get_if<NodeDrain::Evict>(&command)) {
    for (const control::EvictedPod& pod : evictions->pods) {
      const kube::ApiReply reply = evict_within(removal.grace, pod.ns, pod.pod, pod.uid);
      if (reply.ok())
        term_.announce(
            {reference_to(pod), "ScaleDown", "evicted, since its node " + node + " is being removed"});
      step(node, NodeDrain::EvictionAnswered{pod.uid, reply.ok() ? "" : reply.error_message()});
      if (!under_way_.contains(node)) break;
    }
  } else if (std::holds_alternative<NodeDrain::EvictDaemons>(command)) {
    for (const PodPtr& pod : std::get<NodeDrain::PodsObserved>(event).daemons)
      evict_within(removal.grace, pod->ns, pod->name, pod->uid);
  } else if (std::holds_alternative<NodeDrain::Terminate>(command)) {
    return removal.is_emptied = true;
  }
  return std::holds_alternative<NodeDrain::Prove>(command);
}

}  // namespace kubestow::operate
