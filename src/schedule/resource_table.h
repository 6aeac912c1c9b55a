#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/pod_spec.h"
#include "model/version.h"

namespace kubestow::schedule {

// An amount of one resource, in the units of scheduler_amount().
struct ResourceAmount {
  ResourceId resource;
  std::int64_t amount;
};

// What a bound pod takes from its node, in the units of scheduler_amount().
struct Footprint {
  std::vector<ResourceAmount> requests;  // the positive requests, and one pod slot
  // The amounts that the pod adds to its node's usage in the NodeResourcesFit score.
  std::int64_t scored_cpu = 0;
  std::int64_t scored_memory = 0;

  [[nodiscard]] std::int64_t request(ResourceId resource) const {
    for (const ResourceAmount& entry : requests) {
      if (entry.resource == resource) return entry.amount;
    }
    return 0;
  }
};

// The allocatable and requested resources of every node, as one column for each resource. Columns are padded
// with zeros to whole NodeSet words. Their data moves only when a node is added, so filters and scores may
// keep pointers to it until then.
class ResourceTable {
 public:
  using Column = IdVector<NodeId, std::int64_t>;

  // The cpu or memory columns in single precision, which is enough to bound a score and halves the work.
  struct FloatColumns {
    IdVector<NodeId, float> per_unit;  // 1 / allocatable, or 0 where there is none
    IdVector<NodeId, float> requested;
    IdVector<NodeId, float> scored;
  };

  ResourceTable();

  // Returns the id of the resource, and adds columns for it if it is new.
  ResourceId id(const std::string& name);
  [[nodiscard]] const std::string& name(ResourceId resource) const { return resources_[resource].name; }
  [[nodiscard]] std::size_t resource_count() const { return resources_.size(); }
  Footprint footprint(const PodSpec& spec, const KubernetesVersion& version);

  void set_allocatable(NodeId node, const ResourceList& allocatable);
  // Adds the footprint to the node's usage (`sign` is 1) or subtracts it (`sign` is -1). Throws InputError if
  // a total would exceed 2^62.
  void charge(NodeId node, const Footprint& footprint, int sign);

  [[nodiscard]] std::size_t padded_size() const { return scored_cpu_.size(); }
  [[nodiscard]] const Column& allocatable(ResourceId resource) const {
    return resources_[resource].allocatable;
  }
  [[nodiscard]] const Column& requested(ResourceId resource) const { return resources_[resource].requested; }
  // Returns the usage that the NodeResourcesFit score sees. Unlike requested(), it includes a nominal amount
  // for each container that requests no cpu or memory.
  [[nodiscard]] const Column& scored(ResourceId resource) const;
  // Returns null for any resource other than cpu and memory.
  [[nodiscard]] const FloatColumns* float_columns(ResourceId resource) const;
  // Returns, for each NodeSet word, a lower bound on the amount that each of its nodes has free. The bound
  // does not rise when pods leave, which is safe because a low bound only makes the filter check more nodes.
  [[nodiscard]] const std::vector<std::int64_t>& assured_room(ResourceId resource) const {
    return resources_[resource].assured_room;
  }

 private:
  // The columns of one resource.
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
  FloatColumns cpu_floats_;
  FloatColumns memory_floats_;
};

}  // namespace kubestow::schedule
