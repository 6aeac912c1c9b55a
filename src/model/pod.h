#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/pod_spec.h"
#include "model/source.h"
#include "model/storage.h"

namespace kubestow::inline model {

// A reference to an object's controller, which is in the same namespace. An empty `kind` means that the
// object has no controller.
struct OwnerRef {
  std::string kind;
  std::string name;

  explicit operator bool() const { return !kind.empty(); }
  bool operator==(const OwnerRef&) const = default;
};

// A pod's reference to a PersistentVolumeClaim in its own namespace.
struct ClaimUse {
  std::string name;
  // The template from which a controller creates the claim if it does not exist. It is null if no controller
  // would create the claim.
  std::shared_ptr<const VolumeClaim> created_from;
};

// What a pod's annotations and volumes say about evicting it to remove its node. `safe-to-evict` makes it
// `permitted` or `forbidden`, and Karpenter's `do-not-disrupt` forbids it too. `local_storage` means that the
// pod has data in a hostPath or emptyDir, and `goes_with_node` that it is annotated as a DaemonSet pod.
enum class Evictability : std::uint8_t { unstated, permitted, forbidden, local_storage, goes_with_node };

// A pod template as it was written, before admission.
struct PodTemplate {
  Labels labels;
  PodSpec spec;
  std::string node_name;
  std::vector<std::string> claims;            // the names of the PersistentVolumeClaims that it mounts
  std::vector<VolumeClaim> ephemeral_claims;  // generic ephemeral volumes, each under the volume's name
  Evictability evictability = Evictability::unstated;
  FieldLines lines;
};

// The parts of a pod's status that kubestow reads. A pod without a status counts as ready.
struct PodStatus {
  bool reported = false;  // whether the input gave a status at all
  bool succeeded = false;
  bool failed = false;
  bool ready = true;
  bool preempted = false;               // whether a scheduler has marked the pod as a preemption victim
  bool unschedulable = false;           // whether a scheduler has tried the pod and found no node
  bool without_sandbox = false;         // whether the pod is Pending and has no IP address
  std::optional<std::int64_t> started;  // Unix seconds
  std::string nominated_node;

  [[nodiscard]] bool finished() const { return succeeded || failed; }
};

// A pod from the input, or one that a controller would create.
struct Pod {
  std::string ns;
  std::string name;
  std::string uid;
  // `labels` and `spec` are never null. Replicas share these objects, and schedule::Cluster recognises pods
  // of one Shape by comparing the pointers.
  std::shared_ptr<const Labels> labels;
  std::shared_ptr<const PodSpec> spec;
  // The selector of the pod's ReplicaSet or StatefulSet, which default topology spreading uses. It is null if
  // the pod has no such controller in the input.
  std::shared_ptr<const Selector> controller_selector;

  std::string node_name;
  // The only node on which the pod may run, or empty. This replaces required node affinity to that name, so
  // that a DaemonSet's pods can share one spec.
  std::string pinned_node;
  std::vector<ClaimUse> claims;
  OwnerRef owner;
  OwnerRef workload;  // the topmost owner; empty if the pod is its own workload
  PodStatus status;
  Evictability evictability = Evictability::unstated;
  bool terminating = false;
  bool stored = false;     // whether it came from an API server, which has admitted it
  bool synthetic = false;  // whether it is a missing replica that kubestow made
  // Whether the pod has an unknown field among those that affect placement. A newer Kubernetes may know it.
  bool has_unknown_field = false;
  // The `enable-ds-eviction` annotation: whether a scale-down should evict this DaemonSet pod.
  std::optional<bool> evicted_with_node;
  std::int32_t scale_up_delay = 0;                   // seconds before an autoscaler counts the pod
  std::int32_t deletion_cost = 0;                    // the `pod-deletion-cost` annotation
  std::shared_ptr<const std::string> quota_blocker;  // why a ResourceQuota refuses the pod, or null
  std::optional<std::int64_t> created;               // Unix seconds
  std::uint32_t input_order = 0;
  Source source;
  FieldLines lines;

  [[nodiscard]] std::string full_name() const { return ns + "/" + name; }
  [[nodiscard]] std::string workload_name() const {
    return workload ? workload.kind + "/" + ns + "/" + workload.name : "Pod/" + full_name();
  }
  [[nodiscard]] bool active() const { return !terminating && !status.finished(); }
  [[nodiscard]] bool is_daemon() const { return owner.kind == "DaemonSet"; }
  // Whether the pod exists only for its node, so that it needs no other node when that one is removed.
  [[nodiscard]] bool is_tied_to_node() const {
    return is_daemon() || owner.kind == "Node" || evictability == Evictability::goes_with_node;
  }

  [[nodiscard]] std::int32_t priority() const { return spec->priority.value_or(0); }
};

using PodPtr = std::shared_ptr<const Pod>;

// Removes required node affinity to a single node name from the spec, and returns that name. Returns an empty
// string and leaves the spec alone if there is no such affinity, or if the pod has a hard spread constraint,
// whose eligible domains depend on the affinity.
std::string take_pin(PodSpec& spec);

// Lists the claims of the pod called `pod_name`: the named `claims`, then one for each generic ephemeral
// volume in `ephemeral`.
std::vector<ClaimUse> claim_uses(const std::string& pod_name, const std::vector<std::string>& claims,
                                 const std::vector<VolumeClaim>& ephemeral);

}  // namespace kubestow::inline model
