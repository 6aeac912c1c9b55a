#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <set>

#include "advise/check.h"
#include "advise/fix/edited_input.h"
#include "simulate/scenario.h"

namespace kubestow::advise {

// What `check` and the explorer say about some workloads of one snapshot. Each part is worked out on first
// use.
class Assessment {
 public:
  Assessment(Snapshot snapshot, std::set<std::string> workloads, simulate::Effort effort);
  Assessment(const Assessment&) = delete;
  Assessment& operator=(const Assessment&) = delete;

  CheckContext& context() { return context_; }
  // Works out the findings and all the verdicts at once, on every core.
  void complete();
  const std::vector<Finding>& findings();
  // Returns how many findings with this code the workload has.
  int count(const std::string& workload, std::string_view code);
  // Describes each verdict that is decided both here and in `before`, and is worse here. That covers
  // rollouts, the loss of each zone and, under a budget, a drain of every node in turn.
  std::vector<std::string> verdicts_worse_than(absl::FunctionRef<Assessment&()> before);

 private:
  // A kind of disruption, and for an outage its zone.
  using Event = std::pair<simulate::Disruption, std::string>;

  [[nodiscard]] std::vector<Event> events() const;
  [[nodiscard]] std::vector<simulate::Verdict> forecast(const Event& event) const;
  const std::vector<simulate::Verdict>& verdicts(const Event& event);

  Snapshot snapshot_;
  std::set<std::string> workloads_;
  CheckContext context_;
  std::optional<std::vector<Finding>> findings_;
  std::map<std::string_view, std::vector<Finding>> findings_by_code_;
  std::map<Event, std::vector<simulate::Verdict>> verdicts_;
};

// The assessments that the search for one workload's fix has asked for. Most are asked for several times.
class Assessments {
 public:
  Assessments(const EditedInput& input, std::string workload, simulate::Effort effort)
      : input_(input), workload_(std::move(workload)), effort_(effort) {}

  [[nodiscard]] const EditedInput& input() const { return input_; }
  [[nodiscard]] const std::string& workload() const { return workload_; }
  // Assesses the input with these edits, at this stage of the workload's rollout. `workloads` are those to
  // report on; without any, it is the workload alone. Throws InputError as EditedInput::snapshot() does.
  Assessment& of(const EditedObjects& objects, EditedInput::RolloutStage stage,
                 std::set<std::string> workloads = {});
  // Frees the assessments of these edits, once they are rejected.
  void forget(const EditedObjects& objects);

 private:
  using Key = std::tuple<EditedInput::RolloutStage, std::set<std::string>, EditedObjects>;

  const EditedInput& input_;
  std::string workload_;
  bool has_pods_ = input_.has_pods(workload_);
  simulate::Effort effort_;
  std::vector<std::pair<Key, std::unique_ptr<Assessment>>> known_;
};

}  // namespace kubestow::advise
