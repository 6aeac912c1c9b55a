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
  // The pods that the rule counts, including what admission adds to the selector. The query is absent if the
  // rule cannot count any pod.
  std::optional<schedule::PodQuery> query;
  bool is_per_revision = false;          // whether matchLabelKeys has the workload's revision label
  bool has_mismatch_label_keys = false;  // whether the term has mismatchLabelKeys
  std::string pointer;                   // the rule's JSON pointer below the pod spec
  Source source;
  Source selector_source;

  // Returns whether the rule keeps pods apart, as opposed to drawing them together.
  [[nodiscard]] bool separates() const { return kind != Kind::affinity; }
  // Returns a phrase such as "spread constraint on kubernetes.io/hostname".
  [[nodiscard]] std::string description() const;
};

// A workload's pod template, with its spread and affinity rules. For pods whose template is not in the input,
// one pod stands for all that have the same namespace, labels and spec.
struct PodTemplateRef {
  std::string workload;             // Kind/namespace/name
  const Workload* owner = nullptr;  // null if the template is not in the input
  const PodSet* set = nullptr;      // null exactly if `owner` is null
  // The group is null for the template of a Job or CronJob.
  const simulate::ReplicaGroup* group = nullptr;
  PodPtr example;  // one of the pods, as it is after admission
  std::vector<StatedRule> rules;

  // Returns the spec as its author wrote it or, without a template, the spec of `example`.
  [[nodiscard]] const PodSpec& written() const { return set != nullptr ? set->pod.spec : *example->spec; }
  // Returns the place of the pod spec in the workload's JSON. `set` must not be null.
  [[nodiscard]] PodSpecLocation spec_location() const {
    return {set->paths.template_holder.empty() ? workload : set->paths.template_holder, set->paths.pod_spec};
  }
  // Returns the line of the field's `nth` occurrence, or the source of `example` if that line is not known.
  [[nodiscard]] Source source_of(PlacementField field, std::size_t nth = 0) const;
  // Returns the line of a field that is known by its name, or `fallback` if it has no line of its own.
  [[nodiscard]] Source source_of(PlacementField field, std::string_view name, Source fallback) const;
  // Returns the line of the first rule that keeps the replicas apart or, without one, that of their number.
  [[nodiscard]] Source source_of_spreading() const;
  // Returns a selector that picks the template's pods and, as far as their labels allow, no others. The
  // selector is empty if no label can serve. `set` must not be null.
  [[nodiscard]] Selector own_selector() const;
  // Returns whether the workload wants several replicas and leaves their nodes to the scheduler.
  [[nodiscard]] bool is_replicated() const;
};

// Returns the input's pod templates, followed by the pods that stand in for missing templates. The results
// point into `baseline` and its snapshot.
std::vector<PodTemplateRef> templates_of(const simulate::Baseline& baseline);

// Returns the line of the pod's field that makes the API server refuse it, or else the pod's own source.
Source source_of_refusal(const Pod& pod, const PodBlocker& blocker);

// Returns whether the rule's label and namespace selectors match the pod.
bool counts(const StatedRule& rule, const Pod& pod, const Snapshot& snapshot);

// These two write a selector in kubectl's syntax, such as "app=web,tier in (a,b)".
std::string to_text(const Requirement& requirement);
std::string to_text(const Selector& selector);

}  // namespace kubestow::advise
