#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/policies.h"

namespace kubestow::inline model {

// A count or a percentage of some total, as in `maxSurge` or `minAvailable`.
struct CountOrPercent {
  int value = 0;
  bool percent = false;

  bool operator==(const CountOrPercent&) const = default;
  [[nodiscard]] int rounded_up(int total) const {
    return percent ? static_cast<int>((std::int64_t{value} * total + 99) / 100) : value;
  }
  [[nodiscard]] int rounded_down(int total) const {
    return percent ? static_cast<int>(std::int64_t{value} * total / 100) : value;
  }
};

// The built-in controller whose behaviour a set of pods follows.
enum class Controller : std::uint8_t { deployment, replica_set, stateful_set, daemon_set, job, bare_pods };

// How a controller replaces its pods when their template changes.
struct UpdateStrategy {
  enum class Type : std::uint8_t { rolling, recreate, on_delete };
  Type type = Type::rolling;
  CountOrPercent max_surge;
  CountOrPercent max_unavailable = {1};
  int partition = 0;
  bool paused = false;
  // Whether every old pod stays until all the new ones are ready, as in a blue-green rollout.
  bool keeps_old_pods = false;
  std::uint32_t line = 0;  // the source line of the strategy, or 0

  static UpdateStrategy of_deployment() { return {.max_surge = {25, true}, .max_unavailable = {25, true}}; }
};

// The places of a PodSet's fields in its workload's object, as JSON pointers. A path is empty if the object
// has no such field.
struct FieldPaths {
  std::string pod_metadata;
  std::string pod_spec;
  std::string rolling_update;
  std::string template_holder;  // the object that the first two lead into, if it is not the workload
};

// What a workload's running pods have and their template does not. Whatever added it, usually a mutating
// webhook, is taken to add it to the next pods too.
struct Injection {
  PodSpec added;  // containers, tolerations, node selectors, a runtime class and a scheduler name
  std::size_t early_init_containers = 0;  // how many of the added ones come before one of the template's
  // The template's required node affinity, which that of `added` takes the place of.
  std::optional<NodeSelector> replaced_affinity;
  std::vector<Container> defaults;  // resources for the template's containers that leave them out
  std::vector<Container> minimums;  // resources to which the template's containers are raised
};

// In the name of a claim template, this stands for the pod's name. Any other name gets the pod's name
// appended.
inline constexpr const char* kPodNamePlaceholder = "{pod}";

// A reference to the workload from which a set of pods takes its template, or the parts that it lacks.
struct TemplateRef {
  std::string workload;  // Kind/namespace/name; empty if the set has a whole template of its own
  // Whether the set has its own labels and placement rules, and may lack only its resources.
  bool has_own_rules = false;
  bool scales_it_down = false;  // whether the operator takes the referenced workload to zero replicas
};

// The defaults that a resource gives to the sets of pods that refer to it, as a Kafka does to its node pools.
struct SharedTemplate {
  PodTemplate pod;
  std::string required_label;  // a label that the nodes of all those sets must have, or empty
};

// A PodDisruptionBudget.
struct DisruptionBudget {
  std::string ns;
  std::string name;
  std::optional<Selector> selector;
  std::optional<CountOrPercent> min_available;
  std::optional<CountOrPercent> max_unavailable;
  std::optional<int> disruptions_allowed;   // from its status, or worked out from the pods
  std::optional<int> desired_healthy;       // from its status
  std::vector<std::string> disrupted_pods;  // the names in `status.disruptedPods`
  bool always_evicts_unready = false;       // whether `unhealthyPodEvictionPolicy` is AlwaysAllow
  // The message of a SyncFailed condition. The disruption controller then allows no disruption.
  std::optional<std::string> sync_failure;
  Source source;
  std::uint32_t limit_line = 0;  // the source line of minAvailable or maxUnavailable, or 0
  std::uint32_t selector_line = 0;
  // For a budget that an operator maintains, how its users can let evictions through. Empty for any other.
  std::string operator_remedy;
  // The pods that may go only after their node is cordoned, because that makes their operator hand their role
  // to another pod.
  std::optional<Selector> needs_cordon;

  [[nodiscard]] std::string full_name() const { return "PodDisruptionBudget/" + ns + "/" + name; }
  [[nodiscard]] bool covers(const Pod& pod) const {
    return ns == pod.ns && selector && selector->matches(*pod.labels);
  }
  [[nodiscard]] Source source_of(std::uint32_t line) const {
    return {source.file, line > 0 ? line : source.line};
  }
  [[nodiscard]] bool waits_for_cordon(const Pod& pod) const {
    return needs_cordon && needs_cordon->matches(*pod.labels);
  }
};

// A set of replicas that are made from one template. A built-in workload has one PodSet, and a custom
// resource may have several: an Elasticsearch has one for each node set.
struct PodSet {
  Controller controller = Controller::deployment;
  std::string name;  // the prefix of its pods' names
  std::optional<int> replicas;
  int default_replicas = 1;  // the size if `replicas` is unset
  Selector selector;
  PodTemplate pod;
  std::string revision_label;  // the label in which the controller writes the template's hash
  std::vector<VolumeClaim> claim_templates;
  int first_ordinal = 0;
  bool ordered = true;  // whether a StatefulSet's pods each wait for the one before
  UpdateStrategy update;
  std::optional<int> completions;
  FieldPaths paths;
  // The previous template, if the input has the workload more than once and a later copy changed it.
  std::optional<PodTemplate> earlier_pod;

  int min_ready_seconds = 0;
  // Whether an operator keeps these numbered pods itself, without a StatefulSet. Their numbers may have gaps.
  bool kept_by_operator = false;
  TemplateRef template_ref;
  std::uint32_t replicas_line = 0;  // the source line of `replicas`, or 0

  // workload::prepare() sets the remaining fields.
  std::optional<Source> template_source;  // where the template is, if that is in another object
  std::vector<int> ordinals;              // those of the existing pods, sorted, if `kept_by_operator`
  std::optional<std::string> revision;    // the value of `revision_label` on new pods
  bool outdated = false;                  // whether the existing pods were made from another template
  int missing = 0;  // how many more pods the controller wants; negative if it has too many
  std::shared_ptr<const Injection> injection;
  std::vector<Recommendation> recommendations;
  PodBlockerPtr reported_blocker;  // a failure to create pods that the cluster reports and the model lacks

  [[nodiscard]] int wanted() const { return replicas.value_or(default_replicas); }
  // Returns the number in the name of the set's pod with this index, which counts from 0.
  [[nodiscard]] int ordinal_at(int index) const {
    const int known = static_cast<int>(ordinals.size());
    if (index < known) return ordinals[static_cast<std::size_t>(index)];
    return (known == 0 ? first_ordinal : ordinals.back() + 1) + index - known;
  }
  // Whether a pod with this number is past the end of the set at this size.
  [[nodiscard]] bool is_surplus(int ordinal, int size) const { return ordinal >= ordinal_at(size); }
};

// The parts of a workload's status that decide which pods its controller would create.
struct WorkloadStatus {
  bool reported = false;  // whether a cluster has seen the workload
  bool finished = false;  // whether a Job has ended, or is about to
  int succeeded = 0;      // the number of a Job's pods that have succeeded
  std::string update_revision;
  int failed = 0;               // the number of a Job's pods that have failed
  std::string replica_failure;  // the message of a true ReplicaFailure condition
};

// An object whose controller creates pods, such as a Deployment, a Job or an operator's custom resource.
struct Workload {
  std::string api_version;
  std::string kind;
  std::string ns;
  std::string name;
  Labels labels;
  OwnerRef owner;
  std::vector<PodSet> sets;
  std::vector<DisruptionBudget> budgets;  // those that its operator creates for it
  std::optional<SharedTemplate> shared_template;
  bool topmost = true;  // whether no other workload in the input owns it
  bool custom = false;  // whether it is a custom resource

  // Whether this is a Job that replaces a deleted pod only once that pod has ended.
  bool waits_for_pods_to_end = false;
  // For a Job, how many failed pods it survives if evicted ones count as failed. Empty if they do not count.
  std::optional<int> backoff_limit;
  bool stored = false;  // whether it came from an API server
  bool suspended = false;
  bool runs_may_overlap = false;  // whether it is a CronJob whose concurrencyPolicy is Allow
  bool deleting = false;
  WorkloadStatus status;
  std::uint32_t input_order = 0;
  Source source;

  [[nodiscard]] std::string full_name() const { return kind + "/" + ns + "/" + name; }
};

// The pod that a DaemonSet puts on each node that it covers.
struct DaemonTemplate {
  Pod prototype;  // an admitted pod that has the DaemonSet's name
  std::vector<VolumeClaim> ephemeral_claims;
  std::optional<NodeSelector> nodes;  // the nodes that the DaemonSet selects; unset for all
};

// The owner reference of an object whose kind is not modelled. It is kept because it may link pods to a
// workload that is modelled.
struct OwnerLink {
  std::string ns;
  OwnerRef object;
  OwnerRef owner;
};

// A HorizontalPodAutoscaler.
struct Hpa {
  std::string workload;  // Kind/namespace/name
  int min_replicas = 1;
  int max_replicas = 1;
};

// A Service. Its selector serves default topology spreading, and finds the pods behind a webhook.
struct Service {
  std::string ns;
  Selector selector;  // never empty
  std::string name;
};

// The limits of a ResourceQuota that pods count against.
struct Quota {
  std::string ns;
  std::string name;
  ResourceList hard;
  ResourceList used;  // from its status; prepare() raises it to what the input's pods use
  Selector scopes;    // a selector whose keys are scope names, such as BestEffort
  Source source;
  std::set<std::string> claims;  // the names of the namespace's claims; prepare() sets them
};

}  // namespace kubestow::inline model
