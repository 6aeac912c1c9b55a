#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "kube/http.h"

namespace kubestow::kube {

// Empty if it is not set.
std::string environment(const char* name);

struct Program {
  std::vector<std::string> arguments;  // the first is looked up on the PATH
  std::map<std::string, std::string> added_environment;
  bool reads_terminal = false;
};

// The program could not be started at all, for example because it is not installed.
class CannotRun : public RemoteError {
 public:
  using RemoteError::RemoteError;
};

// Runs it without a shell, and returns its standard output. Its standard error is ours. Throws RemoteError,
// which never quotes the output.
std::string output_of(const Program& program, const std::stop_token& stop);

}  // namespace kubestow::kube
