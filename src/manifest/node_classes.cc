#include "manifest/node_classes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "model/limits.h"

namespace kubestow::manifest {
namespace {

// Karpenter takes a CEL expression in place of some numbers.
void warn_of_expression(Value value, Warnings& warnings) {
  warnings.add(value.source(),
               fmt::format("the kubelet's setting for {} is no number, and expressions are not "
                           "evaluated, so the default is assumed",
                           value.key()));
}

Quantity read_node_amount(Value value) {
  const Quantity amount = read_quantity(value);
  if (amount.in_units() > limit::kRequestAmount) value.fail_past_limit("is more than 1Pi");
  return amount;
}

ResourceList read_reserved(Value map, Warnings& warnings) {
  ResourceList reserved;
  for (const Value field : map.fields()) {
    if (field.type() == ValueType::text && !Quantity::parse(field.text())) {
      warn_of_expression(field, warnings);
    } else {
      reserved.set(field.key(), read_node_amount(field));
    }
  }
  return reserved;
}

EvictionThreshold read_eviction_threshold(Value value) {
  const std::string text = value.scalar();
  if (!text.ends_with('%')) return {.bytes = read_node_amount(value).in_units()};
  double percent = 0;
  if (!absl::SimpleAtod(text.substr(0, text.size() - 1), &percent) || !(percent >= 0 && percent <= 100))
    value.fail_expecting("a quantity, or a percentage such as 5%");
  // The kubelet takes 100% to mean no threshold.
  return {.percent = percent < 100 ? percent : 0};
}

KubeletSettings read_kubelet(Value kubelet, Warnings& warnings) {
  kubelet.warn_of_unknown_fields(
      {"clusterDNS", "cpuCFSQuota", "evictionHard", "evictionMaxPodGracePeriod", "evictionSoft",
       "evictionSoftGracePeriod", "imageGCHighThresholdPercent", "imageGCLowThresholdPercent", "kubeReserved",
       "maxPods", "podsPerCore", "systemReserved"},
      warnings);
  KubeletSettings settings{.pods_per_core = kubelet["podsPerCore"].integer().value_or(0),
                           .kube_reserved = read_reserved(kubelet["kubeReserved"], warnings),
                           .system_reserved = read_reserved(kubelet["systemReserved"], warnings)};
  const Value max_pods = kubelet["maxPods"];
  if (int number = 0; max_pods.type() != ValueType::text) {
    settings.max_pods = max_pods.integer();
  } else if (absl::SimpleAtoi(max_pods.string(), &number) && number >= 0) {
    settings.max_pods = number;
  } else {
    warn_of_expression(max_pods, warnings);
  }
  for (const Value signal : kubelet["evictionHard"].fields())
    settings.eviction_hard.set(signal.key(), read_eviction_threshold(signal));
  return settings;
}

// Returns the size of the volume that holds the kubelet's files, if the mappings state it.
std::optional<Quantity> read_root_volume(Value mappings, const NodeClass& node_class) {
  const std::string_view device = node_class.image_family == "bottlerocket" ? "/dev/xvdb"
                                  : node_class.is_windows()                 ? "/dev/sda1"
                                                                            : "/dev/xvda";
  std::optional<Quantity> size;
  for (const Value mapping : mappings.items()) {
    const Value stated = mapping["ebs"]["volumeSize"];
    if (stated && mapping["rootVolume"].boolean()) return read_node_amount(stated);
    if (node_class.image_family == "custom" || mapping["deviceName"].text() == device)
      size = stated ? std::optional(read_node_amount(stated)) : std::nullopt;
  }
  return size;
}

void read_aws_subnets(Value object, NodeClass& node_class) {
  node_class.subnet_terms = object["spec"]["subnetSelectorTerms"].map_items([](Value item) {
    NodeClass::SubnetTerm term{item["id"].string()};
    for (const Value tag : item["tags"].fields())
      term.tags.require(tag.key(), tag.scalar() == "*" ? Operator::exists : Operator::in, tag.scalar());
    return term;
  });
  node_class.subnets = object["status"]["subnets"].map_items([](Value item) {
    return NodeClass::ResolvedSubnet{item["id"].string(), item["zone"].required_string(),
                                     item["zoneID"].string()};
  });
}

void read_ec2_node_class(Value object, NodeClass& node_class, Warnings& warnings) {
  const Value spec = object["spec"];
  node_class.image_family = absl::AsciiStrToLower(spec["amiFamily"].string());
  for (const Value term : spec["amiSelectorTerms"].items()) {
    const std::string alias = term["alias"].string();
    if (node_class.image_family.empty()) node_class.image_family = alias.substr(0, alias.find('@'));
  }
  node_class.kubelet = read_kubelet(spec["kubelet"], warnings);
  node_class.disk = read_root_volume(spec["blockDeviceMappings"], node_class);
  node_class.uses_local_disks = spec["instanceStorePolicy"].choice<bool>({{"", false}, {"RAID0", true}});
  for (const Value image : object["status"]["amis"].items()) {
    for (const Value requirement : image["requirements"].items()) {
      if (requirement["key"].text() != label::kArch) continue;
      for (std::string& each : requirement["values"].strings())
        node_class.architectures.push_back(std::move(each));
    }
  }
  node_class.reservations = object["status"]["capacityReservations"].map_items([](Value item) {
    return NodeClass::Reservation{item["instanceType"].string(), item["availabilityZone"].string()};
  });
}

void read_aks_node_class(Value spec, NodeClass& node_class) {
  node_class.image_family = absl::AsciiStrToLower(spec["imageFamily"].string());
  node_class.kubelet.max_pods = spec["maxPods"].integer(10, 250);
  if (const std::optional<int> gigabytes = spec["osDiskSizeGB"].integer(30, 2048))
    node_class.disk = Quantity::units(*gigabytes * std::int64_t{1'000'000'000});
  if (const std::string id = spec["vnetSubnetID"].string(); !id.empty())
    node_class.subnet_terms.push_back({id.substr(id.rfind('/') + 1)});
}

}  // namespace

NodeClassProvider node_class_provider(std::string_view group, std::string_view kind) {
  if (kind == "EC2NodeClass") return NodeClassProvider::aws;
  if (kind == "AKSNodeClass") return NodeClassProvider::azure;
  return kind == "NodeClass" && group == "eks.amazonaws.com" ? NodeClassProvider::eks_auto_mode
                                                             : NodeClassProvider::other;
}

NodeClass read_node_class(Value object, NodeClassProvider provider, const Metadata& metadata,
                          Warnings& warnings) {
  NodeClass node_class{
      .name = metadata.name, .provider = provider, .trouble = read_karpenter_trouble(object, metadata)};
  if (provider == NodeClassProvider::azure) {
    read_aks_node_class(object["spec"], node_class);
    return node_class;
  }
  read_aws_subnets(object, node_class);
  if (provider == NodeClassProvider::aws) {
    read_ec2_node_class(object, node_class, warnings);
  } else if (const Value size = object["spec"]["ephemeralStorage"]["size"]) {
    node_class.disk = read_node_amount(size);
  }
  return node_class;
}

std::string read_karpenter_trouble(Value object, const Metadata& metadata) {
  if (metadata.deleting) return "is being deleted";
  const std::optional<Value> ready = find_condition(object["status"], "Ready");
  if (!ready || (*ready)["status"].scalar() == "True") return "";
  const std::string reason = (*ready)["reason"].string();
  return reason.empty() ? "is not ready" : "is not ready (" + reason + ")";
}

}  // namespace kubestow::manifest
