#include "capacity/catalog.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "capacity/node_template.h"
#include "network/instance_types.h"
#include "workload/daemons.h"

namespace kubestow::capacity {
namespace {

// Returns the value of the first node group label that the node has, or "" if it has none.
std::string group_name_of(const Node& node) {
  static constexpr std::array<std::string_view, 8> kGroupLabels = {label::kNodeGroup,
                                                                   "eks.amazonaws.com/nodegroup",
                                                                   "alpha.eksctl.io/nodegroup-name",
                                                                   "cloud.google.com/gke-nodepool",
                                                                   "kubernetes.azure.com/agentpool",
                                                                   "agentpool",
                                                                   "karpenter.sh/nodepool",
                                                                   "kops.k8s.io/instancegroup"};
  for (const std::string_view key : kGroupLabels) {
    if (const std::string* name = node.labels.find(key)) return *name;
  }
  return {};
}

std::optional<double> price_of(const Group& group, const Node& node) {
  if (group.hourly_cost) return group.hourly_cost;
  const network::InstanceType* type = network::find_instance_type(node.labels.value_or(label::kInstanceType));
  return type != nullptr ? type->hourly_price : std::nullopt;
}

Cost as_cost(std::optional<double> price) { return std::llround(price.value_or(1) * 1e6); }

using Location = std::pair<std::string, std::string>;  // a zone, and a subnet if that is known

// Returns the subnets that the group's nodes use in the zone. Failing that, returns the zone's subnets that
// no ENIConfig names, and of those the ones tagged for pods only if there is no other. A single "" stands for
// an unknown subnet.
std::set<std::string> subnets_in(const std::string& zone, const Members& members, const Snapshot& snapshot) {
  std::set<std::string> names;
  for (const Node* node : members) {
    const std::optional<network::SubnetIndex> subnet = network::subnet_of(snapshot, *node);
    if (subnet && node->zone() == zone) names.insert(snapshot.subnets[*subnet].name);
  }
  if (!names.empty()) return names;
  std::set<std::string> tagged;
  for (const Subnet& subnet : snapshot.subnets) {
    const bool for_pods_only = absl::c_any_of(
        snapshot.eni_configs, [&](const EniConfig& config) { return config.subnet == subnet.name; });
    if (subnet.zone == zone && !for_pods_only)
      (subnet.pod_use == PodUse::offered ? tagged : names).insert(subnet.name);
  }
  if (names.empty()) names = tagged;
  return names.empty() ? std::set<std::string>{""} : names;
}

// Returns where the group can launch nodes. Throws InputError if the group names a subnet that is not in the
// input, or if none of its subnets is in one of its zones.
std::set<Location> locations_of(const NodeGroup& group, const Members& members, const Snapshot& snapshot) {
  std::set<Location> locations;
  for (const std::string& name : group.subnets) {
    const std::optional<network::SubnetIndex> index = network::find_subnet(snapshot, name);
    if (!index) {
      throw InputError(
          group.source,
          fmt::format("NodeGroup {} names the Subnet {}, which is not in the input", group.name, name));
    }
    const Subnet& subnet = snapshot.subnets[*index];
    if (group.zones.empty() || absl::c_linear_search(group.zones, subnet.zone))
      locations.emplace(subnet.zone, subnet.name);
  }
  if (group.subnets.empty()) {
    std::set<std::string> zones(group.zones.begin(), group.zones.end());
    if (zones.empty()) {
      for (const Node* node : members) zones.insert(node->zone());
    }
    if (zones.empty()) zones.emplace();
    for (const std::string& zone : zones) {
      for (const std::string& subnet : subnets_in(zone, members, snapshot)) locations.emplace(zone, subnet);
    }
  }
  if (locations.empty()) {
    throw InputError(group.source,
                     fmt::format("none of the subnets of NodeGroup {} is in one of its zones", group.name));
  }
  return locations;
}

// Builds a Catalog one group at a time. Groups must be added in the order of their names.
class CatalogMaker {
 public:
  CatalogMaker(const Snapshot& snapshot, Warnings& warnings)
      : snapshot_(snapshot), warnings_(warnings), zones_(snapshot) {
    absl::flat_hash_set<std::string> described;
    for (const Workload& workload : snapshot.workloads) described.insert(workload.full_name());
    for (const auto& pod : snapshot.pods) {
      const bool undescribed = pod->is_daemon() && !described.contains(pod->workload_name());
      if (pod->active() && (undescribed || pod->owner.kind == "Node"))
        unlisted_daemon_pods_[pod->node_name].push_back(pod.get());
    }
  }

  void add_group(NodeGroup group, const Members& members) {
    const bool is_sized = !group.instance_type.empty() || group.allocatable.contains("cpu");
    Members examples = members;
    std::erase_if(examples, [](const Node* node) { return !is_healthy_example(*node); });
    if (examples.empty() && group.remembered_node) examples.push_back(group.remembered_node.get());
    // Unhealthy nodes are the last resort, for a group that no provider describes in their place.
    if (examples.empty() &&
        !(group.is_from_provider && (is_sized || group.estimated_allocatable.contains("cpu"))))
      examples = members;
    // A provider's tags go stale, so the labels and taints of live nodes take precedence. Trusting the tags
    // would order the same useless node again and again.
    if (group.is_from_provider && !examples.empty()) {
      group.labels = {};
      group.taints.reset();
    }
    if (group.is_from_provider && group.taints) std::erase_if(*group.taints, is_transient);
    // A provider's name for a zone, such as a failure domain on vSphere, need not be the nodes' label.
    if (group.is_from_provider && group.subnets.empty() && !members.empty() &&
        absl::c_all_of(members, [&](const Node* node) {
          return !node->zone().empty() && !absl::c_linear_search(group.zones, node->zone());
        }))
      group.zones.clear();
    const GroupId id = catalog_.groups.add(
        {group.name, static_cast<int>(members.size()), group.min_size, group.max_size, group.hourly_cost});
    if (is_sized || examples.empty()) return add_offerings(id, group, members, examples);
    // A group that only its nodes describe may mix instance types, and spot with on-demand nodes. A type
    // whose nodes are all unhealthy can still be launched.
    std::map<std::pair<std::string, std::string>, Members> by_type;
    for (const Node* node : group.is_from_provider ? examples : members)
      by_type[{node->labels.value_or(label::kInstanceType),
               node->labels.value_or("karpenter.sh/capacity-type")}]
          .push_back(node);
    for (auto& [type, alike] : by_type) {
      const auto unhealthy =
          absl::c_stable_partition(alike, [](const Node* node) { return is_healthy_example(*node); });
      if (unhealthy != alike.begin()) alike.erase(unhealthy, alike.end());
      add_offerings(id, group, members, alike);
    }
  }

  Catalog finish() && { return std::move(catalog_); }

 private:
  // Adds an offering for each location of the group. `members` are all the group's nodes, and `alike` are
  // those on which the new node is modelled.
  void add_offerings(GroupId id, const NodeGroup& group, const Members& members, const Members& alike) {
    Offering offering = offering_for(group, alike, network::cni_settings(snapshot_));
    offering.group = id;
    const std::optional<double> price = price_of(catalog_.groups[id], offering.prototype);
    offering.cost = as_cost(price);
    offering.price_is_known = price.has_value();
    if (!alike.empty()) {
      for (const Pod* pod : unlisted_daemon_pods_[alike.front()->name])
        offering.inferred_daemons.push_back(workload::daemon_like(*pod));
    }
    const std::set<Location> locations = locations_of(group, members, snapshot_);
    const auto share_zone = [](const Location& a, const Location& b) { return a.first == b.first; };
    if (group.subnets.empty() && members.empty() &&
        absl::c_adjacent_find(locations, share_zone) != locations.end()) {
      warnings_.add(
          group.source,
          fmt::format("NodeGroup {} has no spec.subnets, so it is taken to use any subnet of its zones",
                      group.name));
    }
    for (const auto& [zone, subnet] : locations) {
      Offering& added = catalog_.offerings[catalog_.offerings.add(offering)];
      zones_.label_for(zone, added.prototype.labels);
      added.prototype.labels.override_with(group.labels);
      added.zone = added.prototype.zone();
      added.prototype.planned_subnet = subnet;
      added.prototype.source = group.source;
      added.network = std::make_shared<const network::NodeNetwork>(
          network::describe_network(snapshot_, added.prototype, warnings_));
      if (group.mixes_types)
        added.prototype.labels.erase_if(
            [](const Labels::Entry& label) { return label.first.ends_with("/instance-type"); });
    }
  }

  const Snapshot& snapshot_;
  Warnings& warnings_;
  ZoneLabels zones_;
  // By node name, the static pods and the daemon pods whose DaemonSet is not in the input.
  absl::flat_hash_map<std::string, std::vector<const Pod*>> unlisted_daemon_pods_;
  Catalog catalog_;
};

}  // namespace

std::shared_ptr<const Node> Offering::make_node(const std::string& name) const {
  auto node = std::make_shared<Node>(prototype);
  node->name = name;
  for (const std::string& key : hostname_keys) node->labels.set(key, name);
  return node;
}

std::int64_t CapacityLimit::amount_on(const Node& node) const {
  return nodes.matches(node.name, node.labels) ? scheduler_amount(resource, node.capacity_of(resource)) : 0;
}

void Catalog::add_limit(CapacityLimit limit, const Snapshot& snapshot) {
  for (const auto& node : snapshot.nodes) limit.existing += limit.amount_on(*node);
  for (const Offering& offering : offerings) limit.of_offering.add(limit.amount_on(offering.prototype));
  limits.push_back(std::move(limit));
}

std::vector<OfferingId> Catalog::offering_ids() const {
  std::vector<OfferingId> ids;
  for (std::size_t index = 0; index < offerings.size(); ++index)
    ids.push_back(static_cast<OfferingId>(index));
  return ids;
}

std::optional<GroupId> Catalog::group_of(const Node& node) const {
  const std::string name = group_name_of(node);
  const auto found = absl::c_partition_point(groups, [&](const Group& group) { return group.name < name; });
  if (found == groups.end() || found->name != name) return std::nullopt;
  return static_cast<GroupId>(found - groups.begin());
}

Cost Catalog::cost_of(const Node& node) const {
  const std::optional<GroupId> group = group_of(node);
  if (!group) return as_cost(price_of({}, node));
  // A node without a type label is of its group's type.
  const auto offering = absl::c_find_if(offerings, [&](const Offering& each) { return each.group == group; });
  return offering != offerings.end() && !node.labels.contains(label::kInstanceType)
             ? offering->cost
             : as_cost(price_of(groups[*group], node));
}

Catalog make_catalog(const Snapshot& snapshot, Warnings& warnings, BadGroup bad_group) {
  std::map<std::string, Members> members;
  for (const auto& node : snapshot.nodes) members[group_name_of(*node)].push_back(node.get());
  members.erase("");
  if (members.empty() && snapshot.groups.empty()) return {};
  CatalogMaker maker(snapshot, warnings);
  for (const NodeGroup& group : snapshot.groups) {
    try {
      maker.add_group(group, members[group.name]);
    } catch (const InputError& error) {
      if (bad_group == BadGroup::fails) throw;
      warnings.add(error.source(), error.cause());
    }
  }
  if (snapshot.groups.empty()) {
    for (const auto& [name, nodes] : members) maker.add_group({.name = name}, nodes);
  }
  return std::move(maker).finish();
}

}  // namespace kubestow::capacity
