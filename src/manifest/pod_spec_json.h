#pragma once

#include <functional>

#include "manifest/object_json.h"
#include "model/pod_spec.h"

// Writes parts of the model back as the JSON of a manifest, so that one edit serves both for a file and for
// the model.
namespace kubestow::manifest {

// The amounts as `requests` or `limits`, exactly and in thousandths.
Json resources_json(const ResourceList& resources);

// The selector as a `labelSelector`.
Json selector_json(const Selector& selector);

// The fields of the spec that an edit may change: containers, resources, rules, gates and priority. The spec
// must have been admitted, as matchLabelKeys are not written.
Json pod_spec_json(const PodSpec& spec);

// The spec after `change` has been made to its pod_spec_json(). Throws InputError if the result is not valid.
PodSpec with_json_changed(PodSpec spec, const std::function<void(Json&)>& change);

}  // namespace kubestow::manifest
