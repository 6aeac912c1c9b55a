#include "capacity/scale_up.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "capacity/search.h"

namespace kubestow::capacity {
namespace {

// Predicts where a group that balances its own zones launches its next nodes: each one in the zone where the
// group has the fewest.
class Launcher {
 public:
  Launcher(const ClusterFork& fork, GroupId group) : fork_(fork), catalog_(fork.catalog()) {
    for (const OfferingId id : catalog_.offering_ids()) {
      if (catalog_.offerings[id].group == group) offerings_.push_back(id);
    }
    // A launch into a subnet without addresses fails, and is tried elsewhere.
    const auto is_dead = [&](OfferingId id) {
      const std::optional<network::SubnetIndex> subnet = catalog_.offerings[id].network->own_subnet;
      return subnet && fork.addresses().available(*subnet) == 0;
    };
    if (!absl::c_all_of(offerings_, is_dead)) std::erase_if(offerings_, is_dead);
    if (offerings_.size() < 2) return;
    fork.cluster().nodes().present().for_each([&](NodeId id) {
      const Node& node = fork.cluster().nodes()[id];
      if (catalog_.group_of(node) == group) ++sizes_[node.zone()];
    });
  }

  [[nodiscard]] const std::vector<OfferingId>& offerings() const { return offerings_; }

  // Adds `count` launches to `node_counts`. Each value of `turn` breaks ties between zones, and between the
  // subnets of one zone, in another way.
  void launch(int count, std::size_t turn, NodeCounts& node_counts) const {
    std::vector<OfferingId> order = offerings_;
    absl::c_rotate(order, order.begin() + static_cast<std::ptrdiff_t>(turn % order.size()));
    std::map<std::string, int> sizes = sizes_;
    for (; count > 0; --count) {
      const OfferingId next = *absl::c_min_element(
          order, [&](OfferingId a, OfferingId b) { return sizes[zone_of(a)] < sizes[zone_of(b)]; });
      ++sizes[zone_of(next)];
      ++node_counts[next];
    }
  }

  [[nodiscard]] int total_in(const NodeCounts& node_counts) const {
    return absl::c_accumulate(offerings_, 0, [&](int sum, OfferingId id) { return sum + node_counts[id]; });
  }

  // Returns how many nodes to order so that each zone gets at least its share of `node_counts`, however ties
  // are broken. The result is capped at the group's headroom.
  [[nodiscard]] int count_sure_to_cover(const NodeCounts& node_counts) const {
    std::map<std::string, int> sizes = sizes_;
    std::map<std::string, int> wanted;
    for (const OfferingId id : offerings_) wanted[zone_of(id)] += node_counts[id];
    int level = 0;
    for (const auto& [zone, more] : wanted) level = more > 0 ? std::max(level, sizes[zone] + more) : level;
    int count = 0;
    for (const auto& [zone, more] : wanted) count += std::max(level - sizes[zone], 0);
    return std::min(count, fork_.headroom(offerings_.front()));
  }

 private:
  [[nodiscard]] const std::string& zone_of(OfferingId id) const { return catalog_.offerings[id].zone; }

  const ClusterFork& fork_;
  const Catalog& catalog_;
  std::vector<OfferingId> offerings_;
  std::map<std::string, int> sizes_;
};

// Adapts `desired_counts`, which names a zone for each new node, to groups that pick their zones themselves.
// It searches for the fewest extra nodes per group that reach the best loss wherever the groups then launch.
// The bisection is a heuristic, but only returns a count whose replays reached that loss.
class ZoneBalancedCountSearch {
 public:
  ZoneBalancedCountSearch(Replayer& replayer, const NodeCounts& desired_counts, const GroupStates& states)
      : replayer_(replayer), desired_counts_(desired_counts) {
    const Catalog& catalog = replayer.base().catalog();
    for (std::size_t index = 0; index < catalog.groups.size(); ++index) {
      const auto group = static_cast<GroupId>(index);
      const auto state = states.find(catalog.groups[group].name);
      Launcher launcher(replayer.base(), group);
      if (launcher.offerings().size() < 2 || launcher.total_in(desired_counts) == 0 ||
          !state->second.picks_zone)
        continue;
      turns_ = std::max(turns_, launcher.offerings().size());
      most_extra_ = std::max(
          most_extra_, launcher.count_sure_to_cover(desired_counts) - launcher.total_in(desired_counts));
      launchers_.push_back(std::move(launcher));
    }
  }

  NodeCounts run() {
    if (launchers_.empty()) return desired_counts_;
    // The largest count is not always the best, since it may reach a zone whose subnet is low on addresses.
    const Loss least = std::min(worst_loss(0), worst_loss(most_extra_));
    NodeCounts without = desired_counts_;
    for (const Launcher& launcher : launchers_) {
      for (const OfferingId offering : launcher.offerings()) without[offering] = 0;
    }
    if (replayer_.replay(without).objective.loss <= least) return without;
    int enough = worst_loss(0) <= least ? 0 : most_extra_;
    for (int too_few = 0; too_few + 1 < enough;) {
      const int middle = (too_few + enough) / 2;
      (worst_loss(middle) <= least ? enough : too_few) = middle;
    }
    return launched(enough, 0);
  }

 private:
  // Returns the nodes that result if each group is asked for `extra` more nodes than the wish has, but for no
  // more than are sure to cover the wish.
  [[nodiscard]] NodeCounts launched(int extra, std::size_t turn) const {
    NodeCounts node_counts = desired_counts_;
    for (const Launcher& launcher : launchers_) {
      for (const OfferingId offering : launcher.offerings()) node_counts[offering] = 0;
      launcher.launch(
          std::min(launcher.total_in(desired_counts_) + extra, launcher.count_sure_to_cover(desired_counts_)),
          turn, node_counts);
    }
    return node_counts;
  }

  // Returns the worst loss with `extra` more nodes per group, over the tie-breaks that Launcher::launch()
  // models.
  Loss worst_loss(int extra) {
    const auto [worst, is_new] = losses_.try_emplace(extra);
    for (std::size_t turn = 0; is_new && turn < turns_; ++turn)
      worst->second = std::max(worst->second, replayer_.replay(launched(extra, turn)).objective.loss);
    return worst->second;
  }

  Replayer& replayer_;
  const NodeCounts& desired_counts_;
  std::vector<Launcher> launchers_;
  std::size_t turns_ = 1;
  int most_extra_ = 0;
  std::map<int, Loss> losses_;
};

}  // namespace

void apply_headroom(Catalog& catalog, const GroupStates& states) {
  for (Group& group : catalog.groups) {
    const auto state = states.find(group.name);
    group.max_size = group.size;
    if (state != states.end())
      *group.max_size += static_cast<int>(state->second.upcoming_zones.size()) + state->second.headroom;
  }
}

void add_upcoming_nodes(ClusterFork& fork, const GroupStates& states) {
  const Catalog& catalog = fork.catalog();
  for (std::size_t index = 0; index < catalog.groups.size(); ++index) {
    const auto group = static_cast<GroupId>(index);
    const auto state = states.find(catalog.groups[group].name);
    if (state == states.end() || state->second.upcoming_zones.empty()) continue;
    const std::vector<OfferingId> offerings = Launcher(fork, group).offerings();
    if (offerings.empty()) continue;
    int anywhere = 0;
    for (const std::string& zone : state->second.upcoming_zones) {
      const auto offering =
          absl::c_find_if(offerings, [&](OfferingId id) { return catalog.offerings[id].zone == zone; });
      if (offering != offerings.end()) fork.add(*offering);
      anywhere += offering == offerings.end() ? 1 : 0;
    }
    NodeCounts node_counts;
    node_counts.resize(catalog.offerings.size());
    Launcher(fork, group).launch(anywhere, 0, node_counts);
    fork.add(node_counts);
  }
}

ScaleUp plan_scale_up(const ClusterFork& fork, const std::vector<PodId>& queue, const GroupStates& states,
                      int most_nodes) {
  const schedule::Cluster& cluster = fork.cluster();
  const Catalog& catalog = fork.catalog();
  const ClusterFork base = fork.branch();
  Replayer replayer(base, queue, Placer::scheduler);
  absl::flat_hash_set<PodId> placed_anyway;
  {
    ClusterFork unchanged = base.branch();
    const Outcome outcome = replayer.run_on(unchanged, schedule::Preempt::yes);
    if (loss_of(unchanged, outcome).pods.empty()) return {};
    placed_anyway.insert(outcome.placed.begin(), outcome.placed.end());
  }
  // The search is shortened on a large cluster, because pods are waiting and most of a second already goes to
  // loading the cluster.
  const int effort_divisor = 1 + static_cast<int>(cluster.pod_count() / 25'000);
  NodeCounts node_counts;
  if (!catalog.offerings.empty())
    node_counts = ZoneBalancedCountSearch(
                      replayer, search_node_counts(replayer, {effort_divisor}).best.node_counts, states)
                      .run();
  for (int excess = node_count(node_counts) - std::max(most_nodes, 0); excess > 0; --excess)
    --*absl::c_max_element(node_counts);
  // The extra nodes of several groups that pick their zones may together exceed a capacity limit.
  while (!base.has_room_for(node_counts)) --*absl::c_max_element(node_counts);

  ClusterFork grown = base.branch();
  grown.add(node_counts);
  const Outcome outcome = replayer.run_on(grown, schedule::Preempt::yes);
  ScaleUp result{.stuck = diagnose_stuck(grown, outcome, true)};
  for (const ClusterFork::Added& added : grown.added()) result.nodes.push_back(new_node_of(grown, added));
  const absl::flat_hash_set<PodId> waiting(queue.begin(), queue.end());
  for (const PodId pod : outcome.placed) {
    if (waiting.contains(pod) && !placed_anyway.contains(pod))
      result.helped.push_back(cluster.state(pod).pod);
  }
  return result;
}

}  // namespace kubestow::capacity
