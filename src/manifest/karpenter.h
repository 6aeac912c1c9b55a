#pragma once

#include <optional>

#include "manifest/fields.h"
#include "model/karpenter.h"

// Readers for Karpenter's objects. They throw InputError on what Karpenter's schemas would reject.
namespace kubestow::manifest {

NodePool read_node_pool(Value object, const Metadata& metadata, Warnings& warnings);
NodeClaim read_node_claim(Value object, const Metadata& metadata, Warnings& warnings);

}  // namespace kubestow::manifest
