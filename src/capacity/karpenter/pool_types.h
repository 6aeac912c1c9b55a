#pragma once

#include "capacity/karpenter/pool_choices.h"

// The sizes of a NodePool's instance types, and the rule of `minValues`.
namespace kubestow::capacity {

// Sizes the types of one pool as Karpenter would.
class PoolSizer {
 public:
  // `node_class` is null if it is not in the input. The pool's nodes then show what they can of its settings.
  PoolSizer(const NodePool& pool, const NodeClass* node_class, bool is_windows, const Members& members,
            const Snapshot& snapshot);

  [[nodiscard]] machines::NodeSize size_of(const machines::InstanceType& type) const;

 private:
  NodeClass class_;
  bool is_class_known_;
  std::map<std::string, const Node*> smallest_of_type_;  // among the pool's nodes, by memory capacity
  const Node* smallest_disk_ = nullptr;
  int azure_max_pods_;
};

// Removes the types that Karpenter would not fill, because fewer than `minValues` values of the requirement's
// label hold as much among `all` that the pool allows.
void keep_flexible_types(const PoolRequirement& requirement, const std::vector<PoolType>& all,
                         std::vector<PoolType>& types);
// Whether some term of the selector leaves as many values among the types as the requirement asks for.
bool leaves_min_values(const NodeSelector& selector, const PoolRequirement& requirement,
                       const std::vector<PoolType>& types, const std::set<std::string>& type_keys);

}  // namespace kubestow::capacity
