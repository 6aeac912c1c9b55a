#pragma once

#include "manifest/fields.h"
#include "model/workload.h"

namespace kubestow::manifest {

// Returns a workload with its type and metadata filled in, and no pod sets yet.
Workload workload_named(Value object, std::string_view kind, const Metadata& metadata);

bool is_built_in_workload(std::string_view group, std::string_view kind);
// Reads a workload of a kind for which is_built_in_workload() is true. The result has exactly one pod set.
Workload read_built_in_workload(Value object, std::string_view kind, const Metadata& metadata,
                                Warnings& warnings);

std::vector<VolumeClaim> read_claim_templates(Value list, Warnings& warnings);

}  // namespace kubestow::manifest
