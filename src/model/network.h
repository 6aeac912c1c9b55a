#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/source.h"

namespace kubestow::inline model {

// An IPv4 block. A single address is a block of one.
struct Cidr {
  std::uint32_t first = 0;
  int prefix_length = 32;

  // Reads "10.0.0.0/24" or "10.0.0.7". Empty for anything else, IPv6 included.
  static std::optional<Cidr> parse(const std::string& text);

  [[nodiscard]] std::int64_t size() const { return std::int64_t{1} << (32 - prefix_length); }
  [[nodiscard]] bool contains(const Cidr& address) const {
    return address.first >= first && address.first - first < size();
  }
};

// What the tag kubernetes.io/role/cni says about a subnet.
enum class PodUse : std::uint8_t { untagged, offered, excluded };

struct Subnet {
  std::string name;
  std::string alias;  // the Name tag of an AWS subnet, whose `name` is its id
  std::string zone;
  std::string vpc;
  std::optional<Cidr> cidr;
  std::optional<int> available;
  PodUse pod_use = PodUse::untagged;
  Source source;
};

struct EniConfig {
  std::string name;
  std::string subnet;
};

// The AWS VPC CNI's settings, from the environment of aws-node. The defaults are its own.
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
  int max_interfaces = 0;  // 0: all that the instance has
  std::string eni_config_label = "k8s.amazonaws.com/eniConfig";
};

// The kubelet's events about a pod for which the network plugin had no address.
struct AddressFailure {
  std::string pod;  // namespace/name
  std::string uid;  // empty if the event does not say
  std::optional<int> times;
};

}  // namespace kubestow::inline model
