#pragma once

#include "operate/autoscale/node_group_manager.h"

namespace kubestow::operate {

// Writes Cluster Autoscaler's status ConfigMap, in the YAML form that it has from version 1.30, for the
// dashboards and tools that read it.
class StatusReport {
 public:
  StatusReport(LeaderTerm& term, const NodeGroupManager& node_groups)
      : term_(term), node_groups_(node_groups) {}

  // `unneeded` names the candidates for removal. A failure to write is logged, and does not stop the scan.
  void write(const AutoscalerSnapshot& scan, const std::vector<std::string>& unneeded);

 private:
  // Adds the status and the two times to one section. `key` identifies the section from scan to scan.
  Json condition(const std::string& key, const std::string& status, Json fields);
  Json describe_group(const GroupStatus& group, int candidates, std::int64_t now);

  LeaderTerm& term_;
  const NodeGroupManager& node_groups_;
  std::map<std::string, std::pair<std::string, std::string>> transitions_;  // each status, and since when
  std::string last_failure_;
};

}  // namespace kubestow::operate
