#pragma once

#include <optional>
#include <string>

#include "workload/admission.h"

namespace kubestow::workload {

// Returns the selector that default topology spreading uses for a pod of this set with these labels. The
// result is empty unless the set behaves as a Deployment, ReplicaSet or StatefulSet.
std::optional<Selector> controller_selector_of(const PodSet& set, const Labels& labels);

// Returns the ordinal in the name of a StatefulSet's pod. The result is empty if the name is not `set_name`,
// a hyphen and a number.
std::optional<int> ordinal_of(const Pod& pod, const std::string& set_name);

// A factory for the pods of one PodSet, as its controller would create them and the API server would admit
// them.
class PodFactory {
 public:
  // `owner` is the workload that contains the set, and `top` is its topmost owner. The pods are made from the
  // template `written`, and carry `revision` in the set's revision label.
  PodFactory(const Admission& admission, const Workload& owner, const Workload& top, const PodSet& set,
             const PodTemplate& written, const std::optional<std::string>& revision);

  // Makes the pod with this ordinal. The pod is unbound, unless the template sets `nodeName`.
  [[nodiscard]] std::shared_ptr<Pod> replica(int ordinal) const;
  // Makes a pod with this name. The set must not be a StatefulSet.
  [[nodiscard]] std::shared_ptr<Pod> replica_named(std::string name) const;
  // Returns the template for each node's pod. The set must be a DaemonSet.
  [[nodiscard]] DaemonTemplate daemon() const { return {model_, ephemeral_, daemon_nodes_}; }

 private:
  void give_stable_identity(Pod& pod, int ordinal) const;

  const Snapshot* snapshot_;
  bool stateful_;
  Pod model_;
  std::optional<NodeSelector> daemon_nodes_;
  std::vector<std::string> claims_;
  std::vector<VolumeClaim> ephemeral_;
  std::vector<VolumeClaim> persistent_;
};

// Returns an unbound copy of a deleted pod, with the name and the claims that its replacement would have. The
// copy has not been admitted again; NextPods does that. Returns null if no controller replaces the pod.
std::shared_ptr<Pod> unbound_copy(const Pod& deleted);

}  // namespace kubestow::workload
