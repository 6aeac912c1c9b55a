#include "capacity/pod_classes.h"

namespace kubestow::capacity {

std::vector<PodClass> classify(const std::vector<PodId>& pods, const schedule::Cluster& cluster,
                               Estimates& estimates) {
  std::vector<PodClass> classes;
  absl::flat_hash_map<ShapeId, std::size_t> by_shape;
  // Labels matter only to pod affinity, so without it a StatefulSet's pods make one class.
  absl::flat_hash_map<std::tuple<const PodSpec*, std::string, std::vector<bool>>, std::size_t> by_kind;
  for (const PodId id : pods) {
    const auto [known, is_new] = by_shape.try_emplace(cluster.state(id).shape);
    if (is_new) {
      const Pod& pod = cluster.pod(id);
      std::vector<bool> selects_itself;
      for (const AffinityTerm& term : pod.spec->affinity)
        selects_itself.push_back(term.selector && term.selector->matches(*pod.labels));
      known->second =
          by_kind.try_emplace({pod.spec.get(), pod.ns, selects_itself}, classes.size()).first->second;
      if (known->second == classes.size()) classes.push_back({{}, &estimates.of(id)});
    }
    classes[known->second].pods.push_back(id);
  }
  return classes;
}

}  // namespace kubestow::capacity
