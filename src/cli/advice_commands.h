#pragma once

#include "cli/options.h"

namespace kubestow::cli {

ExitStatus run_check(const Options& options);
ExitStatus run_fix(const Options& options);
ExitStatus run_rebalance(const Options& options);

}  // namespace kubestow::cli
