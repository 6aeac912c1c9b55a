#include "kube/subprocess.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "kube/http.h"

namespace kubestow::kube {
namespace {

std::vector<char*> as_c_list(std::vector<std::string>& texts) {
  std::vector<char*> list(texts.size() + 1);
  for (std::size_t index = 0; index < texts.size(); ++index) list[index] = texts[index].data();
  return list;
}

// Starts the program with `output` as its standard output. Returns 0 or an errno value.
int spawn(Program program, int output, pid_t& child) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (!program.added_environment.contains(variable.substr(0, variable.find('='))))
      variables.push_back(variable);
  }
  for (const auto& [name, value] : program.added_environment)
    variables.push_back(fmt::format("{}={}", name, value));
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!program.reads_terminal)
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  // `kubestow run` blocks its termination signals, and the child must not inherit that mask.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&child, program.arguments.front().c_str(), &files, &attributes,
                                 as_c_list(program.arguments).data(), as_c_list(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// Reads until the child has closed its output and exited. Returns null, or else the reason for giving up.
const char* read_to_end(int input, pid_t child, std::string& text, const std::stop_token& stop) {
  constexpr std::size_t kLargestOutput = 1 << 20;
  // The deadline leaves a user enough time to sign in through a browser.
  const Clock::time_point deadline = Clock::now() + std::chrono::minutes(5);
  std::array<char, 4096> buffer{};
  while (!stop.stop_requested() && Clock::now() < deadline) {
    pollfd readable{input, POLLIN, 0};
    if (poll(&readable, 1, 100) <= 0) continue;
    const ssize_t count = read(input, buffer.data(), buffer.size());
    if (count <= 0) {
      siginfo_t ended{};
      if (waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
          ended.si_pid != 0)
        return nullptr;
      sleep_for(Duration(2), stop);
    } else if (text.append(buffer.data(), static_cast<std::size_t>(count)).size() > kLargestOutput)
      return "printed more than 1 MiB";
  }
  return "did not finish in time";
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string output_of(const Program& program, const std::stop_token& stop) {
  const std::string& name = program.arguments.front();
  std::array<int, 2> ends{-1, -1};
  pid_t child = 0;
  const int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? spawn(program, ends[1], child) : errno;
  close(ends[1]);
  std::string output;
  const char* trouble = error == 0 ? read_to_end(ends[0], child, output, stop) : nullptr;
  close(ends[0]);
  if (error != 0)
    throw CannotRun(fmt::format("cannot run {}: {}", name, std::generic_category().message(error)));
  if (trouble != nullptr) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  if (trouble != nullptr) throw RemoteError(fmt::format("{} {}", name, trouble));
  if (!WIFEXITED(status)) throw RemoteError(name + " was killed");
  if (WEXITSTATUS(status) != 0)
    throw RemoteError(fmt::format("{} ended with status {}", name, WEXITSTATUS(status)));
  return output;
}

}  // namespace kubestow::kube
