#pragma once

#include "manifest/fields.h"
#include "model/interner.h"
#include "model/pod.h"

namespace kubestow {

// Requests or limits, checked for names and sizes that a pod may have.
ResourceList read_pod_resources(Value map);

// `embedded` says that the spec's fields sit among others, as in a Prometheus, so that unknown
// fields are no cause for a warning.
PodTemplate read_pod_template(Value metadata, Value spec, Warnings& warnings, bool embedded = false);

// Reads Pod objects so that equal specs and equal labels are stored once.
class PodReader {
 public:
  Pod read(Value object, Metadata metadata, Warnings& warnings);

 private:
  Interner<Labels> labels_;
  Interner<PodSpec> specs_;
};

}  // namespace kubestow
