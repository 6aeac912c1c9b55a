#pragma once

#include "manifest/fields.h"
#include "model/snapshot.h"

namespace kubestow::manifest {

// Adds an object of the group resource.k8s.io, in v1 or one of its beta versions. Other kinds than classes,
// slices, claims and claim templates get a warning if they could change an answer.
void add_device_object(Value object, std::string_view kind, const Metadata& metadata, Devices& devices,
                       Warnings& warnings);

// Drops the slices that later ones replace or outdate, sorts the rest, and gives each node its own.
void attach_device_slices(Snapshot& snapshot);

}  // namespace kubestow::manifest
