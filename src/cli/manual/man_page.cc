#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "cli/manual/manual.h"

namespace kubestow::cli::manual {
namespace {

std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", "\n.PP\n"}});
}

}  // namespace

std::string man_page(const Entry& program) {
  std::string page = fmt::format(R"(.TH KUBESTOW 1 "" "kubestow {}"
.ad l
.nh
.SH NAME
kubestow, kubectl-stow \- plan, explain, check and fix where Kubernetes pods go
.SH SYNOPSIS
.B kubestow
.I COMMAND
.RI [ FLAG ...]
.br
.B kubectl stow
.I COMMAND
.RI [ FLAG ...]
.br
.B kubestow \-\-version
.SH DESCRIPTION
{}
.PP
{}
.SH COMMANDS
)",
                                 KUBESTOW_VERSION, roff(program.help), roff(program.footer));
  for (const Entry& command : program.commands) {
    page += fmt::format(".SS {}\n{}\n.PP\n{}\n", command.name, roff(command.help), roff(command.footer));
    for (const Flag& flag : command.flags) {
      const std::string value = flag.is_argument()     ? ""
                                : flag.choices.empty() ? flag.value
                                                       : absl::StrJoin(flag.choices, "|");
      page += fmt::format(".TP\n\\fB{}\\fP {}\n{}\n", roff(absl::StrJoin(flag.names, ", ")), roff(value),
                          roff(flag.help));
    }
  }
  return page +
         ".SH SEE ALSO\nThe manual, examples, JSON Schemas and Helm chart are in share/kubestow, beside the "
         "folder of the program.\n";
}

}  // namespace kubestow::cli::manual
