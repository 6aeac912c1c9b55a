#include "simulate/unplaced_load.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <numeric>

#include "schedule/filters/resources.h"

namespace kubestow::simulate {
namespace {

std::int64_t request_of(const UnplacedLoad::Entry& entry, ResourceId resource) {
  return index_of(resource) < entry.requests.size() ? entry.requests[index_of(resource)] : 0;
}

// One resource that the incoming pod requests.
struct Dimension {
  std::vector<double> to_fill;   // for each node, the amount that leaves too little
  std::vector<double> requests;  // for each entry
  double unit = 1;
};

double node_weight(const std::vector<Dimension>& dimensions, std::size_t node) {
  double weight = std::numeric_limits<double>::max();
  for (const Dimension& each : dimensions) weight = std::min(weight, each.to_fill[node] / each.unit);
  return weight;
}

double pod_weight(const std::vector<Dimension>& dimensions, std::size_t entry) {
  double weight = 0;
  for (const Dimension& each : dimensions) weight = std::max(weight, each.requests[entry] / each.unit);
  return weight;
}

// Changes one unit at a time, in ever finer steps, to make the pods weigh less against the nodes.
void tune_units(std::vector<Dimension>& dimensions, const std::vector<UnplacedLoad::Entry>& entries) {
  if (dimensions.size() < 2) return;
  const auto fullness = [&] {
    double room = 1e-9;
    double load = 0;
    for (std::size_t node = 0; node < dimensions[0].to_fill.size(); ++node)
      room += node_weight(dimensions, node);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      if (entries[index].count > 0) load += entries[index].count * pod_weight(dimensions, index);
    }
    return load / room;
  };
  // Outside this range, tuning is unlikely to change the outcome.
  constexpr double kRoomy = 0.25;
  constexpr double kHopeless = 3;
  double best = fullness();
  for (const double factor : {2.0, 0.5, 2.0, 0.5, 1.3, 1 / 1.3}) {
    if (best < kRoomy || best > kHopeless) return;
    for (Dimension& each : dimensions) {
      const double before = std::exchange(each.unit, each.unit * factor);
      if (const double now = fullness(); now < best) {
        best = now;
      } else {
        each.unit = before;
      }
    }
  }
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
  entry.least_cpu_and_memory.fill(std::numeric_limits<std::int64_t>::max());
  const PodSpec* seen = nullptr;
  for (const std::uint32_t slot : participant.slots) {
    if (std::exchange(seen, layout.pods[slot]->spec.get()) == layout.pods[slot]->spec.get()) continue;
    const schedule::Footprint footprint = cluster.resources().footprint(*seen, cluster.snapshot().version);
    for (const auto& [resource, amount] : footprint.requests) raise(resource, amount);
    auto& [cpu, memory] = entry.least_cpu_and_memory;
    cpu = std::min(cpu, footprint.request(ResourceId::cpu));
    memory = std::min(memory, footprint.request(ResourceId::memory));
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

std::int64_t UnplacedLoad::most_pods_on(const schedule::Cluster& cluster, NodeId node) const {
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  for (const ResourceId resource : {ResourceId::cpu, ResourceId::memory}) {
    std::vector<std::pair<std::int64_t, std::int64_t>> smallest_first;
    for (const Entry& entry : entries)
      smallest_first.emplace_back(entry.least_cpu_and_memory[resource == ResourceId::cpu ? 0 : 1],
                                  entry.count);
    absl::c_sort(smallest_first);
    std::int64_t free = std::max<std::int64_t>(
        0, cluster.resources().allocatable(resource)[node] - cluster.resources().requested(resource)[node]);
    std::int64_t pods = 0;
    for (const auto& [request, count] : smallest_first) {
      const std::int64_t taken = request == 0 ? count : std::min(count, free / request);
      free -= taken * request;
      pods += taken;
    }
    most = std::min(most, pods);
  }
  return most;
}

// Each resource that the incoming pod requests is measured in a unit of its own. A pod weighs as much as its
// largest request in those units. A node weighs the least amount, of any one resource, that would leave too
// little for the incoming pod.
//
// Pods that fill a node request at least that amount of some resource, and each weighs at least its request
// of that resource, so together they weigh at least as much as the node. This holds for any choice of units,
// which affects only how tight the bound is.
UnplacedLoad::Weights UnplacedLoad::weights(const schedule::Cluster& cluster, PodId pod,
                                            const schedule::NodeSet& nodes) const {
  const schedule::ResourceTable& table = cluster.resources();
  std::vector<Dimension> dimensions;
  for (const schedule::ResourceAmount& need : schedule::checked_requests(cluster, pod)) {
    Dimension& dimension = dimensions.emplace_back();
    // Whatever the pods take of a node is a multiple of their requests' common divisor.
    std::int64_t step = 0;
    for (const Entry& entry : entries)
      step = entry.count > 0 ? std::gcd(step, request_of(entry, need.resource)) : step;
    nodes.for_each([&](NodeId node) {
      const std::int64_t spare =
          table.allocatable(need.resource)[node] - table.requested(need.resource)[node] - need.amount;
      const std::int64_t grain = std::max<std::int64_t>(step, 1);
      dimension.to_fill.push_back(static_cast<double>(spare - spare % grain) + static_cast<double>(grain));
    });
    for (const Entry& entry : entries)
      dimension.requests.push_back(static_cast<double>(request_of(entry, need.resource)));
    dimension.unit = std::max(1.0, absl::c_accumulate(dimension.to_fill, 0.0) / std::max(1, nodes.size()));
  }
  if (!empty()) tune_units(dimensions, entries);
  Weights result;
  result.to_fill.assign(cluster.nodes().slot_count(), std::numeric_limits<double>::max());
  std::size_t position = 0;
  nodes.for_each([&](NodeId node) { result.to_fill[node] = node_weight(dimensions, position++); });
  result.of_entry.resize(entries.size());
  double lightest = std::numeric_limits<double>::max();
  double heaviest = 0;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].count == 0) continue;
    const double weight = result.of_entry[index] = pod_weight(dimensions, index);
    result.total_weight += weight * entries[index].count;
    lightest = std::min(lightest, weight);
    heaviest = std::max(heaviest, weight);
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
