#include "capacity/karpenter/spread_domains.h"

#include <absl/algorithm/container.h>

#include <map>
#include <set>

#include "capacity/karpenter/demand.h"
#include "workload/node_eligibility.h"

namespace kubestow::capacity {
namespace {

// Whether the pod's requirements on the label alone allow the value.
bool allows_value(const std::optional<NodeSelector>& required, const std::string& key,
                  const std::string& value) {
  return !required || absl::c_any_of(required->terms, [&](const NodeSelectorTerm& term) {
    return absl::c_all_of(term.labels.requirements, [&](const Requirement& each) {
      return standard_key(each.key) != key || each.accepts(&value);
    });
  });
}

// Returns the domains that Karpenter counts, each with a pool that has it.
std::map<std::string, std::string> counted_domains(const PodSpec& spec, const SpreadConstraint& constraint,
                                                   const Catalog& catalog) {
  const std::string key = standard_key(constraint.topology_key);
  const std::optional<NodeSelector> required = spec.required_nodes();
  std::map<std::string, std::string> domains;
  const NodePool* previous = nullptr;
  for (const Offering& offering : catalog.offerings) {
    const NodePool* pool = catalog.groups[offering.group].pool;
    if (pool == nullptr || (constraint.honor_taints && absl::c_any_of(pool->taints, [&](const Taint& taint) {
                              return repels(taint, spec.tolerations);
                            })))
      continue;
    if (const std::string* value = offering.prototype.labels.find(key))
      domains.try_emplace(*value, pool->name);
    if (std::exchange(previous, pool) == pool || key != label::kZone) continue;
    // A zone that the pool lists counts even if no subnet is there.
    for (const Requirement& each : pool->requirements) {
      if (standard_key(each.key) != key || each.op != Operator::in) continue;
      for (const std::string& value : each.values) domains.try_emplace(value, pool->name);
    }
  }
  std::erase_if(domains, [&](const auto& each) { return !allows_value(required, key, each.first); });
  return domains;
}

}  // namespace

std::optional<ForeignDomain> find_foreign_domain(const PodSpec& spec, const Catalog& catalog,
                                                 const Snapshot& snapshot) {
  if (snapshot.node_pools.empty() || !spec.has_hard_spread()) return std::nullopt;
  const auto eligibility = workload::NodeEligibility::for_scheduler(spec, snapshot.profile_for(spec));
  std::vector<const Node*> usable;
  bool is_karpenters = false;
  for (const Offering& offering : catalog.offerings) {
    if (!eligibility.admits(offering.prototype)) continue;
    usable.push_back(&offering.prototype);
    is_karpenters = is_karpenters || catalog.groups[offering.group].pool != nullptr;
  }
  if (!is_karpenters) return std::nullopt;
  for (const auto& node : snapshot.nodes) {
    if (eligibility.admits(*node)) usable.push_back(node.get());
  }
  for (std::size_t index = 0; index < spec.spread.size(); ++index) {
    const SpreadConstraint& constraint = spec.spread[index];
    if (!constraint.hard || constraint.topology_key == label::kHostname) continue;
    std::set<std::string_view> reachable;
    for (const Node* node : usable) {
      if (const std::string* value = node->labels.find(constraint.topology_key)) reachable.insert(*value);
    }
    const auto most =
        std::min<std::int64_t>(std::ssize(reachable) * constraint.max_skew, std::numeric_limits<int>::max());
    for (const auto& [value, pool] : counted_domains(spec, constraint, catalog)) {
      if (!reachable.empty() && !reachable.contains(value))
        return ForeignDomain{index, value, pool, static_cast<int>(most)};
    }
  }
  return std::nullopt;
}

}  // namespace kubestow::capacity
