#pragma once

#include <vector>

#include "manifest/value.h"
#include "model/pod_spec.h"

// Readers for node affinity, pod affinity and topology spread.
namespace kubestow::manifest {

NodeAffinity read_node_affinity(Value affinity, Warnings& warnings);
std::vector<AffinityTerm> read_pod_affinity(Value affinity, FieldLines& lines, Warnings& warnings);
std::vector<SpreadConstraint> read_spread(Value list, FieldLines& lines, Warnings& warnings);

}  // namespace kubestow::manifest
