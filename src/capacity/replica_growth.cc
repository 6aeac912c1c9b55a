#include "capacity/replica_growth.h"

#include <absl/algorithm/container.h>

namespace kubestow::capacity {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<int>::max();

// One kind of new node: the replicas that it holds, and what it takes of each supply that growth draws on.
struct Growth {
  std::string zone;
  std::int64_t replicas = 0;
  std::vector<std::pair<std::size_t, std::int64_t>> uses;

  [[nodiscard]] std::int64_t most_nodes(const std::vector<std::int64_t>& supplies) const {
    std::int64_t nodes = kUnlimited;
    for (const auto& [supply, amount] : uses)
      nodes = std::min(nodes, std::max<std::int64_t>(supplies[supply], 0) / amount);
    return nodes;
  }
};

// Returns what is left of each group's maxSize, then of each limit on capacity, then of each subnet.
std::vector<std::int64_t> supplies_of(const ClusterFork& fork) {
  std::vector<std::int64_t> supplies;
  for (const GroupId group : fork.catalog().group_ids()) supplies.push_back(fork.headroom(group));
  for (std::size_t limit = 0; limit < fork.catalog().limits.size(); ++limit)
    supplies.push_back(fork.left_of_limit(limit));
  for (network::SubnetIndex subnet = 0; subnet < fork.cluster().snapshot().subnets.size(); ++subnet)
    supplies.push_back(fork.addresses().available(subnet));
  return supplies;
}

// Adds a node of the offering, and fills it with replicas. A rule among them that is by zone is left to the
// caller.
Growth measure(const ClusterFork& fork, OfferingId offering, const ReplicaSource& next,
               const ReplicaRoom& room, int most) {
  const std::vector<std::int64_t> before = supplies_of(fork);
  ClusterFork trial = fork.branch();
  const NodeId node = trial.add(offering);
  Growth growth{fork.catalog().offerings[offering].zone};
  const auto takes = [&](PodId pod) {
    schedule::FilterChain& filters = fork.scheduler().filters(pod);
    const auto is_left_to_caller = [&](const schedule::Reason& reason) {
      const schedule::BlockerRule rule = schedule::rule_of(reason.code);
      return rule == schedule::BlockerRule::spread ||
             (rule == schedule::BlockerRule::anti_affinity && room.min_domains == kUnlimited);
    };
    return !filters.prefilter_reason() &&
           absl::c_all_of(filters.check_every_filter(node), is_left_to_caller) &&
           trial.shortage(pod, node) == network::Shortage::none;
  };
  while (trial.added().back().boots && growth.replicas < most) {
    const PodId pod = fork.cluster().add_pod(next(static_cast<int>(growth.replicas)));
    if (!takes(pod)) break;
    // Without disks or addresses to run out of, the first replica tells as much as all.
    const bool tells_all =
        fork.cluster().state(pod).claims.empty() && fork.cluster().snapshot().subnets.empty();
    growth.replicas = tells_all ? most : growth.replicas + 1;
    trial.place(pod, node);
  }
  const std::vector<std::int64_t> after = supplies_of(trial);
  for (std::size_t supply = 0; supply < before.size(); ++supply) {
    if (after[supply] < before[supply]) growth.uses.emplace_back(supply, before[supply] - after[supply]);
  }
  return growth;
}

std::vector<Growth> best_growth(const ClusterFork& fork, Estimates& estimates, const ReplicaSource& next,
                                const ReplicaRoom& room) {
  const ClusterFork scope = fork.branch();
  const PodId pod = fork.cluster().add_pod(next(0));
  const IdVector<OfferingId, int>& copies = estimates.of(pod).copies;
  std::map<std::pair<GroupId, std::string_view>, std::pair<std::int64_t, OfferingId>> best;
  for (const OfferingId id : estimates.offerings()) {
    const Offering& offering = fork.catalog().offerings[id];
    const std::int64_t replicas = std::int64_t{copies[id]} * fork.headroom(id);
    if (replicas == 0 || !fork.catalog().groups[offering.group].launches_for(*fork.cluster().pod(pod).spec))
      continue;
    auto& kept = best[{offering.group, offering.zone}];
    if (replicas > kept.first) kept = {replicas, id};
  }
  std::vector<Growth> all;
  for (const auto& [place, choice] : best) {
    if (Growth growth = measure(fork, choice.second, next, room, copies[choice.second]); growth.replicas > 0)
      all.push_back(std::move(growth));
  }
  absl::c_stable_sort(all, [](const Growth& a, const Growth& b) { return a.replicas > b.replicas; });
  return all;
}

// Adds nodes to whichever zone of the rule has least room, for as long as that lets in more replicas.
std::optional<std::int64_t> grow_zones(ReplicaRoom room, const std::vector<Growth>& all,
                                       std::vector<std::int64_t> supplies) {
  const auto is_unlimited = [&](const auto& zone) {
    return absl::c_any_of(
        all, [&](const Growth& growth) { return growth.zone == zone.first && growth.uses.empty(); });
  };
  if (std::ssize(room.most_by_zone) >= room.min_domains && !room.most_by_zone.empty() &&
      absl::c_all_of(room.most_by_zone, is_unlimited))
    return std::nullopt;
  for (;;) {
    const Growth* chosen = nullptr;
    const std::int64_t ceiling = room.ceiling();
    for (const Growth& growth : all) {
      const auto most = room.most_by_zone.find(growth.zone);
      if (most != room.most_by_zone.end() && most->second < ceiling && growth.most_nodes(supplies) > 0 &&
          (chosen == nullptr || most->second < room.most_by_zone[chosen->zone]))
        chosen = &growth;
    }
    if (chosen == nullptr) return room.replicas_by_zone_rule();
    // Large supplies are used up in strides, which get finer towards the end.
    constexpr std::int64_t kStrides = 32;
    const std::int64_t nodes = chosen->uses.empty() ? 1 : 1 + chosen->most_nodes(supplies) / kStrides;
    room.most_by_zone[chosen->zone] += nodes * chosen->replicas;
    for (const auto& [supply, amount] : chosen->uses) supplies[supply] -= nodes * amount;
  }
}

}  // namespace

std::optional<std::int64_t> count_replicas_with_growth(const ClusterFork& fork, Estimates& estimates,
                                                       const ReplicaSource& next, const ReplicaRoom& room) {
  const std::vector<Growth> all = best_growth(fork, estimates, next, room);
  std::vector<std::int64_t> supplies = supplies_of(fork);
  if (room.max_skew > 0) {
    // A node in a further zone opens an empty domain, which may help or harm.
    ReplicaRoom with_all_zones = room;
    for (const Growth& growth : all) with_all_zones.most_by_zone.try_emplace(growth.zone, 0);
    const std::optional<std::int64_t> in_present = grow_zones(room, all, supplies);
    const std::optional<std::int64_t> in_all = with_all_zones.most_by_zone == room.most_by_zone
                                                   ? in_present
                                                   : grow_zones(with_all_zones, all, supplies);
    return in_present && in_all ? std::optional(std::max({room.replicas, *in_present, *in_all}))
                                : std::nullopt;
  }
  std::int64_t replicas = room.replicas;
  for (const Growth& growth : all) {
    if (growth.uses.empty()) return std::nullopt;
    const std::int64_t nodes = growth.most_nodes(supplies);
    replicas += nodes * growth.replicas;
    for (const auto& [supply, amount] : growth.uses) supplies[supply] -= nodes * amount;
  }
  return replicas;
}

}  // namespace kubestow::capacity
