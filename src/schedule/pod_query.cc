#include "schedule/pod_query.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {

bool PodQuery::matches(const std::string& ns, const Labels& namespace_labels,
                       const Labels& pod_labels) const {
  return (absl::c_linear_search(namespaces, ns) ||
          (namespace_selector && namespace_selector->matches(namespace_labels))) &&
         labels.matches(pod_labels);
}

std::optional<PodQuery> query_of_bound_term(const AffinityTerm& term, const std::string& own_namespace) {
  if (!term.selector) return std::nullopt;
  PodQuery query{term.namespaces, term.namespace_selector, *term.selector};
  if (query.namespaces.empty() && !query.namespace_selector) query.namespaces.push_back(own_namespace);
  return query;
}

std::optional<PodQuery> query_of_incoming_term(const AffinityTerm& term, const std::string& own_namespace,
                                               const KubernetesVersion& version) {
  std::optional<PodQuery> query = query_of_bound_term(term, own_namespace);
  if (version.has(Feature::loose_namespace_selectors) && query && query->namespace_selector &&
      query->namespace_selector->matches({})) {
    query->namespace_selector = Selector{};
  }
  return query;
}

}  // namespace kubestow::schedule
