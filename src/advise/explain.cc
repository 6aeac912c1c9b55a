#include "advise/explain.h"

#include <absl/algorithm/container.h>

#include "schedule/queue.h"

namespace kubestow::advise {
namespace {

Decision decide(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  Decision decision{cluster.pod(pod).full_name()};
  const bool tried = scheduler.would_try(pod);
  const bool refused = !tried || scheduler.filters(pod).prefilter_reason();
  const std::vector<schedule::ScoreBreakdown> scores =
      refused ? std::vector<schedule::ScoreBreakdown>{} : scheduler.scores(pod);
  if (scores.empty()) decision.message = schedule::diagnose(scheduler, pod).message;
  auto next = scores.begin();
  cluster.nodes().present().for_each([&](NodeId node) {
    NodeVerdict& verdict = decision.nodes.emplace_back(NodeVerdict{cluster.nodes()[node].name});
    if (next != scores.end() && next->node == node) {
      verdict.scores = *next++;
    } else if (refused) {
      verdict.reasons.emplace_back(tried ? "the pod is refused before any node is looked at"
                                         : "the pod is not tried");
    } else {
      for (const schedule::Reason& reason : scheduler.filters(pod).check(node))
        verdict.reasons.push_back(schedule::text_of(reason, cluster));
    }
  });
  if (refused || !scores.empty()) return decision;
  for (const schedule::PreemptionCandidate& eviction : scheduler.preemption(pod).choices) {
    PreemptionChoice& choice =
        decision.preemption.emplace_back(PreemptionChoice{cluster.nodes()[eviction.node].name});
    for (const PodId victim : eviction.victims) choice.victims.push_back(cluster.pod(victim).full_name());
  }
  return decision;
}

// Runs decide() for the target pod, and leaves the cluster unchanged. A bound pod is judged as if it had to
// be placed again.
Decision decide_for_target(schedule::Cluster& cluster, const ExplainOptions& options) {
  if (!options.target || !options.target->is_pod())
    throw InputError("--nodes needs the name of a pod, such as pod/web-0");
  const schedule::Cluster::Checkpoint start = cluster.checkpoint();
  schedule::enqueue_pending_pods(cluster);
  for (std::size_t index = 0; index < cluster.pod_count(); ++index) {
    const auto pod = static_cast<PodId>(index);
    if (!options.target->covers(cluster.pod(pod))) continue;
    if (cluster.state(pod).node) cluster.unbind(pod);
    schedule::Scheduler scheduler(cluster, options.seed);
    Decision decision = decide(scheduler, pod);
    cluster.rollback(start);
    return decision;
  }
  throw InputError("the pod is being deleted, or its node is not in the input");
}

}  // namespace

Explanation explain(schedule::Cluster& cluster, const ExplainOptions& options) {
  Explanation explanation;
  if (options.list_nodes) explanation.decision = decide_for_target(cluster, options);
  capacity::Plan plan = capacity::make_plan(cluster, {.add_nodes = false, .seed = options.seed});
  const auto is_asked = [&](const auto& entry) {
    return !options.target || options.target->covers(*entry.pod);
  };
  absl::c_copy_if(plan.pending, std::back_inserter(explanation.stuck), is_asked);
  absl::c_copy_if(plan.placements, std::back_inserter(explanation.placed), is_asked);
  explanation.advice = advise_on(cluster, plan, explanation.stuck, options.seed);
  explanation.warnings = std::move(plan.warnings);
  return explanation;
}

}  // namespace kubestow::advise
