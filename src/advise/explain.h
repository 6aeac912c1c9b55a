#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advise/remedies.h"
#include "advise/target.h"
#include "capacity/plan.h"

namespace kubestow::advise {

struct NodeVerdict {
  std::string name;
  std::vector<std::string> reasons;  // kube-scheduler's; empty if the node is feasible
  std::optional<schedule::NodeScores> scores;
};

struct PreemptionChoice {
  std::string node;
  std::vector<std::string> victims;
};

// What kube-scheduler would make of one pod if it were next in the queue.
struct Decision {
  std::string pod;
  std::vector<NodeVerdict> nodes;  // by name
  std::string message;             // empty if some node is feasible
  std::vector<PreemptionChoice> preemption;
};

struct Explanation {
  std::vector<capacity::StuckPod> stuck;
  std::vector<std::shared_ptr<const Advice>> advice;  // for each of them
  std::vector<capacity::Placement> placed;            // the target's pending pods that are not stuck
  std::optional<Decision> decision;
  Warnings warnings;
};

struct ExplainOptions {
  std::optional<Target> target;  // default: every pod
  bool list_nodes = false;
  std::uint64_t seed = 0;
};

// Adds no nodes. Throws InputError if nodes are to be listed for anything but one pod.
Explanation explain(schedule::Cluster& cluster, const ExplainOptions& options);

}  // namespace kubestow::advise
