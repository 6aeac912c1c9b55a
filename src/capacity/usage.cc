#include "capacity/usage.h"

#include "capacity/estimates.h"
#include "machines/platforms.h"

namespace kubestow::capacity {
namespace {

constexpr std::array kShapeResources = {ResourceId::cpu, ResourceId::memory, ResourceId::pods};

// Returns what the average pod requests, leaving out those that go with their node.
Room average_request(const schedule::Cluster& cluster) {
  Room sum;
  sum.resize(cluster.resources().resource_count());
  cluster.nodes().present().for_each([&](NodeId node) {
    for (const PodId pod : cluster.pods_on(node)) {
      for (const ResourceId resource : kShapeResources)
        sum[resource] +=
            cluster.pod(pod).is_tied_to_node() ? 0 : cluster.shape(pod).footprint.request(resource);
    }
  });
  const std::int64_t pods = std::max<std::int64_t>(sum[ResourceId::pods], 1);
  for (std::int64_t& amount : sum) amount /= pods;
  return sum;
}

void add_node(const schedule::Cluster& cluster, NodeId node, Cost cost, const Room& average, Usage& usage) {
  const schedule::ResourceTable& table = cluster.resources();
  ++usage.nodes;
  usage.cost += cost;
  for (std::size_t index = 0; index < table.resource_count(); ++index) {
    const auto resource = static_cast<ResourceId>(index);
    if (table.allocatable(resource)[node] == 0 && table.requested(resource)[node] == 0) continue;
    usage.allocatable[table.name(resource)] += table.allocatable(resource)[node];
    usage.requested[table.name(resource)] += table.requested(resource)[node];
  }
  const Room free = free_on(cluster, node);
  double pods = std::numeric_limits<double>::max();
  for (const ResourceId resource : kShapeResources) {
    if (average[resource] > 0)
      pods = std::min(pods, static_cast<double>(free[resource]) / static_cast<double>(average[resource]));
  }
  for (const ResourceId resource : {ResourceId::cpu, ResourceId::memory}) {
    const double unusable =
        static_cast<double>(free[resource]) - pods * static_cast<double>(average[resource]);
    usage.stranded[table.name(resource)] += average[resource] > 0 ? std::llround(std::max(unusable, 0.0)) : 0;
  }
}

std::vector<Usage> listed(const std::map<std::string, Usage>& by_name) {
  std::vector<Usage> list;
  list.reserve(by_name.size());
  for (const auto& [name, usage] : by_name) list.emplace_back(usage).name = name;
  return list;
}

}  // namespace

ClusterUsage usage_of(const schedule::Cluster& cluster, const Catalog& catalog) {
  const Room average = average_request(cluster);
  ClusterUsage result;
  std::map<std::string, Usage> groups;
  std::map<std::string, Usage> zones;
  cluster.nodes().present().for_each([&](NodeId id) {
    const Node& node = cluster.nodes()[id];
    const machines::Price price = catalog.price_of(node);
    result.has_list_prices |= price.basis != machines::PriceBasis::declared;
    for (Usage* usage : {&groups[machines::group_name_of(node)], &zones[node.zone()], &result.total})
      add_node(cluster, id, as_cost(price), average, *usage);
  });
  result.groups = listed(groups);
  result.zones = listed(zones);
  return result;
}

}  // namespace kubestow::capacity
