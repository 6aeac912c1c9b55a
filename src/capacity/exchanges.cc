#include "capacity/exchanges.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <map>
#include <set>

#include "capacity/removal_blockers.h"

namespace kubestow::capacity {
namespace {

constexpr std::size_t kMostOldNodes = 24;
constexpr int kMostNewNodes = 16;

using Requested = IdVector<ResourceId, double>;

// A node that could go, with what its pods need.
struct Candidate {
  NodeId node{};
  GroupId group{};
  double price = 0;
  Requested load;
  std::size_t pods = 0;
  std::vector<char> fits;  // for each measured offering, whether it holds every one of the pods
  double overpayment = 0;  // the price over the least that a share of new nodes would cost for the pods
};

// Returns the fractional number of nodes that the load fills.
double nodes_for(const Requested& load, const Room& room) {
  double nodes = 0;
  for (std::size_t index = 0; index < std::min(load.size(), room.size()); ++index) {
    const auto resource = static_cast<ResourceId>(index);
    if (load[resource] > 0)
      nodes =
          std::max(nodes, load[resource] / static_cast<double>(std::max<std::int64_t>(room[resource], 1)));
  }
  return nodes;
}

Candidate describe(const ClusterFork& fork, Estimates& estimates, NodeId node) {
  const Catalog& catalog = fork.catalog();
  const schedule::Cluster& cluster = fork.cluster();
  Candidate candidate{node, catalog.group_of(cluster.nodes()[node]).value(),
                      static_cast<double>(catalog.cost_of(cluster.nodes()[node]))};
  candidate.load.resize(cluster.resources().resource_count());
  for (const OfferingId id : estimates.offerings()) {
    const GroupId group = catalog.offerings[id].group;
    const bool may_take_over = group == candidate.group || (!catalog.groups[group].is_karpenters &&
                                                            !catalog.groups[candidate.group].is_karpenters);
    candidate.fits.push_back(may_take_over && estimates.runs_all_daemons(id) ? 1 : 0);
  }
  for (const PodId pod : cluster.pods_on(node)) {
    if (workload::goes_with_node(cluster.pod(pod))) continue;
    const Estimates::ShapeFacts& facts = estimates.of(pod);
    ++candidate.pods;
    for (const auto& [resource, amount] : facts.requests)
      candidate.load[resource] += static_cast<double>(amount);
    for (std::size_t at = 0; at < candidate.fits.size(); ++at) {
      if (facts.copies[estimates.offerings()[at]] == 0) candidate.fits[at] = 0;
    }
  }
  for (std::size_t at = 0; at < candidate.fits.size(); ++at) {
    const OfferingId id = estimates.offerings()[at];
    const double share =
        static_cast<double>(catalog.offerings[id].cost) * nodes_for(candidate.load, estimates.room(id));
    if (candidate.fits[at] != 0 && fork.has_room_for(id))
      candidate.overpayment = std::max(candidate.overpayment, candidate.price / std::max(share, 1.0));
  }
  return candidate;
}

// An exchange, with the old nodes' price over that of the new ones.
struct Rated {
  double ratio = 1;
  ProposedExchange exchange;
};

// Rates each run of the worst candidates against the offering at this position among those measured, and
// keeps the best in `best`. A larger exchange must be clearly better, since a small one can be stopped after
// sooner.
void rate(const ClusterFork& fork, const Estimates& estimates, std::size_t at,
          const std::vector<const Candidate*>& worst_first, Rated& best) {
  constexpr double kClearlyBetter = 1.005;
  const OfferingId id = estimates.offerings()[at];
  const auto cost = static_cast<double>(std::max<Cost>(fork.catalog().offerings[id].cost, 1));
  ProposedExchange exchange{id};
  Requested load;
  double price = 0;
  std::size_t pods = 0;
  bool is_best = false;
  for (const Candidate* candidate : worst_first) {
    if (candidate->fits[at] == 0) continue;
    if (exchange.old_nodes.size() == 2 * kMostOldNodes) break;
    exchange.old_nodes.push_back(candidate->node);
    load.resize(candidate->load.size());
    absl::c_transform(load, candidate->load, load.begin(), std::plus());
    price += candidate->price;
    pods += candidate->pods;
    const double nodes = std::max(std::ceil(nodes_for(load, estimates.room(id)) - 1e-9), 1.0);
    if (exchange.old_nodes.size() > kMostOldNodes || nodes > std::min(kMostNewNodes, fork.headroom(id)) ||
        price / (nodes * cost) <= best.ratio * kClearlyBetter)
      continue;
    is_best = true;
    best.ratio = price / (nodes * cost);
    exchange.new_nodes = static_cast<int>(nodes);
    exchange.saving_per_eviction =
        (price - nodes * cost) / static_cast<double>(std::max<std::size_t>(pods, 1));
  }
  if (is_best) best.exchange = std::move(exchange);
}

}  // namespace

std::optional<ProposedExchange> propose_exchange(const ClusterFork& fork, Estimates& estimates,
                                                 const std::vector<NodeId>& candidates) {
  std::vector<Candidate> described;
  described.reserve(candidates.size());
  for (const NodeId node : candidates) described.push_back(describe(fork, estimates, node));
  absl::c_stable_sort(described,
                      [](const Candidate& a, const Candidate& b) { return a.overpayment > b.overpayment; });
  std::map<std::string, std::vector<const Candidate*>> by_zone;
  std::vector<const Candidate*> all;
  for (const Candidate& candidate : described) {
    if (candidate.overpayment > 1)
      by_zone[fork.cluster().nodes()[candidate.node].zone()].push_back(all.emplace_back(&candidate));
  }
  // Pods that keep to no zone can also be gathered from all zones, which is tried last.
  for (const bool crosses_zones : {false, true}) {
    std::optional<ProposedExchange> chosen;
    for (const auto& [zone, in_zone] : by_zone) {
      Rated best;
      for (std::size_t at = 0; at < estimates.offerings().size(); ++at) {
        if (fork.catalog().offerings[estimates.offerings()[at]].zone == zone)
          rate(fork, estimates, at, crosses_zones ? all : in_zone, best);
      }
      if (best.exchange.new_nodes > 0 &&
          (!chosen || best.exchange.saving_per_eviction > chosen->saving_per_eviction))
        chosen = std::move(best.exchange);
    }
    if (chosen) return chosen;
  }
  return std::nullopt;
}

}  // namespace kubestow::capacity
