#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advise/edit.h"
#include "simulate/verdict.h"

namespace kubestow::advise {

// How serious a finding is, from the least to the most.
enum class Severity : std::uint8_t { note, warning, error };
std::string_view name_of(Severity severity);
// Returns the severity with this name, or `error` for any other text.
Severity severity_named(std::string_view name);

// One problem that `kubestow check` reports. docs/findings.md describes each kind.
struct Finding {
  // The object that the finding is about, usually a workload as Kind/namespace/name.
  std::string workload;
  Source source;
  std::string message;  // what was found, with the evidence
  std::string consequence;
  std::string advice;
  std::optional<simulate::Verdict> verdict;  // the verdict whose trace shows the problem, if there is one

  // The edits that might cure the finding, the most faithful to the author first. `fix` tries them in this
  // order.
  std::vector<Edit> edits;
  // The PodDisruptionBudgets that the finding is about, as Kind/namespace/name. An annotation on any of them
  // can silence the finding.
  std::vector<std::string> budgets;
  // The unknown field that the finding is about, if any. Excerpts leave that field's value out, as it may be
  // a secret.
  std::string unknown_field;

  // Tells the finding from others with the same code and workload, as "spread constraint on KEY" does. It
  // must stay the same when lines move or numbers change, as baselines and `diff` compare it.
  std::string rule;
  // True if the only harm is that replicas may end up together. It is then a note unless there can be two.
  bool is_about_separation = false;

  // A check sets the severity only to override that of its kind. check() fills in the default, and the code.
  std::optional<Severity> severity;
  std::string_view code;
};

class CheckContext;

// One kind of finding, with the function that looks for it. Each kind has a file in findings/.
struct FindingKind {
  std::string_view code;
  Severity severity;
  std::string_view summary;
  std::vector<Finding> (*find)(CheckContext&);

  // Why no edit can help, where that is certain. Otherwise `fix` says that the finding takes a choice of the
  // user's.
  std::string_view why_no_edit;
  // True if the finding is about where pods run now. Such a finding says nothing about an edit, and may go
  // only once a fix is rolled out.
  bool is_about_running_pods = false;
  // True if the rules of another workload's running pods can cause the finding, so that it can go when those
  // pods are replaced.
  bool may_come_from_others = false;
  // True if the fix stops a rule from applying to the pods of other workloads, which can cure their findings.
  bool fix_frees_others = false;
  // True if no edit for the finding makes a rule or a budget apply to further pods, or asks more of the
  // nodes.
  bool edits_stay_local = false;
};

}  // namespace kubestow::advise
