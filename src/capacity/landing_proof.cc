#include "capacity/landing_proof.h"

#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>

#include <map>

#include "schedule/dependencies.h"
#include "schedule/filters/resources.h"
#include "schedule/possible_nodes.h"

namespace kubestow::capacity {
namespace {

// The most filter passes for one node. It is a count and not a time, so that the answer is the same
// everywhere.
constexpr int kMostLandingSteps = 4000;

// The counts of a rule over domains of several nodes. Nodes with equal answers are alike to the rule.
struct WideRule {
  const schedule::Topology* topology;
  schedule::NodeSet counted_nodes;
};

// How an earlier replacement can take nodes from a later one, other than through resources.
struct Interference {
  bool takes_its_node = false;
  bool raises_skew_floor = false;  // whether it counts in a spread constraint whose domains are single nodes
  bool is_unbounded = false;       // whether counting cannot bound its effect
  std::vector<WideRule> wide_rules;
};

class LandingProver {
 public:
  LandingProver(const ClusterFork& fork, std::span<const Eviction> evictions)
      : scheduler_(fork.scheduler()), cluster_(fork.cluster()), evictions_(evictions) {
    for (std::size_t later = 0; later < evictions.size(); ++later) interference_.emplace_back(later);
    for (std::size_t index = 0; index < evictions.size(); ++index) note_interference(index);
  }

  // Whether the replacements from `next` on all land, given where the earlier ones are bound in `fork`.
  bool lands_from(const ClusterFork& fork, std::size_t next) {
    if (next == evictions_.size()) return true;
    addresses_ = &fork.addresses();
    if (is_proved_by_counting(next)) return true;
    unproved_ = std::max(unproved_, next);
    const PodId replacement = evictions_[next].replacement;
    const absl::Cleanup undo = [&, start = cluster_.checkpoint()] { cluster_.rollback(start); };
    cluster_.unbind(evictions_[next].pod);
    const schedule::NodeSet nodes = schedule::possible_nodes(scheduler_, replacement);
    return !nodes.empty() && !nodes.find_first([&](NodeId node) {
      ClusterFork landed = fork.branch();
      return --steps_left_ < 0 || landed.place(replacement, node) != network::Shortage::none ||
             !lands_from(landed, next + 1);
    });
  }

  [[nodiscard]] std::size_t unproved() const { return unproved_; }

 private:
  // Records how the rules of one replacement tie it to the others. An anti-affinity term binds the pods that
  // it matches too, so it counts in both directions.
  void note_interference(std::size_t index) {
    using Effect = schedule::DomainRule::Effect;
    const PodId pod = evictions_[index].replacement;
    const schedule::PodDependencies dependencies(cluster_, pod);
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      const schedule::Conflict conflict = dependencies.conflict_with(evictions_[earlier].replacement);
      interference_[index][earlier].takes_its_node |= conflict == schedule::Conflict::same_node;
      interference_[index][earlier].is_unbounded |= conflict == schedule::Conflict::any_node;
    }
    for (const schedule::DomainRule& rule : scheduler_.filters(pod).domain_rules()) {
      const schedule::Topology& topology = rule.counts->topology();
      const bool is_wide = cluster_.nodes()
                               .present()
                               .find_first([&](NodeId node) { return topology.shares_domain(node); })
                               .has_value();
      for (std::size_t other = 0; other < evictions_.size(); ++other) {
        if (other == index || (other > index && rule.effect != Effect::repels) ||
            !rule.counts->counts(evictions_[other].replacement))
          continue;
        Interference& interference = interference_[std::max(index, other)][std::min(index, other)];
        interference.is_unbounded |= rule.effect == Effect::attracts;
        interference.takes_its_node |= !is_wide;
        interference.raises_skew_floor |= !is_wide && rule.effect == Effect::limits_skew;
        if (is_wide) interference.wide_rules.push_back({&topology, rule.counts->counted_nodes()});
      }
    }
  }

  bool is_proved_by_counting(std::size_t first) {
    const absl::Cleanup undo = [&, start = cluster_.checkpoint()] { cluster_.rollback(start); };
    for (std::size_t index = first; index < evictions_.size(); ++index) {
      cluster_.unbind(evictions_[index].pod);
      const auto before = std::span(interference_[index]).subspan(first);
      const bool has_wide_rules =
          absl::c_any_of(before, [](const Interference& each) { return !each.wide_rules.empty(); });
      // The node that stands for a domain could lift the floor of a spread over nodes, which no other would.
      const bool is_unbounded = absl::c_any_of(before, [&](const Interference& each) {
        return each.is_unbounded || (has_wide_rules && each.raises_skew_floor);
      });
      if (is_unbounded || !keeps_a_node_in_every_domain(first, index, domain_choices(first, index))) {
        unproved_ = std::max(unproved_, index);
        return false;
      }
    }
    return true;
  }

  // An earlier replacement, with one node for each set of domains in which it could land.
  using DomainChoice = std::pair<PodId, std::map<std::vector<schedule::Topology::Domain>, NodeId>>;

  // Lists the replacements from `first` on that share a wide rule with the one at `index`.
  std::vector<DomainChoice> domain_choices(std::size_t first, std::size_t index) {
    std::vector<DomainChoice> choices;
    for (std::size_t earlier = first; earlier < index; ++earlier) {
      const std::vector<WideRule>& rules = interference_[index][earlier].wide_rules;
      if (rules.empty()) continue;
      DomainChoice& choice = choices.emplace_back(DomainChoice{evictions_[earlier].replacement, {}});
      scheduler_.filters(choice.first).candidate_nodes().for_each([&](NodeId node) {
        std::vector<schedule::Topology::Domain> domains;
        domains.reserve(rules.size());
        for (const WideRule& rule : rules)
          domains.push_back(rule.counted_nodes.contains(node) ? rule.topology->domain_of(node)
                                                              : schedule::Topology::kNoDomain);
        choice.second.try_emplace(std::move(domains), node);
      });
    }
    return choices;
  }

  // Binds the replacements into each of their domains in turn, whether or not their own rules allow it, and
  // counts for each combination.
  bool keeps_a_node_in_every_domain(std::size_t first, std::size_t index,
                                    std::span<const DomainChoice> choices) {
    if (--steps_left_ < 0) return false;
    if (choices.empty()) return keeps_a_node(first, index);
    return absl::c_all_of(choices.front().second, [&](const auto& entry) {
      const absl::Cleanup undo = [&, start = cluster_.checkpoint()] { cluster_.rollback(start); };
      cluster_.bind(choices.front().first, entry.second);
      return keeps_a_node_in_every_domain(first, index, choices.subspan(1));
    });
  }

  // Whether the replacements from `first` up to `index` are too few to take every node from the one at
  // `index`.
  bool keeps_a_node(std::size_t first, std::size_t index) {
    const PodId pod = evictions_[index].replacement;
    const schedule::NodeSet feasible = scheduler_.filters(pod).feasible();
    // The scheduler knows nothing of addresses, so every node that it may pick needs enough of them.
    const auto rivals = static_cast<int>(index - first);
    if (network::address_need(*cluster_.pod(pod).spec) != network::AddressNeed::none &&
        feasible.find_first([&](NodeId node) { return may_lack_address(node, rivals + 1); }))
      return false;
    std::vector<int> needed(static_cast<std::size_t>(feasible.size()), rivals + 1);
    const schedule::ResourceTable& table = cluster_.resources();
    for (const schedule::ResourceAmount& need : schedule::checked_requests(cluster_, pod)) {
      // The most that one, two or more of the earlier replacements request.
      std::vector<std::int64_t> most;
      for (std::size_t earlier = first; earlier < index; ++earlier)
        most.push_back(cluster_.shape(evictions_[earlier].replacement).footprint.request(need.resource));
      absl::c_sort(most, std::greater());
      absl::c_partial_sum(most, most.begin());
      auto count = needed.begin();
      feasible.for_each([&](NodeId node) {
        const std::int64_t spare =
            table.allocatable(need.resource)[node] - table.requested(need.resource)[node] - need.amount;
        *count = std::min(*count, static_cast<int>(absl::c_upper_bound(most, spare) - most.begin()) + 1);
        ++count;
      });
    }
    // At worst, each replacement that conflicts takes one of the nodes that are hardest to fill.
    absl::c_sort(needed, std::greater());
    const auto conflicting = absl::c_count_if(std::span(interference_[index]).subspan(first),
                                              std::mem_fn(&Interference::takes_its_node));
    std::fill_n(needed.begin(), std::min(conflicting, std::ssize(needed)), 1);
    return absl::c_accumulate(needed, std::int64_t{0}) > rivals;
  }

  // Whether a node might run out of addresses before it runs out of pod slots, if it gets this many more
  // pods.
  [[nodiscard]] bool may_lack_address(NodeId node, int pods) const {
    const schedule::ResourceTable& table = cluster_.resources();
    const auto arriving = static_cast<int>(std::min<std::int64_t>(
        pods, table.allocatable(ResourceId::pods)[node] - table.requested(ResourceId::pods)[node]));
    return addresses_->pods_that_would_start(index_of(node), arriving) < arriving;
  }

  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  const network::AddressLedger* addresses_ = nullptr;  // those of the fork that counting starts from
  std::span<const Eviction> evictions_;
  std::vector<std::vector<Interference>> interference_;  // by the later eviction, then by the earlier one
  int steps_left_ = kMostLandingSteps;
  std::size_t unproved_ = 0;
};

}  // namespace

std::optional<std::size_t> find_unproved_landing(const ClusterFork& fork,
                                                 std::span<const Eviction> evictions) {
  LandingProver prover(fork, evictions);
  return prover.lands_from(fork, 0) ? std::nullopt : std::optional(prover.unproved());
}

}  // namespace kubestow::capacity
