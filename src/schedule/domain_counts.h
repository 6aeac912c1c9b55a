#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "schedule/cluster.h"

namespace kubestow::schedule {

// A weighted count of pods in each domain of a topology, for the pod that is being placed.
//
// Domains with equal counts form a level. There are few levels however many nodes there are, so a
// rule decides once per level and applies the answer to a whole set of nodes.
class DomainCounts {
 public:
  struct Level {
    int count = 0;
    int domains = 0;
    NodeSet nodes;
  };

  // Pods on nodes outside `counted_nodes`, if that is given, are left out.
  DomainCounts(const Cluster& cluster, const Topology& topology, std::optional<NodeSet> counted_nodes = {});

  // Counts the tally's pods, now and as they come and go.
  void include(const Tally& tally, int weight = 1);
  void apply(const Change& change);
  // That many more pods are on the node, and together they weigh `amount`.
  void add(NodeId node, int pods, int amount);

  [[nodiscard]] const Topology& topology() const { return *topology_; }
  [[nodiscard]] const NodeSet& counted_nodes() const {
    return counted_nodes_ ? *counted_nodes_ : cluster_->nodes().present();
  }
  // 0 for a node that is in no domain.
  [[nodiscard]] int at(NodeId node) const {
    const Topology::Domain domain = topology_->domain_of(node);
    return domain == Topology::kNoDomain || counts_.empty() ? 0 : counts_[domain];
  }
  [[nodiscard]] bool has_pods() const { return pods_ != 0; }
  // Whether such a pod is counted when it is bound.
  [[nodiscard]] bool counts(PodId pod) const;
  // Those whose count is not zero, in no particular order.
  const std::vector<Level>& levels();

 private:
  // What one pod adds to the number of pods, and to its domain's count.
  struct Share {
    int pods = 0;
    int amount = 0;
  };

  [[nodiscard]] Share share_of(PodId pod) const;
  void file(Topology::Domain domain, int count, int sign);

  const Cluster* cluster_;
  const Topology* topology_;
  std::optional<NodeSet> counted_nodes_;
  absl::flat_hash_map<CounterId, Share> shares_;
  std::vector<int> counts_;  // by domain; empty until a pod is counted
  // The domains that have changed since levels() was called, with the counts under which they are filed.
  std::vector<std::pair<Topology::Domain, int>> unfiled_;
  std::vector<bool> is_unfiled_;
  std::vector<Level> levels_;
  int pods_ = 0;
};

// The counts through which one rule sees other pods.
struct DomainRule {
  enum class Effect : std::uint8_t { limits_skew, repels, attracts, scores };
  Effect effect{};
  const DomainCounts* counts = nullptr;
  const SpreadConstraint* constraint = nullptr;  // if it is one
};

// One DomainCounts for each topology key in use.
class CountsByKey {
 public:
  explicit CountsByKey(Cluster& cluster) : cluster_(cluster) {}

  void include(const std::string& topology_key, const Tally& tally, int weight = 1);
  void apply(const Change& change);

  void list_as(DomainRule::Effect effect, std::vector<DomainRule>& domain_rules) const {
    for (const DomainCounts& counts : counts_) domain_rules.push_back({effect, &counts});
  }
  [[nodiscard]] bool has_pods() const;
  [[nodiscard]] bool empty() const { return counts_.empty(); }
  [[nodiscard]] auto begin() { return counts_.begin(); }
  [[nodiscard]] auto end() { return counts_.end(); }
  [[nodiscard]] auto begin() const { return counts_.begin(); }
  [[nodiscard]] auto end() const { return counts_.end(); }

 private:
  Cluster& cluster_;
  std::vector<DomainCounts> counts_;
};

}  // namespace kubestow::schedule
