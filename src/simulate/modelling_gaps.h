#pragma once

#include <string>

#include "simulate/verifier.h"

namespace kubestow::simulate {

// Why an answer that is true of the model may not be true of the cluster; empty if there is no such reason.
std::string modelling_gap(StateLoader& loader, const Answer& answer);

}  // namespace kubestow::simulate
