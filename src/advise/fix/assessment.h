#pragma once

#include <map>
#include <set>

#include "advise/check.h"
#include "advise/fix/edited_input.h"
#include "simulate/scenario.h"

namespace kubestow::advise {

// What `check` and the explorer say about some workloads of one snapshot. Each part is worked out on first
// use.
class Assessment {
 public:
  Assessment(Snapshot snapshot, std::set<std::string> workloads, simulate::Effort effort);
  Assessment(const Assessment&) = delete;
  Assessment& operator=(const Assessment&) = delete;

  const std::vector<Finding>& findings();
  // Returns how many findings with this code the workload has.
  int count(const std::string& workload, std::string_view code);
  // Describes each verdict that is decided both here and in `before`, and is worse here. That covers
  // rollouts, the loss of each zone and, under a budget, a drain of every node in turn.
  std::vector<std::string> verdicts_worse_than(Assessment& before);

 private:
  // A kind of disruption, and for an outage its zone.
  using Event = std::pair<simulate::Disruption, std::string>;

  [[nodiscard]] std::vector<Event> events() const;
  const std::vector<simulate::Verdict>& verdicts(const Event& event);

  Snapshot snapshot_;
  std::set<std::string> workloads_;
  CheckContext context_;
  std::optional<std::vector<Finding>> findings_;
  std::map<std::string_view, std::vector<Finding>> findings_by_code_;
  std::map<Event, std::vector<simulate::Verdict>> verdicts_;
};

}  // namespace kubestow::advise
