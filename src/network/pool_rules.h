#pragma once

#include "model/network.h"
#include "network/instance_types.h"

namespace kubestow::network {

// How the AWS VPC CNI sizes the pool of pod addresses on one instance type.
class PoolRules {
 public:
  PoolRules(const InstanceType& type, const CniSettings& settings);

  // Interfaces that serve pods. Each has slots, and each slot holds one address or one prefix.
  [[nodiscard]] int interfaces() const { return interfaces_; }
  [[nodiscard]] int slots_per_interface() const { return slots_; }
  [[nodiscard]] int addresses_per_slot() const { return prefixes_ ? kPrefixSize : 1; }
  [[nodiscard]] bool has_trunk() const { return trunk_; }

  // The most pods that can have an address at one time.
  [[nodiscard]] int capacity() const;
  // What kubelet's limit is set to in this mode.
  [[nodiscard]] int max_pods() const;
  // The slots that the plugin wants filled while `pods` have an address, on a node of `pod_slots`.
  [[nodiscard]] int wanted_slots(int pods, int pod_slots) const;

 private:
  static constexpr int kPrefixSize = 16;

  CniSettings settings_;
  bool prefixes_;
  bool trunk_;
  int interfaces_;
  int slots_;
  int vcpus_;
};

}  // namespace kubestow::network
