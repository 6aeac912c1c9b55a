#include "advise/rebalance/spread_distance.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/eligibility.h"

namespace kubestow::advise {

SpreadDistance::SpreadDistance(schedule::Scheduler& scheduler, PodId example,
                               const std::vector<NodeId>& own) {
  schedule::Cluster& cluster = scheduler.cluster();
  const PodSpec& spec = *cluster.pod(example).spec;
  for (schedule::DeclaredSpread& spread :
       schedule::declared_spread(scheduler.incoming(example), [&] { return own; }))
    measures_.push_back({std::move(spread.rule), 0, spread.counts_own_pods_instead});
  // The implicit zone and node measures are left out for pods with pod affinity, which are together on
  // purpose, and for a key with a declared constraint, which already says how much sharing is fine.
  if (absl::c_any_of(spec.affinity, [](const AffinityTerm& term) { return !term.anti; })) return;
  schedule::NodeSet nodes = admitting_nodes(cluster, spec);
  for (const NodeId node : own) nodes.insert(node);
  std::size_t rank = 0;
  static const std::array<SpreadConstraint, 2> kImplicit = {
      {{.topology_key = std::string(label::kZone)}, {.topology_key = std::string(label::kHostname)}}};
  for (const SpreadConstraint& implicit : kImplicit) {
    const std::string& key = implicit.topology_key;
    ++rank;
    if (absl::c_any_of(spec.spread,
                       [&](const SpreadConstraint& constraint) { return constraint.topology_key == key; }))
      continue;
    const schedule::Topology& topology = cluster.nodes().topology(
        key, key == label::kZone ? schedule::Grouping::by_value : schedule::Grouping::each_node_its_own);
    const schedule::NodeSet counted = schedule::NodeSet(nodes) &= topology.labelled();
    schedule::SpreadRule rule{implicit, nullptr, topology.domains_among(counted),
                              schedule::DomainCounts(cluster, topology, counted)};
    for (const NodeId node : own) rule.counts.add(node, 1, 1);
    measures_.push_back({std::move(rule), rank, true});
  }
}

int SpreadDistance::Measure::moves_needed() {
  int pods = 0;
  int occupied = 0;
  for (const schedule::DomainCounts::Level& level : rule.counts.levels()) {
    pods += level.count * level.domains;
    occupied += level.domains;
  }
  if (rank > 0) return std::min(pods, rule.eligible_domains) - occupied;
  if (rule.eligible_domains == 0) return 0;
  // Every count must end between some base and base + maxSkew. One move takes a pod from a domain above that
  // range and gives it to one below, so a base costs the larger of the excess and the deficit.
  int fewest = pods;
  const int mean = pods / rule.eligible_domains;
  for (int base = std::max(0, mean - rule.constraint.max_skew); base <= mean; ++base) {
    const std::int64_t top = std::int64_t{base} + rule.constraint.max_skew;
    if (top * rule.eligible_domains < pods) continue;
    int above = 0;
    int below = base * (rule.eligible_domains - occupied);
    for (const schedule::DomainCounts::Level& level : rule.counts.levels()) {
      above += level.domains * static_cast<int>(std::max<std::int64_t>(0, level.count - top));
      below += level.domains * std::max(0, base - level.count);
    }
    fewest = std::min(fewest, std::max(above, below));
  }
  return fewest;
}

SpreadDistance::Distance SpreadDistance::distance() {
  Distance total{};
  for (Measure& measure : measures_) total[measure.rank] += measure.moves_needed();
  return total;
}

void SpreadDistance::move_pod(PodId pod, bool is_own, NodeId from, NodeId to) {
  for (Measure& measure : measures_) {
    if (measure.own_pods_only ? !is_own : !measure.rule.counts.counts(pod)) continue;
    measure.rule.counts.add(from, -1, -1);
    measure.rule.counts.add(to, 1, 1);
  }
}

std::vector<std::int64_t> SpreadDistance::key_of(NodeId node) const {
  std::vector<std::int64_t> key;
  for (const Measure& measure : measures_) {
    const schedule::DomainCounts& counts = measure.rule.counts;
    key.push_back(counts.topology().shares_domain(node) ? std::int64_t{counts.topology().domain_of(node)}
                                                        : -1);
    key.push_back(counts.counted_nodes().contains(node) ? counts.at(node) : -1);
  }
  return key;
}

std::string SpreadDistance::complaint() {
  for (Measure& measure : measures_) {
    if (measure.moves_needed() == 0) continue;
    if (measure.rank > 0)
      return measure.rank == 1 ? "replicas share a zone while another has none"
                               : "replicas share a node while another has none";
    const SpreadConstraint& constraint = measure.rule.constraint;
    return fmt::format("the skew over {} is {}, where maxSkew is {}", constraint.topology_key,
                       measure.rule.skew(), constraint.max_skew);
  }
  return "";
}

}  // namespace kubestow::advise
