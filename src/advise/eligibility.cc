#include "advise/eligibility.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <map>
#include <set>

#include "schedule/diagnosis.h"

namespace kubestow::advise {
namespace {

// Returns the commonest reason, apart from spread, for which these nodes reject the pod. The text follows the
// words "its nodes".
std::string commonest_reason(schedule::FilterChain& filters, const schedule::Cluster& cluster,
                             const schedule::NodeSet& nodes) {
  // Reasons are counted by their text, as two different ones can have the same words.
  std::map<std::string, std::pair<int, schedule::Reason>> by_text;
  nodes.for_each([&](NodeId node) {
    for (const schedule::Reason& reason : filters.check_every_filter(node)) {
      if (reason.code != schedule::ReasonCode::spread_skew)
        ++by_text.try_emplace(schedule::predicate_of(reason, cluster), 0, reason).first->second.first;
    }
  });
  const auto most = absl::c_max_element(
      by_text, [](const auto& a, const auto& b) { return a.second.first < b.second.first; });
  if (most == by_text.end()) return " are closed by another spread constraint";
  const schedule::Reason& reason = most->second.second;
  const schedule::BlockerRule rule = schedule::rule_of(reason.code);
  if (rule == schedule::BlockerRule::resources)
    return " have too little " + cluster.resources().name(reason.resource);
  return rule == schedule::BlockerRule::pod_limit ? " have too many pods" : most->first;
}

}  // namespace

std::vector<std::string> zones_where_a_new_node_helps(schedule::Scheduler& scheduler, const PodPtr& pod) {
  schedule::Cluster& cluster = scheduler.cluster();
  std::set<std::string> zones;
  // As a heuristic, only one node is copied for each zone and size. That can miss a zone, but every zone that
  // is returned has passed the scheduler's filters.
  absl::flat_hash_set<std::pair<std::string, ResourceList>> tried;
  for (const NodeId model : admitting_nodes(cluster, *pod->spec).to_vector()) {
    const Node& original = cluster.nodes()[model];
    if (zones.contains(original.zone()) || !tried.emplace(original.zone(), original.allocatable).second)
      continue;
    auto copy = std::make_shared<Node>(original);
    copy->name += "-copy";
    for (const auto& [key, value] : original.labels) {
      if (key == label::kHostname || (value == original.name && !key.ends_with("zone")))
        copy->labels.set(key, copy->name);
    }
    const schedule::Cluster::Checkpoint start = cluster.checkpoint();
    const NodeId added = cluster.add_node(copy);
    if (const PodId id = cluster.add_pod(pod); scheduler.would_try(id) && scheduler.fits(id, added))
      zones.insert(copy->zone());
    cluster.rollback(start);
  }
  return {zones.begin(), zones.end()};
}

std::vector<UnusableDomain> find_unusable_domains(schedule::Scheduler& scheduler, PodId pod) {
  std::vector<UnusableDomain> all;
  if (!scheduler.would_try(pod) || scheduler.filters(pod).prefilter_reason()) return all;
  schedule::Cluster& cluster = scheduler.cluster();
  const PodSpec& spec = *cluster.pod(pod).spec;
  const schedule::NodeSet admitting = admitting_nodes(cluster, spec);
  schedule::FilterChain& filters = scheduler.filters(pod);
  for (const schedule::DomainRule& domain_rule : filters.domain_rules()) {
    if (domain_rule.effect != schedule::DomainRule::Effect::limits_skew || !domain_rule.counts->counts(pod))
      continue;
    const schedule::DomainCounts& counts = *domain_rule.counts;
    const std::string& key = domain_rule.constraint->topology_key;
    int lowest = std::numeric_limits<int>::max();
    counts.counted_nodes().for_each([&](NodeId node) { lowest = std::min(lowest, counts.at(node)); });
    std::map<std::string, schedule::NodeSet> emptiest;
    counts.counted_nodes().for_each([&](NodeId node) {
      if (counts.at(node) == lowest) emptiest[cluster.nodes()[node].labels.value_or(key)].insert(node);
    });
    const schedule::NodeSet usable = filters.feasible_without(counts);
    const auto stated = absl::c_find_if(
        spec.spread, [&](const SpreadConstraint& each) { return each.hard && each.topology_key == key; });
    UnusableDomain unusable{static_cast<std::size_t>(stated - spec.spread.begin()), lowest};
    // Domains that the pod can never use explain more than those that are merely full, so they take
    // precedence.
    for (const bool is_permanent : {true, false}) {
      for (const auto& [name, nodes] : emptiest) {
        if (nodes.intersects(is_permanent ? admitting : usable)) continue;
        if (unusable.domains.empty()) unusable.reason = commonest_reason(filters, cluster, nodes);
        unusable.domains.push_back(name);
        unusable.is_permanent = is_permanent;
      }
      if (!unusable.domains.empty()) break;
    }
    // If no node would take the pod even without this constraint, the constraint is not the problem.
    if (!unusable.domains.empty() && !usable.empty()) all.push_back(std::move(unusable));
  }
  return all;
}

}  // namespace kubestow::advise
