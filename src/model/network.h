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

// A cloud subnet or pod range, from which nodes and pods get their IP addresses.
struct Subnet {
  std::string name;
  std::string zone;  // empty if it spans the region
  std::string vpc;
  std::optional<Cidr> cidr;
  std::optional<int> available;  // the number of free addresses, if it is known
  Labels tags;                   // the cloud's tags, or the labels of a Subnet object
  Source source;
};

// An object that names the subnet for the pods of the nodes that refer to it, such as an ENIConfig.
struct PodSubnetConfig {
  std::string name;
  std::string subnet;
};

// The DaemonSet of a network plugin that has an address model in network/models/.
struct NetworkPlugin {
  std::string name;
  SortedMap<std::string> settings;    // the valid environment variables that the model reads
  std::optional<NodeSelector> nodes;  // where it runs; everywhere if this is not set
};

// A FailedCreatePodSandBox Event which says that the network plugin had no IP address for a pod.
struct AddressFailure {
  std::string pod;           // namespace/name
  std::string uid;           // the pod's UID; empty if the Event does not give it
  std::optional<int> times;  // the Event's count, if it has one
};

}  // namespace kubestow::inline model
