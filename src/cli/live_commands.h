#pragma once

#include "cli/options.h"

namespace kubestow::cli {

// Runs `kubestow snapshot`, which prints the cluster's trimmed objects as one Snapshot document.
ExitStatus run_snapshot(const Options& options);
// Runs `kubestow run`, the controller, until it is stopped.
ExitStatus run_live(const Options& options);

}  // namespace kubestow::cli
