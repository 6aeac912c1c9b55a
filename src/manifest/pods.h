#pragma once

#include "manifest/fields.h"
#include "model/interner.h"
#include "model/pod.h"

namespace kubestow::manifest {

// These two say whether `key` is a field of a PodSpec, or of a Container, in Kubernetes 1.34.
bool is_pod_spec_field(std::string_view key);
bool is_container_field(std::string_view key);

// Reads requests or limits. Throws InputError for a resource name that a pod may not use, or for an amount
// past kubestow's limit.
ResourceList read_pod_resources(Value map);

// Returns a container whose resources a custom resource gives outside any pod template, and records their
// line.
Container container_with(std::string name, Value resources, FieldLines& lines);

// Reads the metadata and spec of a pod or a pod template. `embedded` means that the spec's fields sit among
// other fields, as in a Prometheus resource. Unknown fields then get no warning, and `resources` is not read
// as pod-level resources.
PodTemplate read_pod_template(Value metadata, Value spec, Warnings& warnings, bool embedded = false);

// Reads Pod objects so that equal specs and equal labels are stored once.
class PodReader {
 public:
  Pod read(Value object, Metadata metadata, Warnings& warnings);
  // Frees the label sets and specs that no pod refers to any more.
  void forget_unused() {
    labels_.forget_unused();
    specs_.forget_unused();
  }

 private:
  Interner<Labels> labels_;
  Interner<PodSpec> specs_;
};

}  // namespace kubestow::manifest
