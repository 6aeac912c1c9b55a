#include "network/pool_rules.h"

#include <limits>

namespace kubestow::network {
namespace {

int divide_rounding_up(int amount, int unit) { return (amount + unit - 1) / unit; }

}  // namespace

PoolRules::PoolRules(const machines::InstanceType& type, const CniSettings& settings)
    : settings_(settings),
      prefixes_((settings.prefix_delegation || settings.ipv6) && type.supports_prefixes),
      trunk_(settings.pod_interfaces && type.branch_interfaces > 0),
      interfaces_(settings.max_interfaces > 0 ? std::min(type.interfaces, settings.max_interfaces)
                                              : type.interfaces),
      slots_(std::max(type.addresses_per_interface - 1, 1)),
      vcpus_(type.vcpus) {
  // Under custom networking the primary interface serves no pods, and a trunk never does.
  interfaces_ = std::max(interfaces_ - (settings.custom_networking ? 1 : 0) - (trunk_ ? 1 : 0), 0);
}

int PoolRules::capacity() const {
  if (settings_.ipv6) return std::numeric_limits<int>::max();
  int slots = interfaces_ * slots_;
  // With a minimum and no warm target, the pool never grows past the minimum.
  if (settings_.minimum_addresses > 0 && settings_.warm_addresses == 0) {
    slots = std::min(slots, divide_rounding_up(settings_.minimum_addresses, addresses_per_slot()));
  }
  return slots * addresses_per_slot();
}

int PoolRules::max_pods() const {
  constexpr int kHostNetworkDaemons = 2;  // aws-node and kube-proxy
  const int pods = interfaces_ * slots_ * addresses_per_slot() + kHostNetworkDaemons;
  return prefixes_ ? std::min(pods, machines::recommended_max_pods(vcpus_)) : pods;
}

int PoolRules::wanted_slots(int pods, int pod_slots) const {
  if (settings_.ipv6) return 0;
  const int unit = addresses_per_slot();
  int wanted = 0;
  int ceiling = divide_rounding_up(pod_slots, unit);
  if (settings_.warm_addresses > 0 || settings_.minimum_addresses > 0) {
    wanted = divide_rounding_up(std::max(pods + settings_.warm_addresses, settings_.minimum_addresses), unit);
  } else if (prefixes_) {
    wanted = divide_rounding_up(pods, unit) + std::max(settings_.warm_prefixes, 1);
  } else {
    const int warm = std::min(settings_.warm_interfaces, interfaces_);
    wanted = slots_ * (warm > 0 ? divide_rounding_up(pods, slots_) + warm : pods / slots_ + 1);
    ceiling = slots_ * divide_rounding_up(pod_slots, slots_);
  }
  return std::min({wanted, ceiling, capacity() / unit});
}

}  // namespace kubestow::network
