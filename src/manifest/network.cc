#include "manifest/network.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace kubestow::manifest {
namespace {

constexpr std::string_view kPodUseTag = "kubernetes.io/role/cni";

PodUse read_pod_use(Value tag) { return tag.scalar() == "0" ? PodUse::excluded : PodUse::offered; }

std::optional<Cidr> read_cidr(Value text) {
  if (!text) return std::nullopt;
  const std::optional<Cidr> cidr = Cidr::parse(text.string());
  if (!cidr || cidr->prefix_length < 8 || cidr->prefix_length > 29)
    text.fail_expecting("an IPv4 block from /8 to /29, such as 10.0.1.0/24");
  return cidr;
}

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

void read_setting(const std::string& name, Value variable, CniSettings& settings, Warnings& warnings) {
  if (!is_cni_setting(name)) return;
  if (variable["valueFrom"]) {
    return warnings.add(variable.source(),
                        name + " of aws-node comes from another object, so its default is assumed");
  }
  const Value value = variable["value"];
  const std::string text = value.string();
  if (text.empty()) return;
  const auto keep_default = [&](const char* expected) {
    warnings.add(value.source(),
                 fmt::format("{} of aws-node is not {}, so the CNI uses its default", name, expected));
  };
  if (const auto* count = kCounts.find(name)) {
    constexpr std::int64_t kLargest = 1'000'000;  // Any larger target fills a node just the same.
    std::int64_t number = 0;
    if (absl::StripAsciiWhitespace(text) != text || !absl::SimpleAtoi(text, &number))
      return keep_default("a whole number");
    // The plugin takes a negative number as unset.
    if (number >= 0) settings.** count = static_cast<int>(std::min(number, kLargest));
  } else if (const auto* flag = kSwitches.find(name)) {
    // These are the spellings that Go accepts.
    const auto is_among = [&](std::initializer_list<std::string_view> words) {
      return absl::c_linear_search(words, text);
    };
    const bool on = is_among({"1", "t", "T", "true", "True", "TRUE"});
    if (!on && !is_among({"0", "f", "F", "false", "False", "FALSE"})) return keep_default("true or false");
    settings.** flag = on;
  } else {
    settings.**kKeys.find(name) = text;
  }
}

}  // namespace

bool is_cni_setting(std::string_view name) {
  return kSwitches.contains(name) || kCounts.contains(name) || kKeys.contains(name);
}

bool may_name_eni_config(std::string_view key) {
  const std::string lower = absl::AsciiStrToLower(std::string(key));
  return absl::StrContains(lower, "eniconfig") || absl::StrContains(lower, "eni-config");
}

Subnet read_subnet(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  spec.warn_of_unknown_fields({"zone", "cidr", "vpc"}, warnings);
  object["status"].warn_of_unknown_fields({"availableAddresses"}, warnings);
  Subnet subnet{.name = metadata.name,
                .zone = spec["zone"].required_string(),
                .vpc = spec["vpc"].string(),
                .cidr = read_cidr(spec["cidr"]),
                .available = object["status"]["availableAddresses"].integer(0, 1 << 24),
                .source = metadata.source};
  if (subnet.cidr && subnet.available > subnet.cidr->size())
    warnings.add(object["status"].source(), "availableAddresses is more than the subnet's cidr holds");
  if (const Value tag = object["metadata"]["labels"][kPodUseTag]) subnet.pod_use = read_pod_use(tag);
  return subnet;
}

Subnet read_described_subnet(Value item) {
  Subnet subnet{.name = item["SubnetId"].required_string(),
                .zone = item["AvailabilityZone"].required_string(),
                .vpc = item["VpcId"].string(),
                .cidr = read_cidr(item["CidrBlock"]),
                .available = item["AvailableIpAddressCount"].required_integer(0, 1 << 24),
                .source = item.source()};
  for (const Value tag : item["Tags"].items()) {
    if (tag["Key"].scalar() == "Name") subnet.alias = tag["Value"].scalar();
    if (tag["Key"].scalar() == kPodUseTag) subnet.pod_use = read_pod_use(tag["Value"]);
  }
  return subnet;
}

CniSettings read_cni_settings(Value pod_spec, Warnings& warnings) {
  std::vector<Value> containers = pod_spec["containers"].map_items([](Value container) { return container; });
  // The pod may also run a network policy agent, whose container has another name.
  if (containers.size() > 1)
    std::erase_if(containers, [](Value container) { return container["name"].text() != "aws-node"; });
  CniSettings settings;
  for (const Value container : containers) {
    if (!container["envFrom"].items().empty()) {
      warnings.add(container["envFrom"].source(),
                   "the settings that aws-node takes through envFrom are not read");
    }
    for (const Value variable : container["env"].items())
      read_setting(variable["name"].string(), variable, settings, warnings);
  }
  if (settings.custom_networking && !may_name_eni_config(settings.eni_config_annotation)) {
    warnings.add(
        pod_spec.source(),
        fmt::format("the node annotation {} is not read, so each node's ENIConfig is taken from its labels",
                    settings.eni_config_annotation));
  }
  return settings;
}

}  // namespace kubestow::manifest
