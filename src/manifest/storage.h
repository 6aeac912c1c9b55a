#pragma once

#include "manifest/fields.h"
#include "model/storage.h"

namespace kubestow::manifest {

// Returns the field of a pod's volume, or of a PersistentVolume's spec, that names an in-tree (non-CSI) cloud
// disk. Returns nullopt if there is none.
std::optional<Value> in_tree_disk(Value volume);

// Reads the spec of a claim or a claim template. The result has the given name, and no namespace or status.
VolumeClaim read_claim_template(Value object, std::string name, Warnings& warnings);
VolumeClaim read_claim(Value object, const Metadata& metadata, Warnings& warnings);
Volume read_volume(Value object, const Metadata& metadata, Warnings& warnings);
StorageClass read_storage_class(Value object, const Metadata& metadata);
StorageCapacity read_storage_capacity(Value object, Warnings& warnings);
// Returns the limit on attached volumes for each driver of a CSINode that states one.
SortedMap<int> read_volume_limits(Value object);

}  // namespace kubestow::manifest
