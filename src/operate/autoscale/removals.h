#pragma once

#include "operate/autoscale/node_group_manager.h"

namespace kubestow::operate {

// Takes unneeded nodes away: taint, check again, evict, terminate. Only the taint outlives a leader, and the
// next one takes it off.
class Removals {
 public:
  Removals(LeaderTerm& term, NodeGroupManager& node_groups)
      : term_(term), node_groups_(node_groups), settings_(term.settings.scaling) {}

  // Of nodes that stay and are not being removed.
  void undo_stray_taints(const AutoscalerSnapshot& scan);
  // Returns whether a group has changed.
  bool terminate_emptied(AutoscalerSnapshot& scan);
  void describe(ScalingState& scaling) const;
  void follow(const AutoscalerSnapshot& scan, const ScalingDecision& decision);
  // Between scans. Returns whether one is needed now.
  bool evict_pods();
  void abandon_all(const std::string& cause);
  [[nodiscard]] bool is_busy() const { return !under_way_.empty(); }

 private:
  enum class Phase : std::uint8_t { tainted, evicting, emptied };
  struct Removal {
    Phase phase = Phase::tainted;
    Clock::time_point since = Clock::now();
    bool has_pods = false;
    bool is_ready = true;
    std::set<std::string> checked;  // the uids of the pods that were shown to fit elsewhere
    std::set<std::string> evicted;
    Clock::time_point last_refusal;
  };

  void track_unneeded(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down,
                      const ScalingDecision& decision);
  void check_again(const AutoscalerSnapshot& scan, const ScalingDecision& decision);
  void begin_due(const AutoscalerSnapshot& scan, const capacity::ScaleDown& down);
  // Returns why it has to be abandoned, if it has.
  std::string empty_node(const std::string& node, Removal& removal, const std::vector<PodPtr>& pods);
  void abandon(const std::string& node, const std::string& cause);

  LeaderTerm& term_;
  NodeGroupManager& node_groups_;
  const AutoscaleSettings& settings_;
  std::map<std::string, std::int64_t> unneeded_since_;
  std::map<std::string, Removal> under_way_;
  std::set<std::string> logged_in_dry_run_;  // in a dry run
};

}  // namespace kubestow::operate
