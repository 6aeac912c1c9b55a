#pragma once

#include "operate/autoscale/decision.h"
#include "operate/autoscale/records.h"
#include "operate/leader_term.h"

namespace kubestow::operate {

// The provider's groups over time: what is ordered, what fails to come, and which are backed off.
class NodeGroupManager {
 public:
  // Throws RemoteError, as its methods do.
  explicit NodeGroupManager(LeaderTerm& term);

  // Empty while the provider does not show the latest changes yet.
  std::optional<cloud::Inventory> describe();
  // Gives up on instances and orders that fail. Returns whether it has changed a group, which outdates the
  // survey.
  bool give_up_on_failures(AutoscalerSnapshot& scan);
  [[nodiscard]] ScalingState scaling_state(const AutoscalerSnapshot& scan);
  // A sentence on the groups that are backed off; empty if none is.
  [[nodiscard]] std::string backoff_note(std::int64_t now) const;

  // All groups in one step.
  void order(AutoscalerSnapshot& scan, const ScalingDecision& decision);
  void terminate(GroupStatus& group, const cloud::Instance& instance);
  void spare(const GroupStatus& group, const cloud::Instance& instance);
  void note_failed_delete();
  [[nodiscard]] bool may_scale_down(std::int64_t now) const;

 private:
  void save();
  void resize(GroupStatus& group, int size, const std::vector<std::shared_ptr<const Node>>& wanted);
  void back_off(const GroupStatus& group, const char* reason, const std::string& cause);
  bool give_up_on_instances(GroupStatus& group, const AutoscalerSnapshot& scan);
  bool give_up_on_order(GroupStatus& group, std::int64_t now);

  struct Resized {
    int before = 0;
    Clock::time_point when;
  };

  LeaderTerm& term_;
  const AutoscaleSettings& settings_;
  std::unique_ptr<cloud::Provider> provider_;
  ScalingRecords records_;
  std::string saved_;
  std::map<std::string, Resized> resized_;
  std::map<std::string, int> failures_in_a_row_;
  std::string logged_in_dry_run_;  // what a dry run last said that it would order
};

}  // namespace kubestow::operate
