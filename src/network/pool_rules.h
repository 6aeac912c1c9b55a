#pragma once

#include "machines/instance_types.h"
#include "network/vpc_cni.h"

namespace kubestow::network {

// How the AWS VPC CNI sizes the pool of pod addresses on one instance type.
class PoolRules {
 public:
  PoolRules(const machines::InstanceType& type, const CniSettings& settings);

  // Returns the most interfaces that can serve pods. Each interface has slots, and each slot holds one
  // address or one /28 prefix.
  [[nodiscard]] int interfaces() const { return interfaces_; }
  [[nodiscard]] int slots_per_interface() const { return slots_; }
  [[nodiscard]] int addresses_per_slot() const { return prefixes_ ? kPrefixSize : 1; }
  // Whether one interface is a trunk, which carries the pods that have their own security groups.
  [[nodiscard]] bool has_trunk() const { return trunk_; }

  // Returns the most pods that can have an address from the pool at one time.
  [[nodiscard]] int capacity() const;
  // Returns the kubelet's pod limit on a new node with these CNI settings.
  [[nodiscard]] int max_pods() const;
  // Returns how many slots the CNI wants filled while `pods` pods have an address, on a node whose kubelet
  // allows `pod_slots` pods.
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
