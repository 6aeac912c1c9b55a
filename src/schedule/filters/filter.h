#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "schedule/cluster.h"
#include "schedule/domain_counts.h"
#include "schedule/reads.h"
#include "schedule/reasons.h"

namespace kubestow::schedule {

// The pod that is being placed. Filters and scores are made for one such pod, and stay valid for
// others of its shape that have no claims, until the cluster's layout changes.
struct IncomingPod {
  Cluster& cluster;
  PodId id;
  const Pod& pod;
  const PodSpec& spec;
  const Profile& profile;
};

// One hard placement rule.
class Filter {
 public:
  virtual ~Filter() = default;

  virtual Reasons check(NodeId node) = 0;
  // Removes the nodes that check() would reject.
  virtual void narrow(NodeSet& nodes) = 0;
  // The cluster has changed.
  virtual void apply(const Change& change) = 0;
  // Pretends that it has, for preemption and nominated pods. All that is supposed at one time is on
  // one node, only that node is checked meanwhile, and the opposite change takes it back.
  virtual void suppose(const Change& change) { apply(change); }
  // Adds none if the rule looks no further than the node itself.
  virtual void list_domain_rules(std::vector<DomainRule>& /*rules*/) const {}
};

using Filters = std::vector<std::unique_ptr<Filter>>;

// A rule that no pod's coming or going affects.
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

// A rule that depends only on the pods of the node itself, so that a change affects one answer.
class NodeLocalFilter : public Filter {
 public:
  explicit NodeLocalFilter(const Cluster& cluster) : cluster_(cluster) {}

  void narrow(NodeSet& nodes) final;
  void apply(const Change& change) final;
  void suppose(const Change& change) override;

 protected:
  virtual void narrow_afresh(NodeSet& nodes);
  // The node's pods, with the changes that are supposed. The result is valid until the next call.
  [[nodiscard]] const std::vector<PodId>& pods_on(NodeId node) {
    return with_supposed(cluster_.pods_on(node));
  }
  // A shorter list, which has at least all those that have a host port or a volume.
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

// Appends a FixedFilter that rejects the nodes which the selector does not match.
void require_nodes(const IncomingPod& incoming, const NodeSelector& selector, ReasonCode reason,
                   Filters& filters);

}  // namespace kubestow::schedule
