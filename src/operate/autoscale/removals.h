#pragma once

#include "operate/autoscale/fleet.h"

namespace kubestow::operate {

// Takes unneeded nodes away: taint, check again, evict, terminate. Only the taint outlives a leader, and the
// next one takes it off.
class Removals {
 public:
  Removals(Shift& shift, Fleet& fleet) : shift_(shift), fleet_(fleet), settings_(shift.settings.scaling) {}

  // Of nodes that stay and are not being removed.
  void undo_stray_taints(const Survey& survey);
  // Returns whether a group has changed.
  bool terminate_emptied(Survey& survey);
  void describe(Circumstances& circumstances) const;
  void follow(const Survey& survey, const ScalingDecision& decision);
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

  void track_unneeded(const Survey& survey, const capacity::ScaleDown& down, const ScalingDecision& decision);
  void check_again(const Survey& survey, const ScalingDecision& decision);
  void begin_due(const Survey& survey, const capacity::ScaleDown& down);
  // Returns why it has to be abandoned, if it has.
  std::string empty_node(const std::string& node, Removal& removal, const std::vector<PodPtr>& pods);
  void abandon(const std::string& node, const std::string& cause);

  Shift& shift_;
  Fleet& fleet_;
  const AutoscaleSettings& settings_;
  std::map<std::string, std::int64_t> unneeded_since_;
  std::map<std::string, Removal> under_way_;
  std::set<std::string> rehearsed_;  // in a dry run
};

}  // namespace kubestow::operate
