#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "machines/prices.h"
#include "model/ids.h"
#include "model/snapshot.h"
#include "network/node_network.h"

namespace kubestow::capacity {

// A price in millionths of a currency unit per hour. Whole numbers keep ties between plans exact.
using Cost = std::int64_t;
inline double in_currency(Cost cost) { return static_cast<double>(cost) / 1e6; }
inline Cost as_cost(machines::Price price) { return std::llround(price.hourly * 1e6); }

enum class GroupId : std::uint32_t {};
enum class OfferingId : std::uint32_t {};

// Why a NodePool allows no node, and the requirement that is to blame.
struct PoolFault {
  Source source;
  std::string cause;
};

// A node group's size, limits and declared price.
struct Group {
  std::string name;
  int size = 0;  // the number of existing nodes
  int min_size = 0;
  std::optional<int> max_size;
  std::optional<double> hourly_cost;
  int priority = 0;  // A group gets only the nodes that no group of a higher priority can stand in for.
  // Whether only its nodes describe the group, so that nothing says if it can grow, or how far.
  bool limit_is_guess = false;
  bool is_autoscaled = true;             // false if no autoscaler is known to manage it
  std::vector<std::string> assumptions;  // warnings for any answer that relies on its new nodes

  // The remaining fields are about Karpenter.
  bool is_karpenters = false;
  const NodePool* pool = nullptr;  // null if the NodePool is not in the input
  std::optional<PoolFault> fault;
  std::string why_it_cannot_grow;              // words that follow the pool's name; empty if it can
  std::vector<NodeSelector> too_narrow;        // the pod selectors that would break a `minValues`
  std::vector<std::string> notes_for_pending;  // rules of the pool that may be why a pod gets no node

  // Whether the pod may be the reason for a new node of the group.
  [[nodiscard]] bool launches_for(const PodSpec& spec) const;
};

// The resource of a CapacityLimit that counts nodes.
inline constexpr std::string_view kNodeCount = "nodes";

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

// One kind of node that can be added: a node of one group, instance type and capacity type, in one zone or
// subnet.
struct Offering {
  GroupId group{};
  std::string zone;
  Cost cost = 0;
  machines::PriceBasis price_basis{};
  std::shared_ptr<const network::NodeNetwork> network;
  Node prototype;                          // a new node, without its name and hostname labels
  std::vector<std::string> hostname_keys;  // the labels whose value is the node's own name
  // The static pods that the group's nodes run, and the daemon pods whose DaemonSet is not in the input.
  std::vector<DaemonTemplate> inferred_daemons;
  // These two are set for a NodePool. `alternatives` names the first of the offerings that are in the same
  // subnet and topology domains, among which shortlist() picks.
  std::optional<OfferingId> alternatives;
  ResourceList daemon_requests;

  [[nodiscard]] std::shared_ptr<const Node> make_node(const std::string& name) const;
};

// The node groups, sorted by name, and every kind of node that they can add.
struct Catalog {
  IdVector<GroupId, Group> groups;
  IdVector<OfferingId, Offering> offerings;
  std::vector<CapacityLimit> limits;
  std::vector<DeclaredPrice> prices;

  // Adds a limit, once the offerings are complete.
  void add_limit(CapacityLimit limit, const Snapshot& snapshot);
  [[nodiscard]] std::vector<OfferingId> offering_ids() const;
  [[nodiscard]] std::vector<GroupId> group_ids() const;
  // Returns the group that the node's labels name, or nothing if the catalog has no such group.
  [[nodiscard]] std::optional<GroupId> group_of(const Node& node) const;
  // Returns the node's price: its group's hourlyCost, else what machines::price_of() gives.
  [[nodiscard]] machines::Price price_of(const Node& node) const;
  [[nodiscard]] Cost cost_of(const Node& node) const { return as_cost(price_of(node)); }
  // Adds a warning for what is assumed about the new nodes of these groups.
  void warn_of_assumptions(const std::vector<GroupId>& ids, Warnings& warnings) const;
};

// How make_catalog() treats its input.
struct CatalogOptions {
  // Whether a group whose new nodes cannot be described throws InputError. Otherwise it gets a warning and no
  // offering.
  bool bad_group_fails = true;
  // Whether to leave out what other autoscalers own or report, as the live autoscaler must.
  bool only_node_groups = false;
  // Whether a group that only its nodes' labels describe gets no offering, unless a Cluster Autoscaler runs.
  bool needs_autoscaler = false;
  // Whether every group gets offerings, for nodes that replace its own. One that no autoscaler is known to
  // manage is marked so.
  bool describes_every_group = false;
};

// Builds the catalog from the snapshot's NodePools and NodeGroups. Without any NodeGroup, the nodes' labels
// give the other groups. The catalog points into the snapshot.
Catalog make_catalog(const Snapshot& snapshot, Warnings& warnings, CatalogOptions options = {});

}  // namespace kubestow::capacity
