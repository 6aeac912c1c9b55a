#include "capacity/node_template.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "network/instance_types.h"

namespace kubestow::capacity {
namespace {

constexpr int kKubeletDefaultMaxPods = 110;

// Gives the prototype the labels and lasting taints that all members share, and the first member's volume
// limits and network settings. There must be at least one member.
void inherit(const Members& members, Offering& offering) {
  const Node& example = *members.front();
  Node& node = offering.prototype;
  for (const auto& [key, value] : example.labels) {
    if (key != label::kHostname &&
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
  node.pod_cidr = example.pod_cidr;
  node.eni_annotations = example.eni_annotations;
}

const network::InstanceType* sized_type(const std::string& name) {
  const network::InstanceType* type = network::find_instance_type(name);
  return type != nullptr && type->vcpus > 0 ? type : nullptr;
}

// What the instance type table says that a node of this type, with the labels of `node`, offers.
ResourceList estimate_for(const network::InstanceType& type, const Node& node, const CniSettings& cni) {
  ResourceList allocatable = type.allocatable();
  const network::PoolRules pool(type, network::runs_on(cni, node) ? cni : CniSettings{});
  const bool is_managed = node.labels.contains("eks.amazonaws.com/nodegroup");
  allocatable.set("pods", Quantity::units(is_managed ? std::min(pool.max_pods(),
                                                                network::recommended_max_pods(type.vcpus))
                                                     : pool.max_pods()));
  if (pool.has_trunk()) allocatable.set("vpc.amazonaws.com/pod-eni", Quantity::units(type.branch_interfaces));
  return allocatable;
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
                            const CniSettings& cni) {
  const network::InstanceType* smallest = sized_type(group.instance_type);
  std::optional<ResourceList> least;
  for (const auto& [name, members] : by_type) {
    ResourceList live = allocatable_of_type(members);
    const network::InstanceType* type = sized_type(name);
    if (type != nullptr && smallest != nullptr) {
      const ResourceList wanted = estimate_for(*smallest, *members.front(), cni);
      for (const auto& [resource, expected] : estimate_for(*type, *members.front(), cni)) {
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
void set_size(Node& node, const NodeGroup& group, const Members& members, const CniSettings& cni) {
  std::map<std::string, Members> by_type;
  for (const Node* member : members) by_type[member->labels.value_or(label::kInstanceType)].push_back(member);
  const network::InstanceType* type = sized_type(group.instance_type);
  const auto alike = by_type.find(group.instance_type.empty() && !members.empty()
                                      ? members.front()->labels.value_or(label::kInstanceType)
                                      : group.instance_type);
  const bool has_example = alike != by_type.end() || (group.mixes_types && !members.empty());
  if (type != nullptr) node.capacity = type->capacity();
  if (alike != by_type.end()) {
    node.allocatable = allocatable_of_type(alike->second);
    node.capacity = alike->second.front()->capacity;
    const network::InstanceType* own_type = sized_type(alike->first);
    if (own_type != nullptr &&
        absl::c_all_of(alike->second, [](const Node* each) { return lacks_its_gpus(*each); })) {
      ResourceList gpus = own_type->allocatable();
      gpus.erase_if([](const ResourceList::Entry& entry) { return !is_gpu(entry.first); });
      node.allocatable.override_with(gpus);
    }
  } else if (has_example) {
    node.allocatable = least_of_types(by_type, group, cni);
  } else {
    if (type != nullptr) node.allocatable = estimate_for(*type, node, cni);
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
  static constexpr std::array<std::string_view, 5> kKeys = {
      kNoAddressesTaintKey, "karpenter.sh/disrupted", "karpenter.sh/unregistered", "NodeWithImpairedVolumes",
      "cloud.google.com/impending-node-termination"};
  return taint.key.starts_with("node.kubernetes.io/") ||
         taint.key.starts_with("node.cloudprovider.kubernetes.io/") ||
         taint.key.starts_with("aws-node-termination-handler/") || taint.key.ends_with("ClusterAutoscaler") ||
         taint.key.find("-taint.cluster-autoscaler.kubernetes.io/") != std::string::npos ||
         taint.key.ends_with("/agent-not-ready") || absl::c_linear_search(kKeys, taint.key);
}

bool is_gpu(std::string_view resource) {
  return resource.ends_with("/gpu") || resource.starts_with("nvidia.com/") ||
         resource.starts_with("gpu.intel.com/") || resource == "habana.ai/gaudi" ||
         resource == "microsoft.com/directx";
}

bool has_gpus(const Node& node) {
  return absl::c_any_of(node.allocatable, [](const ResourceList::Entry& entry) {
    return is_gpu(entry.first) && Quantity() < entry.second;
  });
}

bool is_of_gpu_type(const Node& node) {
  const network::InstanceType* type = network::find_instance_type(node.labels.value_or(label::kInstanceType));
  return type != nullptr && type->gpus > 0;
}

bool lacks_its_gpus(const Node& node) {
  // GPUs that a DRA driver offers are no allocatable resource.
  if (has_gpus(node) || node.labels.value_or("cloud.google.com/gke-gpu-dra-driver") == "true") return false;
  // Inferentia and Trainium nodes carry the AWS label too, but have no GPU.
  const bool has_other_device = absl::c_any_of(node.allocatable, [](const ResourceList::Entry& entry) {
    return entry.first.starts_with("aws.amazon.com/");
  });
  if (!has_other_device &&
      absl::c_any_of(kGpuTypeLabels, [&](std::string_view key) { return node.labels.contains(key); }))
    return true;
  return absl::c_any_of(node.allocatable,
                        [](const ResourceList::Entry& entry) { return is_gpu(entry.first); }) &&
         is_of_gpu_type(node);
}

bool is_healthy_example(const Node& node) {
  return node.ready && !node.cordoned && !node.has_taint(kDeletionTaintKey) && !lacks_its_gpus(node);
}

Offering offering_for(const NodeGroup& group, const Members& members, const CniSettings& cni) {
  Offering offering;
  offering.hostname_keys.emplace_back(label::kHostname);
  Node& node = offering.prototype;
  node.csi.volume_limits = group.estimated_volume_limits;
  if (!members.empty()) inherit(members, offering);
  if (group.taints) node.taints = *group.taints;
  node.labels.set(label::kNodeGroup, group.name);
  if (!group.instance_type.empty()) node.labels.set(label::kInstanceType, group.instance_type);
  // The live nodes of a group with several types know better, and have no common label if they differ.
  if (!group.mixes_types || members.empty()) {
    const network::InstanceType* type = sized_type(group.instance_type);
    if (type != nullptr) node.labels.set(label::kArch, type->architecture);
    node.labels.set_if_absent(label::kArch, "amd64");
  }
  node.labels.set_if_absent(label::kOs, "linux");
  node.labels.override_with(group.labels);
  set_size(node, group, members, cni);
  return offering;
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
  constexpr std::string_view kZoneId = "topology.k8s.aws/zone-id";
  labels.erase(kZoneId);
  if (example_in_zone_.empty()) return;
  const auto neighbour = example_in_zone_.find(zone);
  const bool known = neighbour != example_in_zone_.end();
  const Labels& example = (known ? neighbour : example_in_zone_.begin())->second->labels;
  for (const std::string_view key : {label::kRegion, label::kBetaRegion, kZoneId}) {
    if (example.contains(key) && (known || key != kZoneId)) labels.set(key, example.value_or(key));
  }
}

}  // namespace kubestow::capacity
