#include "control/node_drain.h"

#include <absl/algorithm/container.h>

namespace kubestow::control {
namespace {

// The seconds between two scans that a drain asks for without making progress.
constexpr std::int64_t kProofInterval = 2;
// The seconds before a refused eviction is repeated, and those that a kubelet gets beyond a pod's grace
// period. Both are Cluster Autoscaler's.
constexpr std::int64_t kEvictionRetry = 10;
constexpr std::int64_t kKubeletHeadroom = 30;

}  // namespace

NodeDrain::NodeDrain(std::string node, const Limits& limits, std::int64_t now)
    : node_(std::move(node)),
      limits_(limits),
      // `now` is rounded down, so a delay gets one more second.
      earliest_proof_(now + limits.delay_after_taint + (limits.delay_after_taint > 0 ? 1 : 0)),
      next_proof_(earliest_proof_),
      last_progress_(earliest_proof_),
      last_eviction_(now) {}

NodeDrain::Command NodeDrain::handle(const Event& event, std::int64_t now) {
  return std::visit([&](const auto& each) { return this->on(each, now); }, event);
}

void NodeDrain::note_evicted(const EvictedPod& pod, std::int64_t now) {
  evicted_.insert(pod.uid);
  first_attempt_.reset();
  next_attempt_ = 0;
  last_progress_ = last_eviction_ = next_proof_ = now;
  if (pod.owner.empty()) return;
  unreplaced_.push_back(pod);
  awaits_placement_ = true;
}

std::optional<NodeDrain::Abandon> NodeDrain::follow_replacements(std::span<const PodPtr> pods,
                                                                 std::int64_t now) {
  awaits_placement_ = false;
  std::vector<EvictedPod> unreplaced;
  for (const EvictedPod& evicted : unreplaced_) {
    const Replacement replacement = find_replacement(evicted, pods, limits_.replacement_timeout, now);
    if (replacement.has_failed()) return Abandon{describe_failure(evicted, replacement), evicted};
    if (absl::c_any_of(replacement.newcomers, [&](const PodPtr& pod) { return pod->node_name == node_; }))
      return Abandon{"the replacement of " + evicted.ns + "/" + evicted.pod + " has returned to the node",
                     evicted};
    awaits_placement_ = awaits_placement_ || replacement.progress == Progress::awaited;
    if (replacement.progress == Progress::available) {
      last_progress_ = next_proof_ = now;
    } else {
      unreplaced.push_back(evicted);
    }
  }
  unreplaced_ = std::move(unreplaced);
  return std::nullopt;
}

NodeDrain::Command NodeDrain::on(const PodsObserved& event, std::int64_t now) {
  // An eviction that was answered with an error may have happened nonetheless.
  std::erase_if(attempts_, [&](const EvictedPod& attempt) {
    const bool is_evicted =
        find_replacement(attempt, event.pods, limits_.replacement_timeout, now).is_evicted;
    if (is_evicted) note_evicted(attempt, now);
    return is_evicted;
  });
  if (std::optional<Abandon> failure = follow_replacements(event.pods, now)) return std::move(*failure);
  remaining_.clear();
  starting_owners_.clear();
  const Pod* ending = nullptr;
  bool awaits_deleted_pod = false;
  for (const PodPtr& pod : event.pods) {
    if (pod->active() && !pod->status.ready && now <= pod->created.value_or(0) + limits_.replacement_timeout)
      starting_owners_.insert(pod->ns + "/" + pod->owner.kind + "/" + pod->owner.name);
    if (pod->node_name != node_ || pod->is_tied_to_node() || pod->status.finished()) continue;
    if (pod->terminating && !evicted_.contains(pod->uid)) {
      // Something else has deleted the pod. If it outlasts its grace period, as under a finalizer, it would
      // hold the node for ever.
      const std::int64_t since = terminating_since_.try_emplace(pod->uid, now).first->second;
      const std::int64_t grace = std::min<std::int64_t>(pod->termination_grace, limits_.termination_grace);
      awaits_deleted_pod = awaits_deleted_pod || (grace > 0 && now < since + grace + kKubeletHeadroom);
      continue;
    }
    ending = pod.get();
    if (!evicted_.contains(pod->uid)) remaining_.push_back(pod);
  }
  if (awaits_placement_) return Wait{};
  if (!has_been_proved_ || !remaining_.empty()) {
    if (now < next_proof_) return Wait{};
    next_proof_ = now + kProofInterval;
    return Prove{};
  }
  return unreplaced_.empty() && !awaits_deleted_pod ? finish(event, ending, now) : Wait{};
}

NodeDrain::Command NodeDrain::finish(const PodsObserved& event, const Pod* ending, std::int64_t now) {
  if (ending != nullptr && limits_.termination_grace > 0) {
    if (now < last_eviction_ + limits_.termination_grace + kKubeletHeadroom) return Wait{};
    return Abandon{"pod " + ending->full_name() + " has not ended within its grace period"};
  }
  // Daemons go last, since the other pods may need them to the end, as for their logs or volumes.
  if (!emptied_at_) {
    emptied_at_ = now;
    for (const PodPtr& pod : event.daemons) evicted_daemons_.insert(pod->uid);
    if (!evicted_daemons_.empty()) return EvictDaemons{};
  }
  const std::int64_t waited = now - *emptied_at_;
  const bool is_daemon_ending = absl::c_any_of(event.daemons, [&](const PodPtr& pod) {
    return evicted_daemons_.contains(pod->uid) &&
           waited < std::min<std::int64_t>(pod->termination_grace, limits_.termination_grace);
  });
  if (is_daemon_ending || (event.delays_deletion && waited < limits_.deletion_delay)) return Wait{};
  return Terminate{};
}

NodeDrain::Command NodeDrain::on(const Proved& event, std::int64_t now) {
  if (now < earliest_proof_ || awaits_placement_) return Wait{};
  has_been_proved_ = true;
  std::vector<EvictedPod> pods;
  if (event.next) {
    const auto is_needed_first = [&](const EvictedPod& each) {
      return each.serves_webhook || each.workload == event.next->workload;
    };
    if (evicted_.contains(event.next->uid) || absl::c_any_of(unreplaced_, is_needed_first)) return Wait{};
    // The workload may be one short already, as after a move by the rebalancer or by the previous leader.
    if (event.next->was_ready && starting_owners_.contains(event.next->ns + "/" + event.next->owner) &&
        now <= last_progress_ + limits_.replacement_timeout)
      return Wait{};
    pods.push_back(*event.next);
  } else {
    for (const PodPtr& pod : remaining_) {
      if (pod->priority() < limits_.expendable_below && !evicted_.contains(pod->uid))
        pods.push_back({.ns = pod->ns, .pod = pod->name, .uid = pod->uid, .time = now});
    }
  }
  if (pods.empty() || now < next_attempt_) return Wait{};
  attempts_ = pods;
  first_attempt_ = first_attempt_.value_or(now);
  return Evict{std::move(pods)};
}

NodeDrain::Command NodeDrain::on(const NotProved& event, std::int64_t now) {
  // A replacement that is still starting holds up its budget and its StatefulSet.
  const bool may_pass = event.may_pass && !evicted_.empty() && now < last_progress_ + limits_.eviction_time;
  if (!unreplaced_.empty() || may_pass) return Wait{};
  return Abandon{event.reason};
}

NodeDrain::Command NodeDrain::on(const EvictionAnswered& event, std::int64_t now) {
  const auto attempt =
      absl::c_find_if(attempts_, [&](const EvictedPod& each) { return each.uid == event.uid; });
  if (attempt == attempts_.end()) return Wait{};
  if (event.error.empty()) {
    note_evicted(*attempt, now);
    attempts_.erase(attempt);
  } else if (now >= first_attempt_.value_or(now) + limits_.eviction_time) {
    return Abandon{"pod " + attempt->ns + "/" + attempt->pod + " cannot be evicted: " + event.error,
                   *attempt};
  } else {
    next_proof_ = next_attempt_ =
        std::min(now + kEvictionRetry, first_attempt_.value_or(now) + limits_.eviction_time);
  }
  return Wait{};
}

}  // namespace kubestow::control
