#pragma once

#include <CLI/CLI.hpp>

#include "operate/settings.h"

namespace kubestow::cli {

void add_run_options(CLI::App& run, operate::RunSettings& settings);
void add_autoscale_options(CLI::App& run, operate::RunSettings& settings);
// Returns the option that names the provider.
CLI::Option* add_provider_options(CLI::App& command, cloud::ProviderSettings& settings, bool may_simulate);

// Written as for kubectl: 90s, 10m, 1h30m. `least` is in seconds.
CLI::Option* add_duration(CLI::App& command, const std::string& name, std::chrono::seconds& value, int least,
                          const std::string& help);

}  // namespace kubestow::cli
