#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/snapshot.h"
#include "network/node_network.h"

namespace kubestow::capacity {

// A price in millionths of a currency unit per hour. Whole numbers keep ties between plans exact.
using Cost = std::int64_t;
inline double in_currency(Cost cost) { return static_cast<double>(cost) / 1e6; }

enum class GroupId : std::uint32_t {};
enum class OfferingId : std::uint32_t {};

// A node group's size, limits and declared price.
struct Group {
  std::string name;
  int size = 0;  // the number of existing nodes
  int min_size = 0;
  std::optional<int> max_size;
  std::optional<double> hourly_cost;
  int priority = 0;  // A group gets only the nodes that no group of a higher priority can stand in for.
};

// Bounds on the summed capacity of some nodes in one resource, such as Cluster Autoscaler's --cores-total.
// Amounts are those of scheduler_amount().
struct CapacityLimit {
  std::string name;  // as the user knows it
  std::string resource;
  std::int64_t least = 0;  // No node is removed that would take the sum below this.
  std::int64_t most = 0;
  NodeSelector nodes = NodeSelector::of({{{"", Operator::does_not_exist, {}}}});  // all nodes, by default

  // Catalog::add_limit() sets these two: the sum over the existing nodes, and what each new node adds.
  std::int64_t existing = 0;
  IdVector<OfferingId, std::int64_t> of_offering;

  [[nodiscard]] std::int64_t amount_on(const Node& node) const;
};

// One kind of node that can be added: a node of one group and instance type, in one zone or subnet.
struct Offering {
  GroupId group{};
  std::string zone;
  Cost cost = 0;
  bool price_is_known = true;  // if false, `cost` is the default of one currency unit
  std::shared_ptr<const network::NodeNetwork> network;
  Node prototype;                          // a new node, without its name and hostname labels
  std::vector<std::string> hostname_keys;  // the labels whose value is the node's own name
  // The static pods that the group's nodes run, and the daemon pods whose DaemonSet is not in the input.
  std::vector<DaemonTemplate> inferred_daemons;

  [[nodiscard]] std::shared_ptr<const Node> make_node(const std::string& name) const;
};

// The node groups, sorted by name, and every kind of node that they can add.
struct Catalog {
  IdVector<GroupId, Group> groups;
  IdVector<OfferingId, Offering> offerings;
  std::vector<CapacityLimit> limits;

  // Adds a limit, once the offerings are complete.
  void add_limit(CapacityLimit limit, const Snapshot& snapshot);
  [[nodiscard]] std::vector<OfferingId> offering_ids() const;
  // Returns the group that the node's labels name, or nothing if the catalog has no such group.
  [[nodiscard]] std::optional<GroupId> group_of(const Node& node) const;
  // Returns the node's price: its group's hourlyCost, else its instance type's price, else one currency unit.
  [[nodiscard]] Cost cost_of(const Node& node) const;
};

// What happens to a group whose new nodes cannot be described: either an InputError is thrown, or a warning
// is added and the group gets no offering.
enum class BadGroup : bool { fails, warns };

// Builds the catalog from the snapshot's NodeGroups or, if it has none, from its nodes' labels.
Catalog make_catalog(const Snapshot& snapshot, Warnings& warnings, BadGroup bad_group = BadGroup::fails);

}  // namespace kubestow::capacity
