#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "capacity/cluster_fork.h"
#include "operate/informer_cache.h"

namespace kubestow::operate {

// What must be written about a claim before its pod can be bound.
struct AssumedBinding {
  std::string name;
  std::string volume;  // an existing one to take; empty to have one made
};

// The engine, kept in step with a mirror and with what the scheduler has decided but not yet seen come back.
// Pods, taints and the coming and going of nodes are applied in place. After any other change it is built
// anew, when it is next asked for. For one thread.
class LiveCluster {
 public:
  LiveCluster(const InformerCache& cache, Metrics& metrics);
  ~LiveCluster();

  // Whether the change could let a stuck pod in.
  bool apply(const InformerCache::Update& update);

  // Storage and budgets may be behind, unless `whole`. Earlier ids and references become invalid.
  capacity::ClusterFork& engine(bool whole);
  [[nodiscard]] std::size_t builds() const { return builds_; }
  // These need a pod that has been applied, and the first two a call of engine() since.
  PodId id_of(const std::string& key);
  std::vector<AssumedBinding> reserve(const std::string& key, NodeId node);
  void nominate(const std::string& key, const std::string& node);
  void release(const std::string& key);
  // Whether it is taken to be terminating as a victim of preemption.
  void set_preempted(const std::string& key, const std::string& uid, bool preempted);
  [[nodiscard]] const Observed& seen(const std::string& key) const { return *pods_.at(key).seen; }

  // Each node's taints, pods and requests, as the engine has them.
  Json state();

 private:
  struct Engine;
  struct Tracked {
    ObservedPtr seen;
    std::string reserved_node;
    std::vector<AssumedBinding> bindings;
    std::optional<std::string> nominated_node;
    bool preempted = false;
    std::optional<PodId> id;
    bool has_address = false;

    [[nodiscard]] const std::string& node() const {
      return seen->pod->node_name.empty() ? reserved_node : seen->pod->node_name;
    }
    [[nodiscard]] std::shared_ptr<Pod> as_assumed() const;
  };

  bool apply_pod(const std::string& key, const ObservedPtr& now);
  bool apply_node(const std::string& name, const ObservedPtr& now);
  void change(const std::string& key, const std::function<void(Tracked&)>& edit);
  void enter(Tracked& tracked, bool needs_address);
  void withdraw(Tracked& tracked);
  void build();

  const InformerCache& cache_;
  Metrics& metrics_;
  absl::node_hash_map<std::string, Tracked> pods_;
  std::size_t builds_ = 0;
  std::unique_ptr<Engine> engine_;  // null once it is outdated
};

}  // namespace kubestow::operate
