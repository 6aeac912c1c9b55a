#pragma once

#include <map>
#include <optional>
#include <set>

#include "advise/fix/assessment.h"

namespace kubestow::advise {

// Decides whether candidate edits are an acceptable fix for one workload, by comparing the findings and
// verdicts with and without them. docs/fixes.md gives the criteria.
class FixValidator {
 public:
  // `before` has the edits that are already adopted. Results for it are cached, so it must not change between
  // calls of validate(). `cure` is the code of a finding that must go, or empty for none.
  FixValidator(const EditedInput& input, const EditedObjects& before, std::string workload,
               std::string_view cure, simulate::Effort effort);

  // The result of validating one candidate.
  struct Validation {
    std::string objection;                 // Why the edits are rejected; empty if they are acceptable.
    bool finding_stays = false;            // True if the objection is that the edits do not cure the finding.
    std::vector<std::string> regressions;  // New warnings and worse verdicts, which do not reject the edits.
    std::string caveat;                    // What could not be proved of the edits; usually empty.
  };
  // `objects` has all the edited objects: those of `before`, with the candidate's edits applied.
  Validation validate(const EditedObjects& objects);

 private:
  bool cures(const EditedObjects& objects, EditedInput::RolloutStage stage);
  Validation judge_applying(const EditedObjects& objects);
  [[nodiscard]] int uncured(const EditedObjects& objects, EditedInput::RolloutStage stage) const;
  [[nodiscard]] std::set<std::string> related_workloads(const EditedObjects& objects) const;
  Assessment& assessment_before(const std::set<std::string>& workloads);

  const EditedInput& input_;
  const EditedObjects& before_;
  std::string workload_;
  std::string_view cure_;
  simulate::Effort effort_;
  std::map<EditedInput::RolloutStage, int> uncured_before_;
  std::map<std::set<std::string>, Assessment> assessments_before_;
};

}  // namespace kubestow::advise
