#include "capacity/held_pods.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "machines/platforms.h"

namespace kubestow::capacity {
namespace {

// Returns the names of the outcome's pods that do not come to run. A victim's replacement in a StatefulSet
// has the victim's name.
absl::flat_hash_set<std::string> stuck_names(const schedule::Cluster& cluster, const Outcome& outcome) {
  absl::flat_hash_set<std::string> names;
  for (const PodId pod : outcome.pending) names.insert(cluster.pod(pod).full_name());
  for (const Outcome::Starved& each : outcome.starved) names.insert(cluster.pod(each.pod).full_name());
  return names;
}

// Returns why the later pods of the pod's StatefulSet have to wait for it, or null.
PodBlockerPtr holds_up_its_set(const Pod& pod, const absl::flat_hash_set<std::string>& stuck) {
  if (stuck.contains(pod.full_name())) return workload::waits_for(pod.name, "cannot run");
  const bool is_unready = !pod.node_name.empty() && pod.active() && !pod.status.ready;
  return is_unready ? workload::waits_for(pod.name, "is not ready") : nullptr;
}

}  // namespace

PodBlockerPtr contradicted_by_scheduler(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  const PodStatus& status = cluster.pod(pod).status;
  // A nominated pod keeps its condition while it waits for its node.
  if (!status.unschedulable || !status.nominated_node.empty() || cluster.snapshot().overlays.scheduling ||
      cluster.snapshot().has_assumed_nodes() || !scheduler.would_try(pod))
    return nullptr;
  // The scheduler has not seen a starting node as the model does.
  if (!scheduler.filters(pod).feasible().find_first(
          [&](NodeId node) { return !cluster.nodes()[node].is_starting; }))
    return nullptr;
  return make_blocker(PodBlocker::Kind::reported,
                      "the model finds it a node, but its scheduler reports: " +
                          (status.scheduler_message.empty() ? "Unschedulable" : status.scheduler_message));
}

PodBlockerPtr blocker_of_event(const Pod& pod) {
  const FailureEvent& event = *pod.status.event;
  const bool is_about_nodes = event.reason == FailureEvent::Reason::not_trigger_scale_up;
  return make_blocker(PodBlocker::Kind::reported,
                      (is_about_nodes ? "the model would add a node for it, but the autoscaler reports: "
                                      : "it is bound to " + pod.node_name + ", but the cluster reports: ") +
                          event.message);
}

HeldPods::HeldPods(schedule::Scheduler& scheduler, std::vector<PodId> queue)
    : cluster_(scheduler.cluster()), queue_(std::move(queue)) {
  std::vector<Hold> holds;
  for (const PodId id : queue_) {
    const Pod& pod = cluster_.pod(id);
    if (pod.synthetic && pod.labels->contains(label::kStatefulPodName)) uncreated_[&pod] = id;
    PodBlockerPtr blocker = workload::unmodelled_blocker(pod, cluster_.snapshot());
    if (!blocker) blocker = contradicted_by_scheduler(scheduler, id);
    if (blocker && scheduler.would_try(id)) holds.push_back({id, std::move(blocker), false});
  }
  std::vector<PodId> no_outcome_yet;
  hold(holds, no_outcome_yet);
}

std::vector<HeldPods::Hold> HeldPods::faults_of(const ClusterFork& fork, const Outcome& outcome) const {
  std::vector<Hold> holds;
  for (const PodId pod : fork.added().empty() ? std::vector<PodId>{} : queue_) {
    const std::optional<NodeId> node = cluster_.state(pod).node;
    // Cluster Autoscaler's report says nothing about the nodes that Karpenter would launch.
    if (cluster_.pod(pod).status.event && node && index_of(*node) >= cluster_.snapshot().nodes.size() &&
        !machines::is_karpenter_node(cluster_.nodes()[*node]))
      holds.push_back({pod, blocker_of_event(cluster_.pod(pod)), true});
  }
  if (uncreated_.empty()) return holds;
  const absl::flat_hash_set<std::string> stuck = stuck_names(cluster_, outcome);
  for (const auto& [name, pods] : cluster_.next_pods().ordered_sets()) {
    PodBlockerPtr blocker;
    for (const auto& [ordinal, pod] : pods) {
      const auto id = uncreated_.find(pod.get());
      if (blocker && id != uncreated_.end() && !copies_.contains(id->second))
        holds.push_back({id->second, blocker, cluster_.state(id->second).node.has_value()});
      if (!blocker) blocker = holds_up_its_set(*pod, stuck);
    }
  }
  return holds;
}

void HeldPods::hold(const std::vector<Hold>& holds, std::vector<PodId>& pending) {
  if (holds.empty()) return;
  for (const Hold& each : holds) {
    auto copy = std::make_shared<Pod>(cluster_.pod(each.pod));
    copy->blocker = each.blocker;
    copies_[each.pod] = cluster_.add_pod(std::move(copy));
  }
  for (std::vector<PodId>* pods : {&queue_, &pending}) {
    for (PodId& pod : *pods) {
      if (const auto copy = copies_.find(pod); copy != copies_.end()) pod = copy->second;
    }
  }
}

bool HeldPods::release(Outcome& outcome) {
  if (uncreated_.empty() || copies_.empty()) return false;
  const absl::flat_hash_set<std::string> stuck = stuck_names(cluster_, outcome);
  bool has_released = false;
  for (const auto& [name, pods] : cluster_.next_pods().ordered_sets()) {
    const auto first =
        absl::c_find_if(pods, [&](const auto& entry) { return holds_up_its_set(*entry.second, stuck); });
    const auto id = first != pods.end() ? uncreated_.find(first->second.get()) : uncreated_.end();
    const auto copy = id != uncreated_.end() ? copies_.find(id->second) : copies_.end();
    if (copy == copies_.end() || cluster_.pod(copy->second).blocker->kind != PodBlocker::Kind::order)
      continue;
    absl::c_replace(outcome.pending, copy->second, id->second);
    copies_.erase(copy);
    has_released = true;
  }
  return has_released;
}

std::vector<StuckPod> pods_without_volumes(const schedule::Cluster& cluster,
                                           const std::vector<StuckPod>& known) {
  std::vector<StuckPod> stuck;
  if (cluster.snapshot().failure_events.empty()) return stuck;
  for (std::size_t index = 0; index < cluster.pod_count(); ++index) {
    const schedule::PodState& state = cluster.state(static_cast<PodId>(index));
    const Pod& pod = *state.pod;
    if (!state.node || pod.node_name.empty() || !pod.status.event ||
        absl::c_any_of(known, [&](const StuckPod& each) { return each.pod == state.pod; }))
      continue;
    auto diagnosis = std::make_shared<schedule::Diagnosis>();
    diagnosis->add(pod, schedule::BlockerRule::volume, blocker_of_event(pod)->message);
    stuck.push_back({state.pod, std::move(diagnosis)});
  }
  return stuck;
}

}  // namespace kubestow::capacity
