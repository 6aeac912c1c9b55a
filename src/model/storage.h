#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/quantity.h"
#include "model/source.h"

namespace kubestow::inline model {

// The access modes of volumes and claims, as bits of a mask.
namespace access {
inline constexpr unsigned kReadWriteOnce = 1;
inline constexpr unsigned kReadOnlyMany = 2;
inline constexpr unsigned kReadWriteMany = 4;
inline constexpr unsigned kReadWriteOncePod = 8;
}  // namespace access

// The properties that a PersistentVolumeClaim asks for and a PersistentVolume offers.
struct VolumeTraits {
  std::optional<std::string> storage_class;  // unset on a claim that wants the default class
  std::string attributes_class;
  Quantity size;
  unsigned access_modes = 0;
  bool block = false;  // whether `volumeMode` is Block
};

// A claim's `status.phase`. It is `unreported` if the input gives none.
enum class ClaimPhase : std::uint8_t { unreported, pending, bound, lost };

// A PersistentVolumeClaim, or a template for one.
struct VolumeClaim {
  std::string ns;
  std::string name;
  VolumeTraits traits;
  Selector volume_selector;
  std::string volume_name;
  bool bind_completed = false;
  std::string selected_node;  // the node that a scheduler chose for provisioning, or empty
  ClaimPhase phase = ClaimPhase::unreported;
  bool deleting = false;
  // Whether the claim is planned as if its class were WaitForFirstConsumer. The class really binds
  // immediately, in a zone that cannot be known in advance.
  bool assumed_to_follow_pod = false;
  Source source;
};

// The identity of a volume that a CSI driver attaches.
struct CsiVolume {
  std::string driver;
  std::string handle;

  bool operator==(const CsiVolume&) const = default;
};

// What a CSINode says about its node.
struct CsiNode {
  SortedMap<int> volume_limits;                     // the most volumes that each CSI driver attaches
  std::optional<std::vector<std::string>> drivers;  // unset for a planned node without an example
  std::vector<std::string> zonal_drivers;     // the drivers that report a zone among their topology keys
  std::vector<std::string> migrated_plugins;  // the in-tree plugins whose volumes CSI drivers serve there
};

// A PersistentVolume.
struct Volume {
  // How a disk of an in-tree plugin is seen from the nodes that have migrated that plugin to CSI.
  struct Migration {
    std::string plugin;
    std::optional<NodeSelector> node_affinity;  // with the driver's topology key
  };

  std::string name;
  Labels labels;
  VolumeTraits traits;
  std::optional<NodeSelector> node_affinity;
  std::string driver;        // empty unless a CSI driver serves the volume
  std::string handle;        // the CSI `volumeHandle`
  std::string reserved_for;  // "namespace/name" of its claimRef
  std::optional<Migration> migration;
  bool available = true;  // whether its phase is Available, or is not reported
  bool deleting = false;

  // Whether the claim could bind to this volume. Node affinity is not checked, nor whether a simulated
  // binding has taken the volume.
  [[nodiscard]] bool suits(const VolumeClaim& claim) const;
};

// The fields of a StorageClass that decide when and where its volumes are provisioned.
struct StorageClass {
  std::string name;
  std::string provisioner;
  std::string driver;               // the provisioner, or the CSI driver that it has migrated to
  bool waits_for_consumer = false;  // whether `volumeBindingMode` is WaitForFirstConsumer
  bool is_default = false;
  bool is_zone_redundant = false;  // whether its parameters ask for disks that every zone can attach
  std::int64_t created = 0;
  std::optional<NodeSelector> allowed_topologies;

  [[nodiscard]] bool can_provision() const {
    return !provisioner.empty() && provisioner != "kubernetes.io/no-provisioner";
  }
};

// A CSIStorageCapacity: the largest volume of a class that can be provisioned for some nodes.
struct StorageCapacity {
  std::string storage_class;
  std::optional<Selector> nodes;  // `nodeTopology`; no node matches if it is unset
  Quantity largest_volume;
};

// A VolumeAttachment, which counts toward its node's attachment limit even if no pod uses the volume.
struct VolumeAttachment {
  std::string node;
  std::string volume;
};

// All the storage objects of a snapshot.
struct Storage {
  std::vector<VolumeClaim> claims;
  std::vector<Volume> volumes;
  std::vector<StorageClass> classes;
  std::vector<StorageCapacity> capacities;
  std::vector<VolumeAttachment> attachments;
  std::vector<std::string> drivers_reporting_capacity;
  std::vector<std::string> drivers_without_attachment;  // those with `attachRequired: false`
  std::vector<std::string> drivers_required_on_node;    // those with `preventPodSchedulingIfMissing`
  bool provisions_any_claim = false;  // true on an assumed cluster, which satisfies every claim

  // Returns the claim's StorageClass, or null if the claim names none or the class is not in the input.
  [[nodiscard]] const StorageClass* class_of(const VolumeClaim& claim) const;
};

}  // namespace kubestow::inline model
