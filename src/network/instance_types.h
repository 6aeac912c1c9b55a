#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/quantity.h"

namespace kubestow::network {

// One row of data/instance-types.txt.
struct InstanceType {
  std::string name;
  std::string architecture;  // empty, with no vcpus, if the hardware is unknown
  int vcpus = 0;
  int memory_mib = 0;
  int gpus = 0;
  std::string gpu_vendor;
  int interfaces = 0;
  int addresses_per_interface = 0;  // includes the interface's own
  bool supports_prefixes = false;
  int branch_interfaces = 0;
  std::optional<int> published_max_pods;
  std::optional<double> hourly_price;

  // kubelet's limit on EKS: one pod per secondary address, and aws-node and kube-proxy, which need none.
  [[nodiscard]] int default_max_pods() const { return interfaces * (addresses_per_interface - 1) + 2; }
  // What an EKS node of this type offers to pods after kubelet's reservations.
  [[nodiscard]] ResourceList allocatable() const;
};

const std::vector<InstanceType>& instance_types();
// Null if the table does not have it.
const InstanceType* find_instance_type(const std::string& name);

}  // namespace kubestow::network
