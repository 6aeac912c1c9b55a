#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "capacity/cluster_fork.h"
#include "operate/informer_cache.h"

namespace kubestow::operate {

// The scheduler's choice for one unbound PersistentVolumeClaim, which must be written to the API server
// before the pod can be bound.
struct AssumedBinding {
  std::string name;    // the claim's name, in the pod's namespace
  std::string volume;  // an existing PersistentVolume to bind; empty to have one provisioned
};

// The devices that a ResourceClaim has, or that the scheduler has picked for it.
struct AssumedAllocation {
  std::string claim;  // namespace/name
  DeviceAllocation allocation;
  Labels classes;       // the class of each request and subrequest
  bool is_new = false;  // whether the API server has yet to show the allocation
};

// The scheduler's view of the cluster, like kube-scheduler's cache: what the InformerCache has reported, plus
// the reservations, nominations and preemptions that the watches have not confirmed yet.
//
// The view is held in an engine, which is a schedule::Cluster with its Scheduler and address ledger. Changes
// of pods and taints, and most additions and deletions of nodes, are applied to the engine in place. After
// any other change, the engine is rebuilt when it is next needed. Pods are keyed by namespace/name. The class
// is not thread-safe.
class LiveCluster {
 public:
  LiveCluster(const InformerCache& cache, Metrics& metrics);
  ~LiveCluster();

  // Applies a change from the InformerCache. Returns whether the change could make an unschedulable pod fit.
  bool apply(const InformerCache::Update& update);

  // Returns the engine, after rebuilding it if need be. Its storage objects and PodDisruptionBudgets may be
  // out of date unless `with_current_storage` is set. A rebuild invalidates all earlier ids and references.
  capacity::ClusterFork& engine(bool with_current_storage);
  // How often the engine has been built. A change of this number shows that ids and references are invalid.
  [[nodiscard]] std::size_t builds() const { return builds_; }
  // The pod's id in the engine, to which a pending pod is added on first use. The pod must have been passed
  // to apply(), and engine() must have been called since the last apply().
  PodId id_of(const std::string& key);
  // Assumes that the pod is on the node, until release() or until the watch shows it bound. Returns the
  // choices for its unbound claims. The preconditions are those of id_of().
  std::vector<AssumedBinding> reserve(const std::string& key, NodeId node);
  // Returns the allocations of a pod that has just been reserved. A new one is assumed until the watch shows
  // that its claim is allocated or gone, or until forget_allocation().
  std::vector<AssumedAllocation> assume_allocations(const std::string& key);
  void forget_allocation(const std::string& claim);
  // Overrides the pod's nominatedNodeName. An empty `node` clears the nomination.
  void nominate(const std::string& key, const std::string& node);
  // Undoes reserve().
  void release(const std::string& key);
  // Sets whether the pod is assumed to be terminating as a victim of preemption. A pod with the same name but
  // another UID is not marked.
  void set_preempted(const std::string& key, const std::string& uid, bool preempted);
  // The latest version of the pod that was passed to apply(). The pod must exist.
  [[nodiscard]] const Observed& seen(const std::string& key) const { return *pods_.at(key).seen; }

  // Each node's taints, pods and requests as the engine has them, for /debug/state.
  Json state();

 private:
  struct Engine;
  // A pod as last observed, and what the scheduler assumes about it. The assumptions survive a rebuild.
  struct Tracked {
    ObservedPtr seen;
    std::string reserved_node;
    std::vector<AssumedBinding> bindings;
    std::optional<std::string> nominated_node;  // if set, overrides the pod's status
    bool preempted = false;
    std::optional<PodId> id;   // empty while the pod is not in the engine
    bool has_address = false;  // whether the address ledger counts an address for the pod

    [[nodiscard]] const std::string& node() const {
      return seen->pod->node_name.empty() ? reserved_node : seen->pod->node_name;
    }
    // The observed pod with the assumptions applied.
    [[nodiscard]] std::shared_ptr<Pod> as_assumed() const;
  };

  bool apply_pod(const std::string& key, const ObservedPtr& now);
  bool apply_node(const std::string& name, const ObservedPtr& now);
  // Edits the assumptions about a pod and updates the engine. An unknown pod is ignored.
  void change(const std::string& key, const std::function<void(Tracked&)>& edit);
  // Puts the pod into the engine. `needs_address` is false if the address ledger already counts the pod.
  void enter(Tracked& tracked, bool needs_address);
  // Takes the pod off its node in the engine, and drops its nomination and its address there.
  void withdraw(Tracked& tracked);
  void build();

  const InformerCache& cache_;
  Metrics& metrics_;
  absl::node_hash_map<std::string, Tracked> pods_;
  std::map<std::string, DeviceAllocation> assumed_allocations_;  // by claim
  std::size_t builds_ = 0;
  std::unique_ptr<Engine> engine_;  // null when a rebuild is needed
};

}  // namespace kubestow::operate
