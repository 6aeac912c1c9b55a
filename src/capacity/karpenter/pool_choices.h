#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capacity/karpenter/demand.h"
#include "capacity/locations.h"
#include "machines/karpenter_types.h"
#include "machines/node_sizes.h"

namespace kubestow::capacity {

// An instance type that a NodePool allows, with the size that its node class gives it.
struct PoolType {
  std::string name;
  const Labels* labels;  // those that follow from the type
  machines::NodeSize size;
  bool is_exotic = false;
};

// A zone and subnet in which a NodePool may launch nodes.
struct PoolLocation {
  Location place;
  Labels labels;
};

// The choices that a NodePool's requirements and its node class leave open. A new node is any combination of
// one type, one capacity type, one location and one set of custom labels.
struct PoolChoices {
  Labels fixed;  // the labels that every node gets
  std::vector<PoolType> types;
  std::set<std::string> type_keys;  // the labels that follow from the type
  std::vector<Labels> capacity_types;
  std::vector<PoolLocation> locations;
  // The values of the labels that exist only as requirements. There is one set for each case that some pod
  // can tell from the others.
  std::vector<Labels> custom_labels;
  // The only pairs of type and zone that may be launched, if the pool allows nothing but reservations.
  std::vector<NodeClass::Reservation> reservations;
  // The pod selectors that leave fewer values than some `minValues` asks for.
  std::vector<NodeSelector> too_narrow;

  std::optional<PoolFault> fault;              // if this is set, the pool allows no node
  std::string class_trouble;                   // see NodeClass::trouble
  std::vector<std::string> notes_for_pending;  // as in Group
  std::vector<std::string> assumptions;        // what had to be guessed, as warnings
};

// Works out the pool's choices. `members` are its existing nodes, and must outlive the result.
PoolChoices choices_of(const NodePool& pool, const Members& members, const Snapshot& snapshot,
                       const Demand& demand, const ZoneLabels& zones);

}  // namespace kubestow::capacity
