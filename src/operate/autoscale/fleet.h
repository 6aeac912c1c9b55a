#pragma once

#include "operate/autoscale/decision.h"
#include "operate/autoscale/records.h"
#include "operate/shift.h"

namespace kubestow::operate {

// The provider's groups over time: what is ordered, what fails to come, and which are backed off.
class Fleet {
 public:
  // Throws RemoteError, as its methods do.
  explicit Fleet(Shift& shift);

  // Empty while the provider does not show the latest changes yet.
  std::optional<cloud::Inventory> describe();
  // Gives up on instances and orders that fail. Returns whether it has changed a group, which outdates the
  // survey.
  bool give_up_on_failures(Survey& survey);
  [[nodiscard]] Circumstances circumstances(const Survey& survey);
  // A sentence on the groups that are backed off; empty if none is.
  [[nodiscard]] std::string backoff_note(std::int64_t now) const;

  // All groups in one step.
  void order(Survey& survey, const ScalingDecision& decision);
  void terminate(SurveyedGroup& group, const cloud::Instance& instance);
  void spare(const SurveyedGroup& group, const cloud::Instance& instance);
  void note_failed_delete();
  [[nodiscard]] bool may_scale_down(std::int64_t now) const;

 private:
  void save();
  void resize(SurveyedGroup& group, int size, const std::vector<std::shared_ptr<const Node>>& wanted);
  void back_off(const SurveyedGroup& group, const char* reason, const std::string& cause);
  bool give_up_on_instances(SurveyedGroup& group, const Survey& survey);
  bool give_up_on_order(SurveyedGroup& group, std::int64_t now);

  struct Resized {
    int before = 0;
    Clock::time_point when;
  };

  Shift& shift_;
  const AutoscaleSettings& settings_;
  std::unique_ptr<cloud::Provider> provider_;
  ScalingRecords records_;
  std::string saved_;
  std::map<std::string, Resized> resized_;
  std::map<std::string, int> failures_in_a_row_;
  std::string rehearsed_;  // what a dry run last said that it would order
};

}  // namespace kubestow::operate
