#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <vector>

#include "schedule/cluster.h"

namespace kubestow::schedule {

// A weighted count of pods in each domain of a topology, as one rule of the incoming pod needs it.
//
// Domains with equal counts form a Level. There are few levels however many nodes there are, so a rule
// decides once for each level and applies the answer to a whole set of nodes.
class DomainCounts {
 public:
  // The domains that have one particular count: how many there are, and all their nodes.
  struct Level {
    int count = 0;
    int domains = 0;
    NodeSet nodes;
  };

  // If `counted_nodes` is given, pods on other nodes are not counted.
  DomainCounts(const Cluster& cluster, const Topology& topology, std::optional<NodeSet> counted_nodes = {});

  // Counts the tally's bound pods, each with this weight. apply() then follows them as they come and go.
  void include(const CounterSum& sum, int weight = 1);
  void apply(const Change& change);
  // Adds `pods` pods with a total weight of `amount` to the node's domain. Both may be negative.
  void add(NodeId node, int pods, int amount);

  [[nodiscard]] const Topology& topology() const { return *topology_; }
  [[nodiscard]] const NodeSet& counted_nodes() const {
    return counted_nodes_ ? *counted_nodes_ : cluster_->nodes().present();
  }
  // Returns the weighted count of the node's domain, or 0 if the node is in no domain.
  [[nodiscard]] int at(NodeId node) const {
    const Topology::Domain domain = topology_->domain_of(node);
    return domain == Topology::kNoDomain || counts_.empty() ? 0 : counts_[domain];
  }
  [[nodiscard]] bool has_pods() const { return pods_ != 0; }
  // Whether one of the included tallies matches the pod, so that it is counted while it is bound.
  [[nodiscard]] bool counts(PodId pod) const;
  // Returns the counters that are included.
  [[nodiscard]] std::vector<CounterId> counters() const;
  // Returns the levels whose count is not zero, in no particular order.
  const std::vector<Level>& levels();

 private:
  // What one pod of the counter adds to the number of pods, and to its domain's count.
  struct Share {
    CounterId counter{};
    int pods = 0;
    int amount = 0;
  };

  [[nodiscard]] Share share_of(PodId pod) const;
  // Adds the domain to the level of this count (`sign` is 1), or removes it from that level (`sign` is -1).
  void file(Topology::Domain domain, int count, int sign);

  const Cluster* cluster_;
  const Topology* topology_;
  std::optional<NodeSet> counted_nodes_;
  absl::InlinedVector<Share, 2> shares_;  // sorted by counter
  absl::InlinedVector<int, 4> counts_;    // by domain; empty until a pod is counted
  // The domains that have changed since levels() was last called, each with the count of the level that still
  // lists it.
  absl::InlinedVector<std::pair<Topology::Domain, int>, 8> unfiled_;
  NodeSet is_unfiled_;  // the same domains, by their numbers
  std::vector<Level> levels_;
  int pods_ = 0;
};

// A description of one rule that depends on pod counts by topology domain, such as a spread constraint or pod
// affinity. Callers use it to reason about which other pods can affect the incoming pod. The pointers are
// valid as long as the filter or score that listed the rule.
struct DomainRule {
  // How the counts act: as a hard spread constraint, as required anti-affinity, as required affinity, or only
  // on the score.
  enum class Effect : std::uint8_t { limits_skew, repels, attracts, scores };
  Effect effect{};
  const DomainCounts* counts = nullptr;
  const SpreadConstraint* constraint = nullptr;  // null unless the rule is a spread constraint
};

// A collection of DomainCounts, with one for each topology key that a pod's affinity terms use.
class CountsByKey {
 public:
  explicit CountsByKey(Cluster& cluster) : cluster_(cluster) {}

  void include(const Topology& topology, const CounterSum& sum, int weight = 1);
  void apply(const Change& change);

  // Appends a DomainRule with this effect for each topology key.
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
