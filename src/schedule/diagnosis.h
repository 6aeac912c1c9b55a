#pragma once

#include <string>
#include <vector>

#include "schedule/scheduler.h"

namespace kubestow::schedule {

struct Blocker {
  BlockerRule rule{};
  std::string detail;
  Source source;  // where the pod states the rule, if it does
};

struct Diagnosis {
  std::string message;            // kube-scheduler's own, word for word; empty if it would never see the pod
  std::vector<Blocker> blockers;  // one per rule

  bool subnet_is_exhausted = false;  // that of its node, or of a node that could be added

  // Appends to the rule's detail if it is listed already.
  void add(const Pod& pod, BlockerRule rule, const std::string& detail);
};

// Their details, one after another.
std::string details_of(const std::vector<Blocker>& blockers);

// Why a pod that fits no node stays pending. It costs a check of every node.
Diagnosis diagnose(Scheduler& scheduler, PodId pod);

// Whether two unbound pods are certain to get the same answers from the same cluster.
bool interchangeable(const Cluster& cluster, PodId a, PodId b);

}  // namespace kubestow::schedule
