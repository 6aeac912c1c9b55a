#pragma once

#include "model/snapshot.h"

namespace kubestow {

// What the API server does to a pod or claim when it is created.
class Admission {
 public:
  explicit Admission(Snapshot& snapshot) : snapshot_(snapshot) {}

  // `pod` gives the namespace, labels and source. A stored pod has been admitted before, under
  // policies that may have changed since, so it gets only the steps that are safe to repeat.
  [[nodiscard]] PodSpec admit(PodSpec spec, const Pod& pod) const;

  // For a claim that a controller is yet to create from a template.
  [[nodiscard]] Claim admit_future_claim(Claim claim) const;

  // Gives the input's claims their default class, and the volumes that would be bound to them at once.
  void settle_claims();

 private:
  void apply_limit_ranges(PodSpec& spec, const std::string& ns) const;
  void resolve_priority(PodSpec& spec, const Pod& pod) const;
  void apply_runtime_class(PodSpec& spec, const Pod& pod) const;
  void apply_default_class(Claim& claim) const;

  Snapshot& snapshot_;
};

}  // namespace kubestow
