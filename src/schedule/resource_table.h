#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/pod_spec.h"

namespace kubestow::schedule {

struct ResourceAmount {
  ResourceId resource;
  std::int64_t amount;
};

// A pod's requests as the scheduler's integers.
struct Footprint {
  std::vector<ResourceAmount> requests;  // the positive ones, and one pod slot
  std::int64_t scored_cpu = 0;           // what it adds to its node in the Fit score
  std::int64_t scored_memory = 0;

  [[nodiscard]] std::int64_t request(ResourceId resource) const;
};

// What each node has and what its pods have requested, as one column per resource. Columns are padded
// with zeros to whole NodeSet words, and move only when a node is added.
class ResourceTable {
 public:
  using Column = IdVector<NodeId, std::int64_t>;

  // Cpu or memory in single precision, which is enough to bound a score and halves the work.
  struct Gauge {
    IdVector<NodeId, float> per_unit;  // 1 / allocatable, or 0 where there is none
    IdVector<NodeId, float> requested;
    IdVector<NodeId, float> scored;
  };

  ResourceTable();

  ResourceId id(const std::string& name);
  [[nodiscard]] const std::string& name(ResourceId resource) const { return resources_[resource].name; }
  [[nodiscard]] std::size_t resource_count() const { return resources_.size(); }
  Footprint footprint(const PodSpec& spec);

  void set_allocatable(NodeId node, const ResourceList& allocatable);
  void charge(NodeId node, const Footprint& footprint, int sign);

  [[nodiscard]] std::size_t padded_size() const { return scored_cpu_.size(); }
  [[nodiscard]] const Column& allocatable(ResourceId resource) const {
    return resources_[resource].allocatable;
  }
  [[nodiscard]] const Column& requested(ResourceId resource) const { return resources_[resource].requested; }
  // As `requested`, but with the Fit score's charge for containers that request no cpu or memory.
  [[nodiscard]] const Column& scored(ResourceId resource) const;
  // Null for other resources than cpu and memory.
  [[nodiscard]] const Gauge* gauge(ResourceId resource) const;
  // For each NodeSet word, an amount that all its nodes have free. It does not rise when pods leave.
  [[nodiscard]] const std::vector<std::int64_t>& assured_room(ResourceId resource) const {
    return resources_[resource].assured_room;
  }

 private:
  struct Resource {
    std::string name;
    Column allocatable;
    Column requested;
    std::vector<std::int64_t> assured_room;

    void note_room(NodeId node);
  };

  IdVector<ResourceId, Resource> resources_;
  absl::flat_hash_map<std::string, ResourceId> by_name_;
  Column scored_cpu_;
  Column scored_memory_;
  Gauge cpu_gauge_;
  Gauge memory_gauge_;
};

}  // namespace kubestow::schedule
