#pragma once

#include "control/node_drain.h"
#include "operate/autoscale/node_group_manager.h"
#include "operate/spared_workloads.h"

namespace kubestow::operate {

// Carries out scale-down. A node that has been unneeded for long enough is tainted, drained as
// control::NodeDrain says, and terminated. Of this state only the taint and the back-off from workloads
// outlive a leader, and the next leader removes the taint.
class Removals {
 public:
  Removals(LeaderTerm& term, NodeGroupManager& node_groups);

  // Removes the taints that an earlier leader, a failed termination or Cluster Autoscaler has left on nodes
  // that are not being removed. It also forgets the removals of nodes that are gone.
  void undo_stray_taints(const AutoscalerSnapshot& scan);
  // Terminates the instances of the drained nodes. undo_stray_taints() must have seen the same scan. Returns
  // whether a group may have changed, which makes `scan` out of date.
  bool terminate_emptied(AutoscalerSnapshot& scan);
  // Fills in the members of `scaling` that concern scale-down.
  void describe(ScalingState& scaling);
  // Acts on a decision: updates how long each node has been unneeded, tells each drain whether it is still
  // proved, and taints the nodes that are due.
  void follow(const AutoscalerSnapshot& scan, const ScalingDecision& decision);
  // Shows the drains the current pods, and is called between scans too. Returns whether a scan is needed at
  // once, because a node is drained or a drain needs a proof.
  bool watch_drains();
  // Gives up every removal that is under way, removes its taint, and forgets which nodes were unneeded.
  void abandon_all(const std::string& cause);
  // The nodes that the latest decision found unneeded.
  [[nodiscard]] std::vector<std::string> unneeded() const;
  [[nodiscard]] bool is_busy() const { return !under_way_.empty(); }

 private:
  // The progress of one node's removal.
  struct Removal {
    control::NodeDrain drain;
    std::int64_t since = 0;   // when the node was tainted
    bool has_pods = false;    // whether the node had pods that need another node
    int grace = 0;            // the most seconds that a pod gets to end; 0 if pods are not waited for
    bool is_delayed = false;  // whether the node has a delay-deletion annotation
    bool is_emptied = false;  // whether it only waits to be terminated
  };

  void track_unneeded(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down,
                      const ScalingDecision& decision);
  [[nodiscard]] bool awaits_placement() const;
  // Returns whether every drain is proved.
  bool report_proofs(const AutoscalerSnapshot& scan, const ScalingDecision& decision);
  void begin_due(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down);
  // Passes the event to the node's drain, and carries out its command. Returns whether a scan is needed at
  // once.
  bool step(const std::string& node, const control::NodeDrain::Event& event);
  // The node's daemon pods that are evicted before it is terminated.
  [[nodiscard]] std::vector<PodPtr> daemons_to_evict(const std::string& node,
                                                     std::span<const PodPtr> pods) const;
  // Evicts the pod, and shortens its grace period to that of the removal.
  kube::ApiReply evict_within(int grace, const std::string& ns, const std::string& name,
                              const std::string& uid);
  void abandon(const std::string& node, const std::string& cause);

  LeaderTerm& term_;
  NodeGroupManager& node_groups_;
  const AutoscaleSettings& settings_;
  SparedWorkloads spared_;
  std::map<std::string, std::int64_t> unneeded_since_;
  std::map<std::string, Removal> under_way_;
  std::set<std::string> logged_in_dry_run_;  // nodes whose removal a dry run has already logged
};

}  // namespace kubestow::operate
