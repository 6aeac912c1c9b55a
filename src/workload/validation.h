#pragma once

#include <string>
#include <vector>

#include "model/pod_spec.h"
#include "model/source.h"

namespace kubestow::workload {

struct SpecFault {
  PlacementField field{};
  std::size_t nth = 0;
  std::string message;
};

// What the API server rejects in a spec that can still be read and placed. `labels` are those of its pods, or
// none for a spec whose matchLabelKeys have been merged already.
std::vector<SpecFault> validate(const PodSpec& spec, const Labels& labels);

}  // namespace kubestow::workload
