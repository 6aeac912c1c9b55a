#include "control/workload_backoff.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace kubestow::control {
namespace {

constexpr std::int64_t kFirstPause = 3600;
constexpr std::int64_t kLongestPause = 24 * kFirstPause;

}  // namespace

WorkloadBackoff::WorkloadBackoff(const std::string& text) {
  try {
    nlohmann::json::parse(text).get_to(pauses_);
  } catch (const nlohmann::json::exception&) {
    pauses_.clear();
  }
}

std::int64_t WorkloadBackoff::note_failure(const std::string& workload, std::int64_t now) {
  std::erase_if(pauses_, [&](const auto& entry) {
    return entry.second.first < now - entry.second.second - kLongestPause;
  });
  auto& [began, length] = pauses_[workload];
  began = now;
  return length = std::clamp(2 * length, kFirstPause, kLongestPause);
}

std::set<std::string> WorkloadBackoff::spared(std::int64_t now) const {
  std::set<std::string> workloads;
  for (const auto& [workload, pause] : pauses_) {
    if (now - pause.second < pause.first) workloads.insert(workload);
  }
  return workloads;
}

std::string WorkloadBackoff::text() const { return nlohmann::json(pauses_).dump(); }

}  // namespace kubestow::control
