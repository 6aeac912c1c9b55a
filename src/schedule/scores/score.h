#pragma once

#include <memory>
#include <vector>

#include "schedule/filters/filter.h"
#include "schedule/kernels.h"
#include "schedule/scores/node_classes.h"

namespace kubestow::schedule {

// A score that is normalised over the feasible nodes, and takes few distinct values among them.
class RuleScore {
 public:
  virtual ~RuleScore() = default;

  // Sets each class's score for the plugin, from 0 to 100. Raw scores start at zero. Returns false if
  // kube-scheduler would skip the plugin.
  virtual bool rate(const NodeSet& feasible, NodeClasses& classes) = 0;
  virtual void apply(const Change& /*change*/) {}
  virtual void list_domain_rules(std::vector<DomainRule>& /*watches*/) const {}
};

// A score that depends on the node alone.
class NodeScore {
 public:
  virtual ~NodeScore() = default;

  // Adds weight times each node's score.
  virtual void add_to(std::int32_t* scores, kernel::Range range, int weight) const = 0;
  // Adds that or more, for all `count` nodes. It is worth overriding with something faster that is seldom
  // more.
  virtual void add_bounds_to(std::int32_t* scores, std::size_t count, int weight) const {
    add_to(scores, {0, count}, weight);
  }
};

// Each returns null if kube-scheduler would skip the plugin for this pod, whatever the cluster holds.
std::unique_ptr<RuleScore> make_taint_score(const IncomingPod& incoming);
std::unique_ptr<RuleScore> make_node_affinity_score(const IncomingPod& incoming);
std::unique_ptr<RuleScore> make_spread_score(const IncomingPod& incoming);
std::unique_ptr<RuleScore> make_pod_affinity_score(const IncomingPod& incoming);
std::unique_ptr<NodeScore> make_fit_score(const IncomingPod& incoming);
std::unique_ptr<NodeScore> make_balance_score(const IncomingPod& incoming);
std::unique_ptr<NodeScore> make_image_score(const IncomingPod& incoming);

}  // namespace kubestow::schedule
