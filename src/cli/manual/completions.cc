#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "cli/manual/manual.h"

namespace kubestow::cli::manual {
namespace {

std::string bash_cases(const Entry& command) {
  std::string cases;
  std::vector<std::string> names;
  for (const Flag& flag : command.flags) {
    if (flag.is_argument()) continue;
    names.insert(names.end(), flag.names.begin(), flag.names.end());
    if (flag.value.empty()) continue;
    cases += fmt::format(
        "    {0}/{1}) {2} ;;\n", command.name, absl::StrJoin(flag.names, " | " + command.name + "/"),
        flag.takes_file() ? "_filedir; return" : fmt::format("offers='{}'", fmt::join(flag.choices, " ")));
  }
  return cases + fmt::format("    {}/*) offers='{}' ;;\n", command.name, fmt::join(names, " "));
}

// Escapes text for use between single quotes in a specification of zsh's _arguments or _describe.
std::string zsh_text(const std::string& text) {
  return absl::StrReplaceAll(text, {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string zsh_case(const Entry& command) {
  std::string text = fmt::format("  {}) _arguments", command.name);
  for (const Flag& flag : command.flags) {
    const std::string action = flag.takes_file()      ? "_files"
                               : flag.choices.empty() ? " "
                                                      : fmt::format("({})", fmt::join(flag.choices, " "));
    const std::string value = flag.value.empty() ? "" : fmt::format(":{}:{}", zsh_text(flag.value), action);
    for (const std::string& name : flag.names) {
      const char* joint = value.empty() ? "" : name.starts_with("--") ? "=" : "+";
      text += flag.is_argument()
                  ? fmt::format(" \\\n    '*:{}: '", name)
                  : fmt::format(" \\\n    '*{}{}[{}]{}'", name, joint, zsh_text(flag.help), value);
    }
  }
  return text + " ;;\n";
}

}  // namespace

std::string bash_completion(const Entry& program) {
  std::string names;
  std::string cases;
  for (const Entry& command : program.commands) {
    names += command.name + " ";
    cases += bash_cases(command);
  }
  return fmt::format(R"(_kubestow() {{
  local cur prev words cword split offers=''
  _init_completion -s || return
  case ${{words[1]}}/$prev in
{}  esac
  ((cword > 1)) || offers='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$cur")
}}
complete -F _kubestow kubestow
)",
                     cases, names);
}

std::string zsh_completion(const Entry& program) {
  std::string names;
  std::string cases;
  for (const Entry& command : program.commands) {
    names += fmt::format("    '{}:{}'\n", command.name, zsh_text(command.help));
    cases += zsh_case(command);
  }
  return fmt::format(R"(#compdef kubestow
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

}  // namespace kubestow::cli::manual
