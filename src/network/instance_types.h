#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/quantity.h"

namespace kubestow::network {

// An EC2 instance type, from one row of data/instance-types.txt.
struct InstanceType {
  std::string name;
  std::string architecture;  // empty, and `vcpus` is 0, if the hardware is unknown
  int vcpus = 0;
  int memory_mib = 0;
  int gpus = 0;
  std::string gpu_vendor;
  int interfaces = 0;               // the most network interfaces (ENIs) that can be attached
  int addresses_per_interface = 0;  // includes the interface's own address
  bool supports_prefixes = false;
  int branch_interfaces = 0;              // the limit on pods with their own security groups
  std::optional<int> published_max_pods;  // as listed by the VPC CNI
  std::optional<double> hourly_price;

  // Returns the kubelet's default pod limit on EKS: one pod per secondary address, plus aws-node and
  // kube-proxy, which need no address.
  [[nodiscard]] int default_max_pods() const { return interfaces * (addresses_per_interface - 1) + 2; }
  // Estimates the node's CPU and memory before the kubelet's reservations.
  [[nodiscard]] ResourceList capacity() const;
  // Estimates what an EKS node of this type offers to pods after the kubelet's reservations.
  [[nodiscard]] ResourceList allocatable() const;
};

// The highest pod limit that EKS gives a node of a managed node group, and that it recommends under prefix
// delegation.
inline int recommended_max_pods(int vcpus) { return vcpus > 30 ? 250 : 110; }

// Returns the built-in table, sorted by name.
const std::vector<InstanceType>& instance_types();
// Returns null if the table has no type of this name.
const InstanceType* find_instance_type(const std::string& name);

}  // namespace kubestow::network
