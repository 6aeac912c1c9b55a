#pragma once

#include "manifest/fields.h"
#include "model/interner.h"
#include "model/pod.h"

namespace kubestow::manifest {

// Whether Kubernetes 1.34 has it.
bool is_pod_spec_field(std::string_view key);
bool is_container_field(std::string_view key);

// Requests or limits, checked for names and sizes that a pod may have.
ResourceList read_pod_resources(Value map);

// `embedded` says that the spec's fields sit among others, as in a Prometheus, so that unknown
// fields are no cause for a warning.
PodTemplate read_pod_template(Value metadata, Value spec, Warnings& warnings, bool embedded = false);

// Reads Pod objects so that equal specs and equal labels are stored once.
class PodReader {
 public:
  Pod read(Value object, Metadata metadata, Warnings& warnings);
  void forget_unused() {
    labels_.forget_unused();
    specs_.forget_unused();
  }

 private:
  Interner<Labels> labels_;
  Interner<PodSpec> specs_;
};

}  // namespace kubestow::manifest
