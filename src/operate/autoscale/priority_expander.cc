#include "operate/autoscale/priority_expander.h"

#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include "manifest/yaml_reader.h"

namespace kubestow::operate {
namespace {

constexpr const char* kPriorityConfigMap = "cluster-autoscaler-priority-expander";

// The text maps each priority to a list of regular expressions, which may match any part of a group's name.
// Throws InputError.
std::map<std::string, int> rank_groups(const std::string& text, const AutoscalerSnapshot& scan) {
  std::map<std::int64_t, std::vector<std::string>> groups_by_priority;
  const auto file = std::make_shared<const std::string>("priorities");
  manifest::read_yaml(text, file, [&](manifest::Value document) {
    for (const manifest::Value entry : document.fields()) {
      std::int64_t priority = 0;
      if (!absl::SimpleAtoi(std::string(entry.key()), &priority))
        entry.fail("a priority must be a whole number");
      std::vector<std::string>& groups = groups_by_priority[priority];
      for (const manifest::Value pattern : entry.items()) {
        const RE2 expression(std::string(pattern.scalar()), RE2::Quiet);
        if (!expression.ok()) pattern.fail(expression.error());
        for (const auto& [name, group] : scan.groups) {
          // Cluster Autoscaler's name for a Cluster API group begins with its kind.
          const bool has_namespace = name.find('/') != std::string::npos;
          if (RE2::PartialMatch(name, expression) ||
              (has_namespace && RE2::PartialMatch("MachineDeployment/" + name, expression)))
            groups.push_back(name);
        }
      }
    }
  });
  if (groups_by_priority.empty()) throw InputError("it has no priorities");
  std::map<std::string, int> ranks;
  int rank = 0;
  for (const auto& [priority, groups] : groups_by_priority) {
    ++rank;
    for (const std::string& name : groups) ranks[name] = rank;
  }
  return ranks;
}

}  // namespace

std::map<std::string, int> read_group_priorities(LeaderTerm& term, AutoscalerSnapshot& scan) {
  const kube::ApiReply reply = term.client.call(
      {.path = kube::api_path("v1", "configmaps", term.settings.ns, kPriorityConfigMap)}, term.stop_token());
  try {
    if (reply.status == 403 || reply.status == 404) throw InputError(reply.error_message());
    return rank_groups(reply.json().value("/data/priorities"_json_pointer, ""), scan);
  } catch (const InputError& error) {
    scan.warnings.push_back(std::string("no group is preferred, since the ConfigMap ") + kPriorityConfigMap +
                            " cannot be used: " + error.what());
    return {};
  }
}

}  // namespace kubestow::operate
