#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace kubestow::control {

// The workloads that a loop leaves alone because an eviction of theirs has failed. The first pause is an
// hour, and each further failure doubles it, up to a day. A failure is forgotten a day after its pause has
// ended.
class WorkloadBackoff {
 public:
  WorkloadBackoff() = default;
  // Reads what text() wrote. Text that cannot be read counts as no failure.
  explicit WorkloadBackoff(const std::string& text);

  // Returns the length of the pause, in seconds.
  std::int64_t note_failure(const std::string& workload, std::int64_t now);
  [[nodiscard]] std::set<std::string> spared(std::int64_t now) const;
  [[nodiscard]] std::string text() const;

 private:
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> pauses_;  // when each began, and its length
};

}  // namespace kubestow::control
