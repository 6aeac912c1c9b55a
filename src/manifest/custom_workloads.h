#pragma once

#include "manifest/fields.h"
#include "manifest/workload_kinds.h"

namespace kubestow::manifest {

// Reads a custom resource as `kind` describes it, with one pod set for each `forEach` item and shard. A pod
// set without containers is left out, with a warning.
Workload read_custom_workload(Value object, const Metadata& metadata, const WorkloadKind& kind,
                              Warnings& warnings);

// Whether the object's spec has fields that only a pod spec has.
bool has_pod_spec_fields(Value object);
// Guesses whether an operator creates pods for this custom resource. The guess errs on the side of yes.
bool seems_to_make_pods(Value object, std::string_view kind);

}  // namespace kubestow::manifest
