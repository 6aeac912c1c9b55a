#include "capacity/subnets.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

namespace kubestow::capacity {
namespace {

// Starts up to `pod_slots` pods on the node, and returns how many got an address.
int fill(network::AddressLedger& ledger, std::size_t node, std::int64_t pod_slots) {
  int pods = 0;
  while (pods < pod_slots &&
         ledger.start_pod(node, network::AddressNeed::from_pool) == network::Shortage::none)
    ++pods;
  return pods;
}

// Whether some node takes /28 prefixes from the subnet.
bool gives_prefixes(const network::AddressLedger& ledger, network::SubnetIndex subnet) {
  for (std::size_t node = 0; node < ledger.node_count(); ++node) {
    const network::NodeNetwork& network = ledger.network(node);
    if (network.pool && network.pool->addresses_per_slot() > 1 &&
        absl::c_linear_search(network.pod_subnets, subnet))
      return true;
  }
  return false;
}

// Counts the further pods that the subnet has addresses for. Fills the nodes that draw on the subnet, and
// then new nodes of the largest offering that does, regardless of CPU, memory and maxSize.
int more_pods(const ClusterFork& fork, network::SubnetIndex subnet) {
  constexpr int kMostCounted = 1'000'000;
  const auto draws_on_it = [&](const network::NodeNetwork& network) {
    // What a node needs to be created limits its pods only if they take no more from any subnet.
    return absl::c_linear_search(network.pod_subnets, subnet) ||
           (network.pod_subnets.empty() && !network.has_unknown_pod_subnet &&
            network.needed_to_boot().contains(subnet));
  };
  const schedule::Cluster& cluster = fork.cluster();
  network::AddressLedger ledger = fork.addresses();
  ledger.close_all_but(subnet);
  int pods = 0;
  cluster.nodes().present().for_each([&](NodeId node) {
    const network::NodeNetwork& network = ledger.network(index_of(node));
    if (draws_on_it(network))
      pods += fill(ledger, index_of(node), network.pod_slots - std::ssize(cluster.pods_on(node)));
  });
  const auto size_of = [](const Offering& offering) {
    return std::min(offering.network->capacity, offering.network->pod_slots);
  };
  const Offering* largest = nullptr;
  for (const Offering& offering : fork.catalog().offerings) {
    if (draws_on_it(*offering.network) && (largest == nullptr || size_of(*largest) < size_of(offering)))
      largest = &offering;
  }
  if (largest == nullptr) return pods;
  // If the node itself lives in another subnet, only its further interfaces draw on this one.
  network::NodeNetwork network = *largest->network;
  if (network.own_subnet != subnet) {
    network.own_subnet.reset();
    network.own_interface_serves_pods = false;
  }
  std::erase_if(network.reservations,
                [&](const network::Reservation& each) { return each.subnet != subnet; });
  const auto shared = std::make_shared<const network::NodeNetwork>(network);
  for (int started = 1; started > 0 && pods < kMostCounted && ledger.add_node(shared); pods += started) {
    started = fill(ledger, ledger.node_count() - 1, network.pod_slots);
  }
  return pods;
}

// Whether the cause of a bound pod's failure to get an address lies with the pod. The VPC CNI has one message
// for an empty pool, for a missing trunk or branch interface, and for network cards that it may not use.
bool fails_by_itself(const schedule::Cluster& cluster, PodId id, bool is_only_failure_on_node) {
  const Pod& pod = cluster.pod(id);
  if (pod.wants_every_network_card || network::address_need(*pod.spec) == network::AddressNeed::own_interface)
    return true;
  const auto has_got_one_since = [&](PodId each) {
    const Pod& other = cluster.pod(each);
    return pod.status.started && other.status.started > pod.status.started && !other.status.without_sandbox &&
           network::address_need(*other.spec) == network::AddressNeed::from_pool;
  };
  return is_only_failure_on_node &&
         absl::c_any_of(cluster.pods_on(cluster.state(id).node.value()), has_got_one_since);
}

}  // namespace

std::vector<SubnetUse> subnet_uses(const network::AddressLedger& before, const ClusterFork& after,
                                   Warnings& warnings) {
  const Snapshot& snapshot = after.cluster().snapshot();
  std::vector<SubnetUse> uses;
  for (network::SubnetIndex index = 0; index < snapshot.subnets.size(); ++index) {
    const Subnet& subnet = snapshot.subnets[index];
    const SubnetUse& use =
        uses.emplace_back(SubnetUse{subnet.name, subnet.zone, before.available(index),
                                    after.addresses().available(index), more_pods(after, index)});
    if (use.available_before - use.available_after >= 16 && gives_prefixes(after.addresses(), index)) {
      warnings.add(subnet.source,
                   fmt::format("the plan takes /28 prefixes from subnet {}, but its {} free addresses do not "
                               "prove that any /28 is free",
                               subnet.name, use.available_before));
    }
  }
  return uses;
}

std::vector<Outcome::Starved> find_starved_pods(const schedule::Cluster& cluster,
                                                network::AddressLedger& addresses, Warnings& warnings) {
  std::vector<Outcome::Starved> starved;
  absl::flat_hash_map<std::size_t, int> starved_on_node;
  // The same Event appears briefly whenever a pool has to grow, so fewer failures than this count only if the
  // node or its subnet is exhausted too.
  constexpr int kPersistent = 3;
  absl::flat_hash_map<std::string, std::vector<const AddressFailure*>> failures;
  for (const AddressFailure& failure : cluster.snapshot().address_failures)
    failures[failure.pod].push_back(&failure);
  for (std::size_t index = 0; !failures.empty() && index < cluster.pod_count(); ++index) {
    const auto id = static_cast<PodId>(index);
    const Pod& pod = cluster.pod(id);
    const auto failed = failures.find(pod.full_name());
    if (failed == failures.end() || !pod.status.without_sandbox || pod.terminating || !cluster.state(id).node)
      continue;
    const std::size_t node = index_of(cluster.state(id).node.value());
    std::int64_t times = 0;
    for (const AddressFailure* failure : failed->second) {
      // An Event outlives its pod, and a StatefulSet's next pod has the same name.
      if (failure->uid.empty() || pod.uid.empty() || failure->uid == pod.uid)
        times += failure->times.value_or(kPersistent);
    }
    if (times == 0) continue;
    if (times < kPersistent && !addresses.is_exhausted(node)) {
      warnings.add(
          pod.source,
          fmt::format("pod {} has only briefly failed to get an address; it is taken to start on a retry",
                      pod.full_name()));
      continue;
    }
    starved.push_back({id, network::Shortage::for_pod});
    ++starved_on_node[node];
  }
  for (Outcome::Starved& each : starved) {
    const std::size_t node = index_of(cluster.state(each.pod).node.value());
    if (!addresses.is_exhausted(node) && fails_by_itself(cluster, each.pod, starved_on_node[node] == 1))
      continue;
    addresses.mark_starved(node);
    warnings.add({}, fmt::format("node {} has no address to give, yet the scheduler keeps sending it pods; "
                                 "cordon it, and plan again",
                                 cluster.pod(each.pod).node_name));
    each.shortage = addresses.shortage(node, network::AddressNeed::from_pool);
  }
  return starved;
}

std::string describe_shortage(const ClusterFork& fork, NodeId node, network::Shortage shortage) {
  const network::NodeNetwork& network = fork.addresses().network(index_of(node));
  if (shortage == network::Shortage::for_pod)
    return "has addresses for other pods, but the network plugin refuses this one; its log says why";
  if (shortage == network::Shortage::on_node) {
    if (network.capacity >= network.pod_slots) return "has no address left for pods";
    return fmt::format("has addresses for only {} pods, though it takes {}", network.capacity,
                       network.pod_slots);
  }
  std::vector<network::SubnetIndex> subnets = network.pod_subnets;
  if (network.own_subnet && (subnets.empty() || (!network.own_interface_serves_pods &&
                                                 fork.addresses().available(*network.own_subnet) == 0))) {
    subnets.push_back(*network.own_subnet);
  }
  for (const auto& [subnet, addresses] : network.needed_to_boot()) {
    if (addresses > 1 && fork.addresses().available(subnet) < addresses)
      return fmt::format("needs {} addresses of {} in order to be created, and {} are left", addresses,
                         fork.cluster().snapshot().subnets[subnet].name, fork.addresses().available(subnet));
  }
  std::vector<std::string> states;
  states.reserve(subnets.size());
  for (const network::SubnetIndex subnet : subnets) {
    states.push_back(fmt::format("{} ({} left)", fork.cluster().snapshot().subnets[subnet].name,
                                 fork.addresses().available(subnet)));
  }
  return fmt::format("gets no more addresses from subnet {}", fmt::join(states, " or "));
}

}  // namespace kubestow::capacity
