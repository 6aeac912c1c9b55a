#pragma once

#include <set>
#include <string>
#include <vector>

#include "machines/instance_types.h"
#include "model/karpenter.h"

namespace kubestow::machines {

// An instance type that Karpenter offers, with the labels that follow from it.
struct OfferedType {
  const InstanceType* type = nullptr;
  Labels labels;
  // Whether it is metal or has a GPU or accelerator. On AWS, Karpenter launches those only if no other will
  // do.
  bool is_exotic = false;
};

// The types and well-known labels of one of Karpenter's providers.
struct ProviderTypes {
  std::vector<OfferedType> types;
  std::set<std::string> keys;  // of the labels that any type has
  // The well-known labels that a node gets by request, whatever its type.
  std::vector<Requirement> on_request;
  // The well-known labels that depend on the type, in a way that the tables do not record.
  std::vector<Requirement> unrecorded;
};

// The result has no types for NodeClassProvider::other.
const ProviderTypes& karpenter_types(NodeClassProvider provider);

// Returns the labels with which the provider's nodes show their capacity type.
Labels capacity_type_labels(NodeClassProvider provider, std::string_view capacity_type);

}  // namespace kubestow::machines
