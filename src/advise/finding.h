#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

  // What `fix` starts from.
  struct Lead {
    std::string set_name;
    std::string pointer;      // of the rule or value, below the pod's spec
    std::string replacement;  // for a value that is wrong
    Labels missing_labels;    // which the pods would need for the rule to count them
    std::string avoided;      // the selector of an anti-affinity term that matches nothing
    std::optional<FieldFault> fault;
    std::vector<std::string> budgets;  // as Kind/namespace/name
    int stuck_pods = 0;
  } lead;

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
};

}  // namespace kubestow::advise
