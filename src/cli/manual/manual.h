#pragma once

#include <string>
#include <vector>

// The man page and the shells' completions, made from the same definitions as --help.
namespace kubestow::cli::manual {

struct Flag {
  std::vector<std::string> names;  // with their dashes; an argument has one, without any
  std::string help;
  std::string value;  // what it is called; empty if the flag takes none
  std::vector<std::string> choices;

  [[nodiscard]] bool is_argument() const { return !names.front().starts_with('-'); }
  [[nodiscard]] bool takes_file() const { return value == "PATH" || value.ends_with("FILE"); }
};

struct Entry {
  std::string name;
  std::string help;
  std::string footer;
  std::vector<Flag> flags;
  std::vector<Entry> commands;
};

Entry command_line();

std::string man_page(const Entry& program);
std::string bash_completion(const Entry& program);
std::string zsh_completion(const Entry& program);

}  // namespace kubestow::cli::manual
