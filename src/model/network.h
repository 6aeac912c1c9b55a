#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/labels.h"
#include "model/source.h"

namespace kubestow::inline model {

// An IPv4 CIDR block. A single address is a /32 block.
struct Cidr {
  std::uint32_t first = 0;
  int prefix_length = 32;

  // Parses "10.0.0.0/24" or "10.0.0.7". The result is empty for any other text, including IPv6.
  static std::optional<Cidr> parse(const std::string& text);

  [[nodiscard]] std::int64_t size() const { return std::int64_t{1} << (32 - prefix_length); }
  [[nodiscard]] bool contains(const Cidr& address) const {
    return address.first >= first && address.first - first < size();
  }
};

// Whether the tag kubernetes.io/role/cni offers a subnet for pod addresses, or excludes it with the value 0.
enum class PodUse : std::uint8_t { untagged, offered, excluded };

// A cloud subnet from which nodes and pods get their IP addresses.
struct Subnet {
  std::string name;
  std::string alias;  // the Name tag of an AWS subnet, whose `name` is its id
  std::string zone;
  std::string vpc;
  std::optional<Cidr> cidr;
  std::optional<int> available;  // the number of free addresses, if it is known
  PodUse pod_use = PodUse::untagged;
  Source source;
};

// An ENIConfig of the AWS VPC CNI, which names the subnet for a node's pods under custom networking.
struct EniConfig {
  std::string name;
  std::string subnet;
};

// The AWS VPC CNI's settings, from the environment of the aws-node DaemonSet. The defaults are the CNI's own.
struct CniSettings {
  bool prefix_delegation = false;
  bool custom_networking = false;
  bool ipv6 = false;
  bool pod_interfaces = false;  // security groups for pods
  bool subnet_discovery = true;
  int warm_interfaces = 1;
  int warm_prefixes = 1;
  int warm_addresses = 0;
  int minimum_addresses = 0;
  int max_interfaces = 0;  // 0 allows as many as the instance type has
  std::string eni_config_label = "k8s.amazonaws.com/eniConfig";
  std::string eni_config_annotation = eni_config_label;
  std::optional<NodeSelector> nodes;  // where the DaemonSet runs; everywhere if this is not set
};

// A FailedCreatePodSandBox Event which says that the network plugin had no IP address for a pod.
struct AddressFailure {
  std::string pod;           // namespace/name
  std::string uid;           // the pod's UID; empty if the Event does not give it
  std::optional<int> times;  // the Event's count, if it has one
};

}  // namespace kubestow::inline model
