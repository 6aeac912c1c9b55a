#pragma once

#include <string>

#include "simulate/verifier.h"

namespace kubestow::simulate {

// Returns why an answer that is true of the model may not be true of the cluster, as a message for the user,
// or an empty string if no such reason is known. The caller turns an answer with a gap into `unknown`.
//
// Whether a gap matters depends on the answer. For example, a requirement that is not modelled can only keep
// more pods off nodes, so it undermines `always` but not `never`. Only the question's own workload is
// examined, except that all participants draw on the spare addresses. `loader` is that of the Verification,
// and may be cleared.
std::string modelling_gap(StateLoader& loader, const Answer& answer);

}  // namespace kubestow::simulate
