#include "simulate/unplaced_load.h"

#include <absl/algorithm/container.h>

#include <cmath>

#include "schedule/filters/resources.h"

namespace kubestow::simulate {
namespace {

std::int64_t request_of(const UnplacedLoad::Entry& entry, ResourceId resource) {
  return index_of(resource) < entry.requests.size() ? entry.requests[index_of(resource)] : 0;
}

}  // namespace

int peak_replicas(const StateLayout& layout, const Participant& participant) {
  return std::max(participant.wanted(), participant.slots.count(layout.initial_state, &Slot::active));
}

void UnplacedLoad::add(schedule::Cluster& cluster, const StateLayout& layout, const Participant& participant,
                       int count, bool scored) {
  Entry& entry = entries.emplace_back(Entry{{}, count});
  const auto raise = [&](ResourceId resource, std::int64_t amount) {
    entry.requests.resize(std::max(entry.requests.size(), index_of(resource) + 1));
    entry.requests[index_of(resource)] = std::max(entry.requests[index_of(resource)], amount);
  };
  const PodSpec* seen = nullptr;
  for (const std::uint32_t slot : participant.slots) {
    if (std::exchange(seen, layout.pods[slot]->spec.get()) == layout.pods[slot]->spec.get()) continue;
    const schedule::Footprint footprint = cluster.resources().footprint(*seen);
    for (const auto& [resource, amount] : footprint.requests) raise(resource, amount);
    if (!scored) continue;
    raise(ResourceId::cpu, footprint.scored_cpu);
    raise(ResourceId::memory, footprint.scored_memory);
  }
}

bool UnplacedLoad::empty() const {
  return absl::c_all_of(entries, [](const Entry& entry) { return entry.count == 0; });
}

std::int64_t UnplacedLoad::total(ResourceId resource) const {
  double sum = 0;
  for (const Entry& entry : entries) sum += static_cast<double>(request_of(entry, resource)) * entry.count;
  return static_cast<std::int64_t>(std::min(sum, 4e18));
}

// Each resource that the incoming pod requests is measured in a unit of its own: the amount that would fill
// an average node. A pod weighs as much as its largest request in those units. A node weighs the least
// amount, of any one resource, that would leave too little for the incoming pod.
//
// Pods that fill a node request at least that amount of some resource, and each weighs at least its request
// of that resource, so together they weigh at least as much as the node. This holds for any choice of units,
// which affects only how tight the bound is.
UnplacedLoad::Weights UnplacedLoad::weights(const schedule::Cluster& cluster, PodId pod,
                                            const schedule::NodeSet& nodes) const {
  const schedule::ResourceTable& table = cluster.resources();
  Weights result;
  result.to_fill.assign(cluster.nodes().slot_count(), std::numeric_limits<double>::max());
  std::vector<double> pod_weights(entries.size());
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
        [&](NodeId node) { result.to_fill[node] = std::min(result.to_fill[node], to_fill(node) / unit); });
    for (std::size_t index = 0; index < entries.size(); ++index)
      pod_weights[index] =
          std::max(pod_weights[index], static_cast<double>(request_of(entries[index], need.resource)) / unit);
  }
  double lightest = std::numeric_limits<double>::max();
  double heaviest = 0;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].count == 0) continue;
    result.total_weight += pod_weights[index] * entries[index].count;
    lightest = std::min(lightest, pod_weights[index]);
    heaviest = std::max(heaviest, pod_weights[index]);
  }
  // Pods come whole: filling a node takes at least its weight over that of the heaviest pod, rounded up, and
  // each of those pods weighs at least as much as the lightest. If there is no load, any positive weight says
  // that the node cannot be filled.
  nodes.for_each([&](NodeId node) {
    double& to_fill_node = result.to_fill[node];
    to_fill_node =
        heaviest == 0
            ? 1
            : std::max(to_fill_node, lightest * std::max(1.0, std::ceil(to_fill_node / heaviest - 1e-9)));
  });
  return result;
}

}  // namespace kubestow::simulate
