#pragma once

#include <set>

#include "advise/fix/assessment.h"

namespace kubestow::advise {

// Decides whether candidate edits are an acceptable fix for one workload, by comparing the findings and
// verdicts with and without them. docs/fixes.md gives the criteria.
class FixValidator {
 public:
  // `before` has the edits that are already adopted. `cure` is the code of a finding that must go, or empty
  // for none.
  FixValidator(Assessments& assessments, const EditedObjects& before, std::string_view cure)
      : assessments_(assessments), before_(before), cure_(cure) {}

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
  std::set<std::string> related_workloads(const EditedObjects& objects);

  Assessments& assessments_;
  const EditedInput& input_ = assessments_.input();
  const std::string& workload_ = assessments_.workload();
  const EditedObjects& before_;
  std::string_view cure_;
};

}  // namespace kubestow::advise
