#pragma once

#include <map>
#include <optional>
#include <set>

#include "advise/check.h"
#include "advise/fix/edited_input.h"
#include "simulate/scenario.h"

namespace kubestow::advise {

// The question that one verdict answers, by which verdicts from before and after an edit are paired.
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

// Judges edits for one workload against the edits that were made before.
class FixValidator {
 public:
  // `cure` is the code of a finding that must go; empty for none.
  FixValidator(const EditedInput& input, const EditedObjects& before, std::string workload,
               std::string_view cure, simulate::Effort effort);

  struct Validation {
    std::string objection;       // why the edits will not do; empty if they will
    bool finding_stays = false;  // The objection is only that the edits do not cure it.
    std::vector<std::string> regressions;
  };
  Validation validate(const EditedObjects& objects);

 private:
  bool cures(const EditedObjects& objects, EditedInput::Moment moment);
  std::string objection_to_applying(const EditedObjects& objects);
  [[nodiscard]] Assessment assess(const EditedObjects& objects, EditedInput::Moment moment,
                                  const std::set<std::string>& workloads, bool with_verdicts) const;
  [[nodiscard]] std::set<std::string> concerned(const EditedObjects& objects) const;
  const Assessment& assessment_before(const std::set<std::string>& workloads);
  [[nodiscard]] int uncured(const Assessment& assessment) const;

  const EditedInput& input_;
  const EditedObjects& before_;
  std::string workload_;
  std::string_view cure_;
  simulate::Effort effort_;
  std::map<EditedInput::Moment, int> uncured_before_;
  std::map<std::set<std::string>, Assessment> assessments_before_;
};

}  // namespace kubestow::advise
