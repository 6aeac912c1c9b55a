#pragma once

#include "cli/options.h"

namespace kubestow::cli {

// Runs the command and prints its result. Throws InputError or kube::RemoteError.
ExitStatus run_command(const Options& options);

}  // namespace kubestow::cli
