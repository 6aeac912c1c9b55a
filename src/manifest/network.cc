#include "manifest/network.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include "network/vpc_cni.h"

namespace kubestow::manifest {
namespace {

std::optional<Cidr> read_cidr(Value text) {
  if (!text) return std::nullopt;
  const std::optional<Cidr> cidr = Cidr::parse(text.string());
  if (!cidr || cidr->prefix_length < 8 || cidr->prefix_length > 29)
    text.fail_expecting("an IPv4 block from /8 to /29, such as 10.0.1.0/24");
  return cidr;
}

void read_setting(const std::string& name, Value variable, NetworkPlugin& plugin, Warnings& warnings) {
  if (!network::is_cni_setting(name)) return;
  if (variable["valueFrom"]) {
    return warnings.add(variable.source(),
                        name + " of aws-node comes from another object, so its default is assumed");
  }
  const Value value = variable["value"];
  if (value.text().empty()) return;
  network::CniSettings unused;
  const std::string_view expected = network::apply_cni_setting(name, value.string(), unused);
  if (expected.empty()) return plugin.settings.set(name, value.string());
  warnings.add(value.source(),
               fmt::format("{} of aws-node is not {}, so the CNI uses its default", name, expected));
}

}  // namespace

bool may_name_eni_config(std::string_view key) {
  const std::string lower = absl::AsciiStrToLower(std::string(key));
  return absl::StrContains(lower, "eniconfig") || absl::StrContains(lower, "eni-config");
}

Subnet read_subnet(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  spec.warn_of_unknown_fields({"zone", "cidr", "vpc"}, warnings);
  object["status"].warn_of_unknown_fields({"availableAddresses"}, warnings);
  Subnet subnet{.name = metadata.name,
                .zone = spec["zone"].string(),
                .vpc = spec["vpc"].string(),
                .cidr = read_cidr(spec["cidr"]),
                .available = object["status"]["availableAddresses"].integer(0, 1 << 24),
                .source = metadata.source};
  if (subnet.cidr && subnet.available > subnet.cidr->size())
    warnings.add(object["status"].source(), "availableAddresses is more than the subnet's cidr holds");
  for (const Value tag : object["metadata"]["labels"].fields()) subnet.tags.set(tag.key(), tag.scalar());
  return subnet;
}

Subnet read_described_subnet(Value item) {
  Subnet subnet{.name = item["SubnetId"].required_string(),
                .zone = item["AvailabilityZone"].required_string(),
                .vpc = item["VpcId"].string(),
                .cidr = read_cidr(item["CidrBlock"]),
                .available = item["AvailableIpAddressCount"].required_integer(0, 1 << 24),
                .source = item.source()};
  for (const Value tag : item["Tags"].items()) subnet.tags.set(tag["Key"].scalar(), tag["Value"].scalar());
  return subnet;
}

std::optional<Cidr> read_overlay_block(Value node_network_config) {
  for (const Value container : node_network_config["status"]["networkContainers"].items()) {
    const std::optional<Cidr> block = Cidr::parse(container["primaryIP"].string());
    if (block && container["type"].text() == "overlay") return block;
  }
  return std::nullopt;
}

void read_cni_settings(Value pod_spec, NetworkPlugin& plugin, Warnings& warnings) {
  std::vector<Value> containers = pod_spec["containers"].map_items([](Value container) { return container; });
  // The pod may also run a network policy agent, whose container has another name.
  if (containers.size() > 1)
    std::erase_if(containers, [](Value container) { return container["name"].text() != "aws-node"; });
  for (const Value container : containers) {
    if (!container["envFrom"].items().empty()) {
      warnings.add(container["envFrom"].source(),
                   "the settings that aws-node takes through envFrom are not read");
    }
    for (const Value variable : container["env"].items())
      read_setting(variable["name"].string(), variable, plugin, warnings);
  }
  const network::CniSettings settings = network::cni_settings(plugin);
  if (settings.custom_networking && !may_name_eni_config(settings.eni_config_annotation)) {
    warnings.add(
        pod_spec.source(),
        fmt::format("the node annotation {} is not read, so each node's ENIConfig is taken from its labels",
                    settings.eni_config_annotation));
  }
}

}  // namespace kubestow::manifest
