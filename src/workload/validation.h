#pragma once

#include <string>
#include <vector>

#include "model/pod_spec.h"
#include "model/source.h"
#include "model/version.h"

namespace kubestow::workload {

// A validation error in a pod spec. `field` and `nth` locate it for FieldLines::find().
struct SpecFault {
  PlacementField field{};
  std::size_t nth = 0;
  std::string message;
  std::string quantity;  // the quantity_name() of the request that is at fault, if one is
};

// Returns the errors for which the API server would reject a spec that kubestow can still read and place.
// `labels` are the labels of its pods. Pass no labels if the spec's `matchLabelKeys` are merged already.
std::vector<SpecFault> validate(const PodSpec& spec, const Labels& labels, const KubernetesVersion& version);

}  // namespace kubestow::workload
