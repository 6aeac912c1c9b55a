#include <fmt/format.h>

#include "manifest/operators/operators.h"

namespace kubestow::manifest {
namespace {

// Argo keeps the new revision off the nodes of the stable one. A term against every other revision has the
// same effect.
void add_anti_affinity_to_stable(Value settings, PodSet& set) {
  const Value preferred = settings["preferredDuringSchedulingIgnoredDuringExecution"];
  if (!preferred && !settings["requiredDuringSchedulingIgnoredDuringExecution"]) return;
  Selector selector = set.selector;
  selector.requirements.push_back({set.revision_label, Operator::exists, {}});
  set.pod.spec.affinity.push_back({.anti = true,
                                   .weight = preferred ? preferred["weight"].required_integer(1, 100) : 0,
                                   .topology_key = std::string(label::kHostname),
                                   .selector = std::move(selector),
                                   .mismatch_label_keys = {set.revision_label},
                                   .is_from_operator = true});
}

}  // namespace

void amend_rollout(Value object, Workload& workload, Warnings& warnings) {
  const Value spec = object["spec"];
  PodSet& set = workload.sets.at(0);
  if (const Value ref = spec["workloadRef"])
    set.template_ref = {.workload = fmt::format("{}/{}/{}", ref["kind"].required_string(), workload.ns,
                                                ref["name"].required_string()),
                        .scales_it_down = ref["scaleDown"] && ref["scaleDown"].text() != "never"};
  const Value blue_green = spec["strategy"]["blueGreen"];
  const Value canary = spec["strategy"]["canary"];
  add_anti_affinity_to_stable((blue_green ? blue_green : canary)["antiAffinity"], set);
  if (!blue_green && !canary["trafficRouting"]) return;
  // The stable pods serve the traffic until all the new ones are ready, whatever maxSurge says.
  const bool shrinks_in_steps = canary["dynamicStableScale"].boolean();
  set.update = {.max_surge = {100, true},
                .max_unavailable = {0},
                .keeps_old_pods = !shrinks_in_steps,
                .line = (blue_green ? blue_green : canary["trafficRouting"]).line()};
  set.paths.rolling_update.clear();
  if (shrinks_in_steps)
    warnings.add(
        canary["dynamicStableScale"].source(),
        workload.full_name() +
            " is judged as if an old pod went for each new one that is ready; its steps may need more room");
}

}  // namespace kubestow::manifest
