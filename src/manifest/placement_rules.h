#pragma once

#include <vector>

#include "manifest/value.h"
#include "model/pod_spec.h"

// Readers for node affinity, pod affinity and topology spread.
namespace kubestow::manifest {

NodeAffinity read_node_affinity(Value affinity, Warnings& warnings);
// Reads the podAffinity and podAntiAffinity terms under a pod's `affinity`, and records their source lines in
// `lines`. A required term has weight 0.
std::vector<AffinityTerm> read_pod_affinity(Value affinity, FieldLines& lines, Warnings& warnings);
// Reads a list of topology spread constraints, and records their source lines in `lines`.
std::vector<AffinityTerm> read_pod_affinity(Value attracting, Value repelling, FieldLines& lines,
                                            Warnings& warnings);
// `embedded` allows the field that the Prometheus Operator adds to a constraint.
std::vector<SpreadConstraint> read_spread(Value list, FieldLines& lines, Warnings& warnings,
                                          bool embedded = false);

}  // namespace kubestow::manifest
