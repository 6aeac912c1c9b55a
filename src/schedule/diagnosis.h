#pragma once

#include <string>
#include <vector>

#include "schedule/scheduler.h"

namespace kubestow::schedule {

// One rule that keeps a pod pending, with an explanation for the user.
struct Blocker {
  BlockerRule rule{};
  std::string detail;
  Source source;  // where the pod states the rule, if it does
};

// The explanation of why a pod is pending.
struct Diagnosis {
  // kube-scheduler's own message, word for word. It is empty if kube-scheduler would never see the pod.
  std::string message;
  std::vector<Blocker> blockers;  // one per rule

  // Whether the subnet of the pod's node, or of a node that could be added for it, has run out of addresses.
  bool subnet_is_exhausted = false;

  // Adds a blocker, or appends `detail` to the existing blocker of this rule.
  void add(const Pod& pod, BlockerRule rule, const std::string& detail);
};

// Joins the blockers' details with semicolons.
std::string details_of(const std::vector<Blocker>& blockers);

// Explains why a pod that fits no node stays pending. This runs the filters on every node.
Diagnosis diagnose(Scheduler& scheduler, PodId pod);

// Whether two unbound pods are certain to get the same filter results and scores from the same cluster. Ties
// may still break differently, as they depend on the pod's name.
bool interchangeable(const Cluster& cluster, PodId a, PodId b);

}  // namespace kubestow::schedule
