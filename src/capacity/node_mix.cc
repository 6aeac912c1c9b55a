#include "capacity/node_mix.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <map>
#include <set>

#include "capacity/construct.h"
#include "capacity/linear_program.h"
#include "capacity/pod_classes.h"

namespace kubestow::capacity {
namespace {

constexpr std::size_t kMostLoads = 200;

// Pod classes that the program treats as one divisible load.
struct PooledLoad {
  std::vector<OfferingId> offerings;  // those that hold any of its pods
  bool spreads = false;               // whether the zones must get equal shares
  PodId example{};
  IdVector<ResourceId, double> requests;  // of all its pods together
  double pods = 0;
  double least_nodes = 0;  // because the pods of one class exclude each other
};

// Builds and solves the program behind cheapest_mix().
class MixProgram {
 public:
  MixProgram(const ClusterFork& base, Estimates& estimates, const std::vector<PodId>& queue, Packing packing)
      : base_(base),
        cluster_(base.cluster()),
        catalog_(base.catalog()),
        estimates_(estimates),
        waste_(packing.waste) {
    average_.resize(cluster_.resources().resource_count());
    const std::vector<PodClass> classes = classify(queue, cluster_, estimates);
    for (const PodClass& each : classes) {
      for (const auto& [resource, amount] : each.facts->requests)
        average_[resource] += static_cast<double>(amount) * each.count() / static_cast<double>(queue.size());
    }
    std::map<std::tuple<std::vector<OfferingId>, bool, int>, PooledLoad> by_kind;
    for (const PodClass& each : classes) {
      const PodId pod = each.pods.front();
      std::vector<OfferingId> offerings = offerings_for(each);
      if (offerings.empty()) {
        left_out_ += cluster_.pod(pod).is_daemon() ? 0 : each.count();
        continue;
      }
      const bool spreads = absl::c_any_of(cluster_.pod(pod).spec->spread, [](const SpreadConstraint& rule) {
        return rule.hard && rule.topology_key == label::kZone;
      });
      PooledLoad& load =
          by_kind[{offerings, spreads, packing.ratios == Ratios::sorted ? ratio_band(pod) : 0}];
      if (load.pods == 0) load = {std::move(offerings), spreads, pod};
      load.requests.resize(average_.size());
      for (const auto& [resource, amount] : each.facts->requests)
        load.requests[resource] += static_cast<double>(amount) * each.count();
      load.pods += each.count();
      if (!each.facts->one_per_node.empty())
        load.least_nodes = std::max<double>(load.least_nodes, each.count());
    }
    for (auto& [kind, load] : by_kind) loads_.push_back(std::move(load));
    if (loads_.size() > kMostLoads) loads_.clear();
    find_existing_room();
  }

  // With `spreads_all`, the zones get equal shares of every load.
  std::optional<NodeMix> solve(bool spreads_all) {
    if (loads_.empty()) return std::nullopt;
    program_.emplace();
    nodes_.clear();
    rooms_.clear();
    for (const PooledLoad& load : loads_) add_load(load, spreads_all || load.spreads);
    add_limits();
    if (!program_->solve()) return std::nullopt;
    NodeMix mix{.cost = program_->objective() * 1e6, .pods_left_out = left_out_};
    mix.nodes.resize(catalog_.offerings.size());
    for (const auto& [offering, column] : nodes_) mix.nodes[offering] = program_->value(column);
    return mix;
  }

 private:
  // A kind of new node, or the existing nodes of a zone.
  using Place = std::pair<std::optional<OfferingId>, std::string>;

  [[nodiscard]] int ratio_band(PodId pod) const {
    const schedule::Footprint& footprint = cluster_.shape(pod).footprint;
    constexpr double kBandsPerDoubling = 2;
    return static_cast<int>(
        std::floor(kBandsPerDoubling * std::log2((static_cast<double>(footprint.scored_memory) + 1) /
                                                 (static_cast<double>(footprint.scored_cpu) + 1))));
  }

  // Returns the best offerings that hold the class: those of the highest priority, and among them those with
  // room for several pods of average size, if there are any.
  [[nodiscard]] std::vector<OfferingId> offerings_for(const PodClass& each) const {
    if (!could_use_new_node(base_.scheduler(), each.pods.front())) return {};
    constexpr double kSeveral = 6;
    std::map<std::tuple<bool, int, bool>, std::vector<OfferingId>> by_rank;
    for (const OfferingId id : estimates_.offerings()) {
      const Group& group = catalog_.groups[catalog_.offerings[id].group];
      if (each.facts->copies[id] == 0 || !base_.has_room_for(id) ||
          !group.launches_for(*cluster_.pod(each.pods.front()).spec))
        continue;
      const Room& room = estimates_.room(id);
      const bool is_roomy =
          absl::c_all_of(std::array{ResourceId::cpu, ResourceId::memory}, [&](ResourceId resource) {
            return static_cast<double>(room[resource]) >= kSeveral * average_[resource];
          });
      by_rank[{estimates_.runs_all_daemons(id), group.priority, is_roomy}].push_back(id);
    }
    return by_rank.empty() ? std::vector<OfferingId>{} : by_rank.rbegin()->second;
  }

  // Returns the free amount of a resource that pods are expected to use. Pod slots are used to the last.
  [[nodiscard]] double usable(const Room& room, ResourceId resource) const {
    const bool is_divisible = resource == ResourceId::cpu || resource == ResourceId::memory;
    const auto free = static_cast<double>(index_of(resource) < room.size() ? room[resource] : 0);
    return std::max(free - (is_divisible ? waste_ * average_[resource] : 0), free / 2);
  }

  int nodes_column(OfferingId offering) {
    const auto [entry, is_new] = nodes_.try_emplace(offering);
    if (is_new)
      entry->second = program_->add_column(in_currency(std::max<Cost>(catalog_.offerings[offering].cost, 1)));
    return entry->second;
  }

  // Returns the row that keeps the place's use of the resource within its room. Amounts in the row are in
  // units of the average pod's request.
  int room_row(const Place& place, ResourceId resource) {
    const auto [entry, is_new] = rooms_.try_emplace({place, resource});
    if (!is_new) return entry->second;
    if (place.first) {
      const double room = usable(estimates_.room(*place.first), resource) / average_[resource];
      return entry->second =
                 program_->add_row(-LinearProgram::kNoBound, 0, {{nodes_column(*place.first), -room}});
    }
    double room = 0;
    for (const NodeId node : existing_[place.second]) room += usable(free_on(cluster_, node), resource);
    return entry->second = program_->add_row(-LinearProgram::kNoBound, room / average_[resource]);
  }

  // Adds the share of the load in each place, and the rows that make the shares add up.
  void add_load(const PooledLoad& load, bool spreads) {
    std::map<std::string, std::vector<Place>> by_zone;
    for (const OfferingId offering : load.offerings)
      by_zone[spreads ? catalog_.offerings[offering].zone : ""].emplace_back(offering, "");
    for (const auto& [zone, nodes] : existing_) {
      if (absl::c_any_of(nodes, [&](NodeId node) { return takes(load, node); }))
        by_zone[spreads ? zone : ""].emplace_back(std::nullopt, zone);
    }
    const double share = 1.0 / static_cast<double>(by_zone.size());
    for (const auto& [zone, places] : by_zone) {
      const int whole = program_->add_row(share, share);
      for (const Place& place : places) {
        LinearProgram::Entries rows = {{whole, 1}};
        for (std::size_t index = 0; index < average_.size(); ++index) {
          const auto resource = static_cast<ResourceId>(index);
          if (load.requests[resource] > 0)
            rows.emplace_back(room_row(place, resource), load.requests[resource] / average_[resource]);
        }
        if (place.first && load.least_nodes > 0)
          rows.emplace_back(
              program_->add_row(-LinearProgram::kNoBound, 0, {{nodes_column(*place.first), -1}}),
              load.least_nodes);
        program_->add_column(0, rows);
      }
    }
  }

  bool takes(const PooledLoad& load, NodeId node) {
    return copies_in(free_on(cluster_, node), estimates_.of(load.example).requests, 1) > 0 &&
           !base_.scheduler().filters(load.example).rejects_finally(node);
  }

  void find_existing_room() {
    std::set<NodeId> useful;
    for (const PooledLoad& load : loads_) {
      cluster_.nodes().present().for_each([&](NodeId node) {
        if (!useful.contains(node) && takes(load, node)) useful.insert(node);
      });
    }
    for (const NodeId node : useful) existing_[cluster_.nodes()[node].zone()].push_back(node);
  }

  void add_limits() {
    std::map<GroupId, LinearProgram::Entries> by_group;
    for (const auto& [offering, column] : nodes_)
      by_group[catalog_.offerings[offering].group].emplace_back(column, 1);
    for (const auto& [group, entries] : by_group) program_->add_row(0, base_.headroom(group), entries);
    for (std::size_t index = 0; index < catalog_.limits.size(); ++index) {
      LinearProgram::Entries entries;
      const auto left = static_cast<double>(std::max<std::int64_t>(base_.left_of_limit(index), 1));
      for (const auto& [offering, column] : nodes_)
        entries.emplace_back(column,
                             static_cast<double>(catalog_.limits[index].of_offering[offering]) / left);
      program_->add_row(0, 1, entries);
    }
  }

  const ClusterFork& base_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  Estimates& estimates_;
  double waste_;
  IdVector<ResourceId, double> average_;  // what one pod of the queue requests
  std::vector<PooledLoad> loads_;
  int left_out_ = 0;
  std::map<std::string, std::vector<NodeId>> existing_;  // by zone, the nodes with room for some load
  std::optional<LinearProgram> program_;
  std::map<OfferingId, int> nodes_;                    // the column of each offering's number of nodes
  std::map<std::pair<Place, ResourceId>, int> rooms_;  // see room_row()
};

}  // namespace

NodeCounts NodeMix::rounded(double scale) const {
  constexpr double kSolverTolerance = 1e-6;
  NodeCounts counts;
  for (const double each : nodes) counts.add(static_cast<int>(std::ceil(each * scale - kSolverTolerance)));
  return counts;
}

std::optional<NodeMix> cheapest_mix(const ClusterFork& base, Estimates& estimates,
                                    const std::vector<PodId>& queue, Packing packing) {
  MixProgram program(base, estimates, queue, packing);
  std::optional<NodeMix> cheapest = program.solve(false);
  std::optional<NodeMix> even = cheapest ? program.solve(true) : std::nullopt;
  constexpr double kSameCost = 1.001;
  return even && even->cost <= kSameCost * cheapest.value().cost ? even : cheapest;
}

}  // namespace kubestow::capacity
