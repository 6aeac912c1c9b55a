#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/quantity.h"

namespace kubestow::machines {

enum class Cloud : std::uint8_t { aws, gcp, azure };

// An EC2 instance type, GCE machine type or Azure VM size, from the tables in data/.
struct InstanceType {
  std::string name;
  Cloud cloud = Cloud::aws;
  std::string architecture;  // empty, and `vcpus` is 0, if the hardware is unknown
  int vcpus = 0;             // the active ones, for an Azure size with constrained cores
  int memory_mib = 0;
  int gpus = 0;
  std::string gpu_vendor;  // empty for the GPUs that Karpenter does not support on Azure
  std::optional<double> hourly_price;
  std::optional<double> spot_price;  // not set for EC2, whose discounts are in Ec2Attributes

  // These are set for EC2.
  int interfaces = 0;               // the most network interfaces (ENIs) that can be attached
  int addresses_per_interface = 0;  // includes the interface's own address
  bool supports_prefixes = false;
  int branch_interfaces = 0;              // the limit on pods with their own security groups
  std::optional<int> published_max_pods;  // as listed by the VPC CNI

  // These are set for GCE.
  bool shares_cores = false;
  std::string gpu_model;  // the value of cloud.google.com/gke-accelerator

  int max_data_disks = 0;  // set for Azure

  // Returns the kubelet's default pod limit on EKS: one pod per secondary address, plus aws-node and
  // kube-proxy, which need no address.
  [[nodiscard]] int default_max_pods() const { return interfaces * (addresses_per_interface - 1) + 2; }
  // Returns the GPUs as the resource that their device plugin offers. The list is empty without GPUs.
  [[nodiscard]] ResourceList gpu_resources() const;
};

// What Karpenter knows about an EC2 type beyond its size.
struct Ec2Attributes {
  Labels labels;  // by the part of the key after "karpenter.k8s.aws/instance-"
  ResourceList devices;
  std::optional<double> spot_percent_off;
};

// The highest pod limit that EKS gives a node of a managed node group, and that it recommends under prefix
// delegation.
inline int recommended_max_pods(int vcpus) { return vcpus > 30 ? 250 : 110; }

// Returns a cloud's built-in table, sorted by name.
const std::vector<InstanceType>& instance_types(Cloud cloud);
// Both return null if no table has a type of this name.
const InstanceType* find_instance_type(const std::string& name);
const InstanceType* find_ec2_type(const std::string& name);
// Returns the type if its hardware is known, from a table or, for a custom GCE type, from its name.
std::optional<InstanceType> sized_instance_type(const std::string& name);
// Returns null for a type that Karpenter does not offer on AWS.
const Ec2Attributes* find_ec2_attributes(const std::string& name);

}  // namespace kubestow::machines
