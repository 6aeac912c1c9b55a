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

// An object's controller, in the object's namespace. An empty kind means that it has none.
struct OwnerRef {
  std::string kind;
  std::string name;

  explicit operator bool() const { return !kind.empty(); }
  bool operator==(const OwnerRef&) const = default;
};

struct ClaimUse {
  std::string name;
  // What a controller creates if no claim has the name; null if nothing would.
  std::shared_ptr<const VolumeClaim> created_from;
};

// What a pod's annotations and volumes say about evicting it to remove its node.
enum class Evictability : std::uint8_t { unstated, permitted, forbidden, local_storage, goes_with_node };

struct PodTemplate {
  Labels labels;
  PodSpec spec;
  std::string node_name;
  std::vector<std::string> claims;
  std::vector<VolumeClaim> ephemeral_claims;  // each named after its volume
  Evictability evictability = Evictability::unstated;
  FieldLines lines;
};

struct PodStatus {
  bool reported = false;
  bool succeeded = false;
  bool failed = false;
  bool ready = true;
  bool preempted = false;
  bool unschedulable = false;           // a scheduler has tried it
  bool without_sandbox = false;         // pending, and without an address
  std::optional<std::int64_t> started;  // Unix seconds
  std::string nominated_node;

  [[nodiscard]] bool finished() const { return succeeded || failed; }
};

struct Pod {
  std::string ns;
  std::string name;
  std::string uid;
  // Never null. Replicas share them, which is how the engine recognises a shape.
  std::shared_ptr<const Labels> labels;
  std::shared_ptr<const PodSpec> spec;
  // The selector of the ReplicaSet or StatefulSet that controls it, which default spreading uses.
  std::shared_ptr<const Selector> controller_selector;

  std::string node_name;
  // Stands for required node affinity to this one name, so that a DaemonSet's pods share a spec.
  std::string pinned_node;
  std::vector<ClaimUse> claims;
  OwnerRef owner;
  OwnerRef workload;  // the topmost owner; empty if the pod is its own workload
  PodStatus status;
  Evictability evictability = Evictability::unstated;
  bool terminating = false;
  bool stored = false;             // read from an API server, so admission has happened
  bool synthetic = false;          // a missing replica, which the input does not have
  bool has_unknown_field = false;  // among those that bear on placement; a newer Kubernetes may have it
  std::optional<bool> evicted_with_node;  // what a daemon pod's annotation asks of a scale-down
  std::int32_t scale_up_delay = 0;        // seconds before an autoscaler counts it
  std::int32_t deletion_cost = 0;
  std::shared_ptr<const std::string> quota_blocker;  // why the API server would not create it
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
  // It needs no other node when its own goes.
  [[nodiscard]] bool is_tied_to_node() const {
    return is_daemon() || owner.kind == "Node" || evictability == Evictability::goes_with_node;
  }

  [[nodiscard]] std::int32_t priority() const { return spec->priority.value_or(0); }
};

using PodPtr = std::shared_ptr<const Pod>;

// Moves required affinity to a single node name out of the spec, and returns the name. Returns
// nothing, and leaves the spec, if there is no such affinity or a hard spread rule depends on it.
std::string take_pin(PodSpec& spec);

// The claims of a pod of this name. `ephemeral` is what each generic ephemeral volume asks for.
std::vector<ClaimUse> claim_uses(const std::string& pod_name, const std::vector<std::string>& claims,
                                 const std::vector<VolumeClaim>& ephemeral);

}  // namespace kubestow::inline model
