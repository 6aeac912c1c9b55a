#pragma once

#include <map>
#include <optional>
#include <set>

#include "advise/check.h"
#include "advise/fix/edited_input.h"

namespace kubestow::advise {

// What `check` and the explorer say about some workloads of one snapshot.
struct Assessment {
  std::vector<Finding> findings;
  std::map<std::string, simulate::Holds>
      verdicts;  // by a phrase such as "Deployment/default/web recovers from losing zone-a"
};

// Judges edits for one workload against the edits that were made before.
class FixValidator {
 public:
  // `cure` is the code of a finding that must go; empty for none.
  FixValidator(const EditedInput& input, const Edits& before, std::string workload, std::string_view cure,
               simulate::Effort effort);

  struct Validation {
    std::string objection;  // why the edits will not do; empty if they will
    std::vector<std::string> regressions;
  };
  Validation validate(const Edits& edits);

 private:
  bool cures(const Edits& edits, EditedInput::Moment moment);
  std::string objection_to_applying(const Edits& edits);
  [[nodiscard]] Assessment assess(const Edits& edits, EditedInput::Moment moment,
                                  const std::set<std::string>& workloads, bool with_verdicts) const;
  [[nodiscard]] std::set<std::string> concerned(const Edits& edits) const;
  const Assessment& assessment_before(const std::set<std::string>& workloads);
  [[nodiscard]] int uncured(const Assessment& assessment) const;

  const EditedInput& input_;
  const Edits& before_;
  std::string workload_;
  std::string_view cure_;
  simulate::Effort effort_;
  std::map<EditedInput::Moment, int> uncured_before_;
  std::map<std::set<std::string>, Assessment> assessments_before_;
};

}  // namespace kubestow::advise
