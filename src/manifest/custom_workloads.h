#pragma once

#include "manifest/fields.h"
#include "manifest/workload_kinds.h"

namespace kubestow::manifest {

Workload read_custom_workload(Value object, const Metadata& metadata, const WorkloadKind& kind,
                              Warnings& warnings);

// Whether a resource of an unknown kind has the fields of a pod, and so probably makes some.
bool seems_to_make_pods(Value object);

}  // namespace kubestow::manifest
