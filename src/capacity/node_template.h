#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "capacity/catalog.h"

// Predicts the labels, taints and size of a node that does not exist yet.
namespace kubestow::capacity {

// The existing nodes of a node group.
using Members = std::vector<const Node*>;

// Whether the taint marks a passing state of one node, such as starting or draining, so that a new node will
// not have it for long.
bool is_transient(const Taint& taint);

// Whether new nodes may be modelled on this one. A node that is not ready, is cordoned or is being removed
// may have taints and resources that a new one will not.
bool is_healthy_example(const Node& node);

// Returns an offering with only its prototype and hostname keys set. They come from the group's spec and,
// where the spec is silent, from what the existing nodes have in common. Throws InputError if nothing tells
// the node's size.
Offering offering_for(const NodeGroup& group, const Members& members, const Snapshot& snapshot);
// Gives a new node what all the nodes of a cluster have in common with `example`: their network, and the
// storage plugins that they have migrated.
void inherit_cluster_traits(const Node& example, Node& node);

inline constexpr std::string_view kZoneIdLabel = "topology.k8s.aws/zone-id";

// The topology labels that nodes of this cluster carry: the zone under every key in use, including those of
// storage drivers, and the region and AWS zone id.
class ZoneLabels {
 public:
  explicit ZoneLabels(const Snapshot& snapshot);

  // Sets the labels of a node in `zone`. Does nothing if `zone` is empty.
  void label_for(const std::string& zone, Labels& labels) const;

 private:
  std::set<std::string> zone_keys_;
  std::map<std::string, const Node*> example_in_zone_;
};

}  // namespace kubestow::capacity
