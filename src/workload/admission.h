#pragma once

#include "model/snapshot.h"

namespace kubestow::workload {

// Merges `matchLabelKeys` and `mismatchLabelKeys` into the spec's selectors, with the values that those keys
// have in the pod's `labels`.
void apply_label_keys(PodSpec& spec, const Labels& labels);

// Works out which optional admission plugins the cluster runs, from its nodes' labels and its system objects.
AdmissionPlugins admission_plugins_of(const Snapshot& snapshot);

// Whether the input changes a policy that an API server's refusal of a pod in this namespace speaks of.
bool may_have_cured(const Overlays& overlays, const std::string& ns, std::string_view refusal);

// The defaulting and admission that the API server applies to a new pod or claim. The snapshot and the
// warnings must outlive this object.
class Admission {
 public:
  Admission(const Snapshot& snapshot, Warnings& warnings) : snapshot_(snapshot), warnings_(warnings) {}

  // Returns the spec as the API server would store it. `pod` gives the namespace, labels and source. A stored
  // pod has been admitted before, under policies that may have changed since, so it gets only the steps that
  // are safe to repeat.
  // If the pod is made from the template of `set`, it also gets what webhooks add to that set's pods.
  [[nodiscard]] PodSpec admit(PodSpec spec, const Pod& pod, const PodSet* set = nullptr) const;
  // Returns why the API server refuses a new pod whose spec has been through admit(), or null. The amounts
  // that quotas have left are not checked here.
  [[nodiscard]] PodBlockerPtr blocker_of(const Pod& pod) const;
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

  // Adds the spread constraints of kubestow's own webhook, if the pod's namespace has opted in. Call this
  // before admit().
  void add_default_spread(PodSpec& spec, const Pod& pod, const std::string& revision_label) const;

  // Admits a claim that a controller will create from a template. The claim gets the default class if it
  // names none, and is marked `assumed_to_follow_pod` if its class provisions immediately.
  [[nodiscard]] VolumeClaim admit_future_claim(VolumeClaim claim) const;

  // Gives the input's claims their default class, and binds those that the volume controller would bind
  // immediately to an existing volume.
  void settle_claims(Storage& storage) const;

 private:
  [[nodiscard]] PodBlockerPtr priority_blocker(const Pod& pod) const;
  [[nodiscard]] PodBlockerPtr node_selector_blocker(const Pod& pod) const;
  void resolve_priority(PodSpec& spec, const Pod& pod) const;
  void apply_runtime_class(PodSpec& spec, const Pod& pod) const;
  void apply_default_class(VolumeClaim& claim) const;

  const Snapshot& snapshot_;
  Warnings& warnings_;
};

}  // namespace kubestow::workload
