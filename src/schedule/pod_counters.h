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

// The pods that match all the queries.
struct PodMatch {
  std::vector<PodQuery> queries;  // not empty
  bool counts_terminating = true;

  bool operator==(const PodMatch&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodMatch& match) {
    return H::combine(std::move(hash), match.queries, match.counts_terminating);
  }
};

// A counter that is added or taken away. "All pods but app=a" is all pods, less those with app=a: thousands
// of such selectors then share the one wide counter, and a bind updates two counters and not thousands.
struct SignedCounter {
  CounterId counter{};
  int sign = 1;
};
using Tally = absl::InlinedVector<SignedCounter, 2>;

// An affinity term of a bound pod, which acts on the pods that come after it.
struct CarriedTerm {
  PodQuery targets;
  std::string topology_key;
  bool anti = false;
  int weight = 0;  // 0: required
  int sign = 1;    // -1 for the targets that a wider term must leave out

  bool operator==(const CarriedTerm&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const CarriedTerm& term) {
    return H::combine(std::move(hash), term.targets, term.topology_key, term.anti, term.weight, term.sign);
  }
};

// Keeps, per node, the counts that kube-scheduler recounts for every pod: how many pods match a
// selector, and how many carry a term. A bind costs one update per counter that its shape touches.
class PodCounters {
 public:
  using NodeCounts = absl::flat_hash_map<NodeId, int>;  // sparse: no zeros
  using Carriers = std::pair<const CarriedTerm, CounterId>;
  // Calls its second argument with the node of each bound pod of the shape.
  using BoundPods = std::function<void(ShapeId, const std::function<void(NodeId)>&)>;

  explicit PodCounters(const std::map<std::string, Labels>& namespace_labels);

  // Shapes must be added in the order of their ids, and `example` must outlive this object.
  void add_shape(const Pod& example);
  void count(ShapeId shape, NodeId node, int sign);

  // The first call for a match counts the pods that are bound already.
  Tally tally_for(PodMatch match, const BoundPods& bound_pods);
  [[nodiscard]] std::vector<const Carriers*> terms_targeting(ShapeId shape) const;
  [[nodiscard]] std::size_t term_count() const { return terms_.size(); }

  [[nodiscard]] const NodeCounts& by_node(CounterId counter) const { return counts_[counter]; }
  [[nodiscard]] const std::vector<CounterId>& touched_by(ShapeId shape) const {
    return shapes_[shape].counters;
  }
  [[nodiscard]] bool matches(const PodQuery& query, ShapeId shape) const;

 private:
  struct ShapeEntry {
    const Pod* example;
    const Labels* namespace_labels;
    std::vector<CounterId> counters;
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
  // A shape's namespace is filed here too, under the empty key.
  absl::flat_hash_map<LabelView, std::vector<ShapeId>> shapes_by_label_;
  absl::flat_hash_map<std::string_view, std::vector<ShapeId>> shapes_by_key_;
  absl::node_hash_map<PodMatch, CounterId> matchers_;
  absl::node_hash_map<CarriedTerm, CounterId> terms_;
  SelectorIndex<const Matcher*> matcher_index_;
  SelectorIndex<const Carriers*> term_index_;
};

}  // namespace kubestow::schedule
