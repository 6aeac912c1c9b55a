#include "capacity/pod_classes.h"

namespace kubestow::capacity {

std::vector<PodClass> classify(const std::vector<PodId>& pods, const schedule::Cluster& cluster,
                               Estimates& estimates) {
  std::vector<PodClass> classes;
  absl::flat_hash_map<ShapeId, std::size_t> by_shape;
  // Labels matter here only through the limits per node, so the pods of a StatefulSet make one class.
  absl::flat_hash_map<std::tuple<const PodSpec*, std::string, schedule::OnePerNodeKeys>, std::size_t> by_kind;
  for (const PodId id : pods) {
    const auto [known, is_new] = by_shape.try_emplace(cluster.state(id).shape);
    if (is_new) {
      const Pod& pod = cluster.pod(id);
      const Estimates::ShapeFacts& facts = estimates.of(id);
      known->second =
          by_kind.try_emplace({pod.spec.get(), pod.ns, facts.one_per_node}, classes.size()).first->second;
      if (known->second == classes.size()) classes.push_back({{}, &facts});
    }
    classes[known->second].pods.push_back(id);
  }
  return classes;
}

}  // namespace kubestow::capacity
