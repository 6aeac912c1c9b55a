#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_field_dropped(CheckContext& context) {
  std::vector<Finding> findings;
  for (const FieldFault& fault : context.snapshot().warnings.faults()) {
    if (fault.is_dropped)
      findings.push_back(
          {.workload = fault.object,
           .source = fault.source,
           .message = fault.message,
           .consequence = "The API server accepts the object without a word, and the field does nothing.",
           .advice = "Do without it until the cluster has a version or a feature gate that knows it.",
           .rule = fault.message.substr(fault.message.find("drops"))});
  }
  return findings;
}

}  // namespace

const FindingKind kFieldDropped = {"field-dropped", Severity::warning,
                                   "The cluster's Kubernetes version drops a field", find_field_dropped};

}  // namespace kubestow::advise
