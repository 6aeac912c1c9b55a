#pragma once

#include "cli/options.h"

namespace kubestow::cli {

ExitStatus run_snapshot(const Options& options);
ExitStatus run_live(const Options& options);

}  // namespace kubestow::cli
