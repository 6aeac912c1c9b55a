#pragma once

#include "cli/options.h"
#include "model/snapshot.h"

namespace kubestow::cli {

// Adds --ignore and --baseline.
void add_hiding_options(CLI::App& command, Options& options);
// Returns the findings that those flags hide. Throws InputError for a baseline that cannot be read.
std::vector<AcceptedFinding> accepted_findings(const Options& options);

}  // namespace kubestow::cli
