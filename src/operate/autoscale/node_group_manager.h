#pragma once

#include "operate/autoscale/decision.h"
#include "operate/autoscale/records.h"
#include "operate/leader_term.h"

namespace kubestow::operate {

// Resizes the provider's node groups and follows them from scan to scan: which nodes are ordered, which fail
// to come, and which groups are backed off. A dry run changes no group.
class NodeGroupManager {
 public:
  // Creates the provider and loads the saved ScalingRecords. The constructor, and each method that sends a
  // request, can throw RemoteError.
  explicit NodeGroupManager(LeaderTerm& term);

  // Asks the provider for its groups. The result is empty while a group still shows its size from before the
  // latest resize, for up to 20 s, because a decision based on that size would be carried out twice.
  std::optional<cloud::Inventory> describe();
  // Terminates the instances that fail to start, takes back the orders that bring no instance, and backs off
  // their groups. Returns whether a group was changed, which makes `scan` out of date.
  bool give_up_on_failures(AutoscalerSnapshot& scan);
  // Works out each group's headroom and upcoming nodes for decide(), and updates the groups' metrics.
  [[nodiscard]] ScalingState scaling_state(const AutoscalerSnapshot& scan);
  // A sentence for Events that names the groups that are backed off or unhealthy; empty if none is.
  [[nodiscard]] std::string backoff_note(const AutoscalerSnapshot& scan) const;
  // Why nothing is ordered from the group until its nodes recover; empty if it is healthy.
  [[nodiscard]] std::string why_unhealthy(const GroupStatus& group) const;
  [[nodiscard]] const GroupRecord& record_of(const GroupStatus& group) const;

  // Raises the size of every group that the decision adds nodes to, all in this one call. A group that
  // refuses, or fails three times in a row, is backed off.
  void order(AutoscalerSnapshot& scan, const ScalingDecision& decision);
  // Terminates the instance, and lowers `group.desired` by one. Throws Refused during a rollout.
  void terminate(GroupStatus& group, const cloud::Instance& instance);
  // Undoes the traces of an interrupted termination; see Provider::cancel_termination().
  void cancel_termination(const GroupStatus& group, const cloud::Instance& instance);
  // Starts the delay that follows a failed scale-down.
  void note_failed_delete();
  // Whether the delays after the last scale-up, removal and failed removal have all passed.
  [[nodiscard]] bool may_scale_down(std::int64_t now) const;

 private:
  void save();
  void resize(GroupStatus& group, int size, const std::vector<std::shared_ptr<const Node>>& wanted);
  void back_off(const GroupStatus& group, const char* reason, const std::string& cause);
  // Updates the group's record from its instances, and backs the group off if one has died at boot.
  void follow_launches(const GroupStatus& group, std::int64_t now);
  bool give_up_on_instances(GroupStatus& group, const AutoscalerSnapshot& scan);
  bool give_up_on_order(GroupStatus& group, std::int64_t now);

  // A resize that the provider's descriptions may not show yet.
  struct Resized {
    int before = 0;  // the desired size before the resize
    Clock::time_point when;
  };

  // What this leader has seen of an instance that the provider still lists.
  struct InstanceHistory {
    bool has_started = false;
    bool has_caused_backoff = false;  // An instance that cannot be terminated backs its group off only once.
    bool is_left_running = false;     // It is overdue, but not shown to be this cluster's.
  };

  LeaderTerm& term_;
  const AutoscaleSettings& settings_;
  std::unique_ptr<cloud::Provider> provider_;
  ScalingRecords records_;
  std::string saved_;  // `records_` as last saved, to skip writes that would change nothing
  std::map<std::string, Resized> resized_;
  std::map<std::string, int> failures_in_a_row_;
  std::map<std::string, InstanceHistory> history_;  // by instance id
  std::string logged_in_dry_run_;  // the order that a dry run last logged, so that it is not repeated
};

}  // namespace kubestow::operate
