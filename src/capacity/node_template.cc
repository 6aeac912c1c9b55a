#include "capacity/node_template.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "machines/node_sizes.h"
#include "machines/platforms.h"
#include "workload/starting_nodes.h"

namespace kubestow::capacity {
namespace {

constexpr int kKubeletDefaultMaxPods = 110;

// Gives the prototype the labels and lasting taints that all members share, and the first member's volume
// limits and network settings. There must be at least one member.
void inherit(const Members& members, Offering& offering) {
  const Node& example = *members.front();
  Node& node = offering.prototype;
  for (const auto& [key, value] : example.labels) {
    if (key != label::kHostname && key != label::kZone &&
        (value == example.name || value == example.labels.value_or(label::kHostname))) {
      offering.hostname_keys.push_back(key);
    }
  }
  node.labels = example.labels;
  node.labels.erase_if([&](const Labels::Entry& entry) {
    return absl::c_any_of(members, [&](const Node* member) {
      const std::string* value = member->labels.find(entry.first);
      return value == nullptr || *value != entry.second;
    });
  });
  node.taints = example.taints;
  std::erase_if(node.taints, [&](const Taint& taint) {
    return is_transient(taint) || absl::c_any_of(members, [&](const Node* member) {
             return !absl::c_linear_search(member->taints, taint);
           });
  });
  node.csi = example.csi;
  node.device_slices = example.device_slices;
  node.lacks_restart_of_all_containers = example.lacks_restart_of_all_containers;
  node.network_annotations = example.network_annotations;
  inherit_cluster_traits(example, node);
}

// Estimates the size of a node of this type that has the labels of `node`. `max_pods` is its pod limit, if
// that is stated.
machines::NodeSize estimate_for(const machines::InstanceType& type, const Node& node,
                                const Quantity* max_pods, const Snapshot& snapshot) {
  const auto pods_or = [&](int by_default) {
    constexpr std::int64_t kMostPods = 1'000'000;
    return max_pods != nullptr ? static_cast<int>(std::min(max_pods->in_units(), kMostPods)) : by_default;
  };
  if (type.cloud == machines::Cloud::gcp)
    return machines::gke_node_size(type, pods_or(kKubeletDefaultMaxPods));
  if (type.cloud == machines::Cloud::azure)
    return machines::aks_node_size(type, pods_or(machines::default_max_pods(machines::aks_network_of(node))));
  machines::NodeSize size = machines::eks_node_size(type);
  const network::PoolRules pool(type, network::cni_settings(snapshot, node));
  const bool is_managed = node.labels.contains("eks.amazonaws.com/nodegroup");
  size.capacity.erase("pods");
  size.allocatable.set(
      "pods",
      Quantity::units(is_managed ? std::min(pool.max_pods(), machines::recommended_max_pods(type.vcpus))
                                 : pool.max_pods()));
  if (pool.has_trunk())
    size.allocatable.set("vpc.amazonaws.com/pod-eni", Quantity::units(type.branch_interfaces));
  return size;
}

// Returns the allocatable resources of the members, which are all of one type.
ResourceList allocatable_of_type(const Members& members) {
  ResourceList allocatable = members.front()->allocatable;
  // A device plugin may not have reported on every node yet.
  for (const Node* member : members) {
    ResourceList extended = member->allocatable;
    extended.erase_if(
        [](const ResourceList::Entry& entry) { return entry.first.find('/') == std::string::npos; });
    raise_to(allocatable, extended);
  }
  return allocatable;
}

// Returns what a new node of a group with several types is sure to have, if the group's nodes are `by_type`
// and none need be of its smallest type. Whatever the hardware does not decide, such as the disk, huge pages
// or a pod limit that is set by hand, is as on the live nodes.
ResourceList least_of_types(const std::map<std::string, Members>& by_type, const NodeGroup& group,
                            const Snapshot& snapshot) {
  const std::optional<machines::InstanceType> smallest = machines::sized_instance_type(group.instance_type);
  std::optional<ResourceList> least;
  for (const auto& [name, members] : by_type) {
    ResourceList live = allocatable_of_type(members);
    const std::optional<machines::InstanceType> type = machines::sized_instance_type(name);
    if (type && smallest) {
      const ResourceList wanted = estimate_for(*smallest, *members.front(), nullptr, snapshot).allocatable;
      const ResourceList usual = estimate_for(*type, *members.front(), nullptr, snapshot).allocatable;
      for (const auto& [resource, expected] : usual) {
        const bool is_set_by_hand = resource == "pods" && live.value_or(resource) != expected;
        if (wanted.value_or(resource) < expected && !is_set_by_hand && live.contains(resource))
          live.set(resource, std::min(live.value_or(resource), wanted.value_or(resource)));
      }
    }
    if (!least) least = live;
    for (const auto& [resource, amount] : ResourceList(*least))
      least->set(resource, std::min(amount, live.value_or(resource)));
  }
  return least.value();
}

// Sets the node's allocatable resources and capacity. A live node's take precedence over the instance type
// table and the provider's estimate. The group's own `allocatable` overrides them all.
void set_size(Node& node, const NodeGroup& group, const Members& members, const Snapshot& snapshot) {
  std::map<std::string, Members> by_type;
  for (const Node* member : members) by_type[member->labels.value_or(label::kInstanceType)].push_back(member);
  const std::optional<machines::InstanceType> type = machines::sized_instance_type(group.instance_type);
  const auto alike = by_type.find(group.instance_type.empty() && !members.empty()
                                      ? members.front()->labels.value_or(label::kInstanceType)
                                      : group.instance_type);
  const bool has_example = alike != by_type.end() || (group.mixes_types && !members.empty());
  // A pool's pod limit stays the same when its type changes.
  const Quantity* max_pods = group.allocatable.find("pods");
  if (max_pods == nullptr && !members.empty()) max_pods = members.front()->allocatable.find("pods");
  const machines::NodeSize estimate =
      type ? estimate_for(*type, node, max_pods, snapshot) : machines::NodeSize{};
  node.capacity = estimate.capacity;
  if (alike != by_type.end()) {
    node.allocatable = allocatable_of_type(alike->second);
    node.capacity = alike->second.front()->capacity;
    const std::optional<machines::InstanceType> own_type = machines::sized_instance_type(alike->first);
    if (own_type &&
        absl::c_all_of(alike->second, [](const Node* each) { return machines::lacks_its_gpus(*each); })) {
      node.allocatable.override_with(own_type->gpu_resources());
    }
  } else if (has_example) {
    node.allocatable = least_of_types(by_type, group, snapshot);
  } else {
    node.allocatable = estimate.allocatable;
    node.device_slices.clear();  // They are those of another instance type.
    if (type) node.csi.volume_limits.override_with(machines::attach_limits(*type));
    node.allocatable.override_with(group.estimated_allocatable);
  }
  node.allocatable.override_with(group.allocatable);
  if (!has_example && (!node.allocatable.contains("cpu") || !node.allocatable.contains("memory"))) {
    const std::string unknown = group.instance_type.empty()
                                    ? "it has no instanceType and no node"
                                    : "the size of " + group.instance_type + " is not known";
    throw InputError(
        group.source,
        fmt::format("NodeGroup {} needs cpu and memory under allocatable, since {}", group.name, unknown));
  }
  node.allocatable.set_if_absent("pods", Quantity::units(kKubeletDefaultMaxPods));
  raise_to(node.capacity, node.allocatable);
}

}  // namespace

bool is_transient(const Taint& taint) {
  static constexpr std::array<std::string_view, 4> kKeys = {kNoAddressesTaintKey, kDisruptedTaintKey,
                                                            "NodeWithImpairedVolumes",
                                                            "cloud.google.com/impending-node-termination"};
  return workload::is_startup_taint(taint) || taint.key.starts_with("node.kubernetes.io/") ||
         taint.key.starts_with("node.cloudprovider.kubernetes.io/") ||
         taint.key.starts_with("aws-node-termination-handler/") || taint.key.ends_with("ClusterAutoscaler") ||
         taint.key.find("-taint.cluster-autoscaler.kubernetes.io/") != std::string::npos ||
         absl::c_linear_search(kKeys, taint.key);
}

bool is_healthy_example(const Node& node) {
  return node.ready && !node.cordoned && !node.has_taint(kDeletionTaintKey) &&
         !machines::lacks_its_gpus(node);
}

Offering offering_for(const NodeGroup& group, const Members& members, const Snapshot& snapshot) {
  Offering offering;
  offering.hostname_keys.emplace_back(label::kHostname);
  Node& node = offering.prototype;
  node.csi.volume_limits = group.estimated_volume_limits;
  const std::optional<machines::InstanceType> type = machines::sized_instance_type(group.instance_type);
  if (!members.empty()) {
    inherit(members, offering);
  } else if (type && type->cloud != machines::Cloud::aws && !snapshot.nodes.empty()) {
    inherit_cluster_traits(*snapshot.nodes.front(), node);
  }
  if (group.taints) node.taints = *group.taints;
  node.labels.set(label::kNodeGroup, group.name);
  if (!group.instance_type.empty()) node.labels.set(label::kInstanceType, group.instance_type);
  // The live nodes of a group with several types know better, and have no common label if they differ.
  if (!group.mixes_types || members.empty()) {
    if (type) node.labels.set(label::kArch, type->architecture);
    node.labels.set_if_absent(label::kArch, "amd64");
  }
  node.labels.set_if_absent(label::kOs, "linux");
  for (const std::string_view key : {label::kArch, label::kInstanceType}) {
    const std::string beta_key = fmt::format("beta.kubernetes.io{}", key.substr(key.find('/')));
    if (node.labels.contains(key) && node.labels.contains(beta_key))
      node.labels.set(beta_key, node.labels.value_or(key));
  }
  // Other systems than GKE and AKS run on their clouds too. Those have providers, or nodes without the
  // labels.
  const bool is_managed =
      type && !group.is_from_provider && absl::c_all_of(snapshot.nodes, [](const auto& other) {
        return machines::is_gke_node(*other) || machines::is_aks_node(*other);
      });
  if (is_managed) machines::add_platform_labels(*type, group.name, node);
  node.labels.override_with(group.labels);
  set_size(node, group, members, snapshot);
  if (is_managed && members.empty() && !group.taints) machines::add_platform_taints(*type, node);
  return offering;
}

void inherit_cluster_traits(const Node& example, Node& node) {
  node.pod_cidr = example.pod_cidr;
  node.network_plugin = example.network_plugin;
  node.csi.migrated_plugins = example.csi.migrated_plugins;
  for (const auto& [key, value] : example.labels) {
    if (machines::is_aks_cluster_label(key)) node.labels.set_if_absent(key, value);
  }
}

ZoneLabels::ZoneLabels(const Snapshot& snapshot)
    : zone_keys_{std::string(label::kZone), "topology.ebs.csi.aws.com/zone", "topology.gke.io/zone",
                 "topology.disk.csi.azure.com/zone"} {
  const auto learn_from = [&](const Node& node) {
    const std::string zone = node.zone();
    if (zone.empty()) return;
    example_in_zone_.try_emplace(zone, &node);
    for (const auto& [key, value] : node.labels) {
      if (value == zone && key.find("zone") != std::string::npos) zone_keys_.insert(key);
    }
  };
  for (const auto& node : snapshot.nodes) learn_from(*node);
  for (const NodeGroup& group : snapshot.groups) {
    if (group.remembered_node) learn_from(*group.remembered_node);
  }
  // A storage driver's zone label may so far appear only on its volumes and classes.
  const auto add_keys_of = [&](const std::optional<NodeSelector>& selector) {
    if (!selector) return;
    for (const NodeSelectorTerm& term : selector->terms) {
      for (const Requirement& requirement : term.labels.requirements) {
        if (requirement.key.ends_with("/zone")) zone_keys_.insert(requirement.key);
      }
    }
  };
  for (const Volume& volume : snapshot.storage.volumes) add_keys_of(volume.node_affinity);
  for (const StorageClass& storage_class : snapshot.storage.classes)
    add_keys_of(storage_class.allowed_topologies);
}

void ZoneLabels::label_for(const std::string& zone, Labels& labels) const {
  if (zone.empty()) return;
  for (const std::string& key : zone_keys_) labels.set(key, zone);
  // An Azure node outside the zones has a bare number as its zone, and none for its disks.
  if (zone.find_first_not_of("0123456789") == std::string::npos)
    labels.set("topology.disk.csi.azure.com/zone", "");
  labels.erase(kZoneIdLabel);
  if (example_in_zone_.empty()) return;
  const auto neighbour = example_in_zone_.find(zone);
  const bool known = neighbour != example_in_zone_.end();
  const Labels& example = (known ? neighbour : example_in_zone_.begin())->second->labels;
  for (const std::string_view key : {label::kRegion, label::kBetaRegion, kZoneIdLabel}) {
    if (example.contains(key) && (known || key != kZoneIdLabel)) labels.set(key, example.value_or(key));
  }
}

}  // namespace kubestow::capacity
