#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "advise/finding.h"
#include "advise/fix/edited_input.h"
#include "manifest/rewrite.h"
#include "simulate/effort.h"

namespace kubestow::advise {

// All that is changed in one object for one workload.
struct Fix {
  std::string workload;
  std::string object;  // the workload or a budget, as Kind/namespace/name
  Source source;
  std::vector<std::string> codes;
  std::vector<std::string> steps;
  std::vector<std::string> tradeoffs;
  Json before;
  Json after;
  std::string blocker;  // why its file cannot be edited; empty if it can

  [[nodiscard]] std::string summary() const;
  [[nodiscard]] Json patch() const { return Json::diff(before, after); }
};

struct Unfixed {
  Finding finding;
  std::string reason;
};

struct Fixes {
  std::vector<Fix> fixes;
  std::vector<Unfixed> unfixed;  // errors and warnings
  std::map<std::string, manifest::Rewrite> files;
  Warnings warnings;
};

struct FixOptions {
  std::function<bool(const std::string&)> is_asked;  // by workload; empty for all
  enum class Goal : std::uint8_t { cure_findings, spread, spread_strictly } goal = Goal::cure_findings;
  simulate::Effort effort;
  std::function<void(double)> on_progress;
};

// Writes nothing. Throws InputError if a workload that is to be spread cannot be.
Fixes find_fixes(const manifest::Loader& loader, EditedInput& input, const FixOptions& options);

}  // namespace kubestow::advise
