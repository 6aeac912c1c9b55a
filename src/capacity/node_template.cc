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
  node.volume_limits = example.volume_limits;
  node.pod_cidr = example.pod_cidr;
  node.eni_config = example.eni_config;
}

// A live node's allocatable takes precedence over the instance type table and the provider's estimate. The
// group's own `allocatable` overrides them all.
ResourceList allocatable_of(const NodeGroup& group, const Members& members, const network::InstanceType* type,
                            const CniSettings& cni) {
  ResourceList allocatable;
  const auto live = absl::c_find_if(members, [&](const Node* member) {
    return group.instance_type.empty() ||
           member->labels.value_or(label::kInstanceType) == group.instance_type;
  });
  if (live != members.end()) {
    allocatable = (*live)->allocatable;
    // A device plugin may not have reported on every node yet.
    for (const Node* member : members) {
      if (member->labels.value_or(label::kInstanceType) != (*live)->labels.value_or(label::kInstanceType))
        continue;
      ResourceList extended = member->allocatable;
      extended.erase_if(
          [](const ResourceList::Entry& entry) { return entry.first.find('/') == std::string::npos; });
      raise_to(allocatable, extended);
    }
  } else if (type != nullptr && type->vcpus > 0) {
    allocatable = type->allocatable();
    const network::PoolRules pool(*type, cni);
    allocatable.set("pods", Quantity::units(pool.max_pods()));
    if (pool.has_trunk())
      allocatable.set("vpc.amazonaws.com/pod-eni", Quantity::units(type->branch_interfaces));
  }
  if (live == members.end()) allocatable.override_with(group.estimated_allocatable);
  allocatable.override_with(group.allocatable);
  if (live == members.end() && (!allocatable.contains("cpu") || !allocatable.contains("memory"))) {
    const std::string unknown = group.instance_type.empty()
                                    ? "it has no instanceType and no node"
                                    : "the size of " + group.instance_type + " is not known";
    throw InputError(
        group.source,
        fmt::format("NodeGroup {} needs cpu and memory under allocatable, since {}", group.name, unknown));
  }
  allocatable.set_if_absent("pods", Quantity::units(kKubeletDefaultMaxPods));
  return allocatable;
}

}  // namespace

bool is_transient(const Taint& taint) {
  return taint.key.starts_with("node.kubernetes.io/") ||
         taint.key.starts_with("node.cloudprovider.kubernetes.io/") ||
         taint.key.ends_with("ClusterAutoscaler") ||
         taint.key.find("-taint.cluster-autoscaler.kubernetes.io/") != std::string::npos ||
         taint.key == kNoAddressesTaintKey || taint.key == "karpenter.sh/disrupted" ||
         taint.key == "karpenter.sh/unregistered" || taint.key.ends_with("/agent-not-ready");
}

Offering offering_for(const NodeGroup& group, const Members& members, const CniSettings& cni) {
  Offering offering;
  offering.hostname_keys.emplace_back(label::kHostname);
  if (!members.empty()) inherit(members, offering);
  Node& node = offering.prototype;
  const network::InstanceType* type = network::find_instance_type(group.instance_type);
  node.allocatable = allocatable_of(group, members, type, cni);
  if (group.taints) node.taints = *group.taints;
  node.labels.set(label::kNodeGroup, group.name);
  if (!group.instance_type.empty()) node.labels.set(label::kInstanceType, group.instance_type);
  if (type != nullptr && !type->architecture.empty()) node.labels.set(label::kArch, type->architecture);
  node.labels.set_if_absent(label::kOs, "linux");
  node.labels.set_if_absent(label::kArch, "amd64");
  return offering;
}

ZoneLabels::ZoneLabels(const Snapshot& snapshot)
    : zone_keys_{std::string(label::kZone), "topology.ebs.csi.aws.com/zone", "topology.gke.io/zone",
                 "topology.disk.csi.azure.com/zone"} {
  for (const auto& node : snapshot.nodes) {
    const std::string zone = node->zone();
    if (zone.empty()) continue;
    example_in_zone_.try_emplace(zone, node.get());
    for (const auto& [key, value] : node->labels) {
      if (value == zone && key.find("zone") != std::string::npos) zone_keys_.insert(key);
    }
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
