#include "machines/karpenter_types.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace kubestow::machines {
namespace {

OfferedType& add_offered(const InstanceType& type, ProviderTypes& provider) {
  return provider.types.emplace_back(OfferedType{
      &type,
      {{std::string(label::kInstanceType), type.name}, {std::string(label::kArch), type.architecture}}});
}

ProviderTypes with_keys(ProviderTypes provider) {
  provider.keys = {std::string(label::kInstanceType), std::string(label::kArch)};
  for (const OfferedType& offered : provider.types) {
    for (const auto& [key, value] : offered.labels) provider.keys.insert(key);
  }
  return provider;
}

bool is_offered_in_auto_mode(const InstanceType& type) {
  return type.vcpus >= 2 && !type.name.ends_with(".nano") && !type.name.ends_with(".micro") &&
         !type.name.ends_with(".small");
}

ProviderTypes ec2_types(NodeClassProvider kind) {
  const bool is_auto_mode = kind == NodeClassProvider::eks_auto_mode;
  const std::string domain = is_auto_mode ? "eks.amazonaws.com" : "karpenter.k8s.aws";
  const std::string prefix = domain + "/instance-";
  ProviderTypes provider{
      .on_request = {{prefix + "tenancy", Operator::in, {"default", "dedicated"}}},
      .unrecorded = {{prefix + "nitro-enclaves-supported", Operator::in, {"true", "false"}}}};
  for (const InstanceType& type : instance_types(Cloud::aws)) {
    const Ec2Attributes* attributes = find_ec2_attributes(type.name);
    if (attributes == nullptr || (is_auto_mode && !is_offered_in_auto_mode(type))) continue;
    OfferedType& offered = add_offered(type, provider);
    const std::pair<std::string, std::string> parts = absl::StrSplit(type.name, '.');
    Labels labels = attributes->labels;
    labels.override_with({{"family", parts.first},
                          {"size", parts.second},
                          {"capability-flex", absl::StrContains(parts.first, "-flex") ? "true" : "false"},
                          {"cpu", std::to_string(type.vcpus)},
                          {"memory", std::to_string(type.memory_mib)}});
    for (const auto& [key, value] : labels) offered.labels.set(prefix + key, value);
    offered.is_exotic =
        parts.second.starts_with("metal") || type.gpus > 0 || labels.contains("accelerator-name");
  }
  return with_keys(std::move(provider));
}

// Karpenter leaves out small, constrained and confidential sizes, and GPUs for which it has no driver.
bool is_offered_on_azure(const InstanceType& type) {
  constexpr int kLeastMib = 3072;  // 3.5 GiB, as the table cuts it
  return type.vcpus >= 2 && type.memory_mib >= kLeastMib && !absl::StrContains(type.name, '-') &&
         !type.name.starts_with("Standard_DC") && !type.name.starts_with("Standard_EC") &&
         (type.gpus == 0 || !type.gpu_vendor.empty());
}

// A name such as Standard_NC24ads_A100_v4 has a size, perhaps an accelerator, and perhaps a version.
Labels azure_sku_labels(const InstanceType& type) {
  const std::vector<std::string> parts = absl::StrSplit(type.name, '_');
  std::string series = parts.at(1);
  std::erase_if(series, [](unsigned char letter) { return absl::ascii_isdigit(letter); });
  Labels labels = {{"name", type.name},
                   {"family", series.substr(0, 1)},
                   {"version", "1"},
                   {"cpu", std::to_string(type.vcpus)},
                   {"memory", std::to_string(type.memory_mib)},
                   {"gpu-count", std::to_string(type.gpus)}};
  if (type.gpus > 0) labels.set("gpu-manufacturer", type.gpu_vendor);
  for (std::size_t index = 2; index < parts.size(); ++index) {
    if (parts[index].size() == 2 && absl::AsciiStrToLower(parts[index]).starts_with('v')) {
      labels.set("version", parts[index].substr(1));
      series += "_" + parts[index];
    } else if (type.gpus > 0) {
      labels.set("gpu-name", parts[index]);
    }
  }
  labels.set("series", series);
  return labels;
}

ProviderTypes azure_types() {
  const std::string prefix = "karpenter.azure.com/sku-";
  ProviderTypes provider{.on_request = {{"kubernetes.azure.com/mode", Operator::in, {"user", "system"}}},
                         .unrecorded = {{prefix + "networking-accelerated", Operator::in, {"true", "false"}},
                                        {prefix + "storage-premium-capable", Operator::in, {"true", "false"}},
                                        {prefix + "hyperv-generation", Operator::in, {"2", "1"}},
                                        {prefix + "storage-ephemeralos-maxsize", Operator::exists, {}}}};
  for (const InstanceType& type : instance_types(Cloud::azure)) {
    if (!is_offered_on_azure(type)) continue;
    OfferedType& offered = add_offered(type, provider);
    for (const auto& [key, value] : azure_sku_labels(type)) offered.labels.set(prefix + key, value);
    offered.labels.set("kubernetes.azure.com/sku-cpu", std::to_string(type.vcpus));
    offered.labels.set("kubernetes.azure.com/sku-memory", std::to_string(type.memory_mib));
  }
  return with_keys(std::move(provider));
}

}  // namespace

const ProviderTypes& karpenter_types(NodeClassProvider provider) {
  if (provider == NodeClassProvider::aws) {
    static const ProviderTypes kAws = ec2_types(provider);
    return kAws;
  }
  if (provider == NodeClassProvider::eks_auto_mode) {
    static const ProviderTypes kAutoMode = ec2_types(provider);
    return kAutoMode;
  }
  if (provider == NodeClassProvider::azure) {
    static const ProviderTypes kAzure = azure_types();
    return kAzure;
  }
  static const ProviderTypes kNone;
  return kNone;
}

Labels capacity_type_labels(NodeClassProvider provider, std::string_view capacity_type) {
  Labels labels = {{std::string(label::kCapacityType), std::string(capacity_type)}};
  if (provider == NodeClassProvider::azure) {
    for (const char* key : {"kubernetes.azure.com/priority", "kubernetes.azure.com/scalesetpriority"})
      labels.set(key, capacity_type == kSpot ? "spot" : "regular");
  }
  return labels;
}

}  // namespace kubestow::machines
