#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/snapshot.h"

namespace kubestow::workload {

// Something that a pod asks of its node and that no filter checks.
enum class UnmodelledRequirement : std::uint8_t { none, device_claims, unknown_field, in_tree_disk };

// Returns a phrase for the requirement that can follow "has", such as "dynamic resource claims, which are not
// modelled".
std::string_view describe(UnmodelledRequirement requirement);

// The modelling gaps of one pod, which keep kubestow from knowing where the pod can run. No command may
// report a favourable result that depends on such a gap.
struct Unmodelled {
  UnmodelledRequirement requirement = UnmodelledRequirement::none;
  bool scheduler = false;  // The pod names a scheduler that no profile describes.

  [[nodiscard]] bool has_requirement() const { return requirement != UnmodelledRequirement::none; }
  // Whether even a new, empty node might refuse the pod. An in-tree disk does not count, because an empty
  // node has not reached its attachment limit.
  [[nodiscard]] bool concerns_empty_nodes() const {
    return has_requirement() && requirement != UnmodelledRequirement::in_tree_disk;
  }
};

// Returns the unmodelled requirement that the pod's own fields show. The pod's volume claims may add one,
// which only UnmodelledIndex can see.
UnmodelledRequirement unmodelled_field(const Pod& pod);

// An index that finds the modelling gaps of the pods of one snapshot. The snapshot must outlive it.
class UnmodelledIndex {
 public:
  explicit UnmodelledIndex(const Snapshot& snapshot);

  [[nodiscard]] Unmodelled of(const Pod& pod) const;
  // Returns the blocker of a pod that may not count as fitting, because a requirement that is not modelled
  // could keep it off any node. Returns null for other pods.
  [[nodiscard]] PodBlockerPtr blocker_of(const Pod& pod) const;

 private:
  [[nodiscard]] bool is_in_tree(const Pod& pod, const ClaimUse& use) const;

  const Snapshot& snapshot_;
  absl::flat_hash_map<std::string, bool> is_in_tree_by_claim_;  // by namespace/name
  bool may_reach_attachment_limit_;
};

}  // namespace kubestow::workload
