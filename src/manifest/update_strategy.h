#pragma once

#include "manifest/fields.h"

namespace kubestow::manifest {

// Reads a Deployment's `strategy`, or the `updateStrategy` of a StatefulSet or DaemonSet.
UpdateStrategy read_update_strategy(Value strategy, Controller controller, Warnings& warnings);

// Reads maxSurge, maxUnavailable and partition over the defaults that `update` holds.
void read_rolling_update(Value fields, Controller controller, UpdateStrategy& update);

}  // namespace kubestow::manifest
