#pragma once

#include "advise/check.h"
#include "workload/assumed_cluster.h"

namespace kubestow::advise {

// A verdict that differs between the two sides of a change.
struct ChangedVerdict {
  std::string workload;
  std::string scenario;  // "rollout", a lost zone, or "all" for a drain of every node in turn
  simulate::Property property{};
  simulate::Size size{};
  simulate::Holds before{};
  simulate::Holds after{};

  [[nodiscard]] bool is_worse() const { return after > before; }
};

// The cluster once a side's templates are rolled out and the nodes that its pods need are added.
struct SideTotals {
  int pending_pods = 0;
  int nodes = 0;
  capacity::Cost cost = 0;
};

// The result of `kubestow diff`.
struct Difference {
  std::vector<Finding> new_findings;  // these include a finding that has become more severe
  std::vector<Finding> resolved_findings;
  std::vector<ChangedVerdict> changed_verdicts;  // the worse ones first
  SideTotals before;
  SideTotals after;
  bool has_assumed_nodes = false;
  Warnings warnings;
};

// The options of `kubestow diff`.
struct DiffOptions {
  workload::AssumedClusterOptions assumed;
  simulate::Effort effort;
  std::function<void(double)> on_progress;
  std::set<std::string> common_files;  // the names of the files over which both sides are laid
};

// Compares two inputs as they are written, before workload::prepare().
Difference compare(const Snapshot& before, const Snapshot& after, const DiffOptions& options);

}  // namespace kubestow::advise
