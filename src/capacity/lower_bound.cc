#include "capacity/lower_bound.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "capacity/linear_program.h"
#include "capacity/pod_classes.h"
#include "schedule/spread_rules.h"

namespace kubestow::capacity {
namespace {

// Past the first number of variables, zones are merged. Past the second, the cheapest pod classes are left
// out. Both steps only relax the program, so its optimum remains a lower bound.
constexpr std::size_t kMostVariablesWithZones = 4000;
constexpr std::size_t kMostVariables = 12'000;

// A place for pods in the program: one kind of new node, or all the existing nodes of a zone taken as one
// large node. Pooling the existing nodes only relaxes the program.
struct Bin {
  std::optional<Cost> cost;  // empty for existing nodes
  std::string zone;
  IdVector<ResourceId, double> room;
  std::vector<double> copies;  // the most pods of each class that one such node holds
  std::set<GroupId> groups;    // the groups that offer this kind of node
  // Whether each class admits such a node. This is set only for a NodePool that has no limit on its nodes.
  std::optional<std::vector<char>> admitted;
  int existing =
      0;  // if not zero, the bin stands for this many existing nodes that are paid for like new ones
};

// Lets `kept` stand for `other` too, if the nodes of `kept` that cost as much as one of `other` have at least
// as much room. They get its copies as well, so the program is only relaxed. Returns whether it did.
bool absorb(Bin& kept, const Bin& other) {
  if (!kept.admitted || kept.existing > 0 || kept.admitted != other.admitted || kept.zone != other.zone ||
      kept.cost <= 0 || other.cost <= 0)
    return false;
  const double nodes = static_cast<double>(other.cost.value()) / static_cast<double>(kept.cost.value());
  if (!absl::c_equal(kept.room, other.room, [&](double own, double theirs) { return own * nodes >= theirs; }))
    return false;
  absl::c_transform(kept.copies, other.copies, kept.copies.begin(),
                    [&](double own, double theirs) { return std::max(own, theirs / nodes); });
  return true;
}

// The linear relaxation of choosing nodes for the pods. Its variables are the number of nodes of each bin,
// and the number of pods of each class in each bin. Every real plan satisfies its rows, so no plan costs less
// than its optimum.
class BoundProgram {
 public:
  // With `pays_for_all`, the existing nodes have a price too and may be left out, and no limit holds.
  BoundProgram(const ClusterFork& base, Estimates& estimates, std::vector<PodClass> classes,
               bool pays_for_all)
      : base_(base),
        cluster_(base.cluster()),
        estimates_(estimates),
        classes_(std::move(classes)),
        pays_for_all_(pays_for_all) {}

  Cost solve() {
    by_zone_ =
        !pays_for_all_ && classes_.size() * base_.catalog().offerings.size() <= kMostVariablesWithZones;
    add_offering_bins();
    if (classes_.size() * bins_.size() > kMostVariables) {
      absl::c_stable_sort(classes_, [](const PodClass& a, const PodClass& b) {
        return a.count() * a.facts->unit_cost > b.count() * b.facts->unit_cost;
      });
      classes_.resize(std::max<std::size_t>(kMostVariables / bins_.size(), 1));
      add_offering_bins();
    }
    if (!pays_for_all_) add_existing_bins();
    add_columns();
    add_capacity_rows();
    if (!has_absorbed_bins_) add_whole_node_rows();
    for (std::size_t index = 0; by_zone_ && index < classes_.size(); ++index) add_spread_rows(index);
    double least = 0;
    // Few of the limits on copies per node ever bind, so each is added only once a solution breaks it. A
    // large program stops after a few rounds. Missing rows can only lower the optimum, so it remains a bound.
    const std::size_t most_rounds = std::max<std::size_t>(8, 100'000 / (classes_.size() * bins_.size() + 1));
    for (std::size_t round = 0; round < most_rounds && program_.solve(); ++round) {
      least = program_.objective();
      if (!add_broken_copy_rows()) break;
    }
    return pays_for_all_ ? static_cast<Cost>(std::max(least * (1 - 1e-6), 0.0) * 1e6)
                         : rounded_up_to_a_possible_cost(least);
  }

 private:
  // Makes a bin for each offering whose group can grow. Once zones are merged, offerings with the same cost,
  // room and copies share a bin.
  void add_offering_bins() {
    bins_.clear();
    std::set<ResourceId> requested;
    for (const PodClass& each : classes_) {
      for (const auto& [resource, amount] : each.facts->requests) requested.insert(resource);
    }
    for (const OfferingId id : base_.catalog().offering_ids()) {
      const Offering& offering = base_.catalog().offerings[id];
      if (!base_.has_room_for(id) && !pays_for_all_) continue;
      Bin bin{offering.cost, by_zone_ ? offering.zone : ""};
      bin.room.assign(estimates_.room(id).begin(), estimates_.room(id).end());
      for (const PodClass& each : classes_) bin.copies.push_back(each.facts->copies[id]);
      for (std::size_t index = 0; index < bin.room.size(); ++index) {
        if (!requested.contains(static_cast<ResourceId>(index))) bin.room[static_cast<ResourceId>(index)] = 0;
      }
      if (offering.alternatives || pays_for_all_) {
        bin.admitted.emplace();
        for (const PodClass& each : classes_) bin.admitted->push_back(each.facts->admitted[id]);
      }
      auto same = absl::c_find_if(bins_, [&](const Bin& other) {
        return !by_zone_ && other.cost == bin.cost && other.room == bin.room && other.copies == bin.copies;
      });
      if (same == bins_.end()) same = bins_.insert(same, std::move(bin));
      if (pays_for_all_) continue;
      same->groups.insert(offering.group);
      if (base_.headroom(offering.group) < std::numeric_limits<int>::max()) same->admitted.reset();
    }
    if (pays_for_all_) add_priced_existing_bins(requested);
    if (classes_.size() * bins_.size() <= kMostVariables) return;
    has_absorbed_bins_ = true;
    // A NodePool has too many types for the program, so those of poor value give way to the better ones.
    for (std::size_t at = bins_.size(); at-- > 0;) {
      if (std::ranges::any_of(bins_,
                              [&](Bin& kept) { return &kept != &bins_[at] && absorb(kept, bins_[at]); }))
        bins_.erase(bins_.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }

  // Makes a bin for each kind of existing node, which must hold only the pods that go with it.
  void add_priced_existing_bins(const std::set<ResourceId>& requested) {
    const std::size_t first = bins_.size();
    cluster_.nodes().present().for_each([&](NodeId id) {
      const Node& node = cluster_.nodes()[id];
      const Room free = free_on(cluster_, id);
      Bin bin{base_.catalog().cost_of(node), "", {}, {}, {}, std::vector<char>{}};
      bin.room.resize(free.size());
      for (const ResourceId resource : requested) bin.room[resource] = static_cast<double>(free[resource]);
      for (const PodClass& each : classes_) {
        const PodSpec& spec = *cluster_.pod(each.pods.front()).spec;
        const bool admits =
            workload::NodeEligibility::for_scheduler(spec, cluster_.snapshot().profile_for(spec))
                .admits(node) ||
            absl::c_any_of(each.pods, [&](PodId pod) { return cluster_.pod(pod).node_name == node.name; });
        bin.admitted->push_back(admits ? 1 : 0);
        bin.copies.push_back(admits ? copies_in(free, each.facts->requests,
                                                schedule::max_copies_on(node, each.facts->one_per_node))
                                    : 0);
      }
      auto same = std::find_if(
          bins_.begin() + static_cast<std::ptrdiff_t>(first), bins_.end(), [&](const Bin& other) {
            return other.cost == bin.cost && other.room == bin.room && other.copies == bin.copies;
          });
      if (same == bins_.end()) same = bins_.insert(same, std::move(bin));
      ++same->existing;
    });
  }

  // Makes the bins of existing nodes. A node is left out for a class only if the pod is too large for it, or
  // if a filter rejects it for a reason that no further pod or node can change.
  void add_existing_bins() {
    const std::vector<NodeId> nodes = cluster_.nodes().present().to_vector();
    std::map<std::string, Bin> by_zone;
    std::vector<Room> free;
    std::vector<Bin*> bins;
    for (const NodeId node : nodes) {
      const std::string zone = by_zone_ ? cluster_.nodes()[node].zone() : "";
      free.push_back(free_on(cluster_, node));
      Bin& bin = *bins.emplace_back(&by_zone.try_emplace(zone, Bin{std::nullopt, zone}).first->second);
      bin.room.resize(free.back().size());
      bin.copies.resize(classes_.size());
    }
    std::vector<bool> usable(nodes.size());
    for (std::size_t index = 0; index < classes_.size(); ++index) {
      const PodId pod = classes_[index].pods.front();
      for (std::size_t at = 0; at < nodes.size(); ++at) {
        const int copies = copies_in(free[at], classes_[index].facts->requests, classes_[index].count());
        if (copies == 0 || base_.scheduler().filters(pod).rejects_finally(nodes[at])) continue;
        bins[at]->copies[index] += std::min(
            copies,
            schedule::max_copies_on(cluster_.nodes()[nodes[at]], classes_[index].facts->one_per_node));
        usable[at] = true;
      }
    }
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      if (usable[at])
        absl::c_transform(bins[at]->room, free[at], bins[at]->room.begin(),
                          [](double sum, std::int64_t more) { return sum + static_cast<double>(more); });
    }
    for (auto& [zone, bin] : by_zone) bins_.push_back(std::move(bin));
  }

  // Adds all variables, and for each class the row that requires all its pods to be placed.
  void add_columns() {
    for (const PodClass& each : classes_) program_.add_row(each.count(), each.count());
    for (const Bin& bin : bins_) {
      nodes_.push_back(program_.add_column(in_currency(bin.cost.value_or(0))));
      std::vector<std::optional<int>>& pods = pods_.emplace_back(classes_.size());
      for (std::size_t index = 0; index < classes_.size(); ++index) {
        if (bin.copies[index] > 0) pods[index] = program_.add_column(0, {{static_cast<int>(index), 1}});
      }
    }
  }

  // Adds the rows that keep pods within each bin's resources, existing nodes to one copy, and groups within
  // their maxSize.
  void add_capacity_rows() {
    std::map<std::set<GroupId>, LinearProgram::Entries> by_groups;
    for (std::size_t at = 0; at < bins_.size(); ++at) {
      const Bin& bin = bins_[at];
      std::map<ResourceId, LinearProgram::Entries> shares;
      for (std::size_t index = 0; index < classes_.size(); ++index) {
        if (!pods_[at][index]) continue;
        for (const auto& [resource, amount] : classes_[index].facts->requests) {
          shares[resource].emplace_back(*pods_[at][index], static_cast<double>(amount) / bin.room[resource]);
        }
      }
      for (auto& [resource, entries] : shares) {
        entries.emplace_back(nodes_[at], -1);
        program_.add_row(-LinearProgram::kNoBound, 0, entries);
      }
      if (!bin.cost || bin.existing > 0) {
        program_.add_row(0, std::max(bin.existing, 1), {{nodes_[at], 1}});
      } else if (!pays_for_all_) {
        by_groups[bin.groups].emplace_back(nodes_[at], 1);
      }
    }
    for (const auto& [groups, entries] : by_groups) {
      double headroom = 0;
      for (const GroupId group : groups) headroom += base_.headroom(group);
      if (headroom < std::numeric_limits<int>::max()) program_.add_row(0, headroom, entries);
    }
  }

  // A class that the existing nodes cannot hold needs at least one whole new node of a kind that can.
  void add_whole_node_rows() {
    std::set<LinearProgram::Entries> rows;
    for (std::size_t index = 0; index < classes_.size(); ++index) {
      double on_existing = 0;
      LinearProgram::Entries entries;
      for (std::size_t at = 0; at < bins_.size(); ++at) {
        if (!bins_[at].cost) on_existing += bins_[at].copies[index];
        if (bins_[at].cost && pods_[at][index]) entries.emplace_back(nodes_[at], 1);
      }
      if (on_existing < classes_[index].count()) rows.insert(std::move(entries));
    }
    for (const LinearProgram::Entries& entries : rows) program_.add_row(1, LinearProgram::kNoBound, entries);
  }

  // Adds each limit on copies per node that the last solution breaks, and returns whether there was any.
  bool add_broken_copy_rows() {
    std::vector<LinearProgram::Entries> broken;
    for (std::size_t at = 0; at < bins_.size(); ++at) {
      for (std::size_t index = 0; index < classes_.size(); ++index) {
        const std::optional<int> column = pods_[at][index];
        const double copies = bins_[at].copies[index];
        if (column && program_.value(*column) > copies * program_.value(nodes_[at]) + 1e-6)
          broken.push_back({{*column, 1}, {nodes_[at], -copies}});
      }
    }
    for (const LinearProgram::Entries& entries : broken)
      program_.add_row(-LinearProgram::kNoBound, 0, entries);
    return !broken.empty();
  }

  // Whether the query matches every pod of class `index`, and no other pod that is to be placed.
  [[nodiscard]] bool counts_only(const schedule::PodQuery& query, std::size_t index) const {
    for (std::size_t other = 0; other < classes_.size(); ++other) {
      std::optional<ShapeId> previous;
      for (const PodId pod : classes_[other].pods) {
        const ShapeId shape = cluster_.state(pod).shape;
        if (std::exchange(previous, shape) != shape &&
            cluster_.counters().matches(query, shape) != (other == index))
          return false;
      }
    }
    return !query.labels.empty();
  }

  // Adds the rows for the class's hard zone spread: no zone may lead an existing zone by more than maxSkew,
  // unless it already does. A constraint whose selector does not match exactly this class gets no rows, which
  // only relaxes the program.
  void add_spread_rows(std::size_t index) {
    const PodId pod = classes_[index].pods.front();
    if (!cluster_.pod(pod).spec->has_hard_spread()) return;
    for (const schedule::SpreadRule& rule :
         schedule::spread_rules(base_.scheduler().incoming(pod), true).rules) {
      if (rule.constraint.topology_key != label::kZone || !rule.query || !counts_only(*rule.query, index))
        continue;
      std::map<std::string, int> running;
      rule.counts.counted_nodes().for_each(
          [&](NodeId node) { running[cluster_.nodes()[node].zone()] = rule.counts.at(node); });
      std::map<std::string, LinearProgram::Entries> placed;
      for (std::size_t at = 0; at < bins_.size(); ++at) {
        if (pods_[at][index]) placed[bins_[at].zone].emplace_back(*pods_[at][index], 1);
      }
      for (const auto& [low, low_count] : running) {
        for (const auto& [high, high_entries] : std::map(placed)) {
          const int lead =
              low_count + rule.constraint.max_skew - (running.contains(high) ? running.at(high) : 0);
          if (high == low || lead < 0) continue;
          LinearProgram::Entries entries = high_entries;
          for (const auto& [column, one] : placed[low]) entries.emplace_back(column, -one);
          program_.add_row(-LinearProgram::kNoBound, lead, entries);
        }
      }
    }
  }

  // Rounding up is sound because every plan costs a multiple of the prices' greatest common divisor.
  [[nodiscard]] Cost rounded_up_to_a_possible_cost(double currency) const {
    constexpr double kSolverTolerance = 1e-6;
    Cost step = 0;
    for (const OfferingId id : base_.catalog().offering_ids()) {
      if (base_.has_room_for(id)) step = std::gcd(step, base_.catalog().offerings[id].cost);
    }
    if (step == 0) return 0;
    const double safe = currency * (1 - kSolverTolerance) - kSolverTolerance;
    return step * static_cast<Cost>(std::ceil(std::max(safe, 0.0) / in_currency(step)));
  }

  const ClusterFork& base_;
  schedule::Cluster& cluster_;
  Estimates& estimates_;
  std::vector<PodClass> classes_;
  bool pays_for_all_;
  bool by_zone_ = true;
  bool has_absorbed_bins_ = false;  // whether a bin may stand for nodes of another size
  std::vector<Bin> bins_;
  LinearProgram program_;
  std::vector<int> nodes_;                             // the column of each bin's node count
  std::vector<std::vector<std::optional<int>>> pods_;  // the column of each bin's pods of each class
};

}  // namespace

Cost lower_bound(const ClusterFork& fork, const std::vector<PodId>& placed) {
  schedule::Cluster& cluster = fork.cluster();
  ClusterFork without = fork.branch();
  std::vector<PodId> pods;
  for (const PodId pod : placed) {
    if (cluster.pod(pod).is_daemon() || !cluster.state(pod).node) continue;
    cluster.unbind(pod);
    pods.push_back(pod);
  }
  // A plan that leaves a daemon off a new node has that room to spare, so the bound must allow it too.
  auto daemons = Estimates::Daemons::paid_for;
  auto daemon = fork.daemons().begin();
  for (const ClusterFork::Added& added : fork.added()) {
    const auto end = daemon + static_cast<std::ptrdiff_t>(added.daemons);
    const bool all_run = std::all_of(std::exchange(daemon, end), end, [&](const ClusterFork::Daemon& each) {
      return cluster.state(each.pod).node;
    });
    if (!cluster.nodes().present().contains(added.node)) continue;
    if (!all_run) daemons = Estimates::Daemons::ignored;
    without.remove(added.node, fork.catalog().offerings[added.offering].group);
  }
  if (pods.empty() || fork.added().empty()) return 0;
  Estimates estimates(without, fork.catalog().offering_ids(), daemons);
  return BoundProgram(without, estimates, classify(pods, cluster, estimates), false).solve();
}

Cost total_lower_bound(const ClusterFork& fork) {
  schedule::Cluster& cluster = fork.cluster();
  const ClusterFork emptied = fork.branch();
  std::vector<PodId> pods;
  cluster.nodes().present().for_each([&](NodeId node) {
    for (const PodId pod : std::vector(cluster.pods_on(node))) {
      if (cluster.pod(pod).is_tied_to_node()) continue;
      cluster.unbind(pod);
      if (!cluster.pod(pod).terminating) pods.push_back(pod);
    }
  });
  if (pods.empty()) return 0;
  Estimates estimates(emptied, fork.catalog().offering_ids());
  return BoundProgram(emptied, estimates, classify(pods, cluster, estimates), true).solve();
}

}  // namespace kubestow::capacity
