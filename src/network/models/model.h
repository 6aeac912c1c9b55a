#pragma once

#include "network/node_network.h"

namespace kubestow::network {

// How one network plugin gives addresses to a node and its pods. Each model has a file in this folder, and a
// line in models.def.
struct AddressModel {
  // Whether the node gets its pod addresses in this way.
  bool (*applies)(const Snapshot&, const Node&) = nullptr;
  // Completes a NodeNetwork that has only its pod slots and its own subnet. Adds a warning for each fact that
  // the input leaves open.
  void (*describe)(const Snapshot&, const Node&, NodeNetwork&, Warnings&) = nullptr;
  int kept_of_subnet = 5;  // the addresses of each subnet that the cloud keeps for itself

  // The remaining fields serve the findings.
  std::string_view advice_for_full_subnet = "Add a subnet.";
  std::string_view way_to_more_pods = "give nodes a larger pod CIDR";
  int host_network_pods = 0;  // how many such pods every node is known to run
};

#define ADDRESS_MODEL(name) extern const AddressModel name;
#include "network/models/models.def"

// Returns the model of most of the snapshot's nodes, or that of a blank node if it has none. The result has
// only its defaults if no model applies.
const AddressModel& usual_address_model(const Snapshot& snapshot);

// Gives the node a block of this many addresses for its pods, from the pod range if that is known.
void take_pod_block(int addresses, std::optional<SubnetIndex> range, NodeNetwork& network);

}  // namespace kubestow::network
