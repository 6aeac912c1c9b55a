#include "capacity/construct.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <map>

#include "schedule/diagnosis.h"

namespace kubestow::capacity {
namespace {

// How many batches of waiting pods are used to estimate a new node's value. A longer lookahead is slower and
// hardly better.
constexpr std::size_t kLookahead = 24;

// The greedy heuristic behind grow_for(). Estimates rank the offerings, and the scheduler's filters check
// every placement.
class GreedyNodeAdder {
 public:
  GreedyNodeAdder(ClusterFork& fork, Estimates& estimates, const Strategy& strategy)
      : fork_(fork),
        cluster_(fork.cluster()),
        catalog_(fork.catalog()),
        estimates_(estimates),
        strategy_(strategy) {
    std::map<std::string, std::size_t> zone_numbers;
    const auto number_of = [&](OfferingId id) {
      return zone_numbers.try_emplace(catalog_.offerings[id].zone, zone_numbers.size()).first->second;
    };
    zone_of_.resize(catalog_.offerings.size());
    for (const OfferingId id : estimates.offerings()) zone_of_[id] = number_of(id);
    added_in_zone_.resize(zone_numbers.size() + fork.added().size());
    for (const ClusterFork::Added& added : fork.added()) ++added_in_zone_[number_of(added.offering)];
  }

  // Tries each pod once, and returns the pods that are still stuck.
  std::vector<PodId> pass(const std::vector<PodId>& pods) {
    std::vector<Batch> batches;
    for (const PodId pod : pods) {
      if (batches.empty() || cluster_.pod(batches.back().example).spec != cluster_.pod(pod).spec)
        batches.push_back({pod, 0});
      ++batches.back().count;
    }
    std::span<Batch> ahead = batches;
    std::vector<PodId> stuck;
    bool last_failed = false;
    for (const PodId pod : pods) {
      // A failed attempt leaves the cluster unchanged, so an interchangeable pod right after it fails too.
      const bool hopeless = last_failed && schedule::interchangeable(cluster_, stuck.back(), pod);
      last_failed = hopeless || !place(pod, ahead.first(std::min(ahead.size(), kLookahead)));
      if (last_failed) stuck.push_back(pod);
      if (--ahead.front().count == 0) ahead = ahead.subspan(1);
    }
    return stuck;
  }

  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  // Binds the pod to a node of the cluster, or else to a new node of the first offering that takes it.
  // Returns false if there is none. `ahead` holds the waiting pods, starting with this one.
  bool place(PodId pod, std::span<const Batch> ahead) {
    ++work_;
    if (const std::optional<NodeId> node = fork_.choose(pod)) {
      fork_.place(pod, *node);
      return true;
    }
    // A rule that closes one new node's topology domains to the pod closes those of its alternatives too.
    std::vector<std::optional<OfferingId>> closed;
    for (const OfferingId offering : ranked_offerings(pod, ahead)) {
      const std::optional<OfferingId>& alternatives = catalog_.offerings[offering].alternatives;
      if (alternatives && absl::c_linear_search(closed, alternatives)) continue;
      constexpr int kWorkPerTrialNode = 10;
      work_ += kWorkPerTrialNode;
      const NodeId node = fork_.add(offering);
      if (fork_.added().back().boots && fork_.scheduler().fits(pod, node) &&
          fork_.shortage(pod, node) == network::Shortage::none) {
        fork_.place(pod, node);
        ++added_in_zone_[zone_of_[offering]];
        return true;
      }
      if (alternatives && !fork_.scheduler().fits(pod, node) &&
          fork_.scheduler().filters(pod).candidate_nodes().contains(node))
        closed.push_back(alternatives);
      fork_.take_back_last();
    }
    return false;
  }

  // Whether no pod subnet of the offering has enough addresses to fill one node. Such a node costs as much as
  // any other, but runs few pods.
  [[nodiscard]] bool is_short_of_addresses(OfferingId offering) const {
    const network::NodeNetwork& network = *catalog_.offerings[offering].network;
    const int wanted = std::min(network.capacity, network.pod_slots);
    return !network.pod_subnets.empty() &&
           absl::c_all_of(network.pod_subnets, [&](network::SubnetIndex subnet) {
             return fork_.addresses().available(subnet) < wanted;
           });
  }

  // Returns the allowed offerings that might hold the pod, best first. Those that run all their daemons come
  // first, by their group's priority. Next, unless the strategy wants the cheapest node, come those with
  // enough addresses and then the best value for their cost. Ties go to the zone with the fewest new nodes.
  std::vector<OfferingId> ranked_offerings(PodId pod, std::span<const Batch> ahead) {
    using Rank =
        std::tuple<bool, std::int64_t, bool, std::int64_t, Cost, int, Cost, std::int64_t, OfferingId>;
    std::vector<Rank> ranks;
    const IdVector<OfferingId, int>& copies = estimates_.of(pod).copies;
    for (const OfferingId offering : estimates_.offerings()) {
      if (strategy_.allowed[offering] == 0 || copies[offering] == 0 || !fork_.has_room_for(offering) ||
          !catalog_.groups[catalog_.offerings[offering].group].launches_for(*cluster_.pod(pod).spec))
        continue;
      const Cost cost = std::max<Cost>(catalog_.offerings[offering].cost, 1);
      // The value is rounded, so that offerings of equal value tie and the emptier zone wins.
      const bool takes_most = strategy_.pools_get_fewest_nodes &&
                              catalog_.groups[catalog_.offerings[offering].group].is_karpenters;
      const std::int64_t price =
          strategy_.cheapest_node ? cost
          : takes_most
              ? -std::llround(estimates_.value_of_filling(offering, ahead))
              : -std::llround(1e6 * estimates_.value_of_filling(offering, ahead) / static_cast<double>(cost));
      ranks.emplace_back(!estimates_.runs_all_daemons(offering),
                         -std::int64_t{catalog_.groups[catalog_.offerings[offering].group].priority},
                         !strategy_.cheapest_node && is_short_of_addresses(offering), price,
                         takes_most ? cost : 0, added_in_zone_[zone_of_[offering]], -cost,
                         estimates_.room(offering)[ResourceId::cpu], offering);
    }
    work_ += std::ssize(ranks) / 2;
    absl::c_sort(ranks);
    std::vector<OfferingId> offerings;
    offerings.reserve(ranks.size());
    for (const Rank& rank : ranks) offerings.push_back(std::get<OfferingId>(rank));
    return offerings;
  }

  ClusterFork& fork_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  Estimates& estimates_;
  const Strategy& strategy_;
  IdVector<OfferingId, std::size_t> zone_of_;
  std::vector<int> added_in_zone_;
  std::int64_t work_ = 0;
};

}  // namespace

void sort_largest_first(std::vector<PodId>& pods, const schedule::Cluster& cluster, Estimates& estimates) {
  // A pod that no offering can hold has a unit cost of 0. Such pods count as the largest, and their requests
  // decide their order.
  using Rank = std::tuple<std::int64_t, bool, double, std::int64_t, std::int64_t, ShapeId, PodId>;
  std::vector<Rank> ranks;
  ranks.reserve(pods.size());
  for (const PodId pod : pods) {
    const schedule::PodState& state = cluster.state(pod);
    const schedule::Footprint& footprint = cluster.shape(pod).footprint;
    const double unit_cost = estimates.of(pod).unit_cost;
    ranks.emplace_back(-std::int64_t{state.priority}, !state.pod->is_daemon(),
                       unit_cost > 0 ? -unit_cost : -std::numeric_limits<double>::max(),
                       -footprint.scored_cpu, -footprint.scored_memory, state.shape, pod);
  }
  absl::c_sort(ranks);
  absl::c_transform(ranks, pods.begin(), [](const Rank& rank) { return std::get<PodId>(rank); });
}

std::int64_t grow_for(std::vector<PodId> stuck, ClusterFork& fork, Estimates& estimates,
                      const Strategy& strategy) {
  std::erase_if(stuck, [&](PodId pod) { return !could_use_new_node(fork.scheduler(), pod); });
  sort_largest_first(stuck, fork.cluster(), estimates);
  GreedyNodeAdder constructor(fork, estimates, strategy);
  // A pod may need a later one to be placed first, so passes repeat while they place any pod.
  for (std::size_t before = 0; !stuck.empty() && stuck.size() != before;) {
    before = stuck.size();
    stuck = constructor.pass(stuck);
  }
  return constructor.work();
}

bool could_use_new_node(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  if (!scheduler.would_try(pod) || !cluster.pod(pod).pinned_node.empty() || cluster.pod(pod).is_daemon())
    return false;
  if (!cluster.nominations().contains(pod) && cluster.state(pod).claims.empty()) return true;
  schedule::FilterChain& filters = scheduler.filters(pod);
  return !filters.prefilter_reason() && schedule::preemption_ineligibility(cluster, pod, filters) !=
                                            schedule::Ineligibility::victims_still_terminating;
}

}  // namespace kubestow::capacity
