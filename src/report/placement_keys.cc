#include "report/placement_keys.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

namespace kubestow::report {
namespace {

constexpr std::string_view kKeysOfFreeEntries =
    "accessModes allocatable capacity labels limits matchLabelKeys matchLabels mismatchLabelKeys "
    "namespaces nodeSelector requests values zones";
constexpr std::string_view kPlacementKeys =
    "affinity apiVersion claimName containerPort containers effect hostNetwork hostPort image "
    "initContainers instanceType key kind labelSelector matchExpressions matchFields maxSize maxSkew "
    "maxSurge maxUnavailable metadata minAvailable minDomains minSize name namespace namespaceSelector "
    "nodeAffinity nodeAffinityPolicy nodeName nodeSelectorTerms nodeTaintsPolicy operator "
    "persistentVolumeClaim podAffinity podAffinityTerm podAntiAffinity ports preference "
    "preferredDuringSchedulingIgnoredDuringExecution priorityClassName protocol replicas "
    "requiredDuringSchedulingIgnoredDuringExecution resourceClaimName resourceClaimTemplateName "
    "resourceClaims resources rollingUpdate schedulingGates selector spec status storageClassName "
    "strategy taints template tolerations topologyKey topologySpreadConstraints type updateStrategy "
    "volumeBindingMode volumeClaimTemplates volumes weight whenUnsatisfiable";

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

bool opens_free_entries(std::string_view line) {
  const std::size_t colon = end_of_key(line, 0);
  return colon != std::string_view::npos && is_among(kKeysOfFreeEntries, key_before(line, colon));
}

bool is_plain_entry(std::string_view line) {
  line = line.substr(0, line.find(" #"));
  return line.find_first_of("{[|>") == std::string_view::npos &&
         !line.substr(0, line.find_last_not_of(' ') + 1).ends_with(':');
}

std::string_view up_to_other_field(std::string_view line) {
  if (line.find_first_not_of(" {}[],") == std::string_view::npos) return line;
  line = line.substr(0, line.find(" #"));
  if (end_of_key(line, 0) == std::string_view::npos) return {};
  // Free entries in flow style last until their bracket closes.
  int free_depth = 0;
  bool free_is_next = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if ((letter == '{' || letter == '[') && (free_is_next || free_depth > 0)) ++free_depth;
    if ((letter == '}' || letter == ']') && free_depth > 0) --free_depth;
    if (letter != ' ') free_is_next = false;
    if (letter != ':' || free_depth > 0 || end_of_key(line, at) != at) continue;
    const std::string_view key = key_before(line, at);
    free_is_next = is_among(kKeysOfFreeEntries, key);
    if (!free_is_next && !is_among(kPlacementKeys, key))
      return line.substr(0, line.find_last_of(" {[,", at) + 1);
  }
  return line;
}

}  // namespace kubestow::report
