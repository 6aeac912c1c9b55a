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
  virtual void list_domain_rules(std::vector<DomainRule>& /*rules*/) const {}

  // What the score reads. As for a FilterPlugin, the default assumes the worst.
  [[nodiscard]] virtual Reads reads() const { return Reads::anything; }
  // Under Reads::node, a key that is equal for nodes that always get the same score. An empty result means
  // that the node is like no other.
  [[nodiscard]] virtual std::optional<std::uint64_t> node_key(NodeId /*node*/) const { return std::nullopt; }
};

// The most by which a score can fall, and rise.
struct ScoreSwing {
  int fall = 0;
  int rise = 0;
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

  // What the score reads. As for a FilterPlugin, the default assumes the worst.
  [[nodiscard]] virtual Reads reads() const { return Reads::anything; }
  // How far the unweighted score can move when other pods take up to `percent` of each of the node's
  // resources. An empty result means that no bound is known, for any percentage.
  [[nodiscard]] virtual std::optional<ScoreSwing> swing(int /*percent*/) const { return std::nullopt; }
};

// Each returns null if kube-scheduler would skip the plugin for this pod, whatever the cluster holds.
#define SCORE(name, plugin_name, weight, Base) \
  std::unique_ptr<Base> make_##name##_score(const IncomingPod& incoming);
#include "model/score_plugins.def"

}  // namespace kubestow::schedule
