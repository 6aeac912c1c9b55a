#pragma once

#include <span>

#include "schedule/device_ledger.h"

namespace kubestow::schedule {

// What kube-scheduler's allocator finds for the unallocated claims of one pod, on one node.
struct AllocationResult {
  enum class Outcome : std::uint8_t { allocated, impossible, timed_out, error };

  Outcome outcome = Outcome::impossible;
  std::vector<std::pair<DeviceClaimId, AllocationPtr>> allocations;
  int preference = 0;  // for each request with subrequests, 8 less the index of the one that is taken
  std::string error;   // kube-scheduler's words; an error on any node fails the pod on all
};

// Searches depth first, in the order of the claims, their requests, their subrequests and the devices, and
// returns the first whole solution. Every claim must have a spec, and every class that it names must exist.
AllocationResult allocate_devices(const DeviceLedger& ledger, std::span<const DeviceClaimId> claims,
                                  const Node& node, NodeId id);

// Returns kube-scheduler's words for the first class that the claim names and the input lacks, or an empty
// string.
std::string missing_device_class(const DeviceClaimSpec& spec, const Devices& devices);

}  // namespace kubestow::schedule
