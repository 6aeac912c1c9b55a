#pragma once

#include <optional>
#include <string>

#include "capacity/catalog.h"

namespace kubestow::capacity {

// A domain that Karpenter counts in a pod's hard spread constraint, although the pod can never run there.
// Karpenter counts every value that any NodePool could give, and narrows them only by the pod's requirements
// on that same label. Such a domain holds the minimum at zero.
struct ForeignDomain {
  std::size_t constraint;  // an index into the pod's spread constraints
  std::string value;
  std::string pool;   // a NodePool that has the domain
  int most_replicas;  // the number for which Karpenter launches nodes
};

// Returns the first such domain, if a NodePool would launch nodes for pods with this spec.
std::optional<ForeignDomain> find_foreign_domain(const PodSpec& spec, const Catalog& catalog,
                                                 const Snapshot& snapshot);

}  // namespace kubestow::capacity
