#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "model/snapshot.h"
#include "schedule/device_ledger.h"
#include "schedule/node_index.h"
#include "schedule/pod_counters.h"
#include "schedule/resource_table.h"
#include "schedule/shape_memo.h"
#include "schedule/volume_ledger.h"
#include "workload/next_pods.h"
#include "workload/unmodelled.h"

namespace kubestow::schedule {

// A class of pods that agree on namespace, labels, spec, controller selector and whether they are
// terminating. Requests, host ports and selector matches are worked out once for the whole class.
struct Shape {
  PodPtr example;  // the first pod that was added with this shape
  Footprint footprint;
  std::vector<HostPort> ports;
  const Profile* profile = nullptr;  // null if its scheduler is not modelled
  bool holds_on_node = false;        // whether it has a host port or an inline disk
  std::vector<PodId> pods;           // all its pods, whether bound or not
  ShapeMemo memo;
};

// A pod in a Cluster, with its current node and its resolved volume claims.
struct PodState {
  PodPtr pod;
  ShapeId shape{};
  std::int32_t priority = 0;
  std::optional<NodeId> node;  // empty while the pod is unbound
  std::vector<ClaimId> claims;
};

// The binding of a pod to a node (`sign` is 1), or its removal from that node (`sign` is -1).
struct Change {
  PodId pod{};
  NodeId node{};
  int sign = 0;
};

// The nodes, pods and indexes that scheduling reads, with an undo log. Cluster applies no placement rule, so
// bind() puts a pod on any node. The snapshot must outlive the Cluster.
class Cluster {
 public:
  // A position in the undo log.
  enum class Checkpoint : std::size_t {};

  // Adds the snapshot's nodes, and the pods that are bound to one of them.
  explicit Cluster(const Snapshot& snapshot);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  NodeId add_node(std::shared_ptr<const Node> node);
  // Unbinds the node's pods, and then removes the node. Its id is not reused.
  void remove_node(NodeId node);
  // Replaces the node with `changed`, which may differ only in its taints and cordon. The node keeps its
  // pods.
  void retaint(NodeId node, std::shared_ptr<const Node> changed);
  // Adds the pod unbound. A pending pod without scheduling gates is nominated to the node that its status
  // names.
  PodId add_pod(PodPtr pod);
  // Binds the pod, and allocates its ResourceClaims as far as the node's devices allow.
  void bind(PodId pod, NodeId node);
  // Takes a bound pod off its node. An unbound pod that is not nominated has no effect on any other pod, so
  // this also serves to delete a pod. The claims that no other pod uses give their devices back.
  void unbind(PodId pod);
  // Sets the pod's nominated node, or clears it if `node` is empty.
  void nominate(PodId pod, std::optional<NodeId> node);
  void bind_claim(ClaimId claim, ClaimBinding binding);

  [[nodiscard]] Checkpoint checkpoint() const { return static_cast<Checkpoint>(journal_.size()); }
  // Undoes every change since the checkpoint, in time proportional to their number. Node and pod ids that
  // were handed out since the checkpoint become invalid.
  void rollback(Checkpoint checkpoint);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] NodeIndex& nodes() { return nodes_; }
  [[nodiscard]] const NodeIndex& nodes() const { return nodes_; }
  [[nodiscard]] ResourceTable& resources() { return resources_; }
  [[nodiscard]] const ResourceTable& resources() const { return resources_; }
  [[nodiscard]] const PodCounters& counters() const { return counters_; }
  [[nodiscard]] const VolumeLedger& volumes() const { return volumes_; }

  [[nodiscard]] const DeviceLedger& devices() const { return devices_; }
  [[nodiscard]] const std::vector<DeviceClaimId>& device_claims_of(PodId pod) const {
    static const std::vector<DeviceClaimId> kNone;
    const auto found = device_claims_.empty() ? device_claims_.end() : device_claims_.find(pod);
    return found != device_claims_.end() ? found->second : kNone;
  }

  // Returns the snapshot's pending pods. They are not in the cluster until they are passed to add_pod().
  [[nodiscard]] const std::vector<PodPtr>& unplaced() const { return unplaced_; }
  [[nodiscard]] std::size_t pod_count() const { return pods_.size(); }
  [[nodiscard]] const PodState& state(PodId pod) const { return pods_[pod]; }
  [[nodiscard]] const Pod& pod(PodId pod) const { return *pods_[pod].pod; }
  [[nodiscard]] workload::Unmodelled unmodelled(PodId pod) const {
    return workload::unmodelled(*pods_[pod].pod, snapshot());
  }
  // Returns the model of the snapshot's controllers, which is built on first use.
  workload::NextPods& next_pods() { return next_pods_ ? *next_pods_ : next_pods_.emplace(snapshot_); }
  [[nodiscard]] const Shape& shape(PodId pod) const { return shapes_[index_of(pods_[pod].shape)]; }
  // Returns the pods that are bound to the node, in no particular order.
  [[nodiscard]] const std::vector<PodId>& pods_on(NodeId node) const { return residents_[node].all; }
  // Returns the node's pods that have a host port, a volume claim or an inline disk.
  [[nodiscard]] const std::vector<PodId>& holders_on(NodeId node) const { return residents_[node].holders; }
  [[nodiscard]] const std::map<PodId, NodeId>& nominations() const { return nominations_; }
  [[nodiscard]] bool has_bound_pod_below(std::int32_t priority) const;
  // Returns the PodDisruptionBudgets that cover the pod, as workload::budgets_of() does, but from an index.
  [[nodiscard]] const std::vector<const DisruptionBudget*>& budgets_of(PodId pod) const;

  // Returns the counters that give the number of matching pods on each node, and creates them on first use.
  CounterSum counter_sum_for(PodMatch match);
  // Returns the selector of default topology spreading, which combines those of the pod's Services and its
  // controller. The selector is empty if the pod has neither.
  [[nodiscard]] Selector peers_of(PodId pod) const;

  // These members let a cache follow the cluster. When layout() changes, the cache must be rebuilt. Otherwise
  // it can replay the binds and unbinds: revision() counts them, and change() returns any of the latest
  // kRememberedChanges.
  static constexpr std::uint64_t kRememberedChanges = 256;
  [[nodiscard]] std::uint64_t layout() const { return layout_; }
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] const Change& change(std::uint64_t revision) const {
    return recent_[revision % kRememberedChanges];
  }

 private:
  // The pods on one node. `holders` is the subset that holders_on() returns.
  struct Residents {
    std::vector<PodId> all;
    std::vector<PodId> holders;
  };
  // The following structs, and Change, are the entries of the undo log.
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
  struct Reallocated {
    DeviceClaimId claim;
    AllocationPtr before;
  };
  using Step =
      std::variant<Change, NodeAdded, NodeRemoved, Retainted, PodAdded, Nominated, ClaimBound, Reallocated>;
  // The key compares addresses, not values. Equal values at different addresses only make an extra shape.
  using ShapeKey = std::tuple<std::string_view, const Labels*, const PodSpec*, const Selector*, bool>;

  ShapeId shape_of(const PodPtr& pod);
  void apply(const Change& change);
  void allocate_claims(PodId pod, NodeId node);
  void reallocate(DeviceClaimId claim, AllocationPtr allocation);
  void set_nomination(PodId pod, std::optional<NodeId> node);
  void cancel_passing_binds(Checkpoint checkpoint);
  void undo(const Change& step);
  void undo(const NodeAdded& step);
  void undo(const NodeRemoved& step);
  void undo(const Retainted& step);
  void undo(const PodAdded& step);
  void undo(const Nominated& step);
  void undo(const ClaimBound& step);
  void undo(const Reallocated& step);

  const Snapshot& snapshot_;
  NodeIndex nodes_;
  ResourceTable resources_;
  PodCounters counters_;
  VolumeLedger volumes_;
  DeviceLedger devices_;
  std::map<PodId, std::vector<DeviceClaimId>> device_claims_;  // only for the pods that have any
  std::optional<workload::NextPods> next_pods_;
  IdVector<NodeId, Residents> residents_;
  IdVector<PodId, PodState> pods_;
  std::vector<PodPtr> unplaced_;
  std::deque<Shape> shapes_;  // a deque, because filters keep references
  absl::flat_hash_map<ShapeKey, ShapeId> shape_ids_;
  std::map<PodId, NodeId> nominations_;
  std::vector<std::pair<std::int32_t, int>> bound_by_priority_;  // sorted; a count may be zero
  absl::flat_hash_map<std::string, SelectorIndex<const Service*>> services_by_namespace_;
  mutable std::optional<SelectorIndex<const DisruptionBudget*>> budgets_;  // built on first use

  std::vector<Step> journal_;
  std::uint64_t layout_ = 0;
  std::uint64_t revision_ = 0;
  std::array<Change, kRememberedChanges> recent_{};
};

}  // namespace kubestow::schedule
