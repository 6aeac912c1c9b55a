#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/node.h"
#include "schedule/topology.h"
#include "workload/node_eligibility.h"

namespace kubestow::schedule {

// The nodes of a Cluster, with indexes on the properties that no pod can change. A removed node keeps its id.
// The sets that this class returns may include removed nodes, so intersect them with present().
class NodeIndex {
 public:
  // A node that has some container image, and the size that it reports for the image.
  struct ImageHolder {
    NodeId node;
    std::int64_t bytes;
  };

  // The cached result of a selector, which covers the nodes whose serial is at most `up_to_serial`.
  struct Matches {
    NodeSet nodes;
    std::uint64_t up_to_serial = 0;
  };
  // A selector with its entry in the cache, which lasts as long as the index.
  using CachedSelector = std::pair<const NodeSelector, Matches>;
  // A workload::NodeEligibility whose selectors have been looked up. One that it lacks is null.
  struct Eligibility {
    CachedSelector* required = nullptr;
    CachedSelector* enforced = nullptr;
    std::optional<std::span<const Toleration>> tolerations;
    bool avoids_cordons = false;
  };

  NodeId push(std::shared_ptr<const Node> node);
  // Undoes the latest push.
  void pop();
  void set_present(NodeId node, bool present);
  // Replaces the node with `changed`, which may differ only in its taints and cordon. Returns the old node.
  std::shared_ptr<const Node> retaint(NodeId node, std::shared_ptr<const Node> changed);

  const Node& operator[](NodeId node) const { return *slots_[node].node; }
  [[nodiscard]] const std::shared_ptr<const Node>& share(NodeId node) const { return slots_[node].node; }
  // Returns the number of node ids, including those of removed nodes.
  [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }
  [[nodiscard]] const NodeSet& present() const { return present_; }
  [[nodiscard]] const NodeSet& cordoned() const { return cordoned_; }
  // Whether any node, present or removed, limits the volumes that it attaches.
  [[nodiscard]] bool has_volume_limits() const { return nodes_with_volume_limits_ > 0; }
  // The result is empty if no present node has this name.
  [[nodiscard]] std::optional<NodeId> find(const std::string& name) const;

  // matching() and topology() examine each node once for each distinct argument, and cache the result. The
  // caches stay valid because a node's name and labels never change.
  const NodeSet& matching(const NodeSelector& selector) { return matching(cached(selector)); }
  const NodeSet& matching(CachedSelector& selector);
  const Topology& topology(const std::string& key, Grouping grouping = Grouping::by_value);

  // Removes the nodes that NodeEligibility::admits() would refuse, by set operations.
  void keep_admitted(const workload::NodeEligibility& eligibility, NodeSet& nodes) {
    keep_admitted(resolve(eligibility), nodes);
  }
  void keep_admitted(const Eligibility& eligibility, NodeSet& nodes);
  Eligibility resolve(const workload::NodeEligibility& eligibility);

  [[nodiscard]] const absl::flat_hash_map<Taint, NodeSet>& by_taint() const { return by_taint_; }
  // Returns the nodes that have a NoSchedule or NoExecute taint which these tolerations do not tolerate.
  [[nodiscard]] NodeSet repelling(std::span<const Toleration> tolerations) const;
  [[nodiscard]] std::span<const ImageHolder> holders_of(const std::string& image) const;
  [[nodiscard]] bool has_images() const { return !by_image_.empty(); }

 private:
  CachedSelector& cached(const NodeSelector& selector) { return *matches_.try_emplace(selector).first; }

  // The entry for one node id. pop() lets an id be reused but a serial never is, so a cache can tell which
  // nodes are new to it. Serials rise with ids.
  struct Slot {
    std::shared_ptr<const Node> node;
    std::uint64_t serial;
  };

  IdVector<NodeId, Slot> slots_;
  std::uint64_t last_serial_ = 0;
  NodeSet present_;
  NodeSet cordoned_;
  int nodes_with_volume_limits_ = 0;
  absl::flat_hash_map<std::string, NodeId> by_name_;
  absl::flat_hash_map<Taint, NodeSet> by_taint_;
  absl::flat_hash_map<std::string, std::vector<ImageHolder>> by_image_;
  absl::node_hash_map<NodeSelector, Matches> matches_;
  absl::node_hash_map<std::pair<std::string, Grouping>, Topology> topologies_;
};

}  // namespace kubestow::schedule
