// The build runs this program to write the man page and the shell completions into the working folder.

#include <fstream>

#include "cli/manual/manual.h"

int main() {
  namespace manual = kubestow::cli::manual;
  const manual::Entry program = manual::command_line();
  const auto write = [](const char* name, const std::string& text) {
    return (std::ofstream(name) << text << std::flush).good();
  };
  const bool is_written = write("kubestow.1", manual::man_page(program)) &&
                          write("kubestow.bash", manual::bash_completion(program)) &&
                          write("_kubestow", manual::zsh_completion(program));
  return is_written ? 0 : 1;
}
