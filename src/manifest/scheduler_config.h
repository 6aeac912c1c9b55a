#pragma once

#include <vector>

#include "manifest/value.h"
#include "model/profile.h"

namespace kubestow::manifest {

// Reads the profiles of a KubeSchedulerConfiguration, with a warning for each setting that is not modelled.
// The result always includes a profile for the default scheduler.
std::vector<Profile> read_scheduler_config(Value object, Warnings& warnings);

}  // namespace kubestow::manifest
