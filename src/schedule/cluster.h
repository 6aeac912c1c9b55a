#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "model/snapshot.h"
#include "schedule/node_index.h"
#include "schedule/pod_counters.h"
#include "schedule/resource_table.h"
#include "schedule/volume_ledger.h"
#include "workload/unmodelled.h"

namespace kubestow::schedule {

// What pods have in common that agree on namespace, labels, spec and controller.
struct Shape {
  PodPtr example;
  Footprint footprint;
  std::vector<HostPort> ports;
  std::vector<PodId> pods;
};

struct PodState {
  PodPtr pod;
  ShapeId shape{};
  std::int32_t priority = 0;
  std::optional<NodeId> node;
  std::vector<ClaimId> claims;
};

// A pod arrived on a node (sign 1) or left it (-1).
struct Change {
  PodId pod{};
  NodeId node{};
  int sign = 0;
};

// The state that scheduling reads, with undo. It applies no placement rule: bind() puts a pod
// anywhere. The snapshot must outlive it.
class Cluster {
 public:
  enum class Checkpoint : std::size_t {};

  // Takes the snapshot's nodes, and its pods that are bound to one of them.
  explicit Cluster(const Snapshot& snapshot);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  NodeId add_node(std::shared_ptr<const Node> node);
  // Unbinds the node's pods first.
  void remove_node(NodeId node);
  // `changed` differs in taints and cordon alone. The node keeps its pods.
  void retaint(NodeId node, std::shared_ptr<const Node> changed);
  // The pod starts unbound, and nominated to the node that its status names.
  PodId add_pod(PodPtr pod);
  void bind(PodId pod, NodeId node);
  // An unbound pod that is not nominated has no effect on any other, so this also removes a pod.
  void unbind(PodId pod);
  void nominate(PodId pod, std::optional<NodeId> node);
  void bind_claim(ClaimId claim, ClaimBinding binding);

  // Rolling back costs as much as what it undoes. Ids handed out since the checkpoint become invalid.
  [[nodiscard]] Checkpoint checkpoint() const { return static_cast<Checkpoint>(journal_.size()); }
  void rollback(Checkpoint checkpoint);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] NodeIndex& nodes() { return nodes_; }
  [[nodiscard]] const NodeIndex& nodes() const { return nodes_; }
  [[nodiscard]] ResourceTable& resources() { return resources_; }
  [[nodiscard]] const ResourceTable& resources() const { return resources_; }
  [[nodiscard]] const PodCounters& counters() const { return counters_; }
  [[nodiscard]] const VolumeLedger& volumes() const { return volumes_; }

  // The snapshot's pods that wait for a node. They are not in the cluster until they are added.
  [[nodiscard]] const std::vector<PodPtr>& unplaced() const { return unplaced_; }
  [[nodiscard]] std::size_t pod_count() const { return pods_.size(); }
  [[nodiscard]] const PodState& state(PodId pod) const { return pods_[pod]; }
  [[nodiscard]] const Pod& pod(PodId pod) const { return *pods_[pod].pod; }
  [[nodiscard]] workload::Unmodelled unmodelled(PodId pod) const { return unmodelled_.of(*pods_[pod].pod); }
  [[nodiscard]] const Shape& shape(PodId pod) const { return shapes_[index_of(pods_[pod].shape)]; }
  // In no particular order.
  [[nodiscard]] const std::vector<PodId>& pods_on(NodeId node) const { return residents_[node].all; }
  // Those of them that have a host port or a volume.
  [[nodiscard]] const std::vector<PodId>& holders_on(NodeId node) const { return residents_[node].holders; }
  [[nodiscard]] const std::map<PodId, NodeId>& nominations() const { return nominations_; }
  [[nodiscard]] bool has_bound_pod_below(std::int32_t priority) const;

  Tally tally_for(PodMatch match);
  // The pods that default spreading keeps this one away from: those of its Services and controller.
  [[nodiscard]] Selector peers_of(PodId pod) const;

  // For those who cache what they read here: layout() changes when all must be read again, and
  // revision() counts the binds and unbinds, of which the latest are remembered.
  static constexpr std::uint64_t kRememberedChanges = 256;
  [[nodiscard]] std::uint64_t layout() const { return layout_; }
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] const Change& change(std::uint64_t revision) const {
    return recent_[revision % kRememberedChanges];
  }

 private:
  struct Residents {
    std::vector<PodId> all;
    std::vector<PodId> holders;
  };
  struct NodeAdded {};
  struct NodeRemoved {
    NodeId node;
  };
  struct Retainted {
    NodeId node;
    std::shared_ptr<const Node> before;
  };
  struct PodAdded {};
  struct Nominated {
    PodId pod;
    std::optional<NodeId> before;
  };
  struct ClaimBound {
    ClaimId claim;
    std::unique_ptr<ClaimBinding> before;
  };
  using Step = std::variant<Change, NodeAdded, NodeRemoved, Retainted, PodAdded, Nominated, ClaimBound>;
  using ShapeKey = std::tuple<std::string_view, const Labels*, const PodSpec*, const Selector*, bool>;

  ShapeId shape_of(const PodPtr& pod);
  void apply(const Change& change);
  void set_nomination(PodId pod, std::optional<NodeId> node);
  void undo(const Change& step);
  void undo(const NodeAdded& step);
  void undo(const NodeRemoved& step);
  void undo(const Retainted& step);
  void undo(const PodAdded& step);
  void undo(const Nominated& step);
  void undo(const ClaimBound& step);

  const Snapshot& snapshot_;
  NodeIndex nodes_;
  ResourceTable resources_;
  PodCounters counters_;
  VolumeLedger volumes_;
  workload::UnmodelledIndex unmodelled_;
  IdVector<NodeId, Residents> residents_;
  IdVector<PodId, PodState> pods_;
  std::vector<PodPtr> unplaced_;
  std::deque<Shape> shapes_;  // a deque, because filters keep references
  absl::flat_hash_map<ShapeKey, ShapeId> shape_ids_;
  std::map<PodId, NodeId> nominations_;
  std::map<std::int32_t, int> bound_by_priority_;
  absl::flat_hash_map<std::string, SelectorIndex<const Service*>> services_by_namespace_;

  std::vector<Step> journal_;
  std::uint64_t layout_ = 0;
  std::uint64_t revision_ = 0;
  std::array<Change, kRememberedChanges> recent_{};
};

}  // namespace kubestow::schedule
