#include "model/storage.h"

namespace kubestow::inline model {

bool Volume::suits(const VolumeClaim& claim) const {
  const VolumeTraits& wanted = claim.traits;
  if (deleting || traits.size < wanted.size || traits.block != wanted.block ||
      traits.attributes_class != wanted.attributes_class ||
      traits.storage_class.value_or("") != wanted.storage_class.value_or("")) {
    return false;
  }
  // Reserving a volume for the claim overrides the claim's selector and access modes.
  if (!reserved_for.empty()) return reserved_for == claim.ns + "/" + claim.name;
  return available && claim.volume_selector.matches(labels) &&
         (wanted.access_modes & ~traits.access_modes) == 0;
}

const StorageClass* Storage::class_of(const VolumeClaim& claim) const {
  for (const StorageClass& storage_class : classes) {
    if (storage_class.name == claim.traits.storage_class) return &storage_class;
  }
  return nullptr;
}

}  // namespace kubestow::inline model
