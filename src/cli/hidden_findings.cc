#include "cli/hidden_findings.h"

#include <CLI/CLI.hpp>

#include "advise/accepted_findings.h"
#include "advise/check.h"
#include "model/spelling.h"

namespace kubestow::cli {
namespace {

std::string objection_to_ignoring(const std::string& argument) {
  if (argument.ends_with('=')) return "needs a name after the =";
  const std::string code = argument.substr(0, argument.find('='));
  if (advise::rank_of(code) < advise::finding_kinds().size()) return "";
  std::vector<std::string> codes;
  for (const advise::FindingKind* kind : advise::finding_kinds()) codes.emplace_back(kind->code);
  return code + " is not the code of a finding" + hint_at_nearest(code, std::move(codes));
}

}  // namespace

void add_hiding_options(CLI::App& command, Options& options) {
  command
      .add_option("--ignore", options.ignored,
                  "Hide the findings with this code, or only those of one workload; repeats")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("CODE[=NAME]")
      ->check(objection_to_ignoring);
  command.add_option("--baseline", options.baseline, "Hide what this output of `check -o json` has")
      ->type_name("FILE");
}

std::vector<AcceptedFinding> accepted_findings(const Options& options) {
  std::vector<AcceptedFinding> accepted;
  if (!options.baseline.empty()) accepted = advise::read_baseline(options.baseline);
  for (const std::string& argument : options.ignored) {
    const std::size_t equals = argument.find('=');
    accepted.push_back(
        {argument.substr(0, equals), equals == std::string::npos ? "" : argument.substr(equals + 1)});
  }
  return accepted;
}

}  // namespace kubestow::cli
