#include "manifest/autoscaler_status.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "manifest/yaml_reader.h"

namespace kubestow::manifest {
namespace {

// Returns the number that follows `key` in a line such as "(minSize=1, maxSize=10)".
int number_after(absl::string_view line, const std::string& key) {
  const std::size_t at = line.find(key + "=");
  const absl::string_view rest = at == absl::string_view::npos ? "" : line.substr(at + key.size() + 1);
  int number = 0;
  if (!absl::SimpleAtoi(rest.substr(0, rest.find_first_not_of("0123456789")), &number))
    throw InputError("a node group has no " + key);
  return number;
}

std::vector<ReportedGroup> groups_of_status_text(const std::string& text) {
  std::vector<ReportedGroup> groups;
  std::string name;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (absl::ConsumePrefix(&line, "Name:")) {
      name = std::string(absl::StripAsciiWhitespace(line));
    } else if (!name.empty() && absl::ConsumePrefix(&line, "Health:")) {
      groups.push_back({name, number_after(line, "cloudProviderTarget"), number_after(line, "minSize"),
                        number_after(line, "maxSize")});
    } else if (!groups.empty() && absl::ConsumePrefix(&line, "ScaleUp:")) {
      groups.back().is_backed_off = absl::StartsWith(absl::StripAsciiWhitespace(line), "Backoff");
    }
  }
  return groups;
}

std::vector<ReportedGroup> groups_of_status_yaml(const std::string& text) {
  std::vector<ReportedGroup> groups;
  read_yaml(text, nullptr, [&](Value status) {
    for (const Value group : status["nodeGroups"].items()) {
      const Value health = group["health"];
      groups.push_back({group["name"].required_string(), health["cloudProviderTarget"].integer().value_or(0),
                        health["minSize"].integer().value_or(0), health["maxSize"].required_integer(0),
                        group["scaleUp"]["status"].text() == "Backoff"});
    }
  });
  return groups;
}

}  // namespace

std::vector<ReportedGroup> read_autoscaler_status(Value config_map, Warnings& warnings) {
  const Value status = config_map["data"]["status"];
  const std::string text = status.string();
  try {
    std::vector<ReportedGroup> groups = text.starts_with("Cluster-autoscaler status at")
                                            ? groups_of_status_text(text)
                                            : groups_of_status_yaml(text);
    for (ReportedGroup& group : groups) group.source = status.source();
    return groups;
  } catch (const InputError& error) {
    warnings.add(
        status.source(),
        "the autoscaler's status cannot be read, so it sets no limit on node groups: " + error.cause());
    return {};
  }
}

}  // namespace kubestow::manifest
