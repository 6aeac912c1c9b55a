#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <vector>

#include "network/node_network.h"

namespace kubestow::network {

// What a pod takes from the network: nothing (hostNetwork), an address from its node's pool, or an interface
// of its own (security groups for pods), whose address is outside the pool.
enum class AddressNeed : std::uint8_t { none, from_pool, own_interface };
AddressNeed address_need(const PodSpec& spec);

// Why a pod gets no IP address: its node has none to give, or the node's subnets have run out. `for_pod` is a
// failure that the cluster reports for one pod, on a node that has addresses for others.
enum class Shortage : std::uint8_t { none, on_node, in_subnet, for_pod };

// An account of the IP addresses that nodes hold and that subnets have left. The ledger simulates the CNI
// plugin: each node's warm pool grows ahead of its pods, as far as the subnets allow. To try a change, copy
// the ledger. Nodes are numbered in the order in which they are added, starting with the snapshot's nodes.
class AddressLedger {
 public:
  // Adds the snapshot's nodes and bound pods. Each node is assumed to hold the pool that its pods call for.
  AddressLedger(const Snapshot& snapshot, Warnings& warnings);

  // Adds a node and fills its initial pool. Returns false if a subnet lacks the addresses that the node needs
  // in order to be created. Such a node is still added, but gives no pod an address.
  bool add_node(std::shared_ptr<const NodeNetwork> network);
  // Returns the node's addresses to their subnets. The node keeps its number.
  void release_node(std::size_t node);
  // Undoes the latest add_node().
  void remove_last_node();

  // Returns what start_pod() would return, without changing the ledger.
  [[nodiscard]] Shortage shortage(std::size_t node, AddressNeed need) const;
  // Gives a pod on the node an address. If there is none, returns the reason and changes nothing.
  Shortage start_pod(std::size_t node, AddressNeed need);
  // Counts the further pods, up to `most`, that could get an address from the node's pool if no other node
  // took any address.
  [[nodiscard]] int pods_that_would_start(std::size_t node, int most) const;
  // Counts the further pods, up to `most`, that could get an address which the node holds already.
  [[nodiscard]] int spare_in_pool(std::size_t node, int most) const;
  // Returns how many more pods are sure to find the subnets able to supply them, on whichever nodes they
  // start. This is the largest int if the subnets can supply every node's pod limit.
  [[nodiscard]] int pods_that_subnets_cover() const;
  // Frees a pod's address. An address from the pool stays in the node's pool, and any other returns to a
  // subnet.
  void stop_pod(std::size_t node, AddressNeed need);

  [[nodiscard]] const NodeNetwork& network(std::size_t node) const { return *pools()[node].network; }
  // Returns the number of free addresses in the subnet.
  [[nodiscard]] int available(SubnetIndex subnet) const { return available_[subnet]; }
  [[nodiscard]] std::size_t node_count() const { return pools().size(); }
  // Whether it is plausible that an existing node has run out of addresses: the node is at its capacity, or
  // even its emptiest subnet has no more than one further allocation (a full interface or a prefix) takes.
  [[nodiscard]] bool is_exhausted(std::size_t node) const;
  // Records that some of the node's bound pods have no address, so that no further pod gets one there.
  void mark_starved(std::size_t node) { own_pools()[node].starved = true; }
  // Shrinks the node's pool to what its pods use. Once a subnet is low, the CNI may have failed to allocate
  // the warm addresses, so only those in use are certain.
  void forget_warm_pool(std::size_t node);
  // Sets the free addresses of every other subnet to zero, in order to ask what this subnet alone can give.
  void close_all_but(SubnetIndex subnet);

 private:
  // The number of free addresses in each subnet.
  using Available = absl::InlinedVector<int, 8>;
  // The addresses that one node holds. PoolRules explains interfaces and slots.
  struct Pool {
    std::shared_ptr<const NodeNetwork> network;
    int pods = 0;                              // pods with an address from the pool
    int slots = 0;                             // filled slots, on all interfaces
    int interfaces = 0;                        // attached interfaces that serve pods
    int free_slots = 0;                        // unfilled slots on the latest interface
    std::optional<SubnetIndex> latest_subnet;  // the subnet of the latest interface
    bool starved = false;  // whether the node failed to boot or is known to give no address
    absl::InlinedVector<std::pair<SubnetIndex, int>, 2> taken;  // the addresses taken from each subnet

    // Whether the node has no address limit and charges no subnet. Its pods then need no counting, which
    // spares a copy of the ledger from copying the pools.
    [[nodiscard]] bool is_unlimited() const {
      return !starved && network->capacity == std::numeric_limits<int>::max() && !network->pool &&
             network->pod_subnets.empty();
    }
    // Charges the addresses to the subnet, or refunds them if the number is negative. Returns false, and
    // takes nothing, if the subnet has too few.
    bool take(std::optional<SubnetIndex> subnet, int addresses, Available& available);
    // Returns the node's pod subnet with the most free addresses, or nothing if no pod subnet is known.
    [[nodiscard]] std::optional<SubnetIndex> roomiest_subnet(const Available& available) const;
    // Takes what the node needs to be created, and its initial pool. Returns false if it cannot be created.
    bool boot(Available& available);
    // Fills slots until the pool has the size that the CNI wants, or the interfaces or subnets run out.
    void grow(Available& available);
    // Does the same for a node that takes its addresses in batches. Each slot then holds one address.
    void grow_in_batches(Available& available);
    Shortage start(AddressNeed need, Available& available);
  };

  [[nodiscard]] const std::vector<Pool>& pools() const { return *pools_; }
  // Returns the pools for writing, after copying them if another ledger shares them.
  std::vector<Pool>& own_pools();

  // Copies of the ledger share the pools until one of them makes a change.
  std::shared_ptr<std::vector<Pool>> pools_ = std::make_shared<std::vector<Pool>>();
  Available available_;
};

}  // namespace kubestow::network
