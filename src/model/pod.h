#pragma once

#include <cstdint>
#include <limits>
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
// `permitted` or `forbidden`. `local_storage` means that the pod has data in a hostPath or emptyDir, and
// `goes_with_node` that it is annotated as a DaemonSet pod.
enum class Evictability : std::uint8_t { unstated, permitted, forbidden, local_storage, goes_with_node };

inline constexpr std::int32_t kForEver = std::numeric_limits<std::int32_t>::max();

// What keeps a pod from being scheduled, whichever nodes there are.
struct PodBlocker {
  enum class Kind : std::uint8_t {
    quota,       // A ResourceQuota refuses the pod.
    admission,   // The API server refuses it for another reason.
    order,       // Its StatefulSet waits for an earlier pod.
    device,      // It has a device claim that is not modelled.
    unmodelled,  // It has another requirement that is not modelled.
    reported,    // The cluster reports a failure that the model does not reproduce.
  };
  Kind kind{};
  std::string message;
  std::string remedy;  // an action that names its object; empty if none is known
};
using PodBlockerPtr = std::shared_ptr<const PodBlocker>;

inline PodBlockerPtr make_blocker(PodBlocker::Kind kind, std::string message, std::string remedy = "") {
  return std::make_shared<const PodBlocker>(PodBlocker{kind, std::move(message), std::move(remedy)});
}

// An Event in which a controller reports that it cannot create, start or find a node for a pod.
struct FailureEvent {
  enum class Reason : std::uint8_t { failed_create, failed_attach_volume, not_trigger_scale_up };
  Reason reason{};
  std::string object;  // Kind/namespace/name
  std::string uid;     // of the object; may be empty
  std::string message;
  std::optional<std::int64_t> time;  // of the latest occurrence, in Unix seconds
};

// The API server's answer to a dry run of creating a pod from a template: the pod, or why it is refused.
struct DryRun {
  Labels labels;
  PodSpec spec;
  std::string node_name;
  std::string refusal;  // empty if the pod is admitted
};

// A pod template as it was written, before admission.
struct PodTemplate {
  Labels labels;
  PodSpec spec;
  std::string node_name;
  std::vector<std::string> claims;            // the names of the PersistentVolumeClaims that it mounts
  std::vector<VolumeClaim> ephemeral_claims;  // generic ephemeral volumes, each under the volume's name
  Evictability evictability = Evictability::unstated;
  std::int32_t do_not_disrupt = 0;  // as for a Pod
  FieldLines lines;
  std::shared_ptr<const DryRun> dry_run;  // null unless the server was asked
};

// The parts of a pod's status that kubestow reads. A pod without a status counts as ready.
struct PodStatus {
  bool reported = false;  // whether the input gave a status at all
  bool succeeded = false;
  bool failed = false;
  bool ready = true;
  bool preempted = false;               // whether a scheduler has marked the pod as a preemption victim
  bool unschedulable = false;           // whether a scheduler has tried the pod and found no node
  bool pending = false;                 // whether its phase is Pending, as while it pulls an image
  bool without_sandbox = false;         // whether the pod is Pending and has no IP address
  std::optional<std::int64_t> started;  // Unix seconds
  std::string nominated_node;
  std::optional<std::int64_t> ready_since;  // Unix seconds
  Labels generated_claims;  // by entry of `resourceClaims`, the claim made from its template; empty if it
                            // needs none
  std::string scheduler_message;  // why the pod is `unschedulable`
  // The Event that says why the pod still has no node or no volume, or null. workload::prepare() sets it.
  std::shared_ptr<const FailureEvent> event;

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
  // Whether a resize, a LimitRange or a VerticalPodAutoscaler may have set the pod's resources. They then say
  // nothing of what a webhook would give to the next pod.
  bool has_adjusted_resources = false;
  bool wants_every_network_card = false;  // whether it asks the network plugin for an address on each card
  // The `enable-ds-eviction` annotation: whether a scale-down should evict this DaemonSet pod.
  std::optional<bool> evicted_with_node;
  // For how many seconds from its start Karpenter's annotation protects the pod, or kForEver.
  std::int32_t do_not_disrupt = 0;
  std::int32_t scale_up_delay = 0;      // seconds before an autoscaler counts the pod
  std::int32_t termination_grace = 30;  // `terminationGracePeriodSeconds`
  std::int32_t deletion_cost = 0;       // the `pod-deletion-cost` annotation
  PodBlockerPtr blocker;                // null if nothing but the scheduler's rules can keep the pod pending
  std::optional<std::int64_t> created;  // Unix seconds
  std::uint32_t input_order = 0;
  Source source;
  FieldLines lines;

  [[nodiscard]] std::string full_name() const { return ns + "/" + name; }
  [[nodiscard]] std::string workload_name() const {
    return workload ? workload.kind + "/" + ns + "/" + workload.name : "Pod/" + full_name();
  }
  [[nodiscard]] bool active() const { return !terminating && !status.finished(); }
  // Whether the pod is a manifest that no API server has seen, so that admission may still refuse it.
  [[nodiscard]] bool is_only_written() const {
    return !synthetic && !status.reported && !created && !owner && !terminating && node_name.empty();
  }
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
