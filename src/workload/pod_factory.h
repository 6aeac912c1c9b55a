#pragma once

#include <optional>
#include <string>

#include "workload/admission.h"

namespace kubestow::workload {

// The selector that default spreading uses for a pod of this set with these labels; empty if none.
std::optional<Selector> controller_selector_of(const PodSet& set, const Labels& labels);

// The number in the name of a StatefulSet's pod.
std::optional<int> ordinal_of(const Pod& pod, const std::string& set_name);

// Makes pods as a set's controller would and the API server would admit them.
class PodFactory {
 public:
  // `owner` is the set's own workload, and `top` the topmost.
  PodFactory(const Admission& admission, const Workload& owner, const Workload& top, const PodSet& set,
             const PodTemplate& written, const std::optional<std::string>& revision);

  // Unbound, unless the template names a node.
  [[nodiscard]] std::shared_ptr<Pod> replica(int ordinal) const;
  // Only for a DaemonSet.
  [[nodiscard]] DaemonTemplate daemon() const { return {model_, ephemeral_, daemon_nodes_}; }

 private:
  void give_stable_identity(Pod& pod, int ordinal) const;

  bool stateful_;
  Pod model_;
  std::optional<NodeSelector> daemon_nodes_;
  std::vector<std::string> claims_;
  std::vector<VolumeClaim> ephemeral_;
  std::vector<VolumeClaim> persistent_;
};

// The pod that a controller creates in place of one that was deleted; null if none would.
PodPtr replacement_for(const Pod& deleted);

}  // namespace kubestow::workload
