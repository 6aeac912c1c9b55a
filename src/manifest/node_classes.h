#pragma once

#include <string_view>

#include "manifest/fields.h"
#include "model/karpenter.h"

namespace kubestow::manifest {

// Returns whose node class has this API group and kind, which is `other` for anything that is not read.
NodeClassProvider node_class_provider(std::string_view group, std::string_view kind);
// Reads one of Karpenter's node classes. Throws InputError.
NodeClass read_node_class(Value object, NodeClassProvider provider, const Metadata& metadata,
                          Warnings& warnings);
// Returns why Karpenter launches nothing from this NodePool or node class, or "" if it does.
std::string read_karpenter_trouble(Value object, const Metadata& metadata);

}  // namespace kubestow::manifest
