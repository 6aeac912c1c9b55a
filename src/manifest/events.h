#pragma once

#include <optional>
#include <string>

#include "manifest/fields.h"
#include "model/network.h"

// Readers for Events, of the core API or of events.k8s.io. Each returns nothing for an Event of another sort.
namespace kubestow::manifest {

// Reads the kubelet's report that a pod got no IP address.
std::optional<AddressFailure> read_address_failure(Value event, const std::string& default_namespace);
std::optional<FailureEvent> read_failure_event(Value event, const std::string& default_namespace);

}  // namespace kubestow::manifest
