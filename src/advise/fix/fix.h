#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "advise/finding.h"
#include "advise/fix/edited_input.h"
#include "manifest/rewrite.h"
#include "simulate/effort.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::advise {

// All the edits that `fix` adopts for one object, on behalf of one workload.
struct Fix {
  std::string workload;
  std::string object;  // the workload or a budget, as Kind/namespace/name
  Source source;
  std::vector<std::string> codes;      // the codes of the findings that the fix cures
  std::vector<std::string> steps;      // the summaries of the edits
  std::vector<std::string> tradeoffs;  // what the edits give up, and what they make worse
  Json before;                         // empty if the fix adds the object
  Json after;
  std::string blocker;  // why the object's file cannot be edited; empty if it can

  [[nodiscard]] std::string summary() const;
  // Returns the change as a JSON Patch (RFC 6902).
  [[nodiscard]] Json patch() const { return Json::diff(before, after); }
};

// A finding that `fix` could not cure, and the reason.
struct Unfixed {
  Finding finding;
  std::string reason;
};

// The result of `kubestow fix`.
struct Fixes {
  std::vector<Fix> fixes;
  std::vector<Unfixed> unfixed;                    // errors and warnings only, as notes are never fixed
  std::map<std::string, manifest::Rewrite> files;  // the rewritten text of each file that has a fix, by path
  Warnings warnings;
};

// The options of `kubestow fix`.
struct FixOptions {
  // Selects the workloads to fix, by Kind/namespace/name. An empty function selects all.
  std::function<bool(const std::string&)> is_asked;
  // `spread` is `fix --spread`, `spread_strictly` adds `--strict`, and `upgrade` is `fix --upgrade`.
  enum class Goal : std::uint8_t {
    cure_findings,
    spread,
    spread_strictly,
    upgrade
  } goal = Goal::cure_findings;
  simulate::Effort effort;
  std::function<void(double)> on_progress;
  simulate::UpgradeSettings upgrade;
};

// Finds and validates the fixes, and computes the new text of their files without writing it. Throws
// InputError if the goal is to spread, and no selected workload has replicas and a pod template.
Fixes find_fixes(const manifest::Loader& loader, EditedInput& input, const FixOptions& options);

}  // namespace kubestow::advise
