#include "report/placement_keys.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

namespace kubestow::report {
namespace {

constexpr std::string_view kRuleKeys =
    "affinity allocatable labelSelector labels limits matchExpressions matchLabels namespaceSelector "
    "nodeAffinity nodeSelector podAffinity podAntiAffinity requests resources rollingUpdate selector taints "
    "tolerations topologySpreadConstraints";
constexpr std::string_view kHarmlessKeys =
    "accessModes apiVersion containerPort containers hostNetwork hostPort image initContainers instanceType "
    "kind "
    "maxSize maxSkew maxSurge maxUnavailable metadata minAvailable minSize name namespace nodeName ports "
    "priorityClassName replicas spec status storageClassName strategy template topologyKey type "
    "updateStrategy "
    "volumeBindingMode whenUnsatisfiable zones";

bool is_among(std::string_view keys, std::string_view key) {
  return absl::c_linear_search(absl::StrSplit(absl::string_view(keys.data(), keys.size()), ' '),
                               absl::string_view(key.data(), key.size()));
}

// Returns the position of the next colon that ends a key. One within a value, as in "app:1", does not.
std::size_t end_of_key(std::string_view line, std::size_t from) {
  for (std::size_t at = line.find(':', from); at != std::string_view::npos; at = line.find(':', at + 1)) {
    if (at + 1 == line.size() || line[at + 1] == ' ' || (at > 0 && line[at - 1] == '"')) return at;
  }
  return std::string_view::npos;
}

// Returns the key that ends at the colon, without its quotes.
std::string_view key_before(std::string_view line, std::size_t colon) {
  std::string_view key = line.substr(0, colon);
  key.remove_prefix(key.find_last_of(" {[,") + 1);
  return key.size() > 1 && (key[0] == '"' || key[0] == '\'') ? key.substr(1, key.size() - 2) : key;
}

}  // namespace

bool opens_placement_rule(std::string_view line) {
  const std::size_t colon = end_of_key(line, 0);
  return colon != std::string_view::npos && is_among(kRuleKeys, key_before(line, colon));
}

std::string_view up_to_other_field(std::string_view line) {
  if (line.find_first_not_of(" {}[],") == std::string_view::npos) return line;
  line = line.substr(0, line.find(" #"));
  if (end_of_key(line, 0) == std::string_view::npos) return {};
  // A rule in flow style lasts until its bracket closes.
  int depth_in_rule = 0;
  bool rule_is_next = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if ((letter == '{' || letter == '[') && (rule_is_next || depth_in_rule > 0)) ++depth_in_rule;
    if ((letter == '}' || letter == ']') && depth_in_rule > 0) --depth_in_rule;
    if (letter != ' ') rule_is_next = false;
    if (letter != ':' || depth_in_rule > 0 || end_of_key(line, at) != at) continue;
    const std::string_view key = key_before(line, at);
    rule_is_next = is_among(kRuleKeys, key);
    if (!rule_is_next && !is_among(kHarmlessKeys, key))
      return line.substr(0, line.find_last_of(" {[,", at) + 1);
  }
  return line;
}

}  // namespace kubestow::report
