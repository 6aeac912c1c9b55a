#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/pod_spec.h"

namespace kubestow::schedule {

// The pods that a rule is about.
struct PodQuery {
  std::vector<std::string> namespaces;
  std::optional<Selector> namespace_selector;  // adds to `namespaces`
  Selector labels;

  [[nodiscard]] bool matches(const std::string& ns, const Labels& namespace_labels,
                             const Labels& pod_labels) const;

  bool operator==(const PodQuery&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodQuery& query) {
    return H::combine(std::move(hash), query.namespaces, hashed(query.namespace_selector), query.labels);
  }
};

// Both are empty for a term without a selector, which matches no pod. They differ in one quirk of
// kube-scheduler: on the pod being placed, a namespace selector that an unlabelled namespace would
// satisfy selects every namespace.
std::optional<PodQuery> query_of_bound_term(const AffinityTerm& term, const std::string& own_namespace);
std::optional<PodQuery> query_of_incoming_term(const AffinityTerm& term, const std::string& own_namespace);

}  // namespace kubestow::schedule
