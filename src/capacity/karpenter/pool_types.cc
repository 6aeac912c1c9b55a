#include "capacity/karpenter/pool_types.h"

#include <absl/algorithm/container.h>

#include "machines/platforms.h"

namespace kubestow::capacity {
namespace {

// Returns the pod limit that the nodes share, if it is not the default of all their types.
std::optional<int> shared_pod_limit(const Members& members) {
  std::set<std::int64_t> limits;
  bool is_default = true;
  for (const Node* node : members) {
    const std::int64_t limit = *limits.insert(node->allocatable.value_or("pods").in_units()).first;
    const machines::InstanceType* type =
        machines::find_instance_type(node->labels.value_or(label::kInstanceType));
    is_default = is_default && type != nullptr && type->default_max_pods() == limit;
  }
  constexpr std::int64_t kMostPods = 1'000'000;
  if (is_default || limits.size() != 1) return std::nullopt;
  return static_cast<int>(std::min(*limits.begin(), kMostPods));
}

int azure_default_max_pods(const Snapshot& snapshot) {
  const auto example =
      absl::c_find_if(snapshot.nodes, [](const auto& node) { return machines::is_aks_node(*node); });
  return machines::default_max_pods(example != snapshot.nodes.end() ? machines::aks_network_of(**example)
                                                                    : machines::AksNetwork::overlay);
}

}  // namespace

PoolSizer::PoolSizer(const NodePool& pool, const NodeClass* node_class, bool is_windows,
                     const Members& members, const Snapshot& snapshot)
    : class_(node_class != nullptr ? *node_class
                                   : NodeClass{.provider = pool.provider,
                                               .image_family = is_windows ? "windows" : "",
                                               .kubelet = {.max_pods = shared_pod_limit(members)}}),
      is_class_known_(node_class != nullptr),
      azure_max_pods_(pool.provider == NodeClassProvider::azure ? azure_default_max_pods(snapshot) : 0) {
  const auto keep_smaller = [](const Node*& known, const Node* node, std::string_view resource) {
    if (node->allocatable.contains(resource) &&
        (known == nullptr || node->capacity_of(resource) < known->capacity_of(resource)))
      known = node;
  };
  for (const Node* node : members) {
    keep_smaller(smallest_of_type_[node->labels.value_or(label::kInstanceType)], node, "memory");
    keep_smaller(smallest_disk_, node, "ephemeral-storage");
  }
}

machines::NodeSize PoolSizer::size_of(const machines::InstanceType& type) const {
  const auto found = smallest_of_type_.find(type.name);
  const Node* live = found != smallest_of_type_.end() ? found->second : nullptr;
  machines::NodeSize size;
  if (type.cloud == machines::Cloud::azure) {
    size = machines::azure_karpenter_node_size(type, class_, azure_max_pods_);
  } else {
    size = machines::eks_node_size(
        type, class_, live != nullptr ? std::optional(live->capacity_of("memory")) : std::nullopt);
    ResourceList devices = machines::find_ec2_attributes(type.name)->devices;
    if (type.branch_interfaces > 0)
      devices.set("vpc.amazonaws.com/pod-eni", Quantity::units(type.branch_interfaces));
    if (class_.is_windows())
      devices.set("vpc.amazonaws.com/PrivateIPv4Address", Quantity::units(type.addresses_per_interface - 1));
    size.capacity.override_with(devices);
    size.allocatable.override_with(devices);
  }
  const auto copy_from = [&](const Node* node, std::string_view resource) {
    if (is_class_known_ || node == nullptr || !node->allocatable.contains(resource)) return;
    size.capacity.set(resource, node->capacity_of(resource));
    size.allocatable.set(resource, node->allocatable.value_or(resource));
  };
  copy_from(smallest_disk_, "ephemeral-storage");
  for (const char* resource : {"cpu", "memory", "pods"}) copy_from(live, resource);
  return size;
}

void keep_flexible_types(const PoolRequirement& requirement, const std::vector<PoolType>& all,
                         std::vector<PoolType>& types) {
  std::erase_if(types, [&](const PoolType& type) {
    const auto holds_as_much = [&](const PoolType& other) {
      return absl::c_all_of(type.size.allocatable, [&](const ResourceList::Entry& each) {
        const bool counts = each.first == "cpu" || each.first == "memory" || machines::is_gpu(each.first);
        return !counts || !(other.size.allocatable.value_or(each.first) < each.second);
      });
    };
    std::set<std::string_view> values;
    for (const PoolType& other : all) {
      const std::string* value = other.labels->find(requirement.key);
      if (value != nullptr && !values.contains(*value) && holds_as_much(other)) values.insert(*value);
      if (values.size() >= requirement.min_values) return false;
    }
    return true;
  });
}

bool leaves_min_values(const NodeSelector& selector, const PoolRequirement& requirement,
                       const std::vector<PoolType>& types, const std::set<std::string>& type_keys) {
  return absl::c_any_of(selector.terms, [&](const NodeSelectorTerm& term) {
    Selector on_types;
    for (Requirement each : term.labels.requirements) {
      each.key = standard_key(each.key);
      if (type_keys.contains(each.key)) on_types.requirements.push_back(std::move(each));
    }
    std::set<std::string_view> values;
    for (const PoolType& type : types) {
      const std::string* value = type.labels->find(requirement.key);
      if (value != nullptr && on_types.matches(*type.labels)) values.insert(*value);
      if (values.size() >= requirement.min_values) return true;
    }
    return false;
  });
}

}  // namespace kubestow::capacity
