#pragma once

#include <string>

#include "simulate/inquiry.h"

namespace kubestow::simulate {

// Why an answer that is true of the model may not be true of the cluster; empty if there is no such reason.
std::string doubt_about(Stage& stage, const Answer& answer);

}  // namespace kubestow::simulate
