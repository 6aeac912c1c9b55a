#include "schedule/spread_rules.h"

namespace kubestow::schedule {
namespace {

std::vector<SpreadConstraint> default_constraints(const IncomingPod& incoming) {
  const std::optional<std::vector<SpreadConstraint>>& configured = incoming.profile.default_spread;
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

// One constraint of a shape, with all that it names looked up in the cluster's indexes.
struct ResolvedConstraint {
  SpreadConstraint constraint;  // without its selector, which has become `query`
  std::optional<PodQuery> query;
  const Topology* topology = nullptr;
  NodeIndex::Eligibility eligibility;
  CounterSum counted;
};

struct ResolvedSpread {
  std::vector<ResolvedConstraint> constraints;
  bool system_defaults = false;
};

ResolvedSpread resolve_spread(const IncomingPod& incoming) {
  Cluster& cluster = incoming.cluster;
  const bool declared = !incoming.spec.spread.empty();
  ResolvedSpread spread{{}, !declared && !incoming.profile.default_spread};
  std::vector<SpreadConstraint> constraints = declared ? incoming.spec.spread : default_constraints(incoming);
  spread.constraints.reserve(constraints.size());
  for (SpreadConstraint& constraint : constraints) {
    Grouping grouping = spread.system_defaults ? Grouping::missing_as_empty : Grouping::by_value;
    if (!constraint.hard && constraint.topology_key == label::kHostname)
      grouping = Grouping::each_node_its_own;
    ResolvedConstraint& resolved = spread.constraints.emplace_back();
    resolved.topology = &cluster.nodes().topology(constraint.topology_key, grouping);
    resolved.eligibility =
        cluster.nodes().resolve(workload::NodeEligibility::for_spread(incoming.spec, constraint));
    if (constraint.selector) {
      const PodQuery& query =
          resolved.query.emplace(PodQuery{{incoming.pod.ns}, std::nullopt, std::move(*constraint.selector)});
      // An empty selector matches the incoming pod, yet kube-scheduler counts no bound pod for it.
      if (!query.labels.empty()) resolved.counted = cluster.counter_sum_for({{query}, false});
    }
    resolved.constraint = std::move(constraint);
  }
  return spread;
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
  const auto& spread = incoming.memo<ResolvedSpread>([&] { return resolve_spread(incoming); });
  SpreadRules result{{}, spread.system_defaults};
  const auto is_wanted = [&](const ResolvedConstraint& each) { return each.constraint.hard == hard; };
  const auto count = std::ranges::count_if(spread.constraints, is_wanted);
  if (count == 0) return result;

  Cluster& cluster = incoming.cluster;
  NodeSet with_all_keys = cluster.nodes().present();
  for (const ResolvedConstraint& each : spread.constraints) {
    if (is_wanted(each) && !spread.system_defaults) with_all_keys &= each.topology->labelled();
  }
  result.rules.reserve(static_cast<std::size_t>(count));
  for (const ResolvedConstraint& each : spread.constraints) {
    if (!is_wanted(each)) continue;
    NodeSet eligible = with_all_keys;
    cluster.nodes().keep_admitted(each.eligibility, eligible);
    const int eligible_domains = hard ? each.topology->domains_among(eligible) : 0;
    result.rules.push_back({each.constraint, each.query ? &*each.query : nullptr, eligible_domains,
                            DomainCounts(cluster, *each.topology, std::move(eligible))});
    result.rules.back().counts.include(each.counted);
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
