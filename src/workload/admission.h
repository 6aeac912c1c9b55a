#pragma once

#include "model/snapshot.h"

namespace kubestow::workload {

// Narrows the selectors by the pod's own values of their matchLabelKeys and mismatchLabelKeys.
void apply_label_keys(PodSpec& spec, const Labels& labels);

// What the API server does to a pod or claim when it is created.
class Admission {
 public:
  Admission(const Snapshot& snapshot, Warnings& warnings) : snapshot_(snapshot), warnings_(warnings) {}

  // `pod` gives the namespace, labels and source. A stored pod has been admitted before, under
  // policies that may have changed since, so it gets only the steps that are safe to repeat.
  [[nodiscard]] PodSpec admit(PodSpec spec, const Pod& pod) const;

  // What kubestow's own webhook adds before that, if the pod's namespace has opted in.
  void add_default_spread(PodSpec& spec, const Pod& pod, const std::string& revision_label) const;

  // For a claim that a controller is yet to create from a template.
  [[nodiscard]] VolumeClaim admit_future_claim(VolumeClaim claim) const;

  // Gives the input's claims their default class, and the volumes that would be bound to them at once.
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
