#include "schedule/resource_table.h"

#include "model/requests.h"
#include "model/source.h"
#include "schedule/node_set.h"

namespace kubestow::schedule {

ResourceTable::ResourceTable() {
  for (const char* name : {"pods", "cpu", "memory", "ephemeral-storage"}) id(name);
}

ResourceId ResourceTable::id(const std::string& name) {
  const auto [entry, is_new] = by_name_.try_emplace(name, static_cast<ResourceId>(resources_.size()));
  if (is_new) {
    Resource& resource = resources_[resources_.add({name, {}, {}})];
    resource.allocatable.resize(padded_size());
    resource.requested.resize(padded_size());
    resource.assured_room.resize(padded_size() / NodeSet::kWordBits);
  }
  return entry->second;
}

Footprint ResourceTable::footprint(const PodSpec& spec, const KubernetesVersion& version) {
  const ResourceList scored = version.has(Feature::scores_bound_sidecars)
                                  ? scored_requests_when_bound(spec)
                                  : scored_requests_without_sidecars(spec);
  Footprint footprint{
      {{ResourceId::pods, 1}}, scored.value_or("cpu").in_thousandths(), scored.value_or("memory").in_units()};
  for (const auto& [resource, quantity] : pod_requests(spec)) {
    const std::int64_t amount = scheduler_amount(resource, quantity);
    if (amount > 0) footprint.requests.push_back({id(resource), amount});
  }
  return footprint;
}

void ResourceTable::set_allocatable(NodeId node, const ResourceList& allocatable) {
  if (index_of(node) >= padded_size()) {
    const std::size_t size = padded_size() + NodeSet::kWordBits;
    scored_cpu_.resize(size);
    scored_memory_.resize(size);
    for (Resource& resource : resources_) {
      resource.allocatable.resize(size);
      resource.requested.resize(size);
      resource.assured_room.push_back(std::numeric_limits<std::int64_t>::max());
    }
    for (FloatColumns* floats : {&cpu_floats_, &memory_floats_}) {
      for (auto* column : {&floats->per_unit, &floats->requested, &floats->scored}) column->resize(size);
    }
  }
  for (Resource& resource : resources_) resource.allocatable[node] = 0;
  for (const auto& [resource, quantity] : allocatable) {
    const ResourceId column = id(resource);
    resources_[column].allocatable[node] = scheduler_amount(resource, quantity);
  }
  for (Resource& resource : resources_) resource.note_room(node);
  const auto per_unit = [&](ResourceId resource) {
    const std::int64_t amount = resources_[resource].allocatable[node];
    return amount > 0 ? 1 / static_cast<float>(amount) : 0;
  };
  cpu_floats_.per_unit[node] = per_unit(ResourceId::cpu);
  memory_floats_.per_unit[node] = per_unit(ResourceId::memory);
}

void ResourceTable::Resource::note_room(NodeId node) {
  std::int64_t& room = assured_room[index_of(node) / NodeSet::kWordBits];
  room = std::min(room, allocatable[node] - requested[node]);
}

void ResourceTable::charge(NodeId node, const Footprint& footprint, int sign) {
  // Half the range is kept free, so that adding one more pod's request cannot overflow.
  constexpr std::int64_t kLargestTotal = std::int64_t{1} << 62;
  for (const auto& [resource, amount] : footprint.requests) {
    std::int64_t& total = resources_[resource].requested[node];
    if (sign > 0 && amount > kLargestTotal - total) {
      throw InputError("the pods of one node request more than 2^62 of " + name(resource));
    }
    total += sign * amount;
    if (sign > 0) resources_[resource].note_room(node);
  }
  scored_cpu_[node] += sign * footprint.scored_cpu;
  scored_memory_[node] += sign * footprint.scored_memory;
  cpu_floats_.requested[node] = static_cast<float>(requested(ResourceId::cpu)[node]);
  cpu_floats_.scored[node] = static_cast<float>(scored_cpu_[node]);
  memory_floats_.requested[node] = static_cast<float>(requested(ResourceId::memory)[node]);
  memory_floats_.scored[node] = static_cast<float>(scored_memory_[node]);
}

const ResourceTable::FloatColumns* ResourceTable::float_columns(ResourceId resource) const {
  if (resource == ResourceId::cpu) return &cpu_floats_;
  return resource == ResourceId::memory ? &memory_floats_ : nullptr;
}

const ResourceTable::Column& ResourceTable::scored(ResourceId resource) const {
  if (resource == ResourceId::cpu) return scored_cpu_;
  return resource == ResourceId::memory ? scored_memory_ : requested(resource);
}

}  // namespace kubestow::schedule
