#pragma once

#include "cli/options.h"

namespace kubestow::cli {

// These run the `check`, `fix` and `rebalance` commands, and print their results.
ExitStatus run_check(const Options& options);
ExitStatus run_diff(const Options& options);
ExitStatus run_fix(const Options& options);
ExitStatus run_capacity(const Options& options);
ExitStatus run_rebalance(const Options& options);

}  // namespace kubestow::cli
