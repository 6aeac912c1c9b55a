#pragma once

#include "machines/instance_types.h"
#include "model/karpenter.h"

// Estimates of what a node of some type offers, after what its platform reserves. docs/instance-types.md has
// the formulas. A live node's own figures are better than any of these.
namespace kubestow::machines {

// A node's `status.capacity` and `status.allocatable`.
struct NodeSize {
  ResourceList capacity;
  ResourceList allocatable;
};

// Follows Karpenter's AWS provider. The default node class stands for the EKS image with default settings.
// `seen_memory` is the memory capacity that a node of the type has reported, which replaces the estimate.
NodeSize eks_node_size(const InstanceType& type, const NodeClass& node_class = {},
                       std::optional<Quantity> seen_memory = std::nullopt);
// Follows GKE's autoscaler, for a boot disk of the default size.
NodeSize gke_node_size(const InstanceType& type, int max_pods);
// Follows the documentation of AKS's own node pools.
NodeSize aks_node_size(const InstanceType& type, int max_pods);
// Follows Karpenter's Azure provider, which reserves memory as AKS did before 1.29. `default_max_pods`
// applies if the node class sets no limit.
NodeSize azure_karpenter_node_size(const InstanceType& type, const NodeClass& node_class,
                                   int default_max_pods);

// Returns the most volumes that the cloud's disk driver attaches to the type, by driver. The result is empty
// for EC2, where the limit depends on the node's network interfaces.
SortedMap<int> attach_limits(const InstanceType& type);

}  // namespace kubestow::machines
