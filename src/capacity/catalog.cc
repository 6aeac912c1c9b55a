#include "capacity/catalog.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <map>

#include "capacity/group_offerings.h"
#include "capacity/karpenter/pool_offerings.h"
#include "capacity/reported_limits.h"
#include "machines/platforms.h"
#include "model/phrases.h"

namespace kubestow::capacity {
namespace {

// A group's name, and whether it is Karpenter's. A NodePool may have the name of a cloud's group.
using GroupKey = std::pair<std::string, bool>;

// All that the input says about one group.
struct GroupSources {
  Members members;  // the existing nodes, and then the retired ones
  int retired = 0;
  const NodeGroup* declared = nullptr;
  const NodePool* pool = nullptr;
};

// Karpenter takes the first pool that will do, by weight and then in reverse order of names. It is quicker
// than any other autoscaler, so every pool ranks above the other groups.
int priority_of(const NodePool& pool, const Snapshot& snapshot) {
  return static_cast<int>(absl::c_count_if(snapshot.node_pools, [&](const NodePool& other) {
    return std::tie(other.weight, other.name) <= std::tie(pool.weight, pool.name);
  }));
}

Group group_of_sources(const GroupKey& key, const GroupSources& sources, const Snapshot& snapshot) {
  const auto& [name, is_karpenters] = key;
  Group group{
      .name = name, .size = static_cast<int>(sources.members.size()) - sources.retired, .pool = sources.pool};
  if (sources.declared != nullptr) {
    group.min_size = sources.declared->min_size;
    group.max_size = sources.declared->max_size;
    group.hourly_cost = sources.declared->hourly_cost;
  }
  if (sources.pool != nullptr) group.priority = priority_of(*sources.pool, snapshot);
  // The pods of retired nodes are meant for their successors.
  if (sources.retired > 0) group.priority = std::numeric_limits<int>::max();
  group.limit_is_guess = sources.declared == nullptr && sources.pool == nullptr;
  group.is_karpenters = is_karpenters;
  if (group.is_karpenters && group.limit_is_guess)
    group.assumptions.push_back(fmt::format(
        "NodePool {} is not in the input, so it is taken to offer only the types and zones of its nodes; add "
        "nodepools and their node classes to the dump",
        name));
  return group;
}

// With NodeGroups in the input, the other groups that labels name are switched off. NodePools stay.
void drop_undeclared_groups(std::map<GroupKey, GroupSources>& groups, Warnings& warnings) {
  std::vector<std::string> names;
  std::size_t nodes = 0;
  std::erase_if(groups, [&](const auto& entry) {
    const GroupSources& sources = entry.second;
    if (sources.declared != nullptr || sources.pool != nullptr || sources.retired > 0) return false;
    names.push_back(entry.first.first);
    nodes += sources.members.size();
    return true;
  });
  if (!names.empty())
    warnings.add({}, fmt::format("no NodeGroup describes {}, so {} with that label {} in no group, and "
                                 "cannot be added to or removed",
                                 some_of(names), counted(nodes, "node"), nodes == 1 ? "is" : "are"));
}

// Drops what the group says of its present type.
void change_type(NodeGroup& group, const std::string& instance_type) {
  group.instance_type = instance_type;
  group.mixes_types = false;
  group.hourly_cost.reset();
  group.estimated_allocatable = {};
  group.allocatable.erase_if([](const ResourceList::Entry& entry) { return entry.first != "pods"; });
  for (const std::string_view key : {label::kArch, label::kInstanceType}) group.labels.erase(key);
}

bool runs_cluster_autoscaler(const Snapshot& snapshot) {
  return absl::c_any_of(snapshot.pods,
                        [](const auto& pod) { return absl::StrContains(pod->name, "cluster-autoscaler"); });
}

std::map<GroupKey, GroupSources> sources_by_group(const Snapshot& snapshot, Warnings& warnings,
                                                  CatalogOptions options) {
  std::map<GroupKey, GroupSources> groups;
  for (const auto& node : snapshot.nodes) {
    if (std::string name = machines::group_name_of(*node); !name.empty())
      groups[{std::move(name), machines::is_karpenter_node(*node)}].members.push_back(node.get());
  }
  for (const RetiredNode& retired : snapshot.retired_nodes) {
    GroupSources& sources =
        groups[{machines::group_name_of(*retired.node), machines::is_karpenter_node(*retired.node)}];
    sources.members.push_back(retired.node.get());
    ++sources.retired;
  }
  for (const NodePool& pool : snapshot.node_pools) {
    if (!options.only_node_groups) groups[{pool.name, true}].pool = &pool;
  }
  for (const NodeGroup& group : snapshot.groups) {
    const bool describes_pool = groups.contains({group.name, true}) && !groups.contains({group.name, false});
    groups[{group.name, describes_pool}].declared = &group;
  }
  if (options.only_node_groups) {
    // The nodes that no NodeGroup has are then another autoscaler's, and no cause for a warning.
    std::erase_if(groups, [](const auto& entry) { return entry.second.declared == nullptr; });
  }
  if (!snapshot.groups.empty() && !options.describes_every_group) drop_undeclared_groups(groups, warnings);
  return groups;
}

}  // namespace

bool Group::launches_for(const PodSpec& spec) const {
  return too_narrow.empty() || !absl::c_linear_search(too_narrow, spec.required_nodes());
}

std::shared_ptr<const Node> Offering::make_node(const std::string& name) const {
  auto node = std::make_shared<Node>(prototype);
  node->name = name;
  for (const std::string& key : hostname_keys) node->labels.set(key, name);
  return node;
}

std::int64_t CapacityLimit::amount_on(const Node& node) const {
  if (!nodes.matches(node.name, node.labels)) return 0;
  // Karpenter no longer counts a node that it is removing.
  if (machines::is_karpenter_node(node) && (node.deleting || node.has_taint(kDisruptedTaintKey))) return 0;
  return resource == kNodeCount ? 1 : scheduler_amount(resource, node.capacity_of(resource));
}

void Catalog::add_limit(CapacityLimit limit, const Snapshot& snapshot) {
  for (const auto& node : snapshot.nodes) limit.existing += limit.amount_on(*node);
  for (const Offering& offering : offerings) limit.of_offering.add(limit.amount_on(offering.prototype));
  limits.push_back(std::move(limit));
}

std::vector<OfferingId> Catalog::offering_ids() const {
  std::vector<OfferingId> ids(offerings.size());
  for (std::size_t index = 0; index < ids.size(); ++index) ids[index] = static_cast<OfferingId>(index);
  return ids;
}

std::vector<GroupId> Catalog::group_ids() const {
  std::vector<GroupId> ids;
  for (std::size_t index = 0; index < groups.size(); ++index) ids.push_back(static_cast<GroupId>(index));
  return ids;
}

std::optional<GroupId> Catalog::group_of(const Node& node) const {
  const std::string name = machines::group_name_of(node);
  const bool is_karpenters = machines::is_karpenter_node(node);
  const auto found = absl::c_partition_point(groups, [&](const Group& group) {
    return std::tie(group.name, group.is_karpenters) < std::tie(name, is_karpenters);
  });
  if (found == groups.end() || found->name != name || found->is_karpenters != is_karpenters)
    return std::nullopt;
  return static_cast<GroupId>(found - groups.begin());
}

machines::Price Catalog::price_of(const Node& node) const {
  const std::optional<GroupId> group = group_of(node);
  if (const std::optional<double> declared = group ? groups[*group].hourly_cost : std::nullopt)
    return {*declared, machines::PriceBasis::declared};
  if (!group || node.labels.contains(label::kInstanceType)) return machines::price_of(node, prices);
  // A node without a type label is of its group's type.
  const auto offering = absl::c_find_if(offerings, [&](const Offering& each) { return each.group == group; });
  if (offering == offerings.end() || offering->alternatives) return {};
  return {in_currency(offering->cost), offering->price_basis};
}

void Catalog::warn_of_assumptions(const std::vector<GroupId>& ids, Warnings& warnings) const {
  std::vector<std::string> unlimited;
  for (const GroupId id : ids) {
    const Group& group = groups[id];
    const Source source = group.pool != nullptr ? group.pool->source : Source{};
    if (!group.why_it_cannot_grow.empty()) {
      warnings.add(group.fault ? group.fault->source : source,
                   fmt::format("NodePool {} launches nothing: it {}", group.name, group.why_it_cannot_grow));
      continue;
    }
    for (const std::string& assumption : group.assumptions) warnings.add(source, assumption);
    if (group.limit_is_guess && group.is_autoscaled) unlimited.push_back(group.name);
  }
  if (!unlimited.empty())
    warnings.add(
        {},
        fmt::format(
            "that {} can grow without limit is a guess; a NodeGroup's maxSize, a NodePool or the ConfigMap "
            "cluster-autoscaler-status would tell",
            some_of(unlimited)));
}

Catalog make_catalog(const Snapshot& snapshot, Warnings& warnings, CatalogOptions options) {
  const std::map<GroupKey, GroupSources> groups = sources_by_group(snapshot, warnings, options);
  if (groups.empty()) return {.prices = snapshot.prices};

  OfferingMaker maker(snapshot, warnings);
  Catalog& catalog = maker.catalog();
  for (const auto& [key, sources] : groups) catalog.groups.add(group_of_sources(key, sources, snapshot));
  const GroupReports reports =
      options.only_node_groups ? GroupReports{} : match_reported_groups(catalog, snapshot, warnings);
  const std::optional<Demand> demand = snapshot.node_pools.empty() || options.only_node_groups
                                           ? std::nullopt
                                           : std::optional(Demand(snapshot));
  const bool lacks_autoscaler = (options.needs_autoscaler || options.describes_every_group) &&
                                (!snapshot.groups.empty() || !runs_cluster_autoscaler(snapshot));
  std::uint32_t index = 0;
  for (const auto& [key, sources] : groups) {
    const auto id = static_cast<GroupId>(index++);
    Group& described = catalog.groups[id];
    if (lacks_autoscaler && described.limit_is_guess && !described.is_karpenters &&
        !reports.by_group.contains(id)) {
      described.is_autoscaled = false;
      if (!options.describes_every_group) continue;
    }
    try {
      if (sources.pool != nullptr) {
        add_pool_offerings(id, sources.members, demand.value(), maker);
      } else {
        NodeGroup group = sources.declared != nullptr ? *sources.declared : NodeGroup{.name = key.first};
        if (group.zones.empty()) group.zones = reports.zones_of(id);
        if (const auto type = snapshot.new_instance_types.find(group.name);
            type != snapshot.new_instance_types.end())
          change_type(group, type->second);
        add_group_offerings(id, std::move(group), sources.members, maker);
      }
    } catch (const InputError& error) {
      if (options.bad_group_fails) throw;
      warnings.add(error.source(), error.cause());
    }
  }
  if (!options.only_node_groups) add_pool_limits(catalog, snapshot);
  apply_reported_limits(reports, catalog, snapshot);
  return std::move(catalog);
}

}  // namespace kubestow::capacity
