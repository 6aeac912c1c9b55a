#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advise/edit.h"
#include "simulate/verdict.h"

namespace kubestow::advise {

enum class Severity : std::uint8_t { note, warning, error };
std::string_view name_of(Severity severity);

struct Finding {
  std::string workload;
  Source source;
  std::string message;  // with the evidence
  std::string consequence;
  std::string advice;
  std::optional<simulate::Verdict> verdict;  // a run that shows it

  // The edits that aim at it, the most faithful to the author first. `fix` tries them in this order.
  std::vector<Edit> edits;
  // The PodDisruptionBudgets that it is about, as Kind/namespace/name. An annotation on one of them silences
  // it.
  std::vector<std::string> budgets;
  // The unknown field that it is about. Excerpts leave that field's value out, as it may be a secret.
  std::string unknown_field;

  std::optional<Severity> severity;  // check() fills in the code's usual one
  std::string_view code;
};

class CheckContext;

// One kind of finding. Each has a file in findings/.
struct FindingKind {
  std::string_view code;
  Severity severity;
  std::string_view summary;
  std::vector<Finding> (*find)(CheckContext&);

  // Why no edit can help, where that is certain. Otherwise `fix` says that the finding takes a choice of the
  // user's.
  std::string_view why_no_edit;
  // It is about where pods run now. It says nothing about an edit, and may go only once a fix is rolled out.
  bool is_about_running_pods = false;
  // It can be caused by the rules of another workload's running pods, and go when those are replaced.
  bool may_come_from_others = false;
  // Its fix takes a rule off the pods of other workloads, which can cure a finding of theirs.
  bool fix_frees_others = false;
};

}  // namespace kubestow::advise
