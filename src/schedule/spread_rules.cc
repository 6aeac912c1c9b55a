#include "schedule/spread_rules.h"

namespace kubestow::schedule {
namespace {

std::vector<SpreadConstraint> default_constraints(const IncomingPod& incoming, bool hard) {
  const std::optional<std::vector<SpreadConstraint>>& configured = incoming.profile.default_spread;
  if (hard && !configured) return {};
  const Selector peers = incoming.cluster.peers_of(incoming.id);
  if (peers.empty()) return {};
  std::vector<SpreadConstraint> constraints = configured.value_or(std::vector<SpreadConstraint>{
      {.topology_key = std::string(label::kHostname), .max_skew = 3, .hard = false},
      {.topology_key = std::string(label::kZone), .max_skew = 5, .hard = false}});
  for (SpreadConstraint& constraint : constraints) {
    constraint.selector = peers;
    constraint.match_label_keys.clear();
  }
  return constraints;
}

}  // namespace

int SpreadRule::floor() {
  if (eligible_domains < constraint.min_domains) return 0;
  int occupied = 0;
  int lowest = std::numeric_limits<int>::max();
  for (const DomainCounts::Level& level : counts.levels()) {
    occupied += level.domains;
    lowest = std::min(lowest, level.count);
  }
  return occupied < eligible_domains ? std::min(lowest, 0) : lowest;
}

int SpreadRule::skew() {
  int highest = 0;
  for (const DomainCounts::Level& level : counts.levels()) highest = std::max(highest, level.count);
  return highest - floor();
}

SpreadRules spread_rules(const IncomingPod& incoming, bool hard) {
  const bool declared = !incoming.spec.spread.empty();
  std::vector<SpreadConstraint> constraints =
      declared ? incoming.spec.spread : default_constraints(incoming, hard);
  std::erase_if(constraints, [&](const SpreadConstraint& constraint) { return constraint.hard != hard; });
  SpreadRules result{{}, !declared && !incoming.profile.default_spread};
  if (constraints.empty()) return result;

  Cluster& cluster = incoming.cluster;
  NodeSet with_all_keys = cluster.nodes().present();
  if (!result.system_defaults) {
    for (const SpreadConstraint& constraint : constraints) {
      with_all_keys &= cluster.nodes().topology(constraint.topology_key).labelled();
    }
  }
  for (SpreadConstraint& constraint : constraints) {
    Grouping grouping = result.system_defaults ? Grouping::missing_as_empty : Grouping::by_value;
    if (!hard && constraint.topology_key == label::kHostname) grouping = Grouping::each_node_its_own;
    const Topology& topology = cluster.nodes().topology(constraint.topology_key, grouping);
    NodeSet eligible = with_all_keys;
    cluster.nodes().keep_admitted(workload::NodeEligibility::for_spread(incoming.spec, constraint), eligible);
    const int eligible_domains = hard ? topology.domains_among(eligible) : 0;
    DomainCounts counts(cluster, topology, std::move(eligible));
    std::optional<PodQuery> query;
    if (constraint.selector)
      query = PodQuery{{incoming.pod.ns}, std::nullopt, std::move(*constraint.selector)};
    // An empty selector matches the incoming pod, yet kube-scheduler counts no bound pod for it.
    if (query && !query->labels.empty()) counts.include(cluster.counter_sum_for({{*query}, false}));
    result.rules.push_back({std::move(constraint), std::move(query), eligible_domains, std::move(counts)});
  }
  return result;
}

std::vector<DeclaredSpread> declared_spread(const IncomingPod& incoming,
                                            absl::FunctionRef<std::vector<NodeId>()> own_nodes) {
  std::vector<DeclaredSpread> declared;
  if (incoming.spec.spread.empty()) return declared;
  for (const bool hard : {true, false}) {
    for (SpreadRule& rule : spread_rules(incoming, hard).rules) {
      rule.eligible_domains = rule.counts.topology().domains_among(rule.counts.counted_nodes());
      const bool misses_own_pods = !rule.counts.counts(incoming.id);
      if (misses_own_pods) {
        rule.counts = DomainCounts(incoming.cluster, rule.counts.topology(), rule.counts.counted_nodes());
        for (const NodeId node : own_nodes()) rule.counts.add(node, 1, 1);
      }
      declared.push_back({std::move(rule), misses_own_pods});
    }
  }
  return declared;
}

}  // namespace kubestow::schedule
