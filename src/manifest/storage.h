#pragma once

#include "manifest/fields.h"
#include "model/storage.h"

namespace kubestow::manifest {

// These two read a bare claim spec, and a claim or claim template. The result has the given name, and no
// namespace or status.
VolumeClaim read_claim_spec(Value spec, std::string name, Warnings& warnings);
VolumeClaim read_claim_template(Value object, std::string name, Warnings& warnings);
VolumeClaim read_claim(Value object, const Metadata& metadata, Warnings& warnings);
Volume read_volume(Value object, const Metadata& metadata, Warnings& warnings);
StorageClass read_storage_class(Value object, const Metadata& metadata);
StorageCapacity read_storage_capacity(Value object, Warnings& warnings);
CsiNode read_csi_node(Value object);

}  // namespace kubestow::manifest
