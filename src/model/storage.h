#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/quantity.h"
#include "model/source.h"

namespace kubestow::inline model {

// Access modes, as bits.
namespace access {
inline constexpr unsigned kReadWriteOnce = 1;
inline constexpr unsigned kReadOnlyMany = 2;
inline constexpr unsigned kReadWriteMany = 4;
inline constexpr unsigned kReadWriteOncePod = 8;
}  // namespace access

// What a claim asks for and a volume offers.
struct VolumeTraits {
  std::optional<std::string> storage_class;  // empty on a claim: the default class
  std::string attributes_class;
  Quantity size;
  unsigned access_modes = 0;
  bool block = false;
};

enum class ClaimPhase : std::uint8_t { unreported, pending, bound, lost };

struct VolumeClaim {
  std::string ns;
  std::string name;
  VolumeTraits traits;
  Selector volume_selector;
  std::string volume_name;
  bool bind_completed = false;
  std::string selected_node;
  ClaimPhase phase = ClaimPhase::unreported;
  bool deleting = false;
  // Its class binds at once, in a zone that cannot be known; it is planned as if it waited for its pod.
  bool assumed_to_follow_pod = false;
  Source source;
};

struct Volume {
  std::string name;
  Labels labels;
  VolumeTraits traits;
  std::optional<NodeSelector> node_affinity;
  std::string driver;  // empty unless it is a CSI volume
  std::string handle;
  std::string reserved_for;  // "namespace/name" of its claimRef
  bool in_tree = false;      // a cloud disk from before CSI
  bool available = true;
  bool deleting = false;

  // Whether the claim could take this volume, leaving aside who holds it and where it is.
  [[nodiscard]] bool suits(const VolumeClaim& claim) const;
};

struct StorageClass {
  std::string name;
  std::string provisioner;
  bool waits_for_consumer = false;
  bool is_default = false;
  std::int64_t created = 0;
  std::optional<NodeSelector> allowed_topologies;

  [[nodiscard]] bool can_provision() const {
    return !provisioner.empty() && provisioner != "kubernetes.io/no-provisioner";
  }
};

struct StorageCapacity {
  std::string storage_class;
  std::optional<Selector> nodes;
  Quantity largest_volume;
};

struct VolumeAttachment {
  std::string node;
  std::string volume;
};

struct Storage {
  std::vector<VolumeClaim> claims;
  std::vector<Volume> volumes;
  std::vector<StorageClass> classes;
  std::vector<StorageCapacity> capacities;
  std::vector<VolumeAttachment> attachments;
  std::vector<std::string> drivers_reporting_capacity;
  bool provisions_any_claim = false;  // on an assumed cluster

  // Null if the claim names no class, or one that is not there.
  [[nodiscard]] const StorageClass* class_of(const VolumeClaim& claim) const;
};

}  // namespace kubestow::inline model
