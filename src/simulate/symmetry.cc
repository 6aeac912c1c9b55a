#include "simulate/symmetry.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "schedule/dependencies.h"
#include "schedule/filters/resources.h"
#include "schedule/spread_rules.h"
#include "simulate/unplaced_load.h"

namespace kubestow::simulate {
namespace {

// Computes a hash for each node of all that the simulated pods, their controllers and the properties can
// learn about it. Nodes with equal hashes are interchangeable. Mixing in too much only splits classes,
// whereas leaving something out would make a search unsound. The empty state must be loaded.
class Signatures {
 public:
  Signatures(StateLoader& loader, const SymmetryOptions& options)
      : loader_(loader),
        cluster_(loader.cluster()),
        options_(options),
        count_(loader.layout().baseline.node_count()) {
    const StateLayout& layout = loader.layout();
    hashes.resize(count_);
    add([&](NodeId node) {
      return 2 * layout.baseline.zone_of(node) + (layout.is_disrupted(node, layout.initial_state) ? 1 : 0);
    });
    // A drain in turn and an upgrade each tell which node they are at, and a local volume names its node, so
    // in those cases no two nodes are interchangeable.
    if (!options.merges || !options.compares_nodes ||
        layout.scenario.disruption == Disruption::drain_in_turn || layout.scenario.procedure ||
        loader.volume_topology().has_node_local_volumes()) {
      single_out(cluster_.nodes().present());
      return;
    }
    const AddressLimits& limits = loader.transitions().address_limits();
    add_set(limits.nodes());
    add([&](NodeId node) { return limits.nodes().contains(node) ? limits.room_on(node) : 0; });
    unpoolable |= limits.nodes();
    for (const Participant& participant : layout.participants) {
      everyone_.add(cluster_, layout, participant,
                    std::min(participant.slots.size(), 2 * peak_replicas(layout, participant)));
      // Which pods share a node matters to the scores, and to a ReplicaSet that scales down, since it deletes
      // first from the nodes that hold most of its pods.
      const bool deletes = layout.scenario.rolls(everyone_.entries.size() - 1)
                               ? !participant.spec.without_old_pods
                               : !participant.never_scales_down;
      if (options.scores != SymmetryOptions::Scores::none || (deletes && !participant.has_identities()))
        unpoolable = cluster_.nodes().present();
    }
    for (const Participant& participant : layout.participants) {
      for (const std::size_t slot_class : layout.waiting_slot_classes(participant))
        add_slot_class(loader.examples()[slot_class]);
    }
    if (options.scores == SymmetryOptions::Scores::all) add_exact_load();
  }

  IdVector<NodeId, std::uint64_t> hashes;
  schedule::NodeSet unpoolable;  // the nodes that may not be pooled

 private:
  // Mixes `describe(node)` into each node's hash.
  template <typename Describe>
  void add(Describe describe) {
    for (std::size_t index = 0; index < count_; ++index) {
      const auto node = static_cast<NodeId>(index);
      hashes[node] = stable_mix(hashes[node], static_cast<std::uint64_t>(describe(node)));
    }
  }
  void add_set(const schedule::NodeSet& nodes) {
    add([&](NodeId node) { return nodes.contains(node); });
  }
  // Gives each of the nodes a class of its own.
  void single_out(const schedule::NodeSet& nodes) {
    add([&](NodeId node) { return nodes.contains(node) ? index_of(node) + 1 : 0; });
    unpoolable |= nodes;
  }

  // Mixes in the keys that plugins declare for nodes. `key_of` gives an empty key for a node that is like no
  // other.
  template <typename KeyOf>
  void add_keys(KeyOf key_of) {
    schedule::NodeSet unique;
    add([&](NodeId node) {
      const std::optional<std::uint64_t> key = key_of(node);
      unique.set(node, !key);
      return key.value_or(0);
    });
    if (!unique.empty()) single_out(unique);
  }

  // Mixes in all that a rule with these counts can read of a node. A domain of several nodes is identified,
  // so that nodes are swapped only within it. A domain of one node is not, since swapping the nodes swaps
  // their domains too, but such a node cannot be pooled if simulated pods count there.
  void add_counts(const schedule::DomainCounts& counts) {
    const bool counts_simulated =
        absl::c_any_of(loader_.examples(), [&](PodId pod) { return counts.counts(pod); });
    const schedule::Topology& topology = counts.topology();
    add([&](NodeId node) { return counts.at(node); });
    add_set(counts.counted_nodes());
    add_set(topology.labelled());
    add([&](NodeId node) { return topology.shares_domain(node) ? topology.domain_of(node) + 1 : 0; });
    if (counts_simulated)
      topology.labelled().for_each([&](NodeId node) {
        if (!topology.shares_domain(node)) unpoolable.insert(node);
      });
  }

  void add_domain_rule(const schedule::DomainRule& domain_rule) {
    // A cluster remembers the terms of pods that earlier simulations put on it. An anti-affinity or a
    // preference that counts no pod, bound or simulated, has no effect, and is skipped so that the classes do
    // not depend on that history.
    const bool idle =
        domain_rule.constraint == nullptr && domain_rule.effect != schedule::DomainRule::Effect::attracts &&
        !domain_rule.counts->has_pods() &&
        absl::c_none_of(loader_.examples(), [&](PodId pod) { return domain_rule.counts->counts(pod); });
    if (!idle) add_counts(*domain_rule.counts);
  }

  // Mixes in how much room each node has for the pod. If all simulated pods have the same requests, only the
  // number that fit matters. Otherwise each free amount matters, up to what all the simulated pods together
  // request: a node with that much never runs short, so more makes no difference. A node with less cannot be
  // pooled.
  void add_room(PodId pod) {
    const schedule::ResourceTable& table = cluster_.resources();
    const std::vector<schedule::ResourceAmount>& needs = schedule::checked_requests(cluster_, pod);
    const auto free = [&](NodeId node, ResourceId resource) {
      return table.allocatable(resource)[node] - table.requested(resource)[node];
    };
    const bool uniform = absl::c_all_of(loader_.examples(), [&](PodId other) {
      return absl::c_equal(cluster_.shape(other).footprint.requests, cluster_.shape(pod).footprint.requests,
                           [](const schedule::ResourceAmount& a, const schedule::ResourceAmount& b) {
                             return a.resource == b.resource && a.amount == b.amount;
                           });
    });
    const auto most = static_cast<int>(everyone_.total(ResourceId::pods));
    if (uniform) add([&](NodeId node) { return schedule::copies_that_fit(cluster_, pod, node, most); });
    for (const schedule::ResourceAmount& need : needs) {
      const std::int64_t ample = everyone_.total(need.resource);
      if (!uniform) add([&](NodeId node) { return std::min(free(node, need.resource), ample); });
      cluster_.nodes().present().for_each([&](NodeId node) {
        if (free(node, need.resource) < ample) unpoolable.insert(node);
      });
    }
  }

  // Mixes in what the pod's scores read. The nodes' own scores count exactly, in bands or not at all, as the
  // options say.
  void add_preferences(PodId pod) {
    schedule::Ranking& ranking = loader_.scheduler().ranking(pod);
    std::vector<schedule::DomainRule> domain_rules;
    ranking.list_domain_rules(domain_rules);
    for (const schedule::DomainRule& domain_rule : domain_rules) add_domain_rule(domain_rule);
    add_keys([&](NodeId node) { return ranking.node_key(node); });
    const int grain = options_.scores == SymmetryOptions::Scores::all ? 1 : options_.grain;
    if (grain > 0) add([&](NodeId node) { return ranking.own_total(node) / grain; });
  }

  // Mixes in all that decides where a pod of one slot class goes, and how its spread is judged.
  void add_slot_class(PodId pod) {
    if (!loader_.scheduler().would_try(pod)) return;
    schedule::FilterChain& filters = loader_.scheduler().filters(pod);
    add_set(filters.candidate_nodes());
    for (const schedule::DomainRule& domain_rule : filters.domain_rules()) add_domain_rule(domain_rule);
    add_room(pod);
    if (options_.scores != SymmetryOptions::Scores::none) add_preferences(pod);
    if (options_.measures_skew && !cluster_.pod(pod).spec->spread.empty()) {
      for (const schedule::SpreadRule& rule :
           schedule::spread_rules(loader_.scheduler().incoming(pod), false).rules)
        add_counts(rule.counts);
      // The skew is also measured for a rule that counts none of the pods.
      for (const SpreadConstraint& constraint : cluster_.pod(pod).spec->spread) {
        const schedule::Topology& topology = cluster_.nodes().topology(constraint.topology_key);
        if (topology.labelled().find_first([&](NodeId node) { return !topology.shares_domain(node); }))
          unpoolable = cluster_.nodes().present();
      }
    }
    if (const schedule::PodDependencies dependencies(cluster_, pod); dependencies.can_conflict()) {
      unpoolable = cluster_.nodes().present();
      add_keys([&](NodeId node) { return dependencies.node_key(node); });
    }
    if (!options_.preempts) return;
    // A preemption depends on the very pods that it would evict, so a node with a possible victim that is not
    // simulated is like no other.
    const auto is_below = [&](PodId other) {
      return cluster_.state(other).priority < cluster_.state(pod).priority;
    };
    schedule::NodeSet with_victims;
    cluster_.nodes().present().for_each(
        [&](NodeId node) { with_victims.set(node, absl::c_any_of(cluster_.pods_on(node), is_below)); });
    single_out(with_victims);
  }

  // Mixes in the amounts from which the resource scores are computed. Two nodes that score alike now could
  // otherwise score differently once the same pods are bound to each.
  void add_exact_load() {
    const schedule::ResourceTable& table = cluster_.resources();
    for (std::size_t index = 0; index < table.resource_count(); ++index) {
      const auto resource = static_cast<ResourceId>(index);
      if (resource == ResourceId::pods) continue;
      for (const schedule::ResourceTable::Column* column :
           {&table.allocatable(resource), &table.requested(resource), &table.scored(resource)})
        add([&](NodeId node) { return (*column)[node]; });
    }
  }

  StateLoader& loader_;
  schedule::Cluster& cluster_;
  const SymmetryOptions& options_;
  std::size_t count_;
  UnplacedLoad everyone_;
};

}  // namespace

State empty_state(const StateLayout& layout) {
  State state = layout.initial_state;
  absl::c_fill(state.slots, Slot{});
  return state;
}

Symmetry::Symmetry(StateLoader& loader, const SymmetryOptions& options) : merges_(options.merges) {
  const StateLayout& layout = loader.layout();
  loader.load(empty_state(layout));
  const Signatures signatures(loader, options);
  absl::flat_hash_map<std::pair<std::uint64_t, bool>, std::size_t> known;
  for (std::size_t index = 0; index < signatures.hashes.size(); ++index) {
    const auto node = static_cast<NodeId>(index);
    pooled_nodes_.set(node, !signatures.unpoolable.contains(node));
    class_of_.add(known.try_emplace({signatures.hashes[node], is_pooled(node)}, known.size()).first->second);
  }
  class_count_ = known.size();
  for (std::uint32_t slot = 0; slot < layout.pods.size(); ++slot)
    slot_hashes_.push_back(stable_mix(1, merges_ ? layout.class_of_slot[slot] : slot));
}

template <typename OnOtherPod>
void Symmetry::find_contents(const State& state, OnOtherPod on_other_pod) const {
  sums_.resize(class_of_.size() + state.added.size());
  contents_.clear();
  const std::span slots = state.slots;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const Slot slot = slots[index];
    if (!slot.present()) continue;
    const std::uint64_t hash = stable_mix(slot_hashes_[index], 8 * static_cast<std::uint64_t>(slot.phase) +
                                                                   static_cast<std::uint64_t>(slot.mark));
    if (slot.node == kNoNode || is_pooled(slot.node)) {
      on_other_pod(slot.node, hash);
      continue;
    }
    if (sums_[slot.node] == 0) contents_.emplace_back(slot.node, 0);
    sums_[slot.node] += hash;
  }
  for (auto& [node, content] : contents_) content = std::exchange(sums_[node], 0);
}

// The key is a sum with a term for each occupied node, made from its class and contents, and a term for each
// pod that has no node or is in a pooled class. A sum does not depend on order, so swapping nodes of a class
// leaves it unchanged. With 128 bits, two states of one search do not collide in practice.
Symmetry::Key Symmetry::key_of(const State& state) const {
  std::uint64_t rest = stable_mix(stable_mix(2, state.epoch), static_cast<std::uint64_t>(state.old_wanted));
  for (const NodeId volume_node : state.volume_nodes) rest = stable_mix(rest, index_of(volume_node));
  for (const capacity::OfferingId offering : state.added) rest = stable_mix(rest, index_of(offering));
  for (const NodePhase phase : state.node_phases) rest = stable_mix(rest, static_cast<std::uint64_t>(phase));
  for (const Harm& harm : state.harms)
    rest = stable_mix(rest, (harm.went_down ? 1 : 0) + (harm.held_up ? 2 : 0));
  Key key{rest, stable_mix(rest, 3)};
  const auto include = [&](std::uint64_t place, std::uint64_t content) {
    key.first += stable_mix(stable_mix(4, place), content);
    key.second += stable_mix(stable_mix(content, 5), place);
  };
  find_contents(state, [&](NodeId node, std::uint64_t hash) {
    include(node == kNoNode ? 0 : class_of(node) + 1, hash);
  });
  for (const auto& [node, content] : contents_) include(class_of(node) + 1, content);
  return key;
}

std::vector<NodeId> Symmetry::representatives(const schedule::NodeSet& nodes, const State& state) const {
  if (nodes.size() <= 1) return nodes.to_vector();
  find_contents(state, [](NodeId /*node*/, std::uint64_t /*hash*/) {});
  absl::c_sort(contents_);
  std::vector<NodeId> chosen;
  schedule::NodeSet empty_nodes = nodes;
  absl::flat_hash_set<std::pair<std::size_t, std::uint64_t>> seen;
  std::vector<NodeId> occupied;
  for (const auto& [node, content] : contents_) {
    if (nodes.contains(node) && seen.emplace(class_of(node), content).second) occupied.push_back(node);
    empty_nodes.erase(node);
  }
  std::vector<bool> class_seen(class_count() + state.added.size());
  empty_nodes.for_each([&](NodeId node) {
    if (!class_seen[class_of(node)]) chosen.push_back(node);
    class_seen[class_of(node)] = true;
  });
  chosen.insert(chosen.end(), occupied.begin(), occupied.end());
  return chosen;
}

}  // namespace kubestow::simulate
