#pragma once

#include "manifest/fields.h"
#include "model/storage.h"

// CSI migration: the cloud disks of Kubernetes' in-tree plugins are served by CSI drivers, and kube-scheduler
// translates them before it counts attachments or tests a bound volume's topology.
namespace kubestow::manifest {

// Returns the CSI driver that serves a StorageClass's provisioner, which is the provisioner itself unless
// that is a migrated plugin.
std::string driver_of_provisioner(const std::string& provisioner);

// Returns the CSI volume that an entry of a pod's `volumes` is translated to, or nothing if it names no disk
// of a migrated plugin.
std::optional<CsiVolume> migrated_inline_disk(Value volume);

// If the PersistentVolume's spec names a disk of a migrated plugin, sets the volume's driver, handle and
// `migration`. Its name, labels and node affinity must have been read.
void migrate_volume(Value spec, Volume& volume);

}  // namespace kubestow::manifest
