#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "model/pod.h"
#include "model/selector_index.h"
#include "schedule/pod_query.h"

namespace kubestow::schedule {

// A description of the pods to count, which are those that match all the queries.
struct PodMatch {
  std::vector<PodQuery> queries;  // never empty
  bool counts_terminating = true;

  bool operator==(const PodMatch&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodMatch& match) {
    return H::combine(std::move(hash), match.queries, match.counts_terminating);
  }
};

// A counter that is added to a sum or subtracted from it. "All pods but app=a" is counted as all pods, minus
// those with app=a. Thousands of such selectors then share one wide counter, so a bind updates two counters
// and not thousands.
struct SignedCounter {
  CounterId counter{};
  int sign = 1;
};
// The counters whose signed sum is the number of pods that match a PodMatch.
using CounterSum = absl::InlinedVector<SignedCounter, 2>;

// An affinity or anti-affinity term of a bound pod, which acts on the pods that are placed after it. A term
// with a negative requirement is split into a wider term and its exceptions, as SignedCounter describes.
struct CarriedTerm {
  PodQuery targets;
  std::string topology_key;
  bool anti = false;
  int weight = 0;  // 0 for a required term
  int sign = 1;    // -1 for the exceptions that are subtracted from a wider term

  bool operator==(const CarriedTerm&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const CarriedTerm& term) {
    return H::combine(std::move(hash), term.targets, term.topology_key, term.anti, term.weight, term.sign);
  }
};

// The per-node counts that kube-scheduler recomputes for every pod: how many pods match a selector, and how
// many carry an affinity term. They are kept up to date, so a bind costs one update for each counter that
// includes the pod's shape.
class PodCounters {
 public:
  using NodeCounts = absl::flat_hash_map<NodeId, int>;  // has no entry for a count of zero
  // An affinity term, and the counter of the bound pods that carry it.
  using Carriers = std::pair<const CarriedTerm, CounterId>;
  // A function that calls its second argument with the node of each bound pod of the shape.
  using BoundPods = std::function<void(ShapeId, const std::function<void(NodeId)>&)>;

  explicit PodCounters(const std::map<std::string, Labels>& namespace_labels);

  // Shapes must be added in the order of their ids, and `example` must outlive this object.
  void add_shape(const Pod& example);
  // Records that a pod of the shape was bound to the node (`sign` is 1) or unbound from it (`sign` is -1).
  void count(ShapeId shape, NodeId node, int sign);

  // Returns the counters for the match. A new counter starts with the pods that `bound_pods` reports.
  CounterSum counter_sum_for(PodMatch match, const BoundPods& bound_pods);
  // Returns the affinity terms, of any known shape, that select pods of this shape.
  // The result is valid until the next shape is added.
  [[nodiscard]] const std::vector<const Carriers*>& terms_targeting(ShapeId shape) const;
  [[nodiscard]] std::size_t term_count() const { return terms_.size(); }

  [[nodiscard]] const NodeCounts& by_node(CounterId counter) const { return counts_[counter]; }
  // Returns the counters that change when a pod of this shape is bound or unbound.
  [[nodiscard]] const std::vector<CounterId>& touched_by(ShapeId shape) const {
    return shapes_[shape].counters;
  }
  [[nodiscard]] bool matches(const PodQuery& query, ShapeId shape) const;

 private:
  // What selectors see of one shape, and the counters that include its pods.
  struct ShapeEntry {
    const Pod* example;
    const Labels* namespace_labels;
    std::vector<CounterId> counters;
    // The latest result of terms_targeting(), and the term_count() for which it holds.
    mutable std::vector<const Carriers*> targeting;
    mutable std::size_t terms_seen = 0;
  };
  using Matcher = std::pair<const PodMatch, CounterId>;
  using LabelView = std::pair<std::string_view, std::string_view>;

  CounterId counter_for(PodMatch match, const BoundPods& bound_pods);
  CounterId counter_for(CarriedTerm term);
  [[nodiscard]] bool matches(const PodMatch& match, ShapeId shape) const;
  [[nodiscard]] std::vector<ShapeId> candidate_shapes(const PodQuery& query) const;

  IdVector<ShapeId, ShapeEntry> shapes_;
  IdVector<CounterId, NodeCounts> counts_;
  absl::node_hash_map<std::string, Labels> namespace_labels_;
  // The shapes that have each label. A shape's namespace is indexed here too, as a label with an empty key.
  absl::flat_hash_map<LabelView, std::vector<ShapeId>> shapes_by_label_;
  absl::flat_hash_map<std::string_view, std::vector<ShapeId>> shapes_by_key_;
  absl::node_hash_map<PodMatch, CounterId> matchers_;
  absl::node_hash_map<CarriedTerm, CounterId> terms_;
  SelectorIndex<const Matcher*> matcher_index_;
  SelectorIndex<const Carriers*> term_index_;
};

}  // namespace kubestow::schedule
