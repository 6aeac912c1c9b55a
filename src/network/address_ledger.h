#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <vector>

#include "network/node_network.h"

namespace kubestow::network {

// What a pod takes from the network.
enum class AddressNeed : std::uint8_t { none, from_pool, own_interface };
AddressNeed address_need(const PodSpec& spec);

enum class Shortage : std::uint8_t { none, on_node, in_subnet };

// The addresses that nodes hold and subnets have left. It plays the network plugin: a node's pool
// grows ahead of its pods, as far as the subnets allow. A what-if is a copy. Nodes are numbered in
// the order in which they come, which starts with the snapshot's.
class AddressLedger {
 public:
  // Existing nodes are taken to hold the pool that their pods call for.
  AddressLedger(const Snapshot& snapshot, Warnings& warnings);

  // False if the node's subnet has no address even for the node itself.
  bool add_node(std::shared_ptr<const NodeNetwork> network);
  // Gives the node's addresses back.
  void release_node(std::size_t node);
  void remove_last_node();

  [[nodiscard]] Shortage shortage(std::size_t node, AddressNeed need) const;
  // Changes nothing for a pod that cannot start.
  Shortage start_pod(std::size_t node, AddressNeed need);
  // How many more could, up to `most`, if no other node took any address.
  [[nodiscard]] int pods_that_would_start(std::size_t node, int most) const;
  // The address stays in the node's pool.
  void stop_pod(std::size_t node, AddressNeed need);

  [[nodiscard]] const NodeNetwork& network(std::size_t node) const { return *pools()[node].network; }
  [[nodiscard]] int available(SubnetIndex subnet) const { return available_[subnet]; }
  [[nodiscard]] std::size_t node_count() const { return pools().size(); }
  // Whether the model agrees that a further pod could not start on an existing node.
  [[nodiscard]] bool is_exhausted(std::size_t node) const;
  // Takes in that some of the node's bound pods have no address, so that no other will get one either.
  void mark_starved(std::size_t node) { own_pools()[node].starved = true; }
  // Takes the node to hold no more than its pods use, which is all that is sure once its subnet is low.
  void forget_warm_pool(std::size_t node);
  // For asking what one subnet alone can give.
  void close_all_but(SubnetIndex subnet);

 private:
  using Available = absl::InlinedVector<int, 8>;
  struct Pool {
    std::shared_ptr<const NodeNetwork> network;
    int pods = 0;
    int slots = 0;  // filled, on all interfaces
    int interfaces = 0;
    int free_slots = 0;  // on the latest interface
    std::optional<SubnetIndex> latest_subnet;
    bool starved = false;
    absl::InlinedVector<std::pair<SubnetIndex, int>, 2> taken;

    // Then nothing needs counting, and a what-if need not copy the pools.
    [[nodiscard]] bool is_endless() const {
      return !starved && network->capacity == std::numeric_limits<int>::max() && !network->pool &&
             network->pod_subnets.empty();
    }
    bool take(std::optional<SubnetIndex> subnet, int addresses, Available& available);
    [[nodiscard]] std::optional<SubnetIndex> roomiest_subnet(const Available& available) const;
    bool boot(Available& available);
    void grow(Available& available);
    Shortage start(AddressNeed need, Available& available);
  };

  [[nodiscard]] const std::vector<Pool>& pools() const { return *pools_; }
  std::vector<Pool>& own_pools();

  // Copies share them until one makes a change.
  std::shared_ptr<std::vector<Pool>> pools_ = std::make_shared<std::vector<Pool>>();
  Available available_;
};

}  // namespace kubestow::network
