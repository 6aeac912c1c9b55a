#pragma once

#include <map>
#include <string>
#include <vector>

#include "capacity/catalog.h"

namespace kubestow::capacity {

// The entries of Cluster Autoscaler's status ConfigMap, by the group that each is about.
struct GroupReports {
  std::map<GroupId, std::vector<const ReportedGroup*>> by_group;
  bool is_complete = false;  // whether there is a status, and every entry that has nodes is accounted for

  // Returns the zones of a GKE pool, which include those where it has no node at present.
  [[nodiscard]] std::vector<std::string> zones_of(GroupId group) const;
};

// The status has only the cloud's names for the groups, so they are matched by name and through the nodes.
GroupReports match_reported_groups(const Catalog& catalog, const Snapshot& snapshot, Warnings& warnings);

// Gives the groups the reported bounds, where no NodeGroup states them. If the reports are complete, the
// groups that they lack are not autoscaled, and keep their size. The catalog must have all its offerings.
void apply_reported_limits(const GroupReports& reports, Catalog& catalog, const Snapshot& snapshot);

}  // namespace kubestow::capacity
