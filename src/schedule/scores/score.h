#pragma once

#include <memory>
#include <vector>

#include "schedule/filters/filter.h"
#include "schedule/kernels.h"
#include "schedule/scores/node_classes.h"

namespace kubestow::schedule {

// A score plugin that is normalised over the feasible nodes. It takes few distinct values among them, so it
// is computed for each NodeClass and not for each node.
class RuleScore {
 public:
  virtual ~RuleScore() = default;

  // Sets each class's score for the plugin, from 0 to 100. Raw scores start at zero. Returns false if
  // kube-scheduler would skip the plugin.
  virtual bool rate(const NodeSet& feasible, NodeClasses& classes) = 0;
  // Updates the score for a bind or unbind that has happened in the cluster.
  virtual void apply(const Change& /*change*/) {}
  // Appends the DomainRules that the score reads.
  virtual void list_domain_rules(std::vector<DomainRule>& /*rules*/) const {}

  // Declares what the score reads. As for a FilterPlugin, the default assumes the worst.
  [[nodiscard]] virtual Reads reads() const { return Reads::anything; }
  // Under Reads::node, this returns a key that is equal only for nodes that always get the same score. An
  // empty result means that the node is equivalent to no other.
  [[nodiscard]] virtual std::optional<std::uint64_t> node_key(NodeId /*node*/) const { return std::nullopt; }
};

// The most points by which a score can fall, and the most by which it can rise.
struct ScoreSwing {
  int fall = 0;
  int rise = 0;
};

// A score plugin whose result for a node depends only on that node and its pods, and is not normalised.
class NodeScore {
 public:
  virtual ~NodeScore() = default;

  // Adds `weight` times the score of each node in the range to `scores`.
  virtual void add_to(std::int32_t* scores, kernel::Range range, int weight) const = 0;
  // Adds an upper bound on what add_to() would add, for all `count` nodes. An override is worthwhile if it is
  // faster and its bounds are usually exact.
  virtual void add_bounds_to(std::int32_t* scores, std::size_t count, int weight) const {
    add_to(scores, {0, count}, weight);
  }

  // Declares what the score reads. As for a FilterPlugin, the default assumes the worst.
  [[nodiscard]] virtual Reads reads() const { return Reads::anything; }
  // Returns how far the unweighted score can move when other pods take up to `percent` of each of the node's
  // resources. An empty result means that no bound is known, for any percentage.
  [[nodiscard]] virtual std::optional<ScoreSwing> swing(int /*percent*/) const { return std::nullopt; }
};

// Each make_<name>_score function returns null if kube-scheduler would skip the plugin for this pod,
// whichever pods are bound.
#define SCORE(name, plugin_name, weight, Base) \
  std::unique_ptr<Base> make_##name##_score(const IncomingPod& incoming);
#include "model/score_plugins.def"

}  // namespace kubestow::schedule
