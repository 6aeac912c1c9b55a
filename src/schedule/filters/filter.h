#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "schedule/cluster.h"
#include "schedule/domain_counts.h"
#include "schedule/reads.h"
#include "schedule/reasons.h"

namespace kubestow::schedule {

// The pod that is being placed, with its cluster and its scheduler profile. Filters and scores are made for
// one such pod. Until Cluster::layout() changes, they are also valid for other pods of its shape, provided
// that the pods have no volume claims.
struct IncomingPod {
  Cluster& cluster;
  PodId id;
  const Pod& pod;
  const PodSpec& spec;
  const Profile& profile;

  // Returns what `make` gave when a value of this type was first asked for the pod's shape. See ShapeMemo.
  template <typename Value, typename Make>
  [[nodiscard]] const Value& memo(Make make) const {
    return cluster.shape(id).memo.get<Value>(make);
  }
};

// One hard placement rule, set up for one incoming pod.
class Filter {
 public:
  virtual ~Filter() = default;

  // Returns why the rule rejects the node. The result is empty if the node passes.
  virtual Reasons check(NodeId node) = 0;
  // Removes the nodes that check() would reject.
  virtual void narrow(NodeSet& nodes) = 0;
  // Updates the filter for a bind or unbind that has happened in the cluster.
  virtual void apply(const Change& change) = 0;
  // Updates the filter for a hypothetical bind or unbind, for preemption and nominated pods. The cluster does
  // not change. All changes that are supposed at one time must be on one node, and only that node may be
  // checked meanwhile. Supposing the opposite change undoes one.
  virtual void suppose(const Change& change) { apply(change); }
  // Appends the DomainRules that the filter reads. A filter that looks only at the node itself appends none.
  virtual void list_domain_rules(std::vector<DomainRule>& /*rules*/) const {}
};

using Filters = std::vector<std::unique_ptr<Filter>>;

// A filter that rejects a fixed set of nodes, whichever pods are bound.
class FixedFilter final : public Filter {
 public:
  FixedFilter(NodeSet rejected, ReasonCode reason) : rejected_(std::move(rejected)), reason_(reason) {}

  Reasons check(NodeId node) override { return rejected_.contains(node) ? Reasons{{reason_}} : Reasons{}; }
  void narrow(NodeSet& nodes) override { nodes -= rejected_; }
  void apply(const Change& /*change*/) override {}

 private:
  NodeSet rejected_;
  ReasonCode reason_;
};

// The base of a filter whose result for a node depends only on that node and its pods. It caches the set of
// passing nodes, and a bind or unbind needs only that one node to be checked again.
class NodeLocalFilter : public Filter {
 public:
  explicit NodeLocalFilter(const Cluster& cluster) : cluster_(cluster) {}

  void narrow(NodeSet& nodes) final;
  void apply(const Change& change) final;
  void suppose(const Change& change) override;

 protected:
  // Removes the nodes that check() would reject, without the cache. The default checks them one by one.
  virtual void narrow_afresh(NodeSet& nodes);
  // Returns the node's pods after the supposed changes. The result is valid until the next call of this
  // method or holders_on().
  [[nodiscard]] const std::vector<PodId>& pods_on(NodeId node) {
    return with_supposed(cluster_.pods_on(node));
  }
  // Returns a subset of pods_on() that includes every pod with a host port or a volume.
  [[nodiscard]] const std::vector<PodId>& holders_on(NodeId node) {
    return with_supposed(cluster_.holders_on(node));
  }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

 private:
  const std::vector<PodId>& with_supposed(const std::vector<PodId>& bound);

  const Cluster& cluster_;
  std::optional<NodeSet> passing_;
  std::vector<Change> supposed_;
  std::vector<PodId> supposed_pods_;
};

// Appends a FixedFilter that rejects all nodes but these.
void require_nodes(const IncomingPod& incoming, const NodeSet& nodes, ReasonCode reason, Filters& filters);

}  // namespace kubestow::schedule
