#include "schedule/queue.h"

#include <absl/algorithm/container.h>

#include "schedule/diagnosis.h"

namespace kubestow::schedule {
namespace {

// The state of one call of run_queue().
class QueueRun {
 public:
  QueueRun(Scheduler& scheduler, Preempt preempt, const PreemptionTest& is_allowed)
      : scheduler_(scheduler), cluster_(scheduler.cluster()), preempt_(preempt), is_allowed_(is_allowed) {}

  QueueOutcome run(std::vector<PodId> queue) && {
    outcome_.pending = std::move(queue);
    outcome_.placed.reserve(outcome_.pending.size());
    for (bool progressed = true; progressed && !outcome_.pending.empty();) {
      const Cluster::Checkpoint before = cluster_.checkpoint();
      for (const PodId pod : std::exchange(outcome_.pending, {})) {
        if (!attempt(pod)) outcome_.pending.push_back(pod);
      }
      progressed = cluster_.checkpoint() != before;
      absl::c_stable_sort(outcome_.pending, [&](PodId a, PodId b) {
        return cluster_.state(a).priority > cluster_.state(b).priority;
      });
    }
    return std::move(outcome_);
  }

 private:
  bool attempt(PodId pod) {
    if (!scheduler_.would_try(pod) || failed_alike(pod)) return false;
    const ShapeId shape = cluster_.state(pod).shape;
    outcome_.work += std::exchange(last_shape_, shape) == shape ? 1 : 4 + cluster_.nodes().slot_count() / 200;
    std::optional<NodeId> node = scheduler_.choose(pod);
    if (!node && preempt_ == Preempt::yes) node = make_room(pod);
    if (!node) {
      if (failures_as_of_ != cluster_.checkpoint()) failures_.clear();
      failures_as_of_ = cluster_.checkpoint();
      failures_[shape] = pod;
      return false;
    }
    scheduler_.place(pod, *node);
    outcome_.placed.push_back(pod);
    return true;
  }

  // Whether an interchangeable pod has failed since the cluster last changed. If so, this pod would fail too,
  // and need not be tried.
  [[nodiscard]] bool failed_alike(PodId pod) const {
    if (failures_as_of_ != cluster_.checkpoint()) return false;
    const auto failure = failures_.find(cluster_.state(pod).shape);
    return failure != failures_.end() && interchangeable(cluster_, failure->second, pod);
  }

  // Preempts victims for the pod, and returns its node. The result is empty if preemption does not help.
  std::optional<NodeId> make_room(PodId pod) {
    if (!cluster_.has_bound_pod_below(cluster_.state(pod).priority) ||
        scheduler_.filters(pod).prefilter_reason())
      return std::nullopt;
    outcome_.work += cluster_.nodes().slot_count();
    CandidateTest test;
    if (is_allowed_) test = [&](const PreemptionCandidate& candidate) { return is_allowed_(pod, candidate); };
    const Preemption preemption = scheduler_.preemption(pod, test);
    if (preemption.choices.empty()) return std::nullopt;
    const PreemptionCandidate& eviction = preemption.choices.front();
    for (const PodId victim : eviction.victims) {
      outcome_.evicted.push_back({victim, eviction.node});
      evict(victim);
    }
    return scheduler_.fits(pod, eviction.node) ? eviction.node : scheduler_.choose(pod);
  }

  void evict(PodId victim) {
    cluster_.unbind(victim);
    const Pod& pod = cluster_.pod(victim);
    // A victim that only this simulation placed was never running, so it returns to the queue itself.
    if (pod.node_name.empty()) {
      std::erase(outcome_.placed, victim);
      outcome_.pending.push_back(victim);
      return;
    }

    workload::NextPods& next_pods = cluster_.next_pods();
    if (std::shared_ptr<Pod> replacement = next_pods.replacement_for(pod)) {
      PodBlockerPtr& blocker = replacement->blocker;
      if (!blocker) blocker = next_pods.order_blocker(pod);
      if (!blocker) blocker = next_pods.charge_replacement(pod, *replacement, quota_growth_);
      if (!blocker) blocker = workload::unmodelled_blocker(*replacement, scheduler_.cluster().snapshot());
      outcome_.pending.push_back(cluster_.add_pod(std::move(replacement)));
    } else if (!pod.terminating) {
      outcome_.lost.push_back(victim);
    }
  }

  Scheduler& scheduler_;
  Cluster& cluster_;
  Preempt preempt_;
  const PreemptionTest& is_allowed_;
  workload::NextPods::QuotaGrowth quota_growth_;
  QueueOutcome outcome_;
  std::optional<ShapeId> last_shape_;
  absl::flat_hash_map<ShapeId, PodId> failures_;
  std::optional<Cluster::Checkpoint> failures_as_of_;
};

}  // namespace

std::vector<PodId> enqueue_pending_pods(Cluster& cluster) {
  using Turn = std::tuple<std::int64_t, std::int64_t, bool, std::uint32_t, PodId>;
  std::vector<Turn> turns;
  for (const PodPtr& pod : cluster.unplaced()) {
    turns.emplace_back(-std::int64_t{pod->priority()},
                       pod->created.value_or(std::numeric_limits<std::int64_t>::max()), !pod->is_daemon(),
                       pod->input_order, cluster.add_pod(pod));
  }
  if (!absl::c_is_sorted(turns)) absl::c_sort(turns);
  std::vector<PodId> queue;
  queue.reserve(turns.size());
  for (const Turn& turn : turns) queue.push_back(std::get<PodId>(turn));
  return queue;
}

QueueOutcome run_queue(Scheduler& scheduler, std::vector<PodId> queue, Preempt preempt,
                       const PreemptionTest& is_allowed) {
  return QueueRun(scheduler, preempt, is_allowed).run(std::move(queue));
}

}  // namespace kubestow::schedule
