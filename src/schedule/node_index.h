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

// The nodes, and everything about them that no pod can change. A removed node keeps its id. The sets
// returned here may include removed nodes, so start from present().
class NodeIndex {
 public:
  struct ImageHolder {
    NodeId node;
    std::int64_t bytes;
  };

  NodeId push(std::shared_ptr<const Node> node);
  // Undoes the latest push.
  void pop();
  void set_present(NodeId node, bool present);
  // `changed` differs in taints and cordon alone. Returns what it replaces.
  std::shared_ptr<const Node> retaint(NodeId node, std::shared_ptr<const Node> changed);

  const Node& operator[](NodeId node) const { return *slots_[node].node; }
  [[nodiscard]] const std::shared_ptr<const Node>& share(NodeId node) const { return slots_[node].node; }
  [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }
  [[nodiscard]] const NodeSet& present() const { return present_; }
  [[nodiscard]] const NodeSet& cordoned() const { return cordoned_; }
  // Whether any node, present or removed, limits the volumes that it attaches.
  [[nodiscard]] bool has_volume_limits() const { return nodes_with_volume_limits_ > 0; }
  [[nodiscard]] std::optional<NodeId> find(const std::string& name) const;

  // These two look at each node once per distinct argument, and remember the answer.
  const NodeSet& matching(const NodeSelector& selector);
  const Topology& topology(const std::string& key, Grouping grouping = Grouping::by_value);

  // Removes the nodes that NodeEligibility::admits() would refuse, by set operations.
  void keep_admitted(const workload::NodeEligibility& eligibility, NodeSet& nodes);

  [[nodiscard]] const absl::flat_hash_map<Taint, NodeSet>& by_taint() const { return by_taint_; }
  [[nodiscard]] NodeSet repelling(std::span<const Toleration> tolerations) const;
  [[nodiscard]] std::span<const ImageHolder> holders_of(const std::string& image) const;

 private:
  struct Slot {
    std::shared_ptr<const Node> node;
    std::uint64_t serial;  // never reused, unlike the id, and rising with it
  };
  struct Matches {
    NodeSet nodes;
    std::uint64_t up_to_serial = 0;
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
