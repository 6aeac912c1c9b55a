#include "advise/fix/upgrade_fixes.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/upgrade_remedies.h"
#include "manifest/pod_spec_json.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

// The budget goes into the workload's file, and states a namespace only if the workload does.
Json new_budget(const DisruptionBudget& budget, const Json& workload) {
  Json metadata = {{"name", budget.name}};
  if (workload["metadata"].contains("namespace")) metadata["namespace"] = budget.ns;
  return {{"apiVersion", "policy/v1"},
          {"kind", "PodDisruptionBudget"},
          {"metadata", std::move(metadata)},
          {"spec", {{"maxUnavailable", 1}, {"selector", manifest::selector_json(budget.selector.value())}}}};
}

// Returns the fixes that carry out the remedy, or none if a part of it cannot be written into a manifest.
std::vector<Fix> fixes_for(const UpgradeRemedy& remedy, EditedInput& input) {
  const Json* workload = input.object(remedy.workload);
  const bool has_own_size = workload != nullptr && workload->contains("/spec/template"_json_pointer) &&
                            absl::c_none_of(input.original().hpas, [&](const Hpa& each) {
                              return each.workload == remedy.workload;
                            });
  if (workload == nullptr || (remedy.replicas && !has_own_size)) return {};
  std::vector<Fix> fixes;
  const auto add = [&](const std::string& object, const Source& source, std::string step,
                       const Json& before) -> Json& {
    return fixes
        .emplace_back(
            Fix{remedy.workload, object, source, {}, {std::move(step)}, remedy.tradeoffs, before, before})
        .after;
  };
  if (remedy.replicas)
    add(remedy.workload, input.source_of(remedy.workload), fmt::format("run {} replicas", *remedy.replicas),
        *workload)["spec"]["replicas"] = *remedy.replicas;
  if (!remedy.budget) return fixes;
  const std::string name = remedy.budget->full_name();
  if (const Json* budget = input.object(name)) {
    const Edit edit = allow_one_eviction(name);
    edit.apply(add(name, input.source_of(name), edit.summary, *budget));
  } else {
    add(name, input.source_of(remedy.workload), "add it, with maxUnavailable: 1", Json::object()) =
        new_budget(*remedy.budget, *workload);
  }
  return fixes;
}

}  // namespace

Fixes upgrade_fixes(EditedInput& input, const FixOptions& options) {
  const simulate::Baseline baseline(input.original(), kUpgradeCatalog);
  simulate::ForecastOptions asked{
      .measures = false, .effort = options.effort, .on_progress = options.on_progress};
  if (options.is_asked)
    asked.is_asked = [&](const simulate::ReplicaGroup& group) { return options.is_asked(group.workload); };
  const simulate::Forecast forecast = simulate::forecast_upgrades(baseline, {}, options.upgrade, asked);
  Fixes result{.warnings = forecast.warnings};
  for (const UpgradeRemedy& remedy :
       advise_on_upgrade(baseline, forecast, options.upgrade, asked, forecast.verdicts.size()).remedies) {
    std::vector<Fix> fixes = fixes_for(remedy, input);
    if (fixes.empty())
      result.warnings.add({}, fmt::format("no manifest holds the remedy for {} in the upgrade of {}: {}",
                                          remedy.workload, remedy.group, remedy.summary));
    for (Fix& fix : fixes) {
      if (absl::c_none_of(result.fixes, [&](const Fix& other) { return other.object == fix.object; }))
        result.fixes.push_back(std::move(fix));
    }
  }
  const auto left = absl::c_count_if(forecast.verdicts, [&](const simulate::Verdict& verdict) {
    return verdict.holds > simulate::Holds::unknown &&
           absl::c_none_of(result.fixes, [&](const Fix& fix) { return fix.workload == verdict.workload; });
  });
  if (left > 0)
    result.warnings.add({}, fmt::format("no edit is shown to cure {}; `kubestow upgrade` lists them",
                                        counted(left, "bad verdict")));
  return result;
}

}  // namespace kubestow::advise
