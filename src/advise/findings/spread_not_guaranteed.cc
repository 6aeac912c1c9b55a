#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_spread_not_guaranteed(Inspection& inspection) {
  std::vector<Finding> findings;
  for (const Subject& subject : inspection.subjects()) {
    if (!subject.is_replicated() || !subject.written().host_ports().empty()) continue;
    const StatedRule* preference = nullptr;
    bool guaranteed = false;
    for (const StatedRule& rule : subject.rules) {
      if (!rule.separates() || !absl::c_linear_search(inspection.counted_by(rule), &subject)) continue;
      guaranteed = guaranteed || rule.hard;
      if (preference == nullptr) preference = &rule;
    }
    const bool spreads_by_default = subject.written().spread.empty() && subject.example->controller_selector;
    if (guaranteed || (preference == nullptr && !spreads_by_default)) continue;
    findings.push_back(
        {subject.workload, preference != nullptr ? preference->source : subject.example->source,
         fmt::format("only {} keeps its {} replicas apart",
                     preference != nullptr                   ? "a preferred " + preference->description()
                     : subject.example->spec->spread.empty() ? "the scheduler's default scoring"
                                                             : "the namespace's default spread",
                     subject.set->wanted()),
         "They land together when other zones are full or score less, and stay so.",
         "If that must not happen, kubestow fix --spread NAME --strict makes the zone rule hard."});
  }
  return findings;
}

}  // namespace

const FindingKind kSpreadNotGuaranteed = {"spread-not-guaranteed", Severity::note,
                                          "Only preferences keep the replicas apart",
                                          find_spread_not_guaranteed};

}  // namespace kubestow::advise
