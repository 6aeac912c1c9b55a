#pragma once

#include "manifest/fields.h"
#include "manifest/workload_kinds.h"

namespace kubestow::manifest {

// Reads a custom resource as `kind` describes it, with one pod set for each `forEach` item and shard. A pod
// set without containers is left out, with a warning.
Workload read_custom_workload(Value object, const Metadata& metadata, const WorkloadKind& kind,
                              Warnings& warnings);

// Whether the spec of a resource of an unknown kind contains pod fields, such as `containers`. This is a
// heuristic: a match leads to a warning, or to an error if the resource's API group has no dot.
bool seems_to_make_pods(Value object);

}  // namespace kubestow::manifest
