#pragma once

#include <functional>
#include <string>

#include "simulate/replica_group.h"

namespace kubestow::advise {

// A pod or workload, named as in kubectl: "web-0", "pod/web-0", "deploy/web", "deployments.apps/web".
class Target {
 public:
  // Throws InputError if the snapshot has no such object. A name without a kind is a pod's or, if no pod
  // has it, a workload's.
  Target(const std::string& name, const std::string& ns, const Snapshot& snapshot);

  [[nodiscard]] bool is_pod() const { return kind_ == "pod"; }
  // Returns whether the pod is the target, or belongs to the target workload.
  [[nodiscard]] bool covers(const Pod& pod) const { return pod.ns == ns_ && covers_in_any_namespace(pod); }
  // Returns whether the target is the workload with this Kind/namespace/name.
  [[nodiscard]] bool is_workload(const std::string& workload) const;
  // Returns a predicate that accepts the replica groups of the target workload, or the group of the target
  // pod.
  [[nodiscard]] std::function<bool(const simulate::ReplicaGroup&)> replica_group_filter() const;

 private:
  [[nodiscard]] bool is(const std::string& kind, const std::string& name) const;
  [[nodiscard]] bool covers_in_any_namespace(const Pod& pod) const;

  std::string kind_;
  std::string name_;
  std::string ns_;
};

// Whether `written` names the object, which is given as Kind/namespace/name or Kind/name. It may leave out
// the namespace, or both the kind and the namespace, and then fits any.
bool names_object(const std::string& written, const std::string& object);

}  // namespace kubestow::advise
