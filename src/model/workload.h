#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/pod.h"

namespace kubestow::inline model {

// A number, or a percentage of some total.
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
  std::uint32_t line = 0;

  static UpdateStrategy of_deployment() { return {.max_surge = {25, true}, .max_unavailable = {25, true}}; }
};

// Where a set's fields are in its object, as JSON pointers. Empty for one that it cannot state.
struct FieldPaths {
  std::string pod_metadata;
  std::string pod_spec;
  std::string rolling_update;
};

// Replicas made from one template. Built-in workloads have one; an Elasticsearch has one per node set.
struct PodSet {
  Controller controller = Controller::deployment;
  std::string name;  // what its pods' names begin with
  std::optional<int> replicas;
  int default_replicas = 1;
  Selector selector;
  PodTemplate pod;
  std::string revision_label;  // the label in which the controller writes the template's hash
  std::vector<VolumeClaim> claim_templates;
  int first_ordinal = 0;
  bool ordered = true;  // a StatefulSet's pods each wait for the one before
  UpdateStrategy update;
  std::optional<int> completions;
  FieldPaths paths;
  std::optional<PodTemplate> earlier_pod;  // the template that a later object of the same name replaced

  // Set by prepare().
  std::optional<std::string> revision;  // what new pods carry in `revision_label`
  bool outdated = false;                // its pods were made from another template

  [[nodiscard]] int wanted() const { return replicas.value_or(default_replicas); }
};

struct WorkloadStatus {
  bool reported = false;
  bool finished = false;
  int succeeded = 0;
  std::string update_revision;
};

struct Workload {
  std::string api_version;
  std::string kind;
  std::string ns;
  std::string name;
  Labels labels;
  OwnerRef owner;
  std::vector<PodSet> sets;
  bool topmost = true;  // nothing in the input owns it
  bool custom = false;

  bool may_fail_on_disruption = false;  // a Job whose settings may keep it from replacing a disrupted pod
  bool suspended = false;
  bool deleting = false;
  WorkloadStatus status;
  std::uint32_t input_order = 0;
  Source source;

  [[nodiscard]] std::string full_name() const { return kind + "/" + ns + "/" + name; }
};

// What a DaemonSet puts on each node that it covers.
struct DaemonTemplate {
  Pod prototype;  // admitted, and named after its set
  std::vector<VolumeClaim> ephemeral_claims;
  std::optional<NodeSelector> nodes;
};

// An object of a kind that is not modelled, kept because it links pods to a workload that is.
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

struct Service {
  std::string ns;
  Selector selector;  // never empty
};

struct DisruptionBudget {
  std::string ns;
  std::string name;
  std::optional<Selector> selector;
  std::optional<CountOrPercent> min_available;
  std::optional<CountOrPercent> max_unavailable;
  std::optional<int> disruptions_allowed;  // from its status, or worked out from the pods
  std::optional<int> desired_healthy;      // from its status
  std::vector<std::string> disrupted_pods;
  bool always_evicts_unready = false;
  Source source;

  [[nodiscard]] std::string full_name() const { return "PodDisruptionBudget/" + ns + "/" + name; }
  [[nodiscard]] bool covers(const Pod& pod) const {
    return ns == pod.ns && selector && selector->matches(*pod.labels);
  }
};

// The limits of a ResourceQuota that pods count against.
struct Quota {
  std::string ns;
  std::string name;
  ResourceList hard;
  ResourceList used;  // from its status; prepare() raises it to what the input's pods use
  Selector scopes;    // keyed by the name of the scope
  Source source;
};

}  // namespace kubestow::inline model
