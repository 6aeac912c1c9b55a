#pragma once

#include <map>
#include <optional>
#include <set>

#include "advise/check.h"
#include "advise/fix/edited_input.h"
#include "simulate/scenario.h"

namespace kubestow::advise {

// The question that one verdict answers. It pairs the verdicts from before and after an edit.
struct VerdictKey {
  std::string workload;
  int replicas = 0;
  simulate::Disruption disruption{};
  std::string scenario;
  simulate::Property property{};

  auto operator<=>(const VerdictKey&) const = default;
};

// What `check` and the explorer say about some workloads of one snapshot.
struct Assessment {
  std::vector<Finding> findings;
  std::map<VerdictKey, simulate::Holds> verdicts;
};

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
  [[nodiscard]] Assessment assess(const EditedObjects& objects, EditedInput::RolloutStage stage,
                                  const std::set<std::string>& workloads, bool with_verdicts) const;
  [[nodiscard]] std::set<std::string> related_workloads(const EditedObjects& objects) const;
  const Assessment& assessment_before(const std::set<std::string>& workloads);
  [[nodiscard]] int uncured(const Assessment& assessment) const;

  const EditedInput& input_;
  const EditedObjects& before_;
  std::string workload_;
  std::string_view cure_;
  simulate::Effort effort_;
  std::map<EditedInput::RolloutStage, int> uncured_before_;
  std::map<std::set<std::string>, Assessment> assessments_before_;
};

}  // namespace kubestow::advise
