#pragma once

#include <vector>

#include "schedule/filters/filter.h"

namespace kubestow::schedule {

// An affinity or anti-affinity term of the incoming pod, looked up in the cluster's indexes.
struct ResolvedTerm {
  const AffinityTerm* term = nullptr;
  const Topology* topology = nullptr;
  // The pods that the term selects. For required affinity, they are the pods that all such terms select.
  CounterSum counted;
};

// The terms of the incoming pod. One that can select no pod is left out.
struct ResolvedTerms {
  std::vector<ResolvedTerm> terms;
  bool requires_the_impossible = false;  // whether a required affinity term was left out
  bool attracts_itself = true;           // whether the pod matches all its required affinity terms
};

// The result lasts as long as the Cluster.
const ResolvedTerms& affinity_terms(const IncomingPod& incoming);

}  // namespace kubestow::schedule
