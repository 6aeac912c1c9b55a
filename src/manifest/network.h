#pragma once

#include <optional>

#include "manifest/fields.h"
#include "model/network.h"

namespace kubestow::manifest {

// Whether this environment variable of aws-node (the AWS VPC CNI) affects how pods get IP addresses.
bool is_cni_setting(std::string_view name);
// Whether a node's annotation with this key is read as the name of an ENIConfig. aws-node may be told to use
// any key, but other annotations may hold secrets, so only keys that speak of an ENIConfig are kept.
bool may_name_eni_config(std::string_view key);

Subnet read_subnet(Value object, const Metadata& metadata, Warnings& warnings);
// Reads one item of the output of `aws ec2 describe-subnets`.
Subnet read_described_subnet(Value item);
// Reads the VPC CNI's settings from the environment variables in the pod spec of the aws-node DaemonSet.
CniSettings read_cni_settings(Value pod_spec, Warnings& warnings);

}  // namespace kubestow::manifest
