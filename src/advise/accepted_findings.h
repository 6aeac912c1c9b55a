#pragma once

#include <absl/container/flat_hash_map.h>

#include "advise/finding.h"
#include "model/snapshot.h"

namespace kubestow::advise {

// An index of the findings that are no news: those that the user ignores, or that were there before.
class AcceptedFindings {
 public:
  explicit AcceptedFindings(const std::vector<AcceptedFinding>& accepted);
  // Accepts each of these findings, for as long as it does not become more severe.
  explicit AcceptedFindings(const std::vector<Finding>& earlier);

  [[nodiscard]] bool includes(const Finding& finding) const;

 private:
  void add(AcceptedFinding accepted);
  [[nodiscard]] bool includes(const Finding& finding, const std::string& object) const;

  // The key is the code and the object's name without its kind and namespace.
  absl::flat_hash_map<std::pair<std::string, std::string>, std::vector<AcceptedFinding>> by_name_;
};

// Reads the findings from the output of `kubestow check -o json`. Throws InputError for any other file.
std::vector<AcceptedFinding> read_baseline(const std::string& path);

}  // namespace kubestow::advise
