#include "network/vpc_cni.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "network/plugins.h"

namespace kubestow::network {
namespace {

const SortedMap<bool CniSettings::*> kSwitches = {
    {"ENABLE_PREFIX_DELEGATION", &CniSettings::prefix_delegation},
    {"AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", &CniSettings::custom_networking},
    {"ENABLE_IPv6", &CniSettings::ipv6},
    {"ENABLE_POD_ENI", &CniSettings::pod_interfaces},
    {"ENABLE_SUBNET_DISCOVERY", &CniSettings::subnet_discovery}};
const SortedMap<int CniSettings::*> kCounts = {{"WARM_ENI_TARGET", &CniSettings::warm_interfaces},
                                               {"WARM_PREFIX_TARGET", &CniSettings::warm_prefixes},
                                               {"WARM_IP_TARGET", &CniSettings::warm_addresses},
                                               {"MINIMUM_IP_TARGET", &CniSettings::minimum_addresses},
                                               {"MAX_ENI", &CniSettings::max_interfaces}};
const SortedMap<std::string CniSettings::*> kKeys = {
    {"ENI_CONFIG_LABEL_DEF", &CniSettings::eni_config_label},
    {"ENI_CONFIG_ANNOTATION_DEF", &CniSettings::eni_config_annotation}};

}  // namespace

bool is_cni_setting(std::string_view name) {
  return kSwitches.contains(name) || kCounts.contains(name) || kKeys.contains(name);
}

std::string_view apply_cni_setting(const std::string& name, const std::string& text, CniSettings& settings) {
  if (const auto* count = kCounts.find(name)) {
    constexpr std::int64_t kLargest = 1'000'000;  // Any larger target fills a node just the same.
    std::int64_t number = 0;
    if (absl::StripAsciiWhitespace(text) != text || !absl::SimpleAtoi(text, &number)) return "a whole number";
    // The plugin takes a negative number as unset.
    if (number >= 0) settings.** count = static_cast<int>(std::min(number, kLargest));
  } else if (const auto* flag = kSwitches.find(name)) {
    // These are the spellings that Go accepts.
    const auto is_among = [&](std::initializer_list<std::string_view> words) {
      return absl::c_linear_search(words, text);
    };
    const bool on = is_among({"1", "t", "T", "true", "True", "TRUE"});
    if (!on && !is_among({"0", "f", "F", "false", "False", "FALSE"})) return "true or false";
    settings.** flag = on;
  } else if (const auto* key = kKeys.find(name)) {
    settings.** key = text;
  }
  return "";
}

CniSettings cni_settings(const NetworkPlugin& aws_node) {
  CniSettings settings;
  for (const auto& [name, text] : aws_node.settings) apply_cni_setting(name, text, settings);
  return settings;
}

CniSettings cni_settings(const Snapshot& snapshot, const Node& node) {
  return runs_plugin(snapshot, node, kAwsNode) ? cni_settings(*find_plugin(snapshot, kAwsNode))
                                               : CniSettings{};
}

void set_cni_setting(Snapshot& snapshot, const std::string& name, const std::string& text) {
  if (find_plugin(snapshot, kAwsNode) == nullptr) snapshot.network_plugins.push_back({std::string(kAwsNode)});
  for (NetworkPlugin& plugin : snapshot.network_plugins) {
    if (plugin.name == kAwsNode) plugin.settings.set(name, text);
  }
}

}  // namespace kubestow::network
