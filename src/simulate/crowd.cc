#include "simulate/crowd.h"

#include <absl/algorithm/container.h>

#include <cmath>

#include "schedule/filters/resources.h"

namespace kubestow::simulate {
namespace {

std::int64_t request_of(const Crowd::Group& group, ResourceId resource) {
  return index_of(resource) < group.requests.size() ? group.requests[index_of(resource)] : 0;
}

}  // namespace

int headcount(const Cast& cast, const Part& part) {
  return std::max(part.wanted(), part.slots.count(cast.opening, &Slot::active));
}

void Crowd::add(schedule::Cluster& cluster, const Cast& cast, const Part& part, int count, bool scored) {
  Group& group = groups.emplace_back(Group{{}, count});
  const auto raise = [&](ResourceId resource, std::int64_t amount) {
    group.requests.resize(std::max(group.requests.size(), index_of(resource) + 1));
    group.requests[index_of(resource)] = std::max(group.requests[index_of(resource)], amount);
  };
  const PodSpec* seen = nullptr;
  for (const std::uint32_t slot : part.slots) {
    if (std::exchange(seen, cast.pods[slot]->spec.get()) == cast.pods[slot]->spec.get()) continue;
    const schedule::Footprint footprint = cluster.resources().footprint(*seen);
    for (const auto& [resource, amount] : footprint.requests) raise(resource, amount);
    if (!scored) continue;
    raise(ResourceId::cpu, footprint.scored_cpu);
    raise(ResourceId::memory, footprint.scored_memory);
  }
}

bool Crowd::empty() const {
  return absl::c_all_of(groups, [](const Group& group) { return group.count == 0; });
}

std::int64_t Crowd::total(ResourceId resource) const {
  double sum = 0;
  for (const Group& group : groups) sum += static_cast<double>(request_of(group, resource)) * group.count;
  return static_cast<std::int64_t>(std::min(sum, 4e18));
}

// Each resource is measured in the room that an average node has of it. A pod weighs as much as its largest
// request, and a node costs the least that would leave one resource short.
Crowd::Prices Crowd::prices(const schedule::Cluster& cluster, PodId pod,
                            const schedule::NodeSet& nodes) const {
  const schedule::ResourceTable& table = cluster.resources();
  Prices prices;
  prices.of_node.assign(cluster.nodes().slot_count(), std::numeric_limits<double>::max());
  std::vector<double> weights(groups.size());
  for (const schedule::ResourceAmount& need : schedule::checked_requests(cluster, pod)) {
    const auto to_fill = [&](NodeId node) {
      return static_cast<double>(table.allocatable(need.resource)[node] -
                                 table.requested(need.resource)[node] - need.amount) +
             1;
    };
    double unit = 0;
    nodes.for_each([&](NodeId node) { unit += to_fill(node); });
    unit = std::max(1.0, unit / std::max(1, nodes.size()));
    nodes.for_each(
        [&](NodeId node) { prices.of_node[node] = std::min(prices.of_node[node], to_fill(node) / unit); });
    for (std::size_t index = 0; index < groups.size(); ++index)
      weights[index] =
          std::max(weights[index], static_cast<double>(request_of(groups[index], need.resource)) / unit);
  }
  double lightest = std::numeric_limits<double>::max();
  double heaviest = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (groups[index].count == 0) continue;
    prices.purse += weights[index] * groups[index].count;
    lightest = std::min(lightest, weights[index]);
    heaviest = std::max(heaviest, weights[index]);
  }
  // Pods come whole.
  nodes.for_each([&](NodeId node) {
    double& price = prices.of_node[node];
    price = heaviest == 0 ? 1 : std::max(price, lightest * std::max(1.0, std::ceil(price / heaviest - 1e-9)));
  });
  return prices;
}

}  // namespace kubestow::simulate
