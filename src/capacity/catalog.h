#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.h"
#include "schedule/ids.h"

namespace kubestow {

// Millionths of a currency unit per hour. Whole numbers keep ties between plans exact.
using Cost = std::int64_t;
inline double in_currency(Cost cost) { return static_cast<double>(cost) / 1e6; }

enum class GroupId : std::uint32_t {};
enum class OfferId : std::uint32_t {};

struct Group {
  std::string name;
  int size = 0;  // existing nodes
  int min_size = 0;
  std::optional<int> max_size;
};

// One kind of node that can be added: a group's, in one zone or subnet.
struct Offer {
  GroupId group{};
  std::string zone;
  std::string subnet;
  Cost cost = 0;
  Node prototype;
  std::vector<std::string> hostname_keys;  // the labels that take each node's own name
  // Daemons that the group's nodes run, but whose DaemonSet is not in the input.
  std::vector<DaemonTemplate> inferred_daemons;

  [[nodiscard]] std::shared_ptr<const Node> make_node(const std::string& name) const;
};

struct Catalog {
  IdVector<GroupId, Group> groups;
  IdVector<OfferId, Offer> offers;

  [[nodiscard]] std::vector<OfferId> offer_ids() const;
};

// The name of the group that the node's labels put it in; empty if none do.
std::string group_name_of(const Node& node);

// From the snapshot's NodeGroups or, if it has none, from its nodes' labels. Throws InputError.
Catalog make_catalog(const Snapshot& snapshot);

}  // namespace kubestow
