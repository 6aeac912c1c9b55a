#pragma once

#include <functional>

#include "manifest/object_json.h"
#include "model/pod_spec.h"

// Writes parts of the model back as the JSON of a manifest, so that one edit serves both for a file and for
// the model.
namespace kubestow::manifest {

// Writes the amounts as a `requests` or `limits` map. Each is written in thousandths, so nothing is rounded.
Json resources_json(const ResourceList& resources);

// Writes the selector as a `labelSelector`.
Json selector_json(const Selector& selector);
Json node_selector_json(const NodeSelector& selector);

// Writes the fields of the spec that an edit may change: containers, resources, placement rules, scheduling
// gates and priority. The spec must have been through admission, because matchLabelKeys are not written.
Json pod_spec_json(const PodSpec& spec);

// Applies `change` to the spec's pod_spec_json() and reads the result back. The spec's other fields stay as
// they are. Throws InputError if the changed JSON is not valid.
PodSpec with_json_changed(PodSpec spec, const std::function<void(Json&)>& change);

}  // namespace kubestow::manifest
