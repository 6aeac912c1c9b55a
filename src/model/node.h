#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/network.h"
#include "model/quantity.h"
#include "model/source.h"
#include "model/taint.h"

namespace kubestow::inline model {

struct NodeImage {
  std::string name;
  std::int64_t bytes = 0;
};

struct Node {
  std::string name;
  Labels labels;
  std::vector<Taint> taints;
  bool cordoned = false;
  ResourceList allocatable;
  std::vector<NodeImage> images;
  SortedMap<int> volume_limits;  // by CSI driver, from the node's CSINode
  std::optional<Cidr> address;   // its InternalIP
  std::optional<Cidr> pod_cidr;
  std::string planned_subnet;  // for a new node, which has no address yet
  std::string eni_config;      // as its annotation names it
  bool scale_down_disabled = false;
  std::string provider_id;
  bool ready = true;
  std::int64_t ready_changed = 0;  // Unix seconds, as is `created`
  std::int64_t created = 0;
  Source source;

  [[nodiscard]] bool has_taint(std::string_view key) const {
    return std::ranges::any_of(taints, [&](const Taint& taint) { return taint.key == key; });
  }
  [[nodiscard]] bool is_unreachable() const { return has_taint(kUnreachableTaintKey); }
  // Empty if the node has no zone label.
  [[nodiscard]] std::string zone() const {
    const std::string* zone = labels.find(label::kZone);
    return zone != nullptr ? *zone : labels.value_or(label::kBetaZone);
  }
};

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
  std::optional<std::vector<Taint>> taints;  // empty: those that the group's nodes share
  // What a provider reports: its machines, and the size of a node for when none of them shows it.
  bool is_from_provider = false;  // then its labels and taints are only what its tags claim
  bool mixes_types = false;       // then `instance_type` is the least of them
  std::vector<std::string> provider_ids;
  ResourceList estimated_allocatable;
  Source source;
};

}  // namespace kubestow::inline model
