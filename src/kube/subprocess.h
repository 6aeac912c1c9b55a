#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "kube/http.h"

namespace kubestow::kube {

// Returns the value of an environment variable, or an empty string if it is not set.
std::string environment(const char* name);

// A command to run as a child process.
struct Program {
  std::vector<std::string> arguments;  // argv; the first is looked up on the PATH
  std::map<std::string, std::string> added_environment;
  bool reads_terminal = false;  // whether it inherits standard input, in place of /dev/null
};

// The program could not be started at all, for example because it is not installed.
class CannotRun : public RemoteError {
 public:
  using RemoteError::RemoteError;
};

// Runs the program without a shell, and returns its standard output. Standard error is inherited. Throws
// RemoteError if the program fails, runs for over 5 minutes, prints over 1 MiB or is stopped. The error never
// quotes the output, which may hold a credential.
std::string output_of(const Program& program, const std::stop_token& stop);

}  // namespace kubestow::kube
