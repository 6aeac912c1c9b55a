#pragma once

#include "model/snapshot.h"

namespace kubestow {

// Works out `disruptions_allowed`, as the disruption controller would, for budgets without a status.
void compute_budget_status(Snapshot& snapshot);

}  // namespace kubestow
