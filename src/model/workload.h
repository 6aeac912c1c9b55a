#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/pod.h"

namespace kubestow {

// A number, or a percentage of some total.
struct CountOrPercent {
  int value = 0;
  bool percent = false;

  bool operator==(const CountOrPercent&) const = default;
  [[nodiscard]] int rounded_up(int total) const {
    return percent ? static_cast<int>((std::int64_t{value} * total + 99) / 100) : value;
  }
};

// The built-in controller whose behaviour a set of pods follows.
enum class Controller : std::uint8_t { deployment, replica_set, stateful_set, daemon_set, job, bare_pods };

// Replicas made from one template. Built-in workloads have one; an Elasticsearch has one per node set.
struct PodSet {
  Controller controller = Controller::deployment;
  std::string name;  // what its pods' names begin with
  std::optional<int> replicas;
  int default_replicas = 1;
  Selector selector;
  PodTemplate pod;
  std::string revision_label;  // the label in which the controller writes the template's hash
  std::vector<Claim> claim_templates;
  int first_ordinal = 0;
  CountOrPercent max_surge;
  std::optional<int> completions;

  [[nodiscard]] int wanted() const { return replicas.value_or(default_replicas); }
};

struct WorkloadStatus {
  bool reported = false;
  bool finished = false;
  int succeeded = 0;
  std::string update_revision;
};

struct Workload {
  std::string kind;
  std::string ns;
  std::string name;
  OwnerRef owner;
  std::vector<PodSet> sets;
  bool topmost = true;  // nothing in the input owns it
  bool custom = false;
  bool template_changed = false;  // by a later object of the same name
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
  std::vector<Claim> ephemeral_claims;
  std::optional<NodeSelector> nodes;
};

// An object of a kind that is not modelled, kept because it links pods to a workload that is.
struct OwnerLink {
  std::string ns;
  OwnerRef object;
  OwnerRef owner;
};

// A HorizontalPodAutoscaler.
struct Autoscaler {
  std::string workload;  // Kind/namespace/name
  int min_replicas = 1;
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
  std::vector<std::string> disrupted_pods;
  Source source;
};

}  // namespace kubestow
