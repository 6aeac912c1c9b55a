#include "advise/common_edits.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/json_edits.h"
#include "manifest/pod_spec_json.h"

namespace kubestow::advise {

Edit set_in_hard_spread(const PodSpecLocation& where, const std::string& field, const Json& value,
                        const std::string& topology_key) {
  return edit_each(
      where, kSpreadPointer,
      fmt::format("set {}: {}{}", field, value.is_string() ? value.get<std::string>() : value.dump(),
                  topology_key.empty() ? "" : " in its spread constraint on " + topology_key),
      [=](Json& constraint) {
        if (constraint["whenUnsatisfiable"] != "DoNotSchedule" ||
            (!topology_key.empty() && constraint["topologyKey"] != topology_key))
          return;
        // nodeAffinityPolicy defaults to Honor, so adding the field would change the file and nothing else.
        if (field != "nodeAffinityPolicy" || constraint.contains(field)) constraint[field] = value;
        if (constraint["whenUnsatisfiable"] != "DoNotSchedule") constraint.erase("minDomains");
      });
}

Edit honor_taints(const PodSpecLocation& where, const std::string& topology_key) {
  return set_in_hard_spread(where, "nodeTaintsPolicy", "Honor", topology_key);
}

Edit honor_node_affinity(const PodSpecLocation& where, const std::string& topology_key) {
  return set_in_hard_spread(where, "nodeAffinityPolicy", "Honor", topology_key);
}

Edit count_per_revision(const PodTemplateRef& pod_template, const std::string& list, const char* what) {
  const std::string key =
      pod_template.set->controller == Controller::deployment ? pod_template.set->revision_label : "";
  return edit_each(pod_template.spec_location(), list,
                   fmt::format("make {} count each revision apart, with matchLabelKeys", what),
                   [key](Json& rule) {
                     if (key.empty() || !rule.contains("labelSelector")) return;
                     if (Json& keys = rule["matchLabelKeys"]; absl::c_find(keys, key) == keys.end())
                       keys.push_back(key);
                   });
}

Edit spread_per_revision(const PodTemplateRef& pod_template) {
  return count_per_revision(pod_template, kSpreadPointer, "the spread");
}

Edit let_old_pods_go_first(const PodTemplateRef& pod_template, bool without_surge) {
  const bool applies = !pod_template.set->paths.rolling_update.empty() &&
                       pod_template.set->update.type == UpdateStrategy::Type::rolling;
  const bool daemon = pod_template.set->controller == Controller::daemon_set;
  const bool has_unavailable =
      pod_template.set->update.max_unavailable.rounded_down(pod_template.set->wanted()) > 0;
  without_surge = without_surge || daemon;
  return {pod_template.workload,
          without_surge ? "set maxSurge: 0 and maxUnavailable: 1" : "set maxUnavailable: 1",
          [=, path = pod_template.set->paths.rolling_update,
           surges = pod_template.set->update.max_surge.value > 0](Json& object) {
            if (!applies || !surges || (has_unavailable && !without_surge)) return;
            Json& update = object[Json::json_pointer(path)];
            if (without_surge) update["maxSurge"] = 0;
            update["maxUnavailable"] = 1;
          },
          daemon                            ? "each node is without the pod for a moment during a rollout"
          : pod_template.set->wanted() == 1 ? "its only replica is down for a moment during a rollout"
                                            : "one replica fewer is available during a rollout"};
}

Edit spread_for_anti_affinity(const PodTemplateRef& pod_template, const CheckContext& context) {
  std::vector<std::pair<std::string, Json>> replacements;
  for (const StatedRule& rule : pod_template.rules) {
    // A term that also repels other workloads cannot be expressed as a spread constraint.
    if (rule.kind != StatedRule::Kind::anti_affinity || !rule.hard ||
        context.counted_by(rule) != std::vector{&pod_template})
      continue;
    Json constraint = spread_constraint(pod_template.set->revision_label, rule.topology_key, true,
                                        manifest::selector_json(rule.selector.value_or(Selector{})));
    if (pod_template.set->controller != Controller::deployment) constraint.erase("matchLabelKeys");
    replacements.emplace_back(rule.pointer, std::move(constraint));
  }
  return edit_pod_spec(
      pod_template.spec_location(), "use a spread constraint in place of the anti-affinity",
      [replacements](Json& spec) {
        for (auto each = replacements.rbegin(); each != replacements.rend(); ++each) {
          erase_and_prune(spec, Json::json_pointer(each->first));
          put_constraint(spec, each->second);
        }
      },
      "replicas share a domain once there are more of them than domains");
}

Edit select_own_pods(const PodTemplateRef& pod_template, const StatedRule& rule, std::string tradeoff) {
  return edit_pod_spec(
      pod_template.spec_location(), "select " + to_text(pod_template.own_selector()),
      [pointer = Json::json_pointer(rule.pointer),
       selector = manifest::selector_json(pod_template.own_selector())](Json& spec) {
        if (!selector.empty()) spec[pointer]["labelSelector"] = selector;
      },
      std::move(tradeoff));
}

Edit allow_one_eviction(const std::string& budget) {
  return {budget, "let the budget allow one eviction, with maxUnavailable: 1",
          [](Json& object) {
            object["spec"].erase("minAvailable");
            object["spec"]["maxUnavailable"] = 1;
          },
          "one replica may be down during a drain"};
}

}  // namespace kubestow::advise
