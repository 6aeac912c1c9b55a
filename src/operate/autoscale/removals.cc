#include "operate/autoscale/removals.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "operate/autoscale/node_taints.h"

namespace kubestow::operate {
namespace {

constexpr Metric kUnneeded = {"unneeded_nodes", "Nodes whose pods would all fit elsewhere"};
constexpr Metric kRemovedNodes = {"scaled_down_nodes_total", "Nodes removed"};
constexpr Metric kFailedRemovals = {"failed_scale_downs_total", "Removals that were undone"};

std::map<std::string, std::vector<PodPtr>> pods_by_node(
    const InformerCache& cache, const std::function<bool(const std::string&)>& is_wanted) {
  std::map<std::string, std::vector<PodPtr>> pods;
  for (const ObservedPtr& each : cache.all("Pod")) {
    if (!each->pod->status.finished() && is_wanted(each->pod->node_name))
      pods[each->pod->node_name].push_back(each->pod);
  }
  return pods;
}

}  // namespace

void Removals::undo_stray_taints(const AutoscalerSnapshot& scan) {
  if (term_.settings.dry_run) return;
  std::erase_if(under_way_, [&](const auto& entry) { return !scan.members.contains(entry.first); });
  for (const auto& [name, member] : scan.members) {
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
  if (under_way_.extract(node).mapped().phase != Phase::emptied) remove_taint(term_, node, kDeletionTaintKey);
}

void Removals::abandon_all(const std::string& cause) {
  while (!under_way_.empty()) {
    under_way_.begin()->second.phase = Phase::evicting;
    abandon(std::string(under_way_.begin()->first), cause);
  }
}

bool Removals::terminate_emptied(AutoscalerSnapshot& scan) {
  bool has_changed = false;
  for (const auto& [name, removal] : std::map(under_way_)) {
    if (removal.phase != Phase::emptied) continue;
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

void Removals::describe(ScalingState& scaling) const {
  std::vector<std::pair<std::int64_t, std::string>> oldest_first;
  for (const auto& [name, since] : unneeded_since_)
    oldest_first.emplace_back(under_way_.contains(name) ? 0 : since, name);
  absl::c_sort(oldest_first);
  for (const auto& [since, name] : oldest_first) scaling.unneeded.push_back(name);
  for (const auto& [name, removal] : under_way_) {
    if (removal.phase != Phase::tainted) scaling.emptying.insert(name);
  }
}

void Removals::follow(const AutoscalerSnapshot& scan, const ScalingDecision& decision) {
  if (decision.down) {
    track_unneeded(scan, *decision.down, decision);
  } else {
    unneeded_since_.clear();
  }
  term_.metrics.set(kUnneeded, static_cast<double>(unneeded_since_.size()));
  check_again(scan, decision);
  if (decision.down && node_groups_.may_scale_down(scan.now)) begin_due(scan, *decision.down);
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

void Removals::check_again(const AutoscalerSnapshot& scan, const ScalingDecision& decision) {
  for (const auto& [name, removal] : std::map(under_way_)) {
    if (removal.phase != Phase::tainted) continue;
    if (!unneeded_since_.contains(name)) {
      std::string cause = decision.down ? "it is in use again" : "pods are waiting for room";
      for (const capacity::KeptNode& kept : decision.down.value_or(capacity::ScaleDown{}).kept)
        cause = kept.node->name == name ? kept.reason : cause;
      abandon(name, cause);
      continue;
    }
    // Until the schedulers have seen the taint, pods may still arrive.
    if (Clock::now() < removal.since + settings_.delay_after_taint ||
        !scan.members.at(name).node->has_taint(kDeletionTaintKey))
      continue;
    Removal& next = under_way_[name] = {Phase::evicting, Clock::now(), removal.has_pods, removal.is_ready};
    for (const auto& pod : scan.snapshot.pods) {
      if (pod->node_name == name) next.checked.insert(pod->uid);
    }
  }
}

void Removals::begin_due(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down) {
  auto residents =
      pods_by_node(term_.cache, [&](const std::string& node) { return unneeded_since_.contains(node); });
  for (const capacity::RemovedNode& removed : down.removed) {
    const std::string& name = removed.node->name;
    const GroupStatus& group = *scan.members.at(name).group;
    const std::int64_t unneeded_for = scan.now - unneeded_since_.at(name);
    const bool has_pods =
        absl::c_any_of(residents[name], [](const PodPtr& pod) { return !pod->is_tied_to_node(); });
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
      under_way_[name] = {.has_pods = has_pods, .is_ready = removed.node->ready};
    }
    term_.announce({reference_to_node(name), "ScaleDown",
                    fmt::format("the node is to be removed: for {} s it has {}", unneeded_for,
                                has_pods ? "been little used, and its pods would fit elsewhere"
                                         : "had no pods but daemons")});
  }
}

bool Removals::evict_pods() {
  auto residents =
      pods_by_node(term_.cache, [&](const std::string& node) { return under_way_.contains(node); });
  std::map<std::string, std::string> failures;
  bool needs_scan = false;
  for (auto& [name, removal] : under_way_) {
    if (removal.phase == Phase::evicting) {
      if (std::string cause = empty_node(name, removal, residents[name]); !cause.empty())
        failures[name] = std::move(cause);
    }
    needs_scan =
        needs_scan || removal.phase == Phase::emptied ||
        (removal.phase == Phase::tainted && Clock::now() >= removal.since + settings_.delay_after_taint);
  }
  for (const auto& [name, cause] : failures) abandon(name, cause);
  return needs_scan;
}

std::string Removals::empty_node(const std::string& node, Removal& removal, const std::vector<PodPtr>& pods) {
  const Clock::duration elapsed = Clock::now() - removal.since;
  bool is_refused = false;
  bool is_ending = false;
  for (const PodPtr& pod : pods) {
    if (pod->is_tied_to_node()) continue;
    is_ending = true;
    if (pod->terminating || removal.evicted.contains(pod->uid)) continue;
    if (!removal.checked.contains(pod->uid) && pod->priority() >= settings_.expendable_below)
      return fmt::format("pod {} has arrived since it was checked", pod->full_name());
    const kube::ApiReply reply = evict(term_, *pod);
    if (reply.ok()) {
      removal.evicted.insert(pod->uid);
      term_.announce(
          {reference_to(*pod), "ScaleDown", "evicted, since its node " + node + " is being removed"});
    } else if (elapsed >= settings_.eviction_time) {
      return fmt::format("pod {} cannot be evicted: {}", pod->full_name(), reply.error_message());
    }
    is_refused = is_refused || !reply.ok();
  }
  // No kubelet confirms the end of a pod on a node that is not ready or is simulated, so such pods are not
  // waited for, unless the flag sets a time for simulated nodes.
  const std::chrono::seconds grace(
      settings_.termination_seconds.value_or(term_.settings.provider.name == "simulated" ? 0 : 600));
  if (is_refused) removal.last_refusal = Clock::now();
  if (is_refused ||
      (is_ending && removal.is_ready && Clock::now() < std::max(removal.since, removal.last_refusal) + grace))
    return "";
  const bool evicts_daemons =
      removal.has_pods ? settings_.evicts_daemons_when_occupied : settings_.evicts_daemons_when_empty;
  for (const PodPtr& pod : pods) {
    if (workload::is_evicted_with_node(*pod, evicts_daemons)) evict(term_, *pod);  // A failure is ignored.
  }
  removal.phase = Phase::emptied;
  return "";
}

}  // namespace kubestow::operate
