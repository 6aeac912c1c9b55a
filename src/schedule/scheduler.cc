#include "schedule/scheduler.h"

#include "schedule/filters/volume_binding.h"

namespace kubestow::schedule {

bool Scheduler::would_try(PodId pod) const {
  return !cluster_.pod(pod).spec->gated && !cluster_.pod(pod).blocker &&
         cluster_.shape(pod).profile != nullptr;
}

IncomingPod Scheduler::incoming(PodId pod) const {
  // The shape's example outlives a rollback, which the pod itself may not.
  const Shape& shape = cluster_.shape(pod);
  return {cluster_, pod, *shape.example, *shape.example->spec, *shape.profile};
}

bool Scheduler::can_catch_up(PodId pod) const {
  if (!filters_ || layout_ != cluster_.layout()) return false;
  const PodState& before = cluster_.state(pod_);
  const PodState& now = cluster_.state(pod);
  // A plugin that may read anything, or that reads claims, cannot be updated from a Change alone. Its cached
  // state is reused only for the same pod on an unchanged cluster.
  if (filters_->reads_anything() || (ranking_ && ranking_->reads_anything()) || !before.claims.empty() ||
      !now.claims.empty() || !cluster_.pod(pod).spec->device_claims.empty())
    return pod == pod_ && revision_ == cluster_.revision();
  return before.shape == now.shape && cluster_.revision() - revision_ <= Cluster::kRememberedChanges;
}

FilterChain& Scheduler::filters(PodId pod) {
  if (can_catch_up(pod)) {
    filters_->set_pod(pod);
    for (; revision_ < cluster_.revision(); ++revision_) {
      filters_->apply(cluster_.change(revision_));
      if (ranking_) ranking_->apply(cluster_.change(revision_));
    }
  } else {
    ranking_.reset();
    filters_.emplace(incoming(pod));
    layout_ = cluster_.layout();
    revision_ = cluster_.revision();
  }
  pod_ = pod;
  return *filters_;
}

Ranking& Scheduler::ranking(PodId pod) { return ranking_ ? *ranking_ : ranking_.emplace(incoming(pod)); }

std::uint64_t Scheduler::tie_breaker(PodId pod) const {
  if (ignores_names_) return stable_mix(seed_, variant_) >> 16;
  return stable_hash(cluster_.pod(pod).name, seed_ + (variant_ << 32));
}

bool Scheduler::fits(PodId pod, NodeId node) {
  FilterChain& chain = filters(pod);
  return !chain.prefilter_reason() && cluster_.nodes().present().contains(node) && chain.check(node).empty();
}

std::optional<NodeId> Scheduler::choose(PodId pod) {
  const auto nomination = cluster_.nominations().find(pod);
  if (nomination != cluster_.nominations().end() && fits(pod, nomination->second)) return nomination->second;
  const NodeSet& feasible = filters(pod).feasible();
  if (feasible.empty()) return std::nullopt;
  if (!cluster_.pod(pod).pinned_node.empty()) return feasible.to_vector().front();
  return best_of(pod, feasible);
}

NodeId Scheduler::best_of(PodId pod, const NodeSet& nodes) {
  filters(pod);
  if (!by_node_name_) return ranking(pod).best(nodes, tie_breaker(pod) % cluster_.nodes().slot_count());
  // The snapshot's nodes are in the order of their names, so only the added ones need comparing.
  const std::size_t first_added = cluster_.snapshot().nodes.size();
  NodeId best = ranking(pod).best(nodes, 0);
  for (std::size_t start = first_added; start < cluster_.nodes().slot_count();) {
    const NodeId tied = ranking(pod).best(nodes, start);
    if (index_of(tied) < start) break;
    if (cluster_.nodes()[tied].name < cluster_.nodes()[best].name) best = tied;
    start = index_of(tied) + 1;
  }
  return best;
}

std::vector<ScoreBreakdown> Scheduler::scores(PodId pod) {
  const NodeSet& feasible = filters(pod).feasible();
  return ranking(pod).score_all(feasible);
}

Preemption Scheduler::preemption(PodId pod, const CandidateTest& is_allowed) {
  return find_preemption(cluster_, pod, filters(pod), tie_breaker(pod), is_allowed);
}

void Scheduler::place(PodId pod, NodeId node) {
  bind_waiting_claims(cluster_, pod, node);
  cluster_.bind(pod, node);
}

}  // namespace kubestow::schedule
