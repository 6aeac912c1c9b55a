#pragma once

#include "model/snapshot.h"

namespace kubestow::workload {

// Merges `matchLabelKeys` and `mismatchLabelKeys` into the spec's selectors, with the values that those keys
// have in the pod's `labels`.
void apply_label_keys(PodSpec& spec, const Labels& labels);

// The defaulting and admission that the API server applies to a new pod or claim. The snapshot and the
// warnings must outlive this object.
class Admission {
 public:
  Admission(const Snapshot& snapshot, Warnings& warnings) : snapshot_(snapshot), warnings_(warnings) {}

  // Returns the spec as the API server would store it. `pod` gives the namespace, labels and source. A stored
  // pod has been admitted before, under policies that may have changed since, so it gets only the steps that
  // are safe to repeat.
  [[nodiscard]] PodSpec admit(PodSpec spec, const Pod& pod) const;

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
  void apply_limit_ranges(PodSpec& spec, const std::string& ns) const;
  void resolve_priority(PodSpec& spec, const Pod& pod) const;
  void apply_runtime_class(PodSpec& spec, const Pod& pod) const;
  void apply_default_class(VolumeClaim& claim) const;

  const Snapshot& snapshot_;
  Warnings& warnings_;
};

}  // namespace kubestow::workload
