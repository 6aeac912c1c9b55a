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

namespace kubestow {
namespace {

struct Location {
  std::string zone;
  std::string subnet;
};

std::vector<Location> locations_of(const NodeGroup& group, const Members& members, const Snapshot& snapshot) {
  std::vector<Location> locations;
  for (const std::string& name : group.subnets) {
    const auto subnet =
        absl::c_find_if(snapshot.subnets, [&](const Subnet& known) { return known.name == name; });
    if (subnet == snapshot.subnets.end()) {
      throw InputError(
          group.source,
          fmt::format("NodeGroup {} names the Subnet {}, which is not in the input", group.name, name));
    }
    if (group.zones.empty() || absl::c_linear_search(group.zones, subnet->zone))
      locations.push_back({subnet->zone, name});
  }
  if (group.subnets.empty()) {
    std::set<std::string> zones(group.zones.begin(), group.zones.end());
    if (zones.empty()) {
      for (const Node* node : members) zones.insert(node->zone());
    }
    for (const std::string& zone : zones) locations.push_back({zone, ""});
    if (zones.empty()) locations.emplace_back();
  }
  if (locations.empty()) {
    throw InputError(group.source,
                     fmt::format("none of the subnets of NodeGroup {} is in one of its zones", group.name));
  }
  return locations;
}

class CatalogMaker {
 public:
  explicit CatalogMaker(const Snapshot& snapshot) : snapshot_(snapshot), zones_(snapshot) {
    absl::flat_hash_set<std::string> described;
    for (const Workload& workload : snapshot.workloads) described.insert(workload.full_name());
    for (const auto& pod : snapshot.pods) {
      const bool undescribed = pod->is_daemon() && !described.contains(pod->workload_name());
      if (pod->active() && (undescribed || pod->owner.kind == "Node"))
        strays_[pod->node_name].push_back(pod.get());
    }
  }

  void add_group(const NodeGroup& group, const Members& members) {
    const GroupId id =
        catalog_.groups.add({group.name, static_cast<int>(members.size()), group.min_size, group.max_size});
    if (!group.instance_type.empty() || group.allocatable.contains("cpu") || members.empty()) {
      return add_offers(id, group, members, members);
    }
    // A group that only its nodes describe may mix instance types.
    std::map<std::string, Members> by_type;
    for (const Node* node : members) by_type[node->labels.value_or(label::kInstanceType)].push_back(node);
    for (const auto& [type, alike] : by_type) add_offers(id, group, members, alike);
  }

  Catalog finish() && { return std::move(catalog_); }

 private:
  void add_offers(GroupId id, const NodeGroup& group, const Members& members, const Members& alike) {
    Offer offer = offer_for(group, alike);
    offer.group = id;
    const InstanceType* type = find_instance_type(offer.prototype.labels.value_or(label::kInstanceType));
    const double price = type != nullptr ? type->hourly_price.value_or(1) : 1;
    offer.cost = std::llround(group.hourly_cost.value_or(price) * 1e6);
    if (!alike.empty()) {
      for (const Pod* pod : strays_[alike.front()->name]) offer.inferred_daemons.push_back(daemon_like(*pod));
    }
    for (Location& location : locations_of(group, members, snapshot_)) {
      Offer& added = catalog_.offers[catalog_.offers.add(offer)];
      zones_.label_for(location.zone, added.prototype.labels);
      added.prototype.labels.override_with(group.labels);
      added.zone = added.prototype.zone();
      added.subnet = std::move(location.subnet);
    }
  }

  const Snapshot& snapshot_;
  ZoneLabels zones_;
  absl::flat_hash_map<std::string, std::vector<const Pod*>> strays_;
  Catalog catalog_;
};

}  // namespace

std::shared_ptr<const Node> Offer::make_node(const std::string& name) const {
  auto node = std::make_shared<Node>(prototype);
  node->name = name;
  for (const std::string& key : hostname_keys) node->labels.set(key, name);
  return node;
}

std::vector<OfferId> Catalog::offer_ids() const {
  std::vector<OfferId> ids;
  for (std::size_t index = 0; index < offers.size(); ++index) ids.push_back(static_cast<OfferId>(index));
  return ids;
}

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

Catalog make_catalog(const Snapshot& snapshot) {
  std::map<std::string, Members> members;
  for (const auto& node : snapshot.nodes) members[group_name_of(*node)].push_back(node.get());
  members.erase("");
  if (members.empty() && snapshot.groups.empty()) return {};
  CatalogMaker maker(snapshot);
  for (const NodeGroup& group : snapshot.groups) maker.add_group(group, members[group.name]);
  if (snapshot.groups.empty()) {
    for (const auto& [name, nodes] : members) maker.add_group({.name = name}, nodes);
  }
  return std::move(maker).finish();
}

}  // namespace kubestow
