#pragma once

#include "operate/autoscale/node_group_manager.h"

namespace kubestow::operate {

// Carries out scale-down. A node that has been unneeded for long enough is tainted, checked again, drained
// and terminated. Of this state only the taint outlives a leader, and the next leader removes it.
class Removals {
 public:
  Removals(LeaderTerm& term, NodeGroupManager& node_groups)
      : term_(term), node_groups_(node_groups), settings_(term.settings.scaling) {}

  // Removes the taints that an earlier leader, a failed termination or Cluster Autoscaler has left on nodes
  // that are not being removed. It also forgets the removals of nodes that are gone.
  void undo_stray_taints(const AutoscalerSnapshot& scan);
  // Terminates the instances of the drained nodes. undo_stray_taints() must have seen the same scan. Returns
  // whether a group may have changed, which makes `scan` out of date.
  bool terminate_emptied(AutoscalerSnapshot& scan);
  // Fills in `scaling.unneeded` and `scaling.emptying`.
  void describe(ScalingState& scaling) const;
  // Acts on a decision: updates how long each node has been unneeded, confirms or abandons the removals of
  // tainted nodes, and taints the nodes that are due.
  void follow(const AutoscalerSnapshot& scan, const ScalingDecision& decision);
  // Advances the drains, and is called between scans too. Returns whether a scan is needed at once, because a
  // node is drained or is due for its second check.
  bool evict_pods();
  // Gives up every removal that is under way, and removes its taint.
  void abandon_all(const std::string& cause);
  [[nodiscard]] bool is_busy() const { return !under_way_.empty(); }

 private:
  // The steps of a removal: waiting for the second check, draining, and waiting to be terminated.
  enum class Phase : std::uint8_t { tainted, evicting, emptied };
  // The progress of one node's removal.
  struct Removal {
    Phase phase = Phase::tainted;
    Clock::time_point since = Clock::now();  // when the node was tainted or, later, when its drain began
    bool has_pods = false;                   // whether the node had pods that need another node
    bool is_ready = true;
    std::set<std::string> checked;  // the UIDs of the pods that were shown to fit elsewhere
    std::set<std::string> evicted;  // the UIDs of the pods whose eviction was accepted
    Clock::time_point last_refusal;
  };

  void track_unneeded(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down,
                      const ScalingDecision& decision);
  void check_again(const AutoscalerSnapshot& scan, const ScalingDecision& decision);
  void begin_due(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down);
  // Evicts the node's pods, and moves on to Phase::emptied once they have ended or their time is up. Returns
  // why the removal must be abandoned, or an empty string if it can go on.
  std::string empty_node(const std::string& node, Removal& removal, const std::vector<PodPtr>& pods);
  void abandon(const std::string& node, const std::string& cause);

  LeaderTerm& term_;
  NodeGroupManager& node_groups_;
  const AutoscaleSettings& settings_;
  std::map<std::string, std::int64_t> unneeded_since_;
  std::map<std::string, Removal> under_way_;
  std::set<std::string> logged_in_dry_run_;  // nodes whose removal a dry run has already logged
};

}  // namespace kubestow::operate
