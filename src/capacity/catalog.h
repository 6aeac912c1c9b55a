#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/snapshot.h"
#include "network/node_network.h"

namespace kubestow::capacity {

// Millionths of a currency unit per hour. Whole numbers keep ties between plans exact.
using Cost = std::int64_t;
inline double in_currency(Cost cost) { return static_cast<double>(cost) / 1e6; }

enum class GroupId : std::uint32_t {};
enum class OfferingId : std::uint32_t {};

struct Group {
  std::string name;
  int size = 0;  // existing nodes
  int min_size = 0;
  std::optional<int> max_size;
  std::optional<double> hourly_cost;
};

// One kind of node that can be added: a group's, in one zone or subnet.
struct Offering {
  GroupId group{};
  std::string zone;
  Cost cost = 0;
  bool price_is_known = true;
  std::shared_ptr<const network::NodeNetwork> network;
  Node prototype;
  std::vector<std::string> hostname_keys;  // the labels that take each node's own name
  // Daemons that the group's nodes run, but whose DaemonSet is not in the input.
  std::vector<DaemonTemplate> inferred_daemons;

  [[nodiscard]] std::shared_ptr<const Node> make_node(const std::string& name) const;
};

struct Catalog {
  IdVector<GroupId, Group> groups;
  IdVector<OfferingId, Offering> offerings;

  [[nodiscard]] std::vector<OfferingId> offering_ids() const;
  [[nodiscard]] std::optional<GroupId> group_of(const Node& node) const;
  [[nodiscard]] Cost cost_of(const Node& node) const;
};

// What becomes of a group whose new node cannot be described: an InputError, or a warning and no offer.
enum class BadGroup : bool { fails, warns };

// From the snapshot's NodeGroups or, if it has none, from its nodes' labels.
Catalog make_catalog(const Snapshot& snapshot, Warnings& warnings, BadGroup bad_group = BadGroup::fails);

}  // namespace kubestow::capacity
