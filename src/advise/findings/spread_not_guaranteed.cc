#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_spread_not_guaranteed(CheckContext& context) {
  std::vector<Finding> findings;
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (!pod_template.is_replicated() || !pod_template.written().host_ports().empty()) continue;
    const StatedRule* preference = nullptr;
    bool guaranteed = false;
    for (const StatedRule& rule : pod_template.rules) {
      if (!rule.separates() || !absl::c_linear_search(context.counted_by(rule), &pod_template)) continue;
      guaranteed = guaranteed || rule.hard;
      if (preference == nullptr) preference = &rule;
    }
    const bool spreads_by_default =
        pod_template.written().spread.empty() && pod_template.example->controller_selector;
    if (guaranteed || (preference == nullptr && !spreads_by_default)) continue;
    findings.push_back(
        {pod_template.workload,
         preference != nullptr ? preference->source : pod_template.source_of_spreading(),
         fmt::format("only {} keeps its {} replicas apart",
                     preference != nullptr                        ? "a preferred " + preference->description()
                     : pod_template.example->spec->spread.empty() ? "the scheduler's default scoring"
                                                                  : "the namespace's default spread",
                     pod_template.set->wanted()),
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
