#pragma once

#include <CLI/CLI.hpp>

#include "operate/settings.h"

namespace kubestow {

void add_run_options(CLI::App& run, RunSettings& settings);

}  // namespace kubestow
