#include "simulate/relaxed_sight.h"

#include <absl/algorithm/container.h>

#include <cmath>

#include "schedule/filters/resources.h"

namespace kubestow::simulate {
namespace {

Crowd cast_as_crowd(Stage& stage, bool scored) {
  Crowd crowd;
  for (const Part& part : stage.cast().parts)
    crowd.add(stage.cluster(), stage.cast(), part, headcount(stage.cast(), part), scored);
  return crowd;
}

// The most by which a node's own score can fall or rise when this share of it is taken.
int fall(const Profile& profile, double share) {
  if (share == 0) return 0;
  const auto percent = static_cast<int>(std::ceil(100 * std::min(share, 1.0)));
  const int fit = profile.fit_strategy == FitStrategy::least_allocated ? percent + 1 : 0;
  return profile.weights[ScorePlugin::fit] * fit + profile.weights[ScorePlugin::balance] * (percent / 2 + 1);
}

int rise(const Profile& profile, double share) {
  if (share == 0) return 0;
  const auto percent = static_cast<int>(std::ceil(100 * std::min(share, 1.0)));
  const int fit = profile.fit_strategy == FitStrategy::most_allocated ? percent + 1 : 0;
  return profile.weights[ScorePlugin::fit] * fit + profile.weights[ScorePlugin::balance] * (percent / 2 + 1);
}

}  // namespace

bool load_decides_only_scores(Stage& stage, const Unseen& unseen) {
  const Cast& cast = stage.cast();
  stage.show(empty_state(cast));
  const Crowd own = cast_as_crowd(stage, false);
  const schedule::ResourceTable& table = stage.cluster().resources();
  for (const Part& part : cast.parts) {
    for (const std::size_t role : cast.waiting_roles(part)) {
      const PodId pod = stage.examples()[role];
      if (!stage.scheduler().would_try(pod)) continue;
      if (stage.scheduler().incoming(pod).profile.fit_strategy == FitStrategy::requested_to_capacity)
        return false;
      const schedule::NodeSet open = stage.scheduler().filters(pod).open_nodes();
      for (const schedule::ResourceAmount& need : schedule::checked_requests(stage.cluster(), pod)) {
        const std::int64_t most = own.total(need.resource) + unseen.at_peak.total(need.resource);
        const auto could_fill = [&](NodeId node) {
          return table.allocatable(need.resource)[node] - table.requested(need.resource)[node] < most;
        };
        if (open.find_first(could_fill)) return false;
      }
    }
  }
  return true;
}

RelaxedSight::RelaxedSight(Stage& stage, const Symmetry& symmetry, const Unseen& unseen, bool scores)
    : stage_(stage), symmetry_(symmetry), crowded_(!unseen.at_end.empty()), scores_(scores) {
  const Cast& cast = stage.cast();
  stage.show(empty_state(cast));
  Crowd everyone = cast_as_crowd(stage, false);
  everyone.groups.insert(everyone.groups.end(), unseen.at_end.groups.begin(), unseen.at_end.groups.end());
  if (scores) measure_shares(cast_as_crowd(stage, true), unseen.at_peak);
  for (const Part& part : cast.parts) {
    for (const std::size_t role : cast.waiting_roles(part)) {
      const PodId pod = stage.examples()[role];
      if (!stage.scheduler().would_try(pod)) continue;
      const schedule::NodeSet open = stage.scheduler().filters(pod).open_nodes();
      RoleBounds& of_role = by_role_[role];
      of_role = {std::vector<Bounds>(symmetry.class_count()), everyone.prices(stage.cluster(), pod, open)};
      open.for_each([&](NodeId node) {
        Bounds& bounds = of_role.by_class[symmetry.class_of(node)];
        const int score = scores ? stage.scheduler().ranking(pod).own_total(node) : 0;
        bounds = {std::min(bounds.price, of_role.prices.of_node[node]), std::min(bounds.lowest_score, score),
                  std::max(bounds.highest_score, score)};
      });
    }
  }
}

void RelaxedSight::measure_shares(const Crowd& cast, const Crowd& unseen) {
  const schedule::ResourceTable& table = stage_.cluster().resources();
  std::vector<std::vector<double>> smallest(
      symmetry_.class_count(), std::vector(table.resource_count(), std::numeric_limits<double>::max()));
  stage_.cluster().nodes().present().for_each([&](NodeId node) {
    std::vector<double>& of_class = smallest[symmetry_.class_of(node)];
    // Pod slots are not scored, and neither is a resource that the node lacks.
    for (std::size_t resource = 1; resource < of_class.size(); ++resource) {
      const std::int64_t amount = table.allocatable(static_cast<ResourceId>(resource))[node];
      if (amount > 0) of_class[resource] = std::min(of_class[resource], static_cast<double>(amount));
    }
  });
  for (const std::vector<double>& allocatable : smallest) {
    const auto share_of = [&](const Crowd::Group& group) {
      double share = 0;
      for (std::size_t resource = 1; resource < group.requests.size(); ++resource)
        share = std::max(share, static_cast<double>(group.requests[resource]) / allocatable[resource]);
      return share;
    };
    Shares& shares = shares_.emplace_back();
    for (const Crowd::Group& group : cast.groups) shares.one_pod = std::max(shares.one_pod, share_of(group));
    for (const Crowd::Group& group : unseen.groups) shares.unseen += group.count * share_of(group);
  }
}

schedule::NodeSet RelaxedSight::contenders(const State& state, std::uint32_t slot,
                                           const schedule::NodeSet& feasible) {
  const PodId pod = stage_.pod(slot);
  const Profile& profile = stage_.scheduler().incoming(pod).profile;
  const std::vector<Bounds>& bounds = by_role_.at(stage_.cast().role_of[slot]).by_class;
  IdVector<NodeId, int> pods_on;
  pods_on.resize(stage_.cast().world.node_count());
  for (const Slot& each : state.slots) {
    if (each.node != kNowhere) ++pods_on[each.node];
  }
  const schedule::Ranking::RatedClasses& rated = stage_.scheduler().ranking(pod).by_rule_total(feasible);
  // Some node is sure to score this much: of several alike, one has no more than its part of the unseen load.
  int to_beat = std::numeric_limits<int>::min();
  for (const auto& each : rated) {
    absl::flat_hash_map<std::pair<std::size_t, int>, int> alike;
    each.second->nodes.for_each([&](NodeId node) { ++alike[{symmetry_.class_of(node), pods_on[node]}]; });
    for (const auto& [kind, count] : alike) {
      const Shares& shares = shares_[kind.first];
      to_beat = std::max(to_beat, each.first + bounds[kind.first].lowest_score -
                                      fall(profile, kind.second * shares.one_pod + shares.unseen / count));
    }
  }
  schedule::NodeSet nodes;
  for (const auto& each : rated) {
    each.second->nodes.for_each([&](NodeId node) {
      const std::size_t kind = symmetry_.class_of(node);
      const double share = pods_on[node] * shares_[kind].one_pod + shares_[kind].unseen;
      if (each.first + bounds[kind].highest_score + rise(profile, share) >= to_beat) nodes.insert(node);
    });
  }
  return nodes;
}

Landing RelaxedSight::landing(const State& state, std::uint32_t slot, const schedule::NodeSet& feasible) {
  if (scores_)
    return {exceeds_window(stage_, stage_.pod(slot), feasible) ? feasible
                                                               : contenders(state, slot, feasible)};
  if (!crowded_) return {feasible};
  const RoleBounds& of_role = by_role_.at(stage_.cast().role_of[slot]);
  double price = 0;
  feasible.for_each([&](NodeId node) { price += of_role.by_class[symmetry_.class_of(node)].price; });
  return {feasible, of_role.prices.affords(price)};
}

}  // namespace kubestow::simulate
