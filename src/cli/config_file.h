#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace kubestow::cli {

// Returns the arguments with the flags of the --config file, if there is one, put in after the subcommand. A
// flag on the command line wins over the file's, unless it repeats. A key outside any section serves every
// command that has it, and one under [check] serves only that command. Throws InputError for any other key.
std::vector<std::string> with_configured_flags(CLI::App& app, std::vector<std::string> arguments);

}  // namespace kubestow::cli
