#pragma once

#include <functional>
#include <string>
#include <vector>

#include "schedule/diagnosis.h"

namespace kubestow::advise {

// How much a remedy changes, from the least.
enum class EditScope : std::uint8_t {
  corrects_a_rule,
  adjusts_a_number,
  changes_the_cluster,
  loosens_a_rule,
  drops_a_rule
};

// A change that might let a stuck pod in. It has not been tried.
struct Relief {
  EditScope scope{};
  std::string summary;
  std::function<void(Pod&, PodSpec&)> change_pod;  // either may be empty
  std::function<void(schedule::Cluster&)> change_cluster;
};

// Those that aim at the pod's blockers, by extent.
std::vector<Relief> reliefs_for(schedule::Scheduler& scheduler, PodId pod,
                                const schedule::Diagnosis& diagnosis);

}  // namespace kubestow::advise
