#pragma once

#include <absl/container/flat_hash_map.h>

#include "capacity/eviction_ledger.h"
#include "capacity/landing_proof.h"
#include "capacity/removal_blockers.h"

namespace kubestow::capacity {

// Drains and removes single nodes, if their pods are proved to be replaced elsewhere.
class NodeRemover {
 public:
  // What the removals so far have done, beside their changes to the fork. Copy it for a what-if.
  struct Record {
    EvictionLedger ledger;
    std::vector<PodId> placed;  // the replacements
  };

  NodeRemover(schedule::Scheduler& scheduler, const ScaleDownOptions& options)
      : options_(options), scheduler_(scheduler), cluster_(scheduler.cluster()) {}

  // Moves the node's pods and removes the node, for which removal_blocker() must have found nothing. If that
  // fails, returns why, and changes nothing. With `reason_is_unused`, the reason may lack its details.
  RemovalBlocker remove(ClusterFork& fork, NodeId node, Record& record, bool reason_is_unused);

 private:
  [[nodiscard]] std::vector<Taint> closing_taints() const;
  void close(NodeId node);
  PodId add_replacement(PodId id);
  std::string move_pods(ClusterFork& fork, NodeId from, const std::vector<Eviction>& evictions,
                        EvictionLedger& ledger, bool reason_is_unused);
  std::string no_place_for(PodId pod, bool reason_is_unused);

  const ScaleDownOptions& options_;
  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  absl::flat_hash_map<PodPtr, std::shared_ptr<Pod>> replacements_;
};

}  // namespace kubestow::capacity
