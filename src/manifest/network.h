#pragma once

#include <optional>

#include "manifest/fields.h"
#include "model/network.h"

namespace kubestow::manifest {

// Whether a node's annotation with this key is read as the name of an ENIConfig. aws-node may be told to use
// any key, but other annotations may hold secrets, so only keys that speak of an ENIConfig are kept.
bool may_name_eni_config(std::string_view key);

Subnet read_subnet(Value object, const Metadata& metadata, Warnings& warnings);
// Reads one item of the output of `aws ec2 describe-subnets`.
Subnet read_described_subnet(Value item);
// Reads the VPC CNI's settings from the environment variables in the pod spec of the aws-node DaemonSet.
void read_cni_settings(Value pod_spec, NetworkPlugin& plugin, Warnings& warnings);
// Returns the pod addresses that a NodeNetworkConfig gives its node, if Azure CNI runs as an overlay.
std::optional<Cidr> read_overlay_block(Value node_network_config);

}  // namespace kubestow::manifest
