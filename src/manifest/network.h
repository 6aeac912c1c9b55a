#pragma once

#include <optional>

#include "manifest/fields.h"
#include "model/network.h"

namespace kubestow::manifest {

// Whether this variable of aws-node bears on addresses.
bool is_cni_setting(std::string_view name);

Subnet read_subnet(Value object, const Metadata& metadata, Warnings& warnings);
// One item of the output of `aws ec2 describe-subnets`.
Subnet read_described_subnet(Value item);
// From the pod spec of aws-node.
CniSettings read_cni_settings(Value pod_spec, Warnings& warnings);
// Empty for an Event about anything else.
std::optional<AddressFailure> read_address_failure(Value event, const std::string& default_namespace);

}  // namespace kubestow::manifest
