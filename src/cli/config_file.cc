#include "cli/config_file.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <sstream>

#include "manifest/files.h"
#include "model/source.h"

namespace kubestow::cli {
namespace {

std::optional<std::string> config_path_in(const std::vector<std::string>& arguments) {
  constexpr std::string_view kJoined = "--config=";
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].starts_with(kJoined)) return arguments[index].substr(kJoined.size());
    if (arguments[index] == "--config" && index + 1 < arguments.size()) return arguments[index + 1];
  }
  return std::nullopt;
}

// CLI11 would take a comment inside a list of several lines for part of an item.
std::vector<std::string> lines_without_comments(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) {
    char quote = 0;
    line.erase(absl::c_find_if(line,
                               [&](char letter) {
                                 if (letter == '"' || letter == '\'')
                                   quote = quote == 0 ? letter : quote == letter ? '\0' : quote;
                                 return letter == '#' && quote == 0;
                               }),
               line.end());
  }
  return lines;
}

// CLI11 does not know a list whose first line ends at the bracket.
std::string with_lists_on_one_line(const std::vector<std::string>& lines) {
  std::string text;
  std::ptrdiff_t depth = 0;
  for (const std::string& line : lines) {
    depth += absl::c_count(line, '[') - absl::c_count(line, ']');
    text += line + (depth > 0 ? " " : "\n");
  }
  return text;
}

}  // namespace

std::vector<std::string> with_configured_flags(CLI::App& app, std::vector<std::string> arguments) {
  const std::optional<std::string> path = config_path_in(arguments);
  const std::vector<CLI::App*> commands = app.get_subcommands({});
  const auto named = [&](const std::string& name) {
    const auto found =
        absl::c_find_if(commands, [&](const CLI::App* each) { return each->get_name() == name; });
    return found != commands.end() ? *found : nullptr;
  };
  CLI::App* command = path ? named(arguments.front()) : nullptr;
  if (command == nullptr) return arguments;
  const std::vector<std::string> lines = lines_without_comments(manifest::read_file(*path));
  std::istringstream text(with_lists_on_one_line(lines));
  std::vector<std::string> flags;
  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(text)) {
    // CLI11 marks the start and the end of a section with these.
    if (item.name == "++" || item.name == "--") continue;
    const auto fail = [&](const std::string& cause) {
      const auto line =
          absl::c_find_if(lines, [&](const std::string& each) { return absl::StrContains(each, item.name); });
      throw InputError({std::make_shared<const std::string>(*path),
                        line != lines.end() ? static_cast<std::uint32_t>(line - lines.begin() + 1) : 0},
                       cause);
    };
    const std::string flag = (item.name.size() == 1 ? "-" : "--") + item.name;
    const CLI::App* section = item.parents.size() == 1 ? named(item.parents[0]) : nullptr;
    const auto has_flag = [&](const CLI::App* each) {
      return item.name != "config" && each->get_option_no_throw(flag) != nullptr;
    };
    if (item.parents.empty() ? absl::c_none_of(commands, has_flag) : section == nullptr || !has_flag(section))
      fail(fmt::format(
          "{} is no flag of {}; write lines such as fail-on = \"warning\"",
          item.name.substr(0, item.name.find_first_of(": ")),
          item.parents.empty() ? "any command" : "a command " + absl::StrJoin(item.parents, ".")));
    CLI::Option* option = command->get_option_no_throw(flag);
    if (option == nullptr || (section != nullptr && section != command)) continue;
    if (option->get_expected_max() <= 1) {
      if (item.inputs.size() > 1) fail(item.name + " takes one value");
      option->take_last();
    }
    for (const std::string& value : item.inputs) {
      if (!value.empty()) flags.push_back(option->get_name() + "=" + value);
    }
  }
  arguments.insert(arguments.begin() + 1, flags.begin(), flags.end());
  return arguments;
}

}  // namespace kubestow::cli
