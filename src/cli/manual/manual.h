#pragma once

#include <string>
#include <vector>

// Generators of the man page and the shell completions, which use the same definitions as --help.
namespace kubestow::cli::manual {

// A command-line option or positional argument.
struct Flag {
  std::vector<std::string> names;  // with their dashes; a positional argument has one name, without dashes
  std::string help;
  std::string value;  // the value's placeholder, such as FILE; empty if the flag takes no value
  std::vector<std::string> choices;

  [[nodiscard]] bool is_argument() const { return !names.front().starts_with('-'); }
  [[nodiscard]] bool takes_file() const { return value == "PATH" || value.ends_with("FILE"); }
};

// The program or one of its subcommands, with its help text and flags.
struct Entry {
  std::string name;
  std::string help;
  std::string footer;
  std::vector<Flag> flags;
  std::vector<Entry> commands;
};

// Returns the program's entry, with its subcommands, as describe_command_line() defines them.
Entry command_line();

std::string man_page(const Entry& program);
std::string bash_completion(const Entry& program);
std::string zsh_completion(const Entry& program);

}  // namespace kubestow::cli::manual
