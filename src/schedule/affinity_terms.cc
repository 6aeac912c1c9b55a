#include "schedule/affinity_terms.h"

namespace kubestow::schedule {
namespace {

bool is_attraction(const AffinityTerm& term) { return term.required() && !term.anti; }

ResolvedTerms resolve_terms(const IncomingPod& incoming) {
  Cluster& cluster = incoming.cluster;
  ResolvedTerms resolved;
  PodMatch attracting;
  for (const AffinityTerm& term : incoming.spec.affinity) {
    std::optional<PodQuery> query = query_of_incoming_term(term, incoming.pod.ns, cluster.snapshot().version);
    if (!query) {
      resolved.requires_the_impossible |= is_attraction(term);
      continue;
    }
    ResolvedTerm& added = resolved.terms.emplace_back();
    added.term = &term;
    added.topology = &cluster.nodes().topology(term.topology_key);
    if (is_attraction(term)) {
      resolved.attracts_itself &= cluster.counters().matches(*query, cluster.state(incoming.id).shape);
      attracting.queries.push_back(std::move(*query));
    } else {
      added.counted = cluster.counter_sum_for({{std::move(*query)}});
    }
  }
  if (attracting.queries.empty()) return resolved;
  const CounterSum sum = cluster.counter_sum_for(std::move(attracting));
  for (ResolvedTerm& each : resolved.terms) {
    if (is_attraction(*each.term)) each.counted = sum;
  }
  return resolved;
}

}  // namespace

const ResolvedTerms& affinity_terms(const IncomingPod& incoming) {
  static const ResolvedTerms kNone;
  if (incoming.spec.affinity.empty()) return kNone;
  return incoming.memo<ResolvedTerms>([&] { return resolve_terms(incoming); });
}

}  // namespace kubestow::schedule
