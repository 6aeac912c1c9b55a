#pragma once

#include "cli/options.h"

// The commands that give verdicts.
namespace kubestow::cli {

// Runs `rollout`, `outage` or `drain`.
ExitStatus run_forecast(const Options& options);
ExitStatus run_upgrade(const Options& options);

}  // namespace kubestow::cli
