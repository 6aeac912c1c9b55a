#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advise/edit.h"
#include "schedule/pod_query.h"
#include "simulate/baseline.h"

namespace kubestow::advise {

// A spread constraint or a pod affinity term, as its author wrote it.
struct StatedRule {
  enum class Kind : std::uint8_t { spread, affinity, anti_affinity };

  Kind kind{};
  bool hard = false;
  std::string topology_key;
  std::optional<Selector> selector;
  std::optional<schedule::PodQuery> query;  // with what admission adds; empty if it counts no pod
  bool is_per_revision = false;
  bool excludes_own_kind = false;  // by mismatchLabelKeys
  std::string pointer;             // below the pod's spec
  Source source;
  Source selector_source;

  [[nodiscard]] bool separates() const { return kind != Kind::affinity; }
  // Such as "spread constraint on kubernetes.io/hostname".
  [[nodiscard]] std::string description() const;
};

// A pod template or, where the input has none, one pod that stands for those like it.
struct PodTemplateRef {
  std::string workload;
  const Workload* owner = nullptr;
  const PodSet* set = nullptr;  // null if the owner is
  const simulate::ReplicaGroup* group =
      nullptr;     // null for a Job, and for a pod that is only part of its team
  PodPtr example;  // admitted
  std::vector<StatedRule> rules;

  [[nodiscard]] const PodSpec& written() const { return set != nullptr ? set->pod.spec : *example->spec; }
  // It needs a set.
  [[nodiscard]] PodSpecLocation spec_location() const { return {workload, set->paths.pod_spec}; }
  [[nodiscard]] Source source_of(PlacementField field, std::size_t nth = 0) const;
  // One that picks its pods and, as far as its labels allow, no others. Needs a set; empty if there is none.
  [[nodiscard]] Selector own_selector() const;
  // Whether it keeps several replicas that the scheduler places freely.
  [[nodiscard]] bool is_replicated() const;
};

// Those with a template come first. They point into the world.
std::vector<PodTemplateRef> templates_of(const simulate::Baseline& baseline);

bool counts(const StatedRule& rule, const Pod& pod, const Snapshot& snapshot);

// As kubectl takes it, such as "app=web,tier in (a,b)".
std::string to_text(const Requirement& requirement);
std::string to_text(const Selector& selector);

}  // namespace kubestow::advise
