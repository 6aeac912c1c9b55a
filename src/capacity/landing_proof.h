#pragma once

#include <optional>
#include <span>

#include "capacity/cluster_fork.h"

// The proof that the replacements for a node's pods all get a node, whichever nodes the scheduler picks for
// them.
//
// The pods are evicted in a given order, and each eviction waits until the previous replacement is bound. A
// replacement can then lose a node only to the replacements before it. The proof has two parts.
//
// The first counts. A node is lost to the replacement only if enough earlier ones land on it: one that
// conflicts with it there, or as many as it takes to use up a resource. Each earlier replacement lands on one
// node, so if taking all its nodes needs more of them than there are, one node is left. An earlier
// replacement that shares a rule with it over a wider domain, such as a zone, is put into each domain in
// turn, and the count is repeated.
//
// Where counting does not suffice, the second part tries every node that the scheduler could pick for the
// next replacement, and goes on from each.
namespace kubestow::capacity {

// One eviction. `replacement` is unbound, and may be the evicted pod itself if that has never run.
struct Eviction {
  PodId pod;
  PodId replacement;
};

// Returns the index of an eviction whose replacement is not proved to get a node with an address, or nothing
// if all are. The node must be cordoned or tainted already. The fork is left unchanged.
std::optional<std::size_t> find_unproved_landing(const ClusterFork& fork,
                                                 std::span<const Eviction> evictions);

}  // namespace kubestow::capacity
