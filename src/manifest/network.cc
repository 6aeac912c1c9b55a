#include "manifest/network.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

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

void read_setting(const std::string& name, Value variable, CniSettings& settings, Warnings& warnings) {
  if (!is_cni_setting(name)) return;
  if (variable["valueFrom"]) {
    return warnings.add(variable.source(),
                        name + " of aws-node comes from another object, so its default is assumed");
  }
  const Value value = variable["value"];
  const std::string text = value.string();
  if (text.empty()) return;
  if (const auto* count = kCounts.find(name)) {
    constexpr int kLargest = 1'000'000;
    int number = 0;
    if (!absl::SimpleAtoi(text, &number) || number > kLargest)
      value.fail_expecting("a whole number up to 1000000 for " + name);
    if (number >= 0) settings.** count = number;  // The plugin takes a negative number as unset.
  } else if (const auto* flag = kSwitches.find(name)) {
    // These are the spellings that Go accepts.
    const std::string word = absl::AsciiStrToLower(text);
    const bool on = word == "true" || word == "t" || word == "1";
    if (!on && word != "false" && word != "f" && word != "0")
      value.fail_expecting("true or false for " + name);
    settings.** flag = on;
  } else {
    settings.eni_config_label = text;
  }
}

}  // namespace

bool is_cni_setting(std::string_view name) {
  return kSwitches.contains(name) || kCounts.contains(name) || name == "ENI_CONFIG_LABEL_DEF";
}

Subnet read_subnet(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  spec.warn_of_unknown_fields({"zone", "cidr"}, warnings);
  object["status"].warn_of_unknown_fields({"availableAddresses"}, warnings);
  Subnet subnet{.name = metadata.name,
                .zone = spec["zone"].required_string(),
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
  return settings;
}

}  // namespace kubestow::manifest
