#pragma once

#include "manifest/fields.h"
#include "model/storage.h"

namespace kubestow::manifest {

// The field of a pod's volume, or of a PersistentVolume's spec, that names a cloud disk without CSI.
std::optional<Value> in_tree_disk(Value volume);

VolumeClaim read_claim_template(Value object, std::string name, Warnings& warnings);
VolumeClaim read_claim(Value object, const Metadata& metadata, Warnings& warnings);
Volume read_volume(Value object, const Metadata& metadata, Warnings& warnings);
StorageClass read_storage_class(Value object, const Metadata& metadata);
StorageCapacity read_storage_capacity(Value object, Warnings& warnings);
// The volume limit of each driver on a CSINode.
SortedMap<int> read_volume_limits(Value object);

}  // namespace kubestow::manifest
