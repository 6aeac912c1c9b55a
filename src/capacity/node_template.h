#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "capacity/catalog.h"

// What a node that does not exist yet will look like.
namespace kubestow::capacity {

using Members = std::vector<const Node*>;

// Whether it describes a moment in one node's life, so that a new node will not have it for long.
bool is_transient(const Taint& taint);

// The offer's prototype and hostname keys, from the group's spec and, where that is silent, from what
// its existing nodes have in common. Throws InputError if nothing tells the node's size.
Offering offering_for(const NodeGroup& group, const Members& members, const CniSettings& cni);

// The labels that tell a node's place.
class ZoneLabels {
 public:
  explicit ZoneLabels(const Snapshot& snapshot);

  void label_for(const std::string& zone, Labels& labels) const;

 private:
  std::set<std::string> zone_keys_;
  std::map<std::string, const Node*> example_in_zone_;
};

}  // namespace kubestow::capacity
