#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advise/remedies.h"
#include "advise/target.h"
#include "capacity/plan.h"

namespace kubestow::advise {

// The result of filtering and scoring one node for a pod.
struct NodeVerdict {
  std::string name;
  std::vector<std::string> reasons;                // in kube-scheduler's words; empty if the node is feasible
  std::optional<schedule::ScoreBreakdown> scores;  // present only if the node is feasible
};

// A node that the pod could get by preemption, and the pods that it would preempt there.
struct PreemptionChoice {
  std::string node;
  std::vector<std::string> victims;
};

// What kube-scheduler would make of one pod if it were next in the queue.
struct Decision {
  std::string pod;
  std::vector<NodeVerdict> nodes;  // sorted by name
  std::string message;             // the FailedScheduling message; empty if some node is feasible
  std::vector<PreemptionChoice> preemption;
};

// The result of `kubestow explain`.
struct Explanation {
  std::vector<capacity::StuckPod> stuck;              // the target's pods that stay pending
  std::vector<std::shared_ptr<const Advice>> advice;  // one entry for each pod in `stuck`
  std::vector<capacity::Placement> placed;            // the target's pending pods that get a node
  std::optional<Decision> decision;                   // present only with `list_nodes`
  Warnings warnings;
};

// The options of `kubestow explain`.
struct ExplainOptions {
  std::optional<Target> target;  // empty for every pod
  bool list_nodes = false;       // whether to give the target pod's result on every node (--nodes)
  std::uint64_t seed = 0;
};

// Schedules the pending pods in `cluster` without adding nodes, and explains those of the target that stay
// pending. With `list_nodes`, throws InputError if the target is not a pod, or is one that is being deleted
// or whose node is not in the input.
Explanation explain(schedule::Cluster& cluster, const ExplainOptions& options);

}  // namespace kubestow::advise
