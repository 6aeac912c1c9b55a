#include "capacity/group_offerings.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/locations.h"
#include "machines/platforms.h"

namespace kubestow::capacity {
namespace {

// Adds an offering for each location of the group. `members` are all the group's nodes, and `alike` are those
// on which the new node is modelled.
void add_in_each_location(GroupId id, const NodeGroup& group, const Members& members, const Members& alike,
                          OfferingMaker& maker) {
  const Offering model = offering_for(group, alike, maker.snapshot());
  const std::set<Location> locations = locations_of(group, members, maker.snapshot());
  const auto share_zone = [](const Location& a, const Location& b) { return a.first == b.first; };
  if (group.subnets.empty() && members.empty() &&
      absl::c_adjacent_find(locations, share_zone) != locations.end()) {
    maker.warnings().add(
        group.source,
        fmt::format("NodeGroup {} has no spec.subnets, so it is taken to use any subnet of its zones",
                    group.name));
  }
  for (const auto& [zone, subnet] : locations) {
    Offering offering = model;
    offering.group = id;
    maker.zones().label_for(zone, offering.prototype.labels);
    offering.prototype.labels.override_with(group.labels);
    offering.prototype.planned_subnet = subnet;
    offering.prototype.source = group.source;
    const machines::Price price = group.hourly_cost
                                      ? machines::Price{*group.hourly_cost, machines::PriceBasis::declared}
                                      : machines::price_of(offering.prototype, maker.snapshot().prices);
    Offering& added = maker.add(std::move(offering), price, alike);
    if (group.mixes_types)
      added.prototype.labels.erase_if(
          [](const Labels::Entry& label) { return label.first.ends_with("/instance-type"); });
  }
}

}  // namespace

void add_group_offerings(GroupId id, NodeGroup group, const Members& members, OfferingMaker& maker) {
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
  if (is_sized || examples.empty()) return add_in_each_location(id, group, members, examples, maker);
  // A group that only its nodes describe may mix instance types, and spot with on-demand nodes. A type
  // whose nodes are all unhealthy can still be launched.
  std::map<std::pair<std::string, std::string_view>, Members> by_type;
  for (const Node* node : group.is_from_provider ? examples : members)
    by_type[{node->labels.value_or(label::kInstanceType), machines::capacity_type_of(*node)}].push_back(node);
  for (auto& [type, alike] : by_type) {
    const auto unhealthy =
        absl::c_stable_partition(alike, [](const Node* node) { return is_healthy_example(*node); });
    if (unhealthy != alike.begin()) alike.erase(unhealthy, alike.end());
    add_in_each_location(id, group, members, alike, maker);
  }
}

}  // namespace kubestow::capacity
