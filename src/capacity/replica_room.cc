#include "capacity/replica_room.h"

#include <absl/algorithm/container.h>

#include "model/limits.h"
#include "schedule/admitting_nodes.h"
#include "schedule/dependencies.h"
#include "schedule/filters/resources.h"

namespace kubestow::capacity {
namespace {

using schedule::BlockerRule;
using Effect = schedule::DomainRule::Effect;

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int32_t>::max();

// The rules by which replicas keep each other off other nodes than their own.
std::vector<schedule::DomainRule> rules_among_replicas(const ClusterFork& fork, PodId pod) {
  std::vector<schedule::DomainRule> rules = fork.scheduler().filters(pod).domain_rules();
  std::erase_if(rules, [&](const schedule::DomainRule& rule) {
    const auto shares_domain = [&](NodeId node) { return rule.counts->topology().shares_domain(node); };
    const bool is_one_per_node =
        rule.effect == Effect::repels && !rule.counts->topology().labelled().find_first(shares_domain) &&
        &rule.counts->topology() != &fork.cluster().nodes().topology(std::string(label::kZone));
    return is_one_per_node || !rule.counts->counts(pod);
  });
  return rules;
}

// Returns the count that the emptiest domain can be filled up to, plus the skew: the most that any domain may
// have.
template <typename Domain>
std::int64_t ceiling_of(const std::map<Domain, std::int64_t>& most_by_domain, std::int64_t max_skew,
                        std::int64_t min_domains) {
  if (most_by_domain.empty() || std::ssize(most_by_domain) < min_domains) return max_skew;
  return absl::c_min_element(most_by_domain, [](const auto& a, const auto& b) { return a.second < b.second; })
             ->second +
         max_skew;
}

template <typename Domain>
std::int64_t further_pods(const std::map<Domain, std::int64_t>& most_by_domain,
                          const std::map<Domain, std::int64_t>& running, std::int64_t ceiling) {
  std::int64_t pods = 0;
  for (const auto& [domain, most] : most_by_domain)
    pods += std::max<std::int64_t>(
        std::min(most, ceiling) - (running.contains(domain) ? running.at(domain) : 0), 0);
  return pods;
}

schedule::Blocker most_frequent(const std::map<std::pair<BlockerRule, std::string>, int>& tally) {
  if (tally.empty()) return {BlockerRule::resources, "there is no node"};
  const auto& [rule, detail] =
      absl::c_max_element(tally, [](const auto& a, const auto& b) { return a.second < b.second; })->first;
  return {rule, detail};
}

// Returns the most frequent reason against the pod on the nodes where it comes nearest to fitting.
schedule::Blocker limit_of(const ClusterFork& fork, PodId pod) {
  schedule::FilterChain& filters = fork.scheduler().filters(pod);
  if (filters.prefilter_reason())
    return {filters.prefilter_reason()->rule, filters.prefilter_reason()->detail};
  schedule::NodeSet nodes = filters.candidate_nodes();
  const bool has_candidates = !nodes.empty();
  fork.cluster().nodes().present().for_each([&](NodeId node) {
    if (!has_candidates && !filters.rejects_finally(node)) nodes.insert(node);
  });
  if (nodes.empty()) nodes = schedule::admitting_nodes(fork.cluster(), *fork.cluster().pod(pod).spec);
  std::map<std::pair<BlockerRule, std::string>, int> tally;
  (nodes.empty() ? fork.cluster().nodes().present() : nodes).for_each([&](NodeId node) {
    for (const schedule::Reason& reason : filters.check(node))
      ++tally[{schedule::rule_of(reason.code), schedule::text_of(reason, fork.cluster())}];
  });
  return most_frequent(tally);
}

// Whether each further replica gets new volumes of its own, which are provisioned wherever it lands. Its
// disks then limit it only by how many a node can attach.
bool gets_new_volumes(const schedule::Cluster& cluster, PodId id) {
  const Pod& pod = cluster.pod(id);
  const Storage& storage = cluster.snapshot().storage;
  const auto is_provisioned = [&](ClaimId claim) {
    return cluster.volumes()[claim].waits_for_pod() && cluster.volumes().volumes_for(claim).empty();
  };
  // A StatefulSet that was once larger has left claims for its next ordinals.
  const auto is_left_over = [&](const ClaimUse& use) {
    const std::string_view stem = std::string_view(use.name).substr(0, use.name.rfind('-') + 1);
    const auto is_later = [&](std::string_view name) {
      return std::pair(name.size(), name) >= std::pair(use.name.size(), std::string_view(use.name));
    };
    return !use.created_from || absl::c_any_of(storage.claims, [&](const VolumeClaim& claim) {
      return claim.name.starts_with(stem) && claim.ns == pod.ns && is_later(claim.name);
    });
  };
  return !cluster.state(id).claims.empty() && !cluster.shape(id).holds_on_node &&
         pod.spec->device_claims.empty() && storage.capacities.empty() &&
         absl::c_all_of(cluster.state(id).claims, is_provisioned) &&
         absl::c_none_of(pod.claims, is_left_over);
}

// Counts the replicas of a pod without ports, and without claims or with gets_new_volumes(), whose only rule
// among replicas, if any, is `rule`. The emptiest domain is always open, so every order of placement ends
// with the same counts.
class ReplicaArithmetic {
 public:
  // If the pod's disks count towards a node's limit, `siblings` are as many further replicas as any node
  // holds.
  ReplicaArithmetic(const ClusterFork& fork, PodId pod, const schedule::DomainRule* rule,
                    std::span<const PodId> siblings)
      : fork_(fork), cluster_(fork.cluster()), pod_(pod), rule_(rule), siblings_(siblings) {}

  // The result is empty if some node might lack addresses.
  std::optional<ReplicaRoom> count() {
    schedule::FilterChain& filters = fork_.scheduler().filters(pod_);
    const schedule::NodeSet nodes =
        rule_ != nullptr ? filters.feasible_without(*rule_->counts) : filters.feasible();
    if (rule_ != nullptr) {
      (schedule::NodeSet(rule_->counts->counted_nodes()) &= rule_->counts->topology().labelled())
          .for_each([&](NodeId node) {
            most_[rule_->counts->topology().domain_of(node)] =
                running_[rule_->counts->topology().domain_of(node)] = rule_->counts->at(node);
            example_[rule_->counts->topology().domain_of(node)] = node;
          });
    }
    if (nodes.find_first([&](NodeId node) { return !add_node(node); })) return std::nullopt;
    ReplicaRoom room{outside_domains_};
    if (rule_ != nullptr) apply_rule(room);
    if (room.replicas > 0 && room.limit.detail.empty()) room.limit = most_frequent(tally_);
    if (room.replicas == 0) room.limit = limit_of(fork_, pod_);
    return room;
  }

 private:
  bool add_node(NodeId node) {
    const bool is_in_domain = rule_ != nullptr && rule_->counts->topology().labelled().contains(node);
    if (rule_ != nullptr && rule_->effect == Effect::limits_skew && !is_in_domain) return true;
    const int by_rule = schedule::max_copies_on(cluster_.nodes()[node], keys_);
    const int by_resources = schedule::copies_that_fit(cluster_, pod_, node, std::numeric_limits<int>::max());
    const int copies = copies_that_attach(node, std::min(by_rule, by_resources));
    if (copies < std::min(by_rule, by_resources)) ++tally_[{BlockerRule::volume, "exceed max volume count"}];
    const network::NodeNetwork& network = fork_.addresses().network(index_of(node));
    if (needs_address_ && (!network.pod_subnets.empty() ||
                           (network.capacity < network.pod_slots &&
                            fork_.addresses().pods_that_would_start(index_of(node), copies) < copies)))
      return false;
    (is_in_domain ? most_[rule_->counts->topology().domain_of(node)] : outside_domains_) += copies;
    // More room would not help on such a node.
    if (by_rule == copies) {
      ++tally_[{BlockerRule::anti_affinity, "one replica for each node"}];
      return true;
    }
    const schedule::ResourceTable& table = cluster_.resources();
    for (const auto& [resource, amount] : requests_) {
      if (table.allocatable(resource)[node] - table.requested(resource)[node] >=
          (copies + std::int64_t{1}) * amount)
        continue;
      ++tally_[resource == ResourceId::pods
                   ? std::pair(BlockerRule::pod_limit, std::string("Too many pods"))
                   : std::pair(BlockerRule::resources, "Insufficient " + table.name(resource))];
    }
    return true;
  }

  // Returns how many of `most` replicas the node can attach the disks of. It passes the filters for one.
  int copies_that_attach(NodeId node, int most) {
    if (siblings_.empty() || most <= 1) return most;
    schedule::FilterChain& filters = fork_.scheduler().filters(pod_);
    const auto attaches_one_more = [&] {
      return absl::c_none_of(filters.check_every_filter(node), [](const schedule::Reason& reason) {
        return reason.code == schedule::ReasonCode::volume_limit;
      });
    };
    auto others = std::min(static_cast<std::size_t>(most - 1), siblings_.size());
    for (const PodId sibling : siblings_.first(others)) filters.suppose({sibling, node, 1});
    while (others > 0 && !attaches_one_more()) filters.suppose({siblings_[--others], node, -1});
    for (const PodId sibling : siblings_.first(others)) filters.suppose({sibling, node, -1});
    return static_cast<int>(others) + 1;
  }

  // Anti-affinity acts as a spread that never has enough domains.
  void apply_rule(ReplicaRoom& room) {
    const bool spreads = rule_->effect == Effect::limits_skew;
    room.max_skew = spreads ? rule_->constraint->max_skew : 1;
    room.min_domains = spreads ? rule_->constraint->min_domains : kNoLimit;
    const std::int64_t allowed =
        further_pods(most_, running_, ceiling_of(most_, room.max_skew, room.min_domains));
    room.replicas += allowed;
    if (allowed < further_pods(most_, running_, kNoLimit))
      room.limit = spreads ? schedule::Blocker{BlockerRule::spread, "its emptiest domain is full"}
                           : schedule::Blocker{BlockerRule::anti_affinity, "one replica for each domain"};
    if (&rule_->counts->topology() != &cluster_.nodes().topology(std::string(label::kZone))) return;
    for (const auto& [domain, node] : example_) {
      room.most_by_zone[cluster_.nodes()[node].zone()] = most_[domain];
      room.running_by_zone[cluster_.nodes()[node].zone()] = running_[domain];
    }
  }

  const ClusterFork& fork_;
  schedule::Cluster& cluster_;
  PodId pod_;
  const schedule::DomainRule* rule_;
  std::span<const PodId> siblings_;
  schedule::OnePerNodeKeys keys_ = schedule::one_per_node_keys(cluster_, pod_);
  std::vector<schedule::ResourceAmount> requests_ = schedule::checked_requests(cluster_, pod_);
  bool needs_address_ = network::address_need(*cluster_.pod(pod_).spec) != network::AddressNeed::none;
  std::map<schedule::Topology::Domain, std::int64_t> most_;
  std::map<schedule::Topology::Domain, std::int64_t> running_;
  std::map<schedule::Topology::Domain, NodeId> example_;
  std::int64_t outside_domains_ = 0;
  std::map<std::pair<BlockerRule, std::string>, int> tally_;
};

// Records the zones' counts before and after the replicas have been placed, if a rule among them is by zone.
void note_zone_rule(const ClusterFork& fork, PodId pod, std::map<std::string, std::int64_t>& by_zone,
                    ReplicaRoom& room) {
  for (const schedule::DomainRule& rule : rules_among_replicas(fork, pod)) {
    if (rule.effect == Effect::attracts ||
        &rule.counts->topology() != &fork.cluster().nodes().topology(std::string(label::kZone)))
      continue;
    room.max_skew = rule.effect == Effect::repels ? 1 : rule.constraint->max_skew;
    room.min_domains = rule.effect == Effect::repels ? kNoLimit : rule.constraint->min_domains;
    rule.counts->counted_nodes().for_each(
        [&](NodeId node) { by_zone[fork.cluster().nodes()[node].zone()] = rule.counts->at(node); });
    if (rule.effect == Effect::repels) return;
  }
}

ReplicaRoom place_replicas(ClusterFork& fork, const ReplicaSource& next, PodId first) {
  ReplicaRoom room;
  note_zone_rule(fork, first, room.running_by_zone, room);
  PodId pod = first;
  for (; room.replicas < limit::kReplicas;
       pod = fork.cluster().add_pod(next(static_cast<int>(++room.replicas)))) {
    const std::optional<NodeId> node = fork.scheduler().choose(pod);
    if (!node) {
      room.limit = limit_of(fork, pod);
      break;
    }
    if (const network::Shortage shortage = fork.shortage(pod, *node); shortage != network::Shortage::none) {
      room.limit = {BlockerRule::addresses, shortage == network::Shortage::on_node
                                                ? "a node has no address left"
                                                : "a subnet has no address left"};
      break;
    }
    fork.place(pod, *node);
  }
  note_zone_rule(fork, pod, room.most_by_zone, room);
  return room;
}

}  // namespace

ReplicaRoom count_replicas(const ClusterFork& fork, const ReplicaSource& next) {
  ClusterFork trial = fork.branch();
  const PodId pod = fork.cluster().add_pod(next(0));
  schedule::Cluster& cluster = fork.cluster();
  const bool has_new_volumes = gets_new_volumes(cluster, pod);
  std::vector<PodId> siblings;
  if (has_new_volumes && cluster.nodes().has_volume_limits()) {
    int most = 0;
    cluster.nodes().present().for_each([&](NodeId node) {
      most = std::max(most, schedule::copies_that_fit(cluster, pod, node, limit::kReplicas));
    });
    for (int replica = 1; replica < most; ++replica) siblings.push_back(cluster.add_pod(next(replica)));
  }
  const std::vector<schedule::DomainRule> rules = rules_among_replicas(fork, pod);
  const schedule::PodDependencies dependencies(cluster, pod);
  const bool is_arithmetic =
      (has_new_volumes ? !dependencies.reads_anything()
                       : cluster.state(pod).claims.empty() && !dependencies.can_conflict()) &&
      !fork.scheduler().filters(pod).prefilter_reason() && fork.cluster().nominations().empty() &&
      (rules.empty() || (rules.size() == 1 && rules[0].effect != Effect::attracts));
  const std::optional<ReplicaRoom> room =
      is_arithmetic ? ReplicaArithmetic(fork, pod, rules.empty() ? nullptr : rules.data(), siblings).count()
                    : std::nullopt;
  return room ? *room : place_replicas(trial, next, pod);
}

std::int64_t ReplicaRoom::ceiling() const { return ceiling_of(most_by_zone, max_skew, min_domains); }

std::int64_t ReplicaRoom::replicas_by_zone_rule() const {
  return further_pods(most_by_zone, running_by_zone, ceiling());
}

}  // namespace kubestow::capacity
