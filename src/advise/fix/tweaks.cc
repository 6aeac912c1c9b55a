#include "advise/fix/tweaks.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/fix/json_edits.h"

namespace kubestow::advise {
namespace {

using Pointer = Json::json_pointer;

constexpr const char* kSpread = "topologySpreadConstraints";
constexpr const char* kRequiredAntiAffinity =
    "/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";

// For edits below the pod's spec.
Tweak on_pod_spec(const PodTemplateRef& pod_template, std::string summary, std::function<void(Json&)> edit,
                  std::string price = "") {
  return {pod_template.workload, std::move(summary),
          [pointer = Pointer(pod_template.set->paths.pod_spec), edit = std::move(edit)](Json& object) {
            edit(object[pointer]);
          },
          std::move(price)};
}

Tweak on_each(const PodTemplateRef& pod_template, const std::string& list, std::string summary,
              std::function<void(Json&)> edit) {
  return on_pod_spec(pod_template, std::move(summary),
                     [pointer = Pointer(list), edit = std::move(edit)](Json& spec) {
                       if (spec.contains(pointer) && spec[pointer].is_array())
                         absl::c_for_each(spec[pointer], edit);
                     });
}

Tweak on_hard_constraints(const PodTemplateRef& pod_template, const char* field, const char* value,
                          bool is_default) {
  return on_each(
      pod_template, std::string("/") + kSpread, fmt::format("set {}: {}", field, value),
      [=](Json& constraint) {
        if (constraint["whenUnsatisfiable"] == "DoNotSchedule" && (!is_default || constraint.contains(field)))
          constraint[field] = value;
      });
}

Tweak honor_taints(const PodTemplateRef& pod_template) {
  return on_hard_constraints(pod_template, "nodeTaintsPolicy", "Honor", false);
}

Tweak per_revision(const PodTemplateRef& pod_template, const std::string& list, const char* what) {
  const std::string key =
      pod_template.set->controller == Controller::deployment ? pod_template.set->revision_label : "";
  return on_each(pod_template, list,
                 fmt::format("make {} count each revision apart, with matchLabelKeys", what),
                 [key](Json& rule) {
                   if (key.empty() || !rule.contains("labelSelector")) return;
                   if (Json& keys = rule["matchLabelKeys"]; absl::c_find(keys, key) == keys.end())
                     keys.push_back(key);
                 });
}

Tweak spread_per_revision(const PodTemplateRef& pod_template) {
  return per_revision(pod_template, std::string("/") + kSpread, "the spread");
}

Tweak let_old_pods_go_first(const PodTemplateRef& pod_template, bool without_surge) {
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
            Json& update = object[Pointer(path)];
            if (without_surge) update["maxSurge"] = 0;
            update["maxUnavailable"] = 1;
          },
          daemon                            ? "each node is without the pod for a moment during a rollout"
          : pod_template.set->wanted() == 1 ? "its only replica is down for a moment during a rollout"
                                            : "one replica fewer is available during a rollout"};
}

void put_constraint(Json& spec, const Json& constraint) {
  Json& list = spec[kSpread];
  if (!list.is_array()) list = Json::array();
  Json kept = Json::array();
  bool placed = false;
  for (Json& each : list) {
    if (each["topologyKey"] != constraint["topologyKey"]) {
      kept.push_back(each);
    } else if (!std::exchange(placed, true)) {
      kept.push_back(constraint);
    }
  }
  if (!placed) kept.push_back(constraint);
  list = std::move(kept);
}

Tweak spread_for_anti_affinity(const PodTemplateRef& pod_template, const CheckContext& context) {
  std::vector<std::pair<std::string, Json>> replacements;
  for (const StatedRule& rule : pod_template.rules) {
    // A term that also repels other workloads says more than a constraint can.
    if (rule.kind != StatedRule::Kind::anti_affinity || !rule.hard ||
        context.counted_by(rule) != std::vector{&pod_template})
      continue;
    Json constraint = spread_constraint(pod_template.set->revision_label, rule.topology_key, true,
                                        selector_json(rule.selector.value_or(Selector{})));
    if (pod_template.set->controller != Controller::deployment) constraint.erase("matchLabelKeys");
    replacements.emplace_back(rule.pointer, std::move(constraint));
  }
  return on_pod_spec(
      pod_template, "use a spread constraint in place of the anti-affinity",
      [replacements](Json& spec) {
        for (auto each = replacements.rbegin(); each != replacements.rend(); ++each) {
          erase_and_prune(spec, Pointer(each->first));
          put_constraint(spec, each->second);
        }
      },
      "replicas share a domain once there are more of them than domains");
}

// The old pods' rule closes their domains, so one of them must be able to go although others are pending
// already.
Tweak with_room_to_roll(Tweak tweak, const PodTemplateRef& pod_template, int pending) {
  const std::string& path = pod_template.set->paths.rolling_update;
  const bool applies = !path.empty() && pod_template.set->update.type == UpdateStrategy::Type::rolling;
  tweak.summary += fmt::format(", with maxUnavailable: {}", pending + 1);
  tweak.price +=
      "; maxUnavailable need only be so high for this rollout, in which the scheduler may wait five minutes "
      "at each step";
  tweak.apply = [=, first = tweak.apply](Json& object) {
    const Json before = object;
    if (applies) first(object);
    if (object != before) object[Pointer(path)]["maxUnavailable"] = pending + 1;
  };
  return tweak;
}

Tweak select_own_pods(const PodTemplateRef& pod_template, const Finding& finding) {
  const std::string& avoided = finding.lead.avoided;
  return on_pod_spec(
      pod_template, "select " + to_text(pod_template.own_selector()),
      [rule = finding.lead.pointer, selector = selector_json(pod_template.own_selector())](Json& spec) {
        if (!selector.empty()) spec[Pointer(rule)]["labelSelector"] = selector;
      },
      avoided.empty() ? ""
                      : "it no longer avoids " + avoided +
                            "; if such pods run elsewhere, give them with -f and keep the rule");
}

// Only "m" is surely a slip for "Mi". A bare number may lack any unit.
Tweak correct_unit(const PodTemplateRef& pod_template, const Finding::Lead& lead) {
  return on_pod_spec(pod_template, "write Mi for m", [pointer = Pointer(lead.pointer)](Json& spec) {
    if (pointer.back() == "cpu" || !spec.contains(pointer) || !spec[pointer].is_string()) return;
    if (auto& text = spec[pointer].get_ref<std::string&>(); text.ends_with('m'))
      text.replace(text.size() - 1, 1, "Mi");
  });
}

// A label can also put pods behind a Service.
bool would_join_a_service(const PodTemplateRef& pod_template, const Labels& added, const Snapshot& snapshot) {
  Labels labels = *pod_template.example->labels;
  labels.fill_gaps_from(added);
  return absl::c_any_of(snapshot.services, [&](const Service& service) {
    return service.ns == pod_template.example->ns && service.selector.matches(labels) &&
           !service.selector.matches(*pod_template.example->labels);
  });
}

Tweak label_the_pods(const PodTemplateRef& pod_template, const Labels& labels) {
  return {pod_template.workload, "give the pods the label " + to_text(Selector::of(labels)),
          [labels, path = pod_template.set->paths.pod_metadata](Json& object) {
            for (const auto& [key, value] : labels) object[Pointer(path)]["labels"][key] = value;
          }};
}

Tweak respell_field(const FieldFault& fault) {
  return {fault.object, fmt::format("write {} for {}", fault.spelling, fault.field),
          [fault](Json& object) { rename_field(object, fault.parent, fault.field, fault.spelling); }};
}

Tweak move_field_home(const PodTemplateRef& pod_template, const FieldFault& fault) {
  return {pod_template.workload, fmt::format("move {} to where it belongs", fault.field),
          [fault, spec = pod_template.set->paths.pod_spec](Json& object) {
            if (fault.place_in_pod_spec)
              move_field(object, fault.parent, fault.field, Pointer(spec + *fault.place_in_pod_spec));
          }};
}

std::vector<Tweak> budget_tweaks(const Finding& finding, const CheckContext& context) {
  const std::vector<std::string>& budgets = finding.lead.budgets;
  if (budgets.size() == 1) {
    return {{budgets[0], "let the budget allow one eviction, with maxUnavailable: 1",
             [](Json& budget) {
               budget["spec"].erase("minAvailable");
               budget["spec"]["maxUnavailable"] = 1;
             },
             "one replica may be down during a drain"}};
  }
  // Only its name tells whom a budget was meant for.
  std::vector<Tweak> tweaks;
  for (const std::string& budget : budgets) {
    const PodTemplateRef* meant = nullptr;
    for (const PodTemplateRef& pod_template : context.templates()) {
      if (pod_template.set == nullptr ||
          !budget.starts_with(
              fmt::format("PodDisruptionBudget/{}/{}", pod_template.owner->ns, pod_template.owner->name)))
        continue;
      if (meant == nullptr || pod_template.owner->name.size() > meant->owner->name.size())
        meant = &pod_template;
    }
    if (meant == nullptr || meant->workload == finding.workload) continue;
    tweaks.push_back({budget, "narrow the budget to " + meant->workload,
                      [selector = selector_json(meant->set->selector)](Json& object) {
                        object["spec"]["selector"] = selector;
                      }});
  }
  return tweaks;
}

}  // namespace

std::vector<Tweak> tweaks_for(const Finding& finding, const CheckContext& context) {
  if (finding.lead.fault && !finding.lead.fault->spelling.empty())
    return {respell_field(*finding.lead.fault)};
  if (!finding.lead.budgets.empty()) return budget_tweaks(finding, context);
  std::vector<Tweak> tweaks;
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.workload != finding.workload || pod_template.set == nullptr ||
        (!finding.lead.set_name.empty() && finding.lead.set_name != pod_template.set->name))
      continue;
    const Finding::Lead& lead = finding.lead;
    if (lead.fault) {
      tweaks.push_back(move_field_home(pod_template, *lead.fault));
    } else if (finding.code == "suspicious-quantity") {
      tweaks.push_back(correct_unit(pod_template, lead));
    } else if (!lead.replacement.empty()) {
      tweaks.push_back(on_pod_spec(pod_template, "write " + lead.replacement, [lead](Json& spec) {
        if (spec.contains(Pointer(lead.pointer))) spec[Pointer(lead.pointer)] = lead.replacement;
      }));
    } else if (finding.code.starts_with("selector-")) {
      if (!lead.missing_labels.empty() &&
          !would_join_a_service(pod_template, lead.missing_labels, context.snapshot()))
        tweaks.push_back(label_the_pods(pod_template, lead.missing_labels));
      tweaks.push_back(select_own_pods(pod_template, finding));
    } else if (finding.code == "rollout-skew") {
      tweaks.push_back(spread_per_revision(pod_template));
    } else if (finding.code == "rollout-deadlock") {
      tweaks.insert(tweaks.end(),
                    {spread_per_revision(pod_template), honor_taints(pod_template),
                     per_revision(pod_template, kRequiredAntiAffinity, "the anti-affinity"),
                     let_old_pods_go_first(pod_template, false), let_old_pods_go_first(pod_template, true),
                     spread_for_anti_affinity(pod_template, context)});
    } else if (finding.code == "unschedulable" || finding.code == "unusable-domain") {
      tweaks.insert(tweaks.end(), {honor_taints(pod_template),
                                   on_hard_constraints(pod_template, "nodeAffinityPolicy", "Honor", true),
                                   spread_for_anti_affinity(pod_template, context)});
      if (lead.stuck_pods > 0)
        tweaks.push_back(with_room_to_roll(tweaks.back(), pod_template, lead.stuck_pods));
    }
  }
  return tweaks;
}

std::vector<Tweak> companions_for(const PodTemplateRef& pod_template) {
  if (pod_template.set == nullptr) return {};
  return {honor_taints(pod_template), spread_per_revision(pod_template),
          let_old_pods_go_first(pod_template, false)};
}

std::vector<Tweak> default_spreads(const PodTemplateRef& pod_template, bool strict, bool has_zones) {
  const Json selector = selector_json(pod_template.own_selector());
  std::string price = strict ? "replicas stay pending while a zone is full" : "";
  for (const SpreadConstraint& constraint : pod_template.written().spread) {
    if (strict && constraint.min_domains > 1 && constraint.topology_key == label::kZone)
      price += ", and its minDomains goes";
    if (constraint.hard &&
        (constraint.topology_key == label::kHostname || (constraint.topology_key == label::kZone && !strict)))
      price += fmt::format("{}its constraint on {} becomes a preference", price.empty() ? "" : ", and ",
                           constraint.topology_key);
  }
  const auto with = [&](const Json& by_zone) {
    return on_pod_spec(
        pod_template,
        strict ? "require each revision to spread over zones, and prefer separate nodes"
               : "prefer separate zones and nodes for each revision",
        [has_zones, by_zone,
         by_host = spread_constraint(pod_template.set->revision_label, label::kHostname, false, selector)](
            Json& spec) {
          // A node that lacks one key gets no score from any of the constraints.
          if (has_zones) put_constraint(spec, by_zone);
          put_constraint(spec, by_host);
        },
        price);
  };
  const Json plain = spread_constraint(pod_template.set->revision_label, label::kZone, strict, selector);
  if (!strict) return {with(plain)};
  Json honoring = plain;
  honoring["nodeTaintsPolicy"] = "Honor";
  return {with(honoring), with(plain)};
}

std::string why_no_edit(const Finding& finding) {
  if (finding.code == "unschedulable") return "no edit that keeps its rules makes room; " + finding.advice;
  if (finding.code == "replicas-colocated") return "no edit moves running pods; " + finding.advice;
  return fmt::format("{}. That takes a choice of yours. {}", finding.message, finding.advice);
}

}  // namespace kubestow::advise
