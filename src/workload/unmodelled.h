#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/snapshot.h"

namespace kubestow::workload {

// Something that a pod asks of its node and that no filter checks.
enum class UnmodelledRequirement : std::uint8_t { none, device_claims, unknown_field, in_tree_disk };

// The words for it that follow "has", such as "dynamic resource claims, which are not modelled".
std::string_view describe(UnmodelledRequirement requirement);

// All that keeps the model from knowing where a pod can run. No command may give good news that rests on it.
struct Unmodelled {
  UnmodelledRequirement requirement = UnmodelledRequirement::none;
  bool scheduler = false;  // The pod names a scheduler that no profile describes.

  [[nodiscard]] bool has_requirement() const { return requirement != UnmodelledRequirement::none; }
  // Whether even a new, empty node might refuse the pod. An attachment limit cannot be reached on such a
  // node.
  [[nodiscard]] bool concerns_empty_nodes() const {
    return has_requirement() && requirement != UnmodelledRequirement::in_tree_disk;
  }
};

// The requirement that the pod's own fields show. Its claims may add one, which only UnmodelledIndex can see.
UnmodelledRequirement unmodelled_field(const Pod& pod);

// Tells what is not modelled about the pods of one snapshot, which must outlive it.
class UnmodelledIndex {
 public:
  explicit UnmodelledIndex(const Snapshot& snapshot);

  [[nodiscard]] Unmodelled of(const Pod& pod) const;

 private:
  [[nodiscard]] bool is_in_tree(const Pod& pod, const ClaimUse& use) const;

  const Snapshot& snapshot_;
  absl::flat_hash_map<std::string, bool> is_in_tree_by_claim_;  // by namespace/name
};

}  // namespace kubestow::workload
