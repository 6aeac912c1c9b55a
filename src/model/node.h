#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/devices.h"
#include "model/labels.h"
#include "model/network.h"
#include "model/quantity.h"
#include "model/source.h"
#include "model/storage.h"
#include "model/taint.h"

namespace kubestow::inline model {

// The capacity types, as Karpenter names them.
inline constexpr std::string_view kOnDemand = "on-demand";
inline constexpr std::string_view kSpot = "spot";
inline constexpr std::string_view kReserved = "reserved";

// One name of a container image that a node already has, from `status.images`.
struct NodeImage {
  std::string name;
  std::int64_t bytes = 0;
};

// The fields of a Node that placement and autoscaling read.
struct Node {
  std::string name;
  Labels labels;
  std::vector<Taint> taints;
  bool cordoned = false;
  ResourceList allocatable;
  ResourceList capacity;  // as far as it is known; see capacity_of()
  std::vector<NodeImage> images;
  CsiNode csi;
  std::vector<DeviceSlicePtr>
      device_slices;  // the devices in the node; a planned node shares those of an example
  bool lacks_restart_of_all_containers = false;  // whether `status.declaredFeatures` leaves that feature out
  std::optional<Cidr> address;                   // the node's InternalIP
  std::optional<Cidr> pod_cidr;
  std::string planned_subnet;  // the subnet of a planned node, which has no address yet
  Labels network_annotations;  // the annotations that may name the node's PodSubnetConfig
  std::string network_plugin;  // the plugin that reports in the node's conditions that it is up, or empty
  bool delays_deletion =
      false;  // whether an annotation asks an autoscaler to wait before it terminates the node
  bool scale_down_disabled = false;  // Cluster Autoscaler's annotation
  bool do_not_disrupt = false;       // Karpenter's annotation
  bool deleting = false;
  // Whether the node is on its way, and is described here as it will be once it has started.
  bool is_starting = false;
  std::string provider_id;
  bool ready = true;
  std::int64_t ready_changed = 0;  // when the Ready condition last changed, in Unix seconds
  std::int64_t created = 0;        // Unix seconds
  std::int64_t heartbeat = 0;      // when the kubelet last reported its status, in Unix seconds
  Source source;

  [[nodiscard]] bool has_taint(std::string_view key) const {
    return std::ranges::any_of(taints, [&](const Taint& taint) { return taint.key == key; });
  }
  [[nodiscard]] Quantity capacity_of(std::string_view resource) const {
    return capacity.value_or(resource, allocatable.value_or(resource));
  }
  [[nodiscard]] bool is_unreachable() const { return has_taint(kUnreachableTaintKey); }
  [[nodiscard]] bool starts_pods() const { return (ready || is_starting) && !is_unreachable(); }
  // Returns the zone label, or else the beta zone label, or else an empty string.
  [[nodiscard]] std::string zone() const {
    const std::string* zone = labels.find(label::kZone);
    return zone != nullptr ? *zone : labels.value_or(label::kBetaZone);
  }
};

// A set of nodes that an autoscaler grows and shrinks from one template, such as an Auto Scaling group.
struct NodeGroup {
  std::string name;
  std::vector<std::string> zones;
  std::vector<std::string> subnets;
  std::string instance_type;
  ResourceList allocatable;
  std::optional<double> hourly_cost;
  int min_size = 0;
  std::optional<int> max_size;
  Labels labels;
  // If the taints are not set, new nodes get the taints that the group's existing nodes share.
  std::optional<std::vector<Taint>> taints;
  // Whether a cloud provider reported the group. If so, the fields below are the provider's, and `labels` and
  // `taints` are only what the group's tags claim.
  bool is_from_provider = false;
  // Whether the group has several instance types. If so, `instance_type` is the smallest of them.
  bool mixes_types = false;
  std::vector<std::string> provider_ids;  // the `spec.providerID` of each of the group's machines
  // The provider's estimate of a node's size, which is used when no existing node shows the real size.
  ResourceList estimated_allocatable;
  SortedMap<int> estimated_volume_limits;  // likewise, by CSI driver
  // A healthy node that the group has had, which stands in as the example for new nodes while it has none.
  std::shared_ptr<const Node> remembered_node;
  Source source;
};

// One node group in Cluster Autoscaler's status ConfigMap.
struct ReportedGroup {
  std::string name;  // the cloud's name for it, which no label gives
  int target = 0;    // the number of nodes that the cloud has been asked for
  int min_size = 0;
  int max_size = 0;
  bool is_backed_off = false;
  Source source;
};

// One entry of a PriceList.
struct DeclaredPrice {
  std::string instance_type;
  std::string capacity_type;
  std::string zone;  // empty for every zone
  double hourly_cost = 0;
};

}  // namespace kubestow::inline model
