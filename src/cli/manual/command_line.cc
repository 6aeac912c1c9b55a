#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>

#include "cli/manual/manual.h"
#include "cli/options.h"

namespace kubestow::cli::manual {
namespace {

Flag flag_of(const CLI::Option& option) {
  Flag flag{.help = option.get_description()};
  for (const std::string& name : option.get_snames()) flag.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flag.names.push_back("--" + name);
  if (flag.names.empty()) flag.names.push_back(option.get_name());
  if (option.get_items_expected_min() == 0) return flag;
  // CLI11's type names look like TEXT:{text,json}, TEXT:FILE or INT:POSITIVE.
  const std::string type = option.get_type_name();
  const std::vector<std::string> parts = absl::StrSplit(type, absl::ByAnyChar("{}"));
  if (parts.size() == 3) flag.choices = absl::StrSplit(parts[1], ',');
  flag.value =
      type == "TEXT:FILE" ? "FILE" : type.substr(0, type.starts_with('[') ? type.size() : type.find(':'));
  if (!option.get_default_str().empty()) flag.help += " (default: " + option.get_default_str() + ")";
  return flag;
}

Entry entry_of(const CLI::App& app) {
  Entry entry{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) entry.flags.push_back(flag_of(*option));
  for (const CLI::App* child : app.get_subcommands({})) {
    Entry below = entry_of(*child);
    if (below.name.empty()) {  // CLI11 represents an option group as a subcommand without a name.
      std::erase_if(below.flags, [](const Flag& flag) { return flag.names.back() == "--help"; });
      entry.flags.insert(entry.flags.end(), below.flags.begin(), below.flags.end());
    } else {
      entry.commands.push_back(std::move(below));
    }
  }
  return entry;
}

}  // namespace

Entry command_line() {
  Options unused;
  CLI::App app;
  describe_command_line(app, unused);
  return entry_of(app);
}

}  // namespace kubestow::cli::manual
