#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "machines/instance_types.h"
#include "model/node.h"

// What the labels and resources of a node say about its platform, its group and its hardware.
namespace kubestow::machines {

inline constexpr std::string_view kGkePoolLabel = "cloud.google.com/gke-nodepool";
inline constexpr std::string_view kAksPoolLabel = "kubernetes.azure.com/agentpool";

// Returns the value of the first node group label that the node has, or "" if it has none.
std::string group_name_of(const Node& node);
// Whether Karpenter has launched the node, or would launch it.
inline bool is_karpenter_node(const Node& node) { return node.labels.contains(label::kNodePool); }
bool is_gke_node(const Node& node);
bool is_aks_node(const Node& node);

// Returns "on-demand", "spot" or "reserved", whichever platform's label says so.
std::string_view capacity_type_of(const Node& node);

// The network modes of AKS, as a node shows them.
enum class AksNetwork : std::uint8_t { node_subnet, overlay, pod_subnet, pod_subnet_blocks, kubenet };
inline constexpr std::string_view kAksPodSubnetLabel = "kubernetes.azure.com/podnetwork-subnet";
AksNetwork aks_network_of(const Node& node);
// Whether the label describes an AKS cluster or its network, rather than one pool or node.
bool is_aks_cluster_label(std::string_view key);
// Returns the pod limit of a pool that sets none.
int default_max_pods(AksNetwork network);

// Adds the labels and taints that GKE or AKS gives to the nodes of this type in the pool, unless the node has
// their keys already. Does nothing for an EC2 type.
void add_platform_labels(const InstanceType& type, const std::string& pool, Node& node);
void add_platform_taints(const InstanceType& type, Node& node);

// The labels with which AWS, Cluster API, GKE and AKS name a node's type of GPU.
inline constexpr std::array<std::string_view, 4> kGpuTypeLabels = {
    "k8s.amazonaws.com/accelerator", "cluster-api/accelerator", "cloud.google.com/gke-accelerator",
    "kubernetes.azure.com/accelerator"};

// Whether the resource is a GPU, or a share of one.
bool is_gpu(std::string_view resource);
bool has_gpus(const Node& node);
bool is_of_gpu_type(const Node& node);
// Whether the node offers no GPU although it is meant to: it is labelled with a type of GPU, or its hardware
// has one and a device plugin reports none. A node without either sign may simply be used for its CPUs.
bool lacks_its_gpus(const Node& node);

}  // namespace kubestow::machines
