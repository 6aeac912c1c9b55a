#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_nodepool_allows_no_type(CheckContext& context) {
  std::vector<Finding> findings;
  for (const capacity::Group& group : context.baseline().catalog().groups) {
    if (!group.fault) continue;
    findings.push_back({"NodePool/" + group.name, group.fault->source,
                        "it allows no node: " + group.fault->cause,
                        "Karpenter launches nothing from it, so the pods that need it stay pending.",
                        "Check the spelling of the values, or widen the requirement."});
  }
  return findings;
}

}  // namespace

const FindingKind kNodepoolAllowsNoType = {"nodepool-allows-no-type", Severity::error,
                                           "A NodePool's requirements rule out every node",
                                           find_nodepool_allows_no_type};

}  // namespace kubestow::advise
