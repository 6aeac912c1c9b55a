#include "network/address_ledger.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "network/models/model.h"

namespace kubestow::network {

AddressNeed address_need(const PodSpec& spec) {
  if (spec.host_network) return AddressNeed::none;
  const bool own = absl::c_any_of(spec.containers, [](const Container& container) {
    return container.requests.contains("vpc.amazonaws.com/pod-eni");
  });
  return own ? AddressNeed::own_interface : AddressNeed::from_pool;
}

// An unknown subnet never runs out.
bool AddressLedger::Pool::take(std::optional<SubnetIndex> subnet, int addresses, Available& available) {
  if (!subnet) return true;
  if (available[*subnet] < addresses) return false;
  available[*subnet] -= addresses;
  auto entry = absl::c_find_if(taken, [&](const auto& each) { return each.first == *subnet; });
  if (entry == taken.end()) entry = taken.insert(entry, {*subnet, 0});
  entry->second += addresses;
  return true;
}

std::optional<SubnetIndex> AddressLedger::Pool::roomiest_subnet(const Available& available) const {
  if (network->pod_subnets.empty()) return std::nullopt;
  return *absl::c_max_element(network->pod_subnets,
                              [&](SubnetIndex a, SubnetIndex b) { return available[a] < available[b]; });
}

bool AddressLedger::Pool::boot(Available& available) {
  const std::map<SubnetIndex, int> needed = network->needed_to_boot();
  starved = absl::c_any_of(needed, [&](const auto& each) { return available[each.first] < each.second; });
  if (starved) return false;
  for (const auto& [subnet, addresses] : needed) take(subnet, addresses, available);
  if (network->batch > 0) grow_in_batches(available);
  if (!network->pool) return true;
  if (network->own_interface_serves_pods) {
    interfaces = 1;
    free_slots = network->pool->slots_per_interface();
    latest_subnet = network->own_subnet;
  }
  if (network->pool->has_trunk()) take(roomiest_subnet(available), 1, available);
  grow(available);
  return true;
}

// An attached interface takes what its subnet has left, one slot at a time. A new interface gets its own
// address and its whole batch of slots, or nothing.
void AddressLedger::Pool::grow(Available& available) {
  const PoolRules& rules = network->pool.value();
  for (const int wanted = rules.wanted_slots(pods, network->pod_slots); slots < wanted;) {
    if (free_slots > 0 && take(latest_subnet, rules.addresses_per_slot(), available)) {
      ++slots;
      --free_slots;
      continue;
    }
    const int batch = std::min(rules.slots_per_interface(), wanted - slots);
    const std::optional<SubnetIndex> subnet = roomiest_subnet(available);
    if (interfaces >= rules.interfaces() || !take(subnet, 1 + batch * rules.addresses_per_slot(), available))
      return;
    ++interfaces;
    slots += batch;
    free_slots = rules.slots_per_interface() - batch;
    latest_subnet = subnet;
  }
}

// In a subnet that cannot supply a batch, the node asks for one address more than its pods have.
void AddressLedger::Pool::grow_in_batches(Available& available) {
  const int batch = network->batch;
  const int wanted = batch * ((pods + batch / 2 + batch - 1) / batch);
  for (const int size : {std::min(wanted, network->pod_slots), std::min(pods + 1, network->pod_slots)}) {
    if (size > slots && take(roomiest_subnet(available), size - slots, available)) slots = size;
  }
}

Shortage AddressLedger::Pool::start(AddressNeed need, Available& available) {
  if (need == AddressNeed::none) return Shortage::none;
  if (need == AddressNeed::from_pool && pods >= network->capacity) return Shortage::on_node;
  if (starved) return network->pod_subnets.empty() ? Shortage::on_node : Shortage::in_subnet;
  if (network->batch > 0) {
    grow_in_batches(available);
    if (pods >= slots) return Shortage::in_subnet;
    ++pods;
    grow_in_batches(available);
    return Shortage::none;
  }
  if (need == AddressNeed::own_interface || !network->pool) {
    if (!take(roomiest_subnet(available), 1, available)) return Shortage::in_subnet;
    pods += need == AddressNeed::from_pool ? 1 : 0;
    return Shortage::none;
  }
  grow(available);
  // If no pod subnet is known, only the node's capacity can run out, and that was checked above.
  if (!network->pod_subnets.empty() && pods >= slots * network->pool->addresses_per_slot())
    return Shortage::in_subnet;
  ++pods;
  grow(available);
  return Shortage::none;
}

AddressLedger::AddressLedger(const Snapshot& snapshot, Warnings& warnings) {
  // Existing nodes already have their addresses, so charging them must not fail. Each subnet is lent this
  // many addresses while they are charged. At the end the loan is taken back, and a free count from the input
  // overrides the result.
  constexpr int kCredit = 1 << 29;
  for (const Subnet& subnet : snapshot.subnets)
    available_.push_back(kCredit + (subnet.cidr ? static_cast<int>(subnet.cidr->size()) : 0));
  // The addresses of each subnet that the cloud keeps for itself. A pod range loses none.
  Available kept(available_.size(), AddressModel().kept_of_subnet);
  absl::flat_hash_map<std::string, std::size_t> limited;
  for (const auto& node : snapshot.nodes) {
    Pool& pool = own_pools().emplace_back(
        Pool{std::make_shared<const NodeNetwork>(describe_network(snapshot, *node, warnings))});
    pool.boot(available_);
    const NodeNetwork& network = *pool.network;
    if (network.own_subnet && network.model != nullptr)
      kept[*network.own_subnet] = network.model->kept_of_subnet;
    if (const std::optional<SubnetIndex> range = pod_range_of(snapshot, *node)) kept[*range] = 0;
    // Pods are counted only on nodes where they can run out of addresses.
    if (network.capacity < network.pod_slots || network.pool || !network.pod_subnets.empty())
      limited[node->name] = pools().size() - 1;
  }
  for (std::size_t index = 0; !limited.empty() && index < snapshot.pods.size(); ++index) {
    const Pod& pod = *snapshot.pods[index];
    if (const auto node = limited.find(pod.node_name); node != limited.end())
      start_pod(node->second, address_need(*pod.spec));
  }
  for (SubnetIndex index = 0; index < available_.size(); ++index) {
    available_[index] =
        snapshot.subnets[index].available.value_or(std::max(available_[index] - kCredit - kept[index], 0));
  }
}

std::vector<AddressLedger::Pool>& AddressLedger::own_pools() {
  if (pools_.use_count() > 1) pools_ = std::make_shared<std::vector<Pool>>(*pools_);
  return *pools_;
}

bool AddressLedger::add_node(std::shared_ptr<const NodeNetwork> network) {
  return own_pools().emplace_back(Pool{std::move(network)}).boot(available_);
}

void AddressLedger::release_node(std::size_t node) {
  for (const auto& [subnet, addresses] : std::exchange(own_pools()[node].taken, {}))
    available_[subnet] += addresses;
}

void AddressLedger::remove_last_node() {
  release_node(pools().size() - 1);
  own_pools().pop_back();
}

Shortage AddressLedger::shortage(std::size_t node, AddressNeed need) const {
  Pool trial = pools()[node];
  Available available = available_;
  return trial.start(need, available);
}

Shortage AddressLedger::start_pod(std::size_t node, AddressNeed need) {
  return pools()[node].is_unlimited() ? Shortage::none : own_pools()[node].start(need, available_);
}

int AddressLedger::pods_that_would_start(std::size_t node, int most) const {
  // Without a subnet to run out, only the node's capacity counts.
  if (const Pool& own = pools()[node]; own.network->pod_subnets.empty() && own.network->batch == 0)
    return own.starved ? 0 : std::max(0, std::min(most, own.network->capacity - own.pods));
  Pool pool = pools()[node];
  Available available = available_;
  int started = 0;
  while (started < most && pool.start(AddressNeed::from_pool, available) == Shortage::none) ++started;
  return started;
}

int AddressLedger::spare_in_pool(std::size_t node, int most) const {
  AddressLedger closed = *this;
  absl::c_fill(closed.available_, 0);
  return closed.pods_that_would_start(node, most);
}

int AddressLedger::pods_that_subnets_cover() const {
  int fewest = std::numeric_limits<int>::max();
  bool covers_all = true;
  Available left = available_;
  for (Pool pool : pools()) {
    const NodeNetwork& network = *pool.network;
    const std::optional<SubnetIndex> subnet = pool.roomiest_subnet(available_);
    if (!subnet) continue;
    // One more pod makes its node take at most one interface, prefix or batch.
    const int allocation =
        network.pool ? 1 + std::max(network.pool->slots_per_interface(), network.pool->addresses_per_slot())
                     : std::max(network.batch, 1);
    fewest = std::min(fewest, available_[*subnet] / allocation);
    while (covers_all && pool.pods < std::min(network.capacity, network.pod_slots))
      covers_all = pool.start(AddressNeed::from_pool, left) == Shortage::none;
  }
  return covers_all ? std::numeric_limits<int>::max() : fewest;
}

void AddressLedger::stop_pod(std::size_t node, AddressNeed need) {
  if (pools()[node].is_unlimited()) return;
  Pool& pool = own_pools()[node];
  if (need == AddressNeed::from_pool) pool.pods = std::max(pool.pods - 1, 0);
  const bool outside_pool =
      need == AddressNeed::own_interface ||
      (need == AddressNeed::from_pool && !pool.network->pool && pool.network->batch == 0);
  if (outside_pool) pool.take(pool.roomiest_subnet(available_), -1, available_);
}

bool AddressLedger::is_exhausted(std::size_t node) const {
  const Pool& pool = pools()[node];
  const std::optional<PoolRules>& rules = pool.network->pool;
  const std::optional<SubnetIndex> subnet = pool.roomiest_subnet(available_);
  const int next_batch = rules ? std::max(rules->slots_per_interface(), rules->addresses_per_slot()) : 0;
  return pool.pods >= pool.network->capacity || (subnet && available_[*subnet] <= next_batch);
}

void AddressLedger::forget_warm_pool(std::size_t node) {
  Pool& pool = own_pools()[node];
  const std::optional<PoolRules>& rules = pool.network->pool;
  if (!rules || rules->slots_per_interface() == 0) return;
  const auto to_hold = [](int things, int each) { return (things + each - 1) / each; };
  pool.slots = std::min(pool.slots, to_hold(pool.pods, rules->addresses_per_slot()));
  pool.interfaces = std::max(to_hold(pool.slots, rules->slots_per_interface()),
                             pool.network->own_interface_serves_pods ? 1 : 0);
  pool.free_slots = pool.interfaces * rules->slots_per_interface() - pool.slots;
}

void AddressLedger::close_all_but(SubnetIndex subnet) {
  const int kept = available_[subnet];
  absl::c_fill(available_, 0);
  available_[subnet] = kept;
}

}  // namespace kubestow::network
