#include <fmt/format.h>

#include "advise/findings/kinds.h"
#include "capacity/karpenter/spread_domains.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_domain_of_other_pool(CheckContext& context) {
  std::vector<Finding> findings;
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.set == nullptr || pod_template.example->is_daemon() ||
        !context.is_asked(pod_template.workload))
      continue;
    const PodSpec& spec = *pod_template.example->spec;
    const std::optional<capacity::ForeignDomain> domain =
        capacity::find_foreign_domain(spec, context.baseline().catalog(), context.snapshot());
    if (!domain || context.most_replicas(pod_template) <= domain->most_replicas) continue;
    const std::string& key = spec.spread[domain->constraint].topology_key;
    findings.push_back(
        {pod_template.workload, pod_template.source_of(PlacementField::spread, domain->constraint),
         fmt::format("Karpenter counts {} in the spread on {}, because NodePool {} has it, but the pods "
                     "cannot run there",
                     domain->value, key, domain->pool),
         fmt::format(
             "It launches nodes for only {}. The others stay pending unless existing nodes have room.",
             counted(domain->most_replicas, "replica")),
         fmt::format("Add a required node affinity on {} that leaves {} out.", key, domain->value)});
  }
  return findings;
}

}  // namespace

const FindingKind kDomainOfOtherPool = {"domain-of-other-pool", Severity::warning,
                                        "Karpenter counts a spread domain that the pods cannot use",
                                        find_domain_of_other_pool};

}  // namespace kubestow::advise
