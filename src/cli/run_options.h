#pragma once

#include <CLI/CLI.hpp>

#include "operate/settings.h"

namespace kubestow::cli {

// Adds all the flags of `kubestow run`, including those of add_autoscale_options().
void add_run_options(CLI::App& run, operate::RunSettings& settings);
// Adds the autoscaler's flags, which follow the names of Cluster Autoscaler's, and returns their group.
CLI::App& add_autoscale_options(CLI::App& run, operate::RunSettings& settings);
// Adds, hidden from the help, the flags of Cluster Autoscaler that kubestow has no use for. Each is either
// refused with the reason, or noted in `settings` as having no effect.
void add_unsupported_autoscaler_flags(CLI::App& flags, operate::RunSettings& settings);
// Adds the flags that choose and configure the cloud provider, and returns the --provider option. The
// provider "simulated" is accepted only if `may_simulate` is set.
CLI::Option* add_provider_options(CLI::App& command, cloud::ProviderSettings& settings, bool may_simulate);

// Adds a flag for a duration in whole seconds, written as for kubectl: 90s, 10m, 1h30m. `least` is the
// minimum in seconds.
CLI::Option* add_duration(CLI::App& command, const std::string& name, std::chrono::seconds& value, int least,
                          const std::string& help);
// Adds such a flag, of at least one second, that has no default.
CLI::Option* add_duration(CLI::App& command, const std::string& name,
                          std::optional<std::chrono::seconds>& value, const std::string& help);

}  // namespace kubestow::cli
