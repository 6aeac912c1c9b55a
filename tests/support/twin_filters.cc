#include <algorithm>

#include "model/requests.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

using Reasons = std::vector<schedule::ReasonCode>;

bool selects_node(const Pod& pod, const Node& node) {
  const std::optional<NodeSelector>& required = pod.spec->node_affinity.required;
  return Selector::of(pod.spec->node_selector).matches(node.labels) &&
         (!required || required->matches(node.name, node.labels));
}

bool has_repelling_taint(const Pod& pod, const Node& node) {
  return std::any_of(node.taints.begin(), node.taints.end(), [&](const Taint& taint) {
    return taint.effect != TaintEffect::prefer_no_schedule && !tolerates(pod.spec->tolerations, taint);
  });
}

Reasons check_node(const TwinCluster& /*cluster*/, const Pod& pod, const Node& node) {
  if (!pod.pinned_node.empty() && pod.pinned_node != node.name) return {schedule::ReasonCode::not_named};
  if (node.cordoned &&
      !tolerates(pod.spec->tolerations, {"node.kubernetes.io/unschedulable", "", TaintEffect::no_schedule})) {
    return {schedule::ReasonCode::cordoned};
  }
  if (has_repelling_taint(pod, node)) return {schedule::ReasonCode::taint};
  return selects_node(pod, node) ? Reasons{} : Reasons{schedule::ReasonCode::node_affinity};
}

Reasons check_ports(const TwinCluster& cluster, const Pod& pod, const Node& node) {
  for (const HostPort& wanted : pod.spec->host_ports()) {
    for (const auto& [other, where] : cluster.bound) {
      for (const HostPort& held : other->spec->host_ports()) {
        const bool same_address = held.ip.empty() || wanted.ip.empty() || held.ip == wanted.ip;
        if (where == &node && held.port == wanted.port && held.protocol == wanted.protocol && same_address)
          return {schedule::ReasonCode::ports};
      }
    }
  }
  return {};
}

Reasons check_resources(const TwinCluster& cluster, const Pod& pod, const Node& node) {
  Reasons reasons;
  const auto residents = std::count_if(cluster.bound.begin(), cluster.bound.end(),
                                       [&](const auto& entry) { return entry.second == &node; });
  if (residents + 1 > node.allocatable.value_or("pods").in_units())
    reasons.push_back(schedule::ReasonCode::too_many_pods);
  for (const auto& [resource, quantity] : pod_requests(*pod.spec)) {
    const std::int64_t request = scheduler_amount(resource, quantity);
    const std::int64_t allocatable = scheduler_amount(resource, node.allocatable.value_or(resource));
    if (request == 0 || request <= allocatable - twin_used(cluster, node, resource, pod_requests)) continue;
    reasons.push_back(request > allocatable ? schedule::ReasonCode::resource_too_small
                                            : schedule::ReasonCode::resource_in_use);
  }
  std::sort(reasons.begin(), reasons.end());
  return reasons;
}

Reasons check_volumes(const TwinCluster& cluster, const Pod& pod, const Node& node) {
  Reasons reasons;
  const Storage& storage = cluster.snapshot->storage;
  for (const VolumeClaim& claim : storage.claims) {
    const auto uses_claim = [&](const Pod& user) {
      return user.ns == claim.ns && std::any_of(user.claims.begin(), user.claims.end(),
                                                [&](const ClaimUse& use) { return use.name == claim.name; });
    };
    if (!uses_claim(pod)) continue;
    for (const auto& [other, where] : cluster.bound) {
      if (claim.traits.access_modes == access::kReadWriteOncePod && uses_claim(*other))
        return {schedule::ReasonCode::exclusive_claim_in_use};
    }
    for (const Volume& volume : storage.volumes) {
      if (volume.name == claim.volume_name && volume.node_affinity &&
          !volume.node_affinity->matches(node.name, node.labels)) {
        reasons = {schedule::ReasonCode::volume_affinity};
      }
    }
  }
  return reasons;
}

Reasons check_spread(const TwinCluster& cluster, const Pod& pod, const Node& node) {
  for (const SpreadConstraint& constraint : pod.spec->spread) {
    if (!constraint.hard) continue;
    if (!node.labels.contains(constraint.topology_key)) return {schedule::ReasonCode::spread_label_missing};
    std::map<std::string, int> counts;
    for (const auto& other : cluster.nodes) {
      if (!twin_is_eligible(pod, constraint, *other)) continue;
      counts[other->labels.value_or(constraint.topology_key)] +=
          twin_spread_count(cluster, pod, constraint, *other);
    }
    int floor = std::ssize(counts) < constraint.min_domains ? 0 : std::numeric_limits<int>::max();
    for (const auto& [domain, count] : counts) floor = std::min(floor, count);
    const int self = constraint.selector && constraint.selector->matches(*pod.labels) ? 1 : 0;
    if (counts[node.labels.value_or(constraint.topology_key)] + self - floor > constraint.max_skew)
      return {schedule::ReasonCode::spread_skew};
  }
  return {};
}

Reasons check_affinity(const TwinCluster& cluster, const Pod& pod, const Node& node) {
  std::vector<AffinityTerm> terms = pod.spec->affinity;
  std::erase_if(terms, [](const AffinityTerm& term) { return term.anti || !term.required(); });
  const auto matches_all = [&](const Pod& target) {
    return std::all_of(terms.begin(), terms.end(), [&](const AffinityTerm& term) {
      return twin_term_matches(cluster, term, pod, target, true);
    });
  };
  bool any_counted = false;
  bool all_satisfied = true;
  for (const AffinityTerm& term : terms) {
    if (!node.labels.contains(term.topology_key)) return {schedule::ReasonCode::pod_affinity};
    bool satisfied = false;
    for (const auto& [other, where] : cluster.bound) {
      if (!matches_all(*other)) continue;
      any_counted = any_counted || where->labels.contains(term.topology_key);
      satisfied = satisfied || twin_same_domain(node, *where, term.topology_key);
    }
    all_satisfied = all_satisfied && satisfied;
  }
  return all_satisfied || (!any_counted && matches_all(pod)) ? Reasons{}
                                                             : Reasons{schedule::ReasonCode::pod_affinity};
}

Reasons check_anti_affinity(const TwinCluster& cluster, const Pod& pod, const Node& node) {
  const auto repels_pod = [&](const Pod& carrier, const Pod& target, const Node& elsewhere) {
    return std::any_of(
        carrier.spec->affinity.begin(), carrier.spec->affinity.end(), [&](const AffinityTerm& term) {
          return term.anti && term.required() && twin_same_domain(node, elsewhere, term.topology_key) &&
                 twin_term_matches(cluster, term, carrier, target, &carrier == &pod);
        });
  };
  for (const auto& [other, where] : cluster.bound) {
    if (repels_pod(pod, *other, *where)) return {schedule::ReasonCode::pod_anti_affinity};
  }
  for (const auto& [other, where] : cluster.bound) {
    if (repels_pod(*other, pod, *where)) return {schedule::ReasonCode::repelled_by_bound_pod};
  }
  return {};
}

}  // namespace

bool twin_term_matches(const TwinCluster& cluster, const AffinityTerm& term, const Pod& carrier,
                       const Pod& target, bool carrier_is_incoming) {
  if (!term.selector || !term.selector->matches(*target.labels)) return false;
  if (term.namespaces.empty() && !term.namespace_selector) return carrier.ns == target.ns;
  if (std::count(term.namespaces.begin(), term.namespaces.end(), target.ns) > 0) return true;
  if (!term.namespace_selector) return false;
  const auto described = cluster.snapshot->namespace_labels.find(target.ns);
  Labels labels = described != cluster.snapshot->namespace_labels.end() ? described->second : Labels{};
  labels.set("kubernetes.io/metadata.name", target.ns);
  return term.namespace_selector->matches(labels) ||
         (carrier_is_incoming && term.namespace_selector->matches({}));
}

bool twin_same_domain(const Node& a, const Node& b, const std::string& key) {
  return a.labels.contains(key) && b.labels.contains(key) && a.labels.value_or(key) == b.labels.value_or(key);
}

bool twin_is_eligible(const Pod& pod, const SpreadConstraint& constraint, const Node& node) {
  for (const SpreadConstraint& sibling : pod.spec->spread) {
    if (sibling.hard == constraint.hard && !node.labels.contains(sibling.topology_key)) return false;
  }
  return !(constraint.honor_node_affinity && !selects_node(pod, node)) &&
         !(constraint.honor_taints && has_repelling_taint(pod, node));
}

int twin_spread_count(const TwinCluster& cluster, const Pod& pod, const SpreadConstraint& constraint,
                      const Node& node) {
  if (!constraint.selector || constraint.selector->empty()) return 0;
  int count = 0;
  for (const auto& [other, where] : cluster.bound) {
    if (where == &node && other->ns == pod.ns && !other->terminating &&
        constraint.selector->matches(*other->labels))
      ++count;
  }
  return count;
}

std::int64_t twin_used(const TwinCluster& cluster, const Node& node, const std::string& resource,
                       ResourceList (*requests)(const PodSpec&)) {
  std::int64_t used = 0;
  for (const auto& [other, where] : cluster.bound) {
    if (where == &node) used += scheduler_amount(resource, requests(*other->spec).value_or(resource));
  }
  return used;
}

std::vector<schedule::ReasonCode> twin_reasons(const TwinCluster& cluster, const Pod& pod, const Node& node) {
  for (const auto check : {check_node, check_ports, check_resources, check_volumes, check_spread,
                           check_affinity, check_anti_affinity}) {
    if (Reasons reasons = check(cluster, pod, node); !reasons.empty()) return reasons;
  }
  return {};
}

}  // namespace kubestow::test
