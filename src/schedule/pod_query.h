#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/pod_spec.h"
#include "model/version.h"

namespace kubestow::schedule {

// A selection of pods by namespace and labels, as an affinity term or a spread constraint makes it.
struct PodQuery {
  std::vector<std::string> namespaces;
  std::optional<Selector> namespace_selector;  // selects namespaces in addition to `namespaces`
  Selector labels;

  [[nodiscard]] bool matches(const std::string& ns, const Labels& namespace_labels,
                             const Labels& pod_labels) const;

  bool operator==(const PodQuery&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodQuery& query) {
    return H::combine(std::move(hash), query.namespaces, hashed(query.namespace_selector), query.labels);
  }
};

// These functions return the pods that a term of a bound pod, or of the incoming pod, selects. The result is
// empty for a term without a selector, which matches no pod. The two differ in one quirk of kube-scheduler:
// from 1.34, on the incoming pod, a namespace selector that an unlabelled namespace would satisfy selects
// every namespace.
std::optional<PodQuery> query_of_bound_term(const AffinityTerm& term, const std::string& own_namespace);
std::optional<PodQuery> query_of_incoming_term(const AffinityTerm& term, const std::string& own_namespace,
                                               const KubernetesVersion& version);

}  // namespace kubestow::schedule
