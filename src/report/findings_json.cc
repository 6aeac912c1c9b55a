#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "model/interruption.h"
#include "report/findings.h"
#include "report/json_rows.h"

namespace kubestow::report {
namespace {

advise::Severity severity_of(const advise::Finding& finding) {
  return finding.severity.value_or(advise::Severity::note);
}

std::string whole_message(const advise::Finding& finding) {
  return fmt::format("{}: {}. {}{}{}", finding.workload, finding.message, finding.consequence,
                     finding.advice.empty() ? "" : " ", finding.advice);
}

// Returns the place to show the finding at in a repository. What was piped in is not there, but its template
// is.
Source source_in_repository(const advise::Finding& finding, const manifest::Origins& origins) {
  const std::string origin = origins.of(finding.source).path;
  return !origin.empty() && finding.source.file->starts_with('<')
             ? Source{std::make_shared<const std::string>(origin), 1}
             : finding.source;
}

Json sarif_result(const advise::Finding& finding, const Source& source) {
  // Square brackets would be read as a link.
  const std::string text = absl::StrReplaceAll(whole_message(finding), {{"[", "\\["}, {"]", "\\]"}});
  Json location = {
      {"logicalLocations", Json::array({{{"fullyQualifiedName", finding.workload}, {"kind", "resource"}}})}};
  if (source.file) {
    location["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(*source.file)}}},
                                    {"region", {{"startLine", std::max(source.line, 1U)}}}};
  }
  return {{"ruleId", finding.code},
          {"level", name_of(severity_of(finding))},
          {"message", {{"text", text}}},
          {"locations", Json::array({location})}};
}

std::string escaped_for_github(const std::string& text, bool is_property) {
  const std::string escaped = absl::StrReplaceAll(printable(text), {{"%", "%25"}});
  return is_property ? absl::StrReplaceAll(escaped, {{":", "%3A"}, {",", "%2C"}}) : escaped;
}

}  // namespace

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char letter : path.starts_with("./") ? path.substr(2) : path) {
    const auto byte = static_cast<unsigned char>(letter);
    uri += absl::ascii_isalnum(byte) || std::string_view("/-._~").find(letter) != std::string_view::npos
               ? std::string(1, letter)
               : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json finding_json(const advise::Finding& finding, const manifest::Origins& origins) {
  return {{"code", finding.code},
          {"severity", name_of(severity_of(finding))},
          {"workload", finding.workload},
          {"file", finding.source.file ? Json(*finding.source.file) : Json()},
          {"line", finding.source.line},
          {"template", or_null(origins.of(finding.source).path)},
          {"rule", finding.rule},
          {"message", finding.message},
          {"consequence", finding.consequence},
          {"advice", finding.advice}};
}

std::string findings_as_json(const advise::CheckResult& review, const SourceTexts& texts,
                             const InputSummary& input) {
  Document document("Check");
  const manifest::Origins origins(texts);
  document.list("findings", review.findings,
                [&](const advise::Finding& finding) { return finding_json(finding, origins); });
  document.field("silenced", review.silenced);
  return std::move(document).finish(input);
}

std::string findings_as_sarif(const advise::CheckResult& review, const SourceTexts& texts,
                              const InputSummary& input, std::string_view version) {
  Json run = {{"tool", {{"driver", {{"name", "kubestow"}, {"version", version}, {"rules", Json::array()}}}}},
              {"results", Json::array()}};
  for (const advise::FindingKind* kind : advise::finding_kinds()) {
    run["tool"]["driver"]["rules"].push_back(
        {{"id", kind->code},
         {"shortDescription", {{"text", kind->summary}}},
         {"defaultConfiguration", {{"level", name_of(kind->severity)}}}});
  }
  const manifest::Origins origins(texts);
  for (const advise::Finding& finding : review.findings)
    run["results"].push_back(sarif_result(finding, source_in_repository(finding, origins)));
  Json& invocation = run["invocations"].emplace_back(
      Json{{"executionSuccessful", !is_interrupted()}, {"toolExecutionNotifications", Json::array()}});
  for (const std::string& warning : input.warnings)
    invocation["toolExecutionNotifications"].push_back(
        {{"level", "warning"}, {"message", {{"text", warning}}}});
  const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}};
  return manifest::json_text(log, 2) + "\n";
}

std::string findings_as_annotations(const std::vector<advise::Finding>& findings, const SourceTexts& texts) {
  std::string text;
  const manifest::Origins origins(texts);
  for (const advise::Finding& finding : findings) {
    const Source source = source_in_repository(finding, origins);
    const std::string place =
        source.file ? fmt::format("file={},line={},", escaped_for_github(*source.file, true), source.line)
                    : "";
    const advise::Severity severity = severity_of(finding);
    text += fmt::format("::{} {}title={}::{}\n",
                        severity == advise::Severity::note ? "notice" : name_of(severity), place,
                        finding.code, escaped_for_github(whole_message(finding), false));
  }
  return text;
}

}  // namespace kubestow::report
