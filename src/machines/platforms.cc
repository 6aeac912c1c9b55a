#include "machines/platforms.h"

#include <absl/algorithm/container.h>

namespace kubestow::machines {

std::string group_name_of(const Node& node) {
  static constexpr std::array<std::string_view, 8> kGroupLabels = {label::kNodeGroup,
                                                                   label::kNodePool,
                                                                   "eks.amazonaws.com/nodegroup",
                                                                   "alpha.eksctl.io/nodegroup-name",
                                                                   kGkePoolLabel,
                                                                   kAksPoolLabel,
                                                                   "agentpool",
                                                                   "kops.k8s.io/instancegroup"};
  for (const std::string_view key : kGroupLabels) {
    if (const std::string* name = node.labels.find(key)) return *name;
  }
  return {};
}

bool is_gke_node(const Node& node) { return node.labels.contains(kGkePoolLabel); }

bool is_aks_node(const Node& node) {
  return node.labels.contains(kAksPoolLabel) || node.labels.contains("kubernetes.azure.com/cluster") ||
         node.labels.contains("karpenter.azure.com/aksnodeclass");
}

std::string_view capacity_type_of(const Node& node) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kSpotLabels = {{
      {label::kCapacityType, "spot"},
      {"eks.amazonaws.com/capacityType", "SPOT"},
      {"node.kubernetes.io/lifecycle", "spot"},
      {"cloud.google.com/gke-spot", "true"},
      {"cloud.google.com/gke-preemptible", "true"},
      {"cloud.google.com/gke-provisioning", "spot"},
      {"cloud.google.com/gke-provisioning", "preemptible"},
      {"kubernetes.azure.com/priority", "spot"},
      {"kubernetes.azure.com/scalesetpriority", "spot"},
  }};
  if (node.labels.value_or(label::kCapacityType) == kReserved) return kReserved;
  const bool is_spot = absl::c_any_of(
      kSpotLabels, [&](const auto& each) { return node.labels.value_or(each.first) == each.second; });
  return is_spot ? kSpot : kOnDemand;
}

AksNetwork aks_network_of(const Node& node) {
  const std::string type = node.labels.value_or("kubernetes.azure.com/podnetwork-type");
  if (type == "overlay" || node.labels.value_or("kubernetes.azure.com/azure-cni-overlay") == "true")
    return AksNetwork::overlay;
  if (type == "vnetblock") return AksNetwork::pod_subnet_blocks;
  if (!node.labels.value_or(kAksPodSubnetLabel).empty()) return AksNetwork::pod_subnet;
  return node.pod_cidr ? AksNetwork::kubenet : AksNetwork::node_subnet;
}

bool is_aks_cluster_label(std::string_view key) {
  constexpr std::string_view kDomain = "kubernetes.azure.com/";
  if (!key.starts_with(kDomain)) return false;
  key.remove_prefix(kDomain.size());
  return key == "cluster" || key == "azure-cni-overlay" || key == "ebpf-dataplane" ||
         key.starts_with("podnetwork-");
}

int default_max_pods(AksNetwork network) {
  if (network == AksNetwork::overlay) return 250;
  return network == AksNetwork::node_subnet ? 30 : 110;
}

void add_platform_labels(const InstanceType& type, const std::string& pool, Node& node) {
  if (type.cloud == Cloud::gcp) {
    node.labels.set_if_absent(kGkePoolLabel, pool);
    const std::string family = type.name.substr(0, type.name.find('-'));
    node.labels.set("cloud.google.com/machine-family", family == "custom" ? "n1" : family);
    if (type.gpus > 0) node.labels.set("cloud.google.com/gke-accelerator", type.gpu_model);
  } else if (type.cloud == Cloud::azure) {
    node.labels.set_if_absent(kAksPoolLabel, pool);
    node.labels.set_if_absent("agentpool", pool);
    node.labels.set_if_absent("kubernetes.azure.com/mode", "user");
    if (type.gpu_vendor == "nvidia") node.labels.set("kubernetes.azure.com/accelerator", "nvidia");
  }
}

void add_platform_taints(const InstanceType& type, Node& node) {
  const auto add = [&](const std::string& key, const char* value) {
    if (!node.has_taint(key)) node.taints.push_back({key, value});
  };
  if (type.cloud == Cloud::gcp && has_gpus(node)) add("nvidia.com/gpu", "present");
  if (type.cloud == Cloud::gcp && type.architecture == "arm64") add(std::string(label::kArch), "arm64");
  if (type.cloud == Cloud::azure && capacity_type_of(node) == kSpot)
    add("kubernetes.azure.com/scalesetpriority", "spot");
}

bool is_gpu(std::string_view resource) {
  return resource.ends_with("/gpu") || resource.starts_with("nvidia.com/") ||
         resource.starts_with("gpu.intel.com/") || resource == "habana.ai/gaudi" ||
         resource == "microsoft.com/directx";
}

bool has_gpus(const Node& node) {
  return absl::c_any_of(node.allocatable, [](const ResourceList::Entry& entry) {
    return is_gpu(entry.first) && Quantity() < entry.second;
  });
}

bool is_of_gpu_type(const Node& node) {
  const InstanceType* type = find_instance_type(node.labels.value_or(label::kInstanceType));
  return type != nullptr && type->gpus > 0;
}

bool lacks_its_gpus(const Node& node) {
  // GPUs that a DRA driver offers are no allocatable resource.
  if (has_gpus(node) || node.labels.value_or("cloud.google.com/gke-gpu-dra-driver") == "true") return false;
  // Inferentia and Trainium nodes carry the AWS label too, but have no GPU.
  const bool has_other_device = absl::c_any_of(node.allocatable, [](const ResourceList::Entry& entry) {
    return entry.first.starts_with("aws.amazon.com/");
  });
  if (!has_other_device &&
      absl::c_any_of(kGpuTypeLabels, [&](std::string_view key) { return node.labels.contains(key); }))
    return true;
  return absl::c_any_of(node.allocatable,
                        [](const ResourceList::Entry& entry) { return is_gpu(entry.first); }) &&
         is_of_gpu_type(node);
}

}  // namespace kubestow::machines
