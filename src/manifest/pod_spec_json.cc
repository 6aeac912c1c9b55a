#include "manifest/pod_spec_json.h"

#include <fmt/format.h>

#include <array>

#include "manifest/json_reader.h"
#include "manifest/pods.h"

namespace kubestow::manifest {
namespace {

constexpr const char* kRequiredField = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* kPreferredField = "preferredDuringSchedulingIgnoredDuringExecution";

Json requirement_json(const Requirement& requirement) {
  constexpr std::array kOperators = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
  Json json = {{"key", requirement.key}, {"operator", kOperators[static_cast<std::size_t>(requirement.op)]}};
  if (!requirement.values.empty()) json["values"] = requirement.values;
  return json;
}

Json node_term_json(const NodeSelectorTerm& term) {
  Json json = Json::object();
  for (const Requirement& each : term.labels.requirements)
    json["matchExpressions"].push_back(requirement_json(each));
  for (const Requirement& each : term.name) json["matchFields"].push_back(requirement_json(each));
  return json;
}

Json containers_json(const std::vector<Container>& containers) {
  Json list = Json::array();
  for (const Container& container : containers) {
    Json& json = list.emplace_back(Json{{"name", container.name}, {"image", container.image}});
    json["resources"] = {{"requests", resources_json(container.requests)},
                         {"limits", resources_json(container.limits)}};
    if (container.sidecar) json["restartPolicy"] = "Always";
    for (const HostPort& port : container.ports)
      json["ports"].push_back({{"hostPort", port.port}, {"protocol", port.protocol}, {"hostIP", port.ip}});
  }
  return list;
}

Json affinity_json(const PodSpec& spec) {
  Json json = Json::object();
  if (spec.node_affinity.required) {
    for (const NodeSelectorTerm& term : spec.node_affinity.required->terms)
      json["nodeAffinity"][kRequiredField]["nodeSelectorTerms"].push_back(node_term_json(term));
  }
  for (const PreferredNodes& preferred : spec.node_affinity.preferred)
    json["nodeAffinity"][kPreferredField].push_back(
        {{"weight", preferred.weight}, {"preference", node_term_json(preferred.nodes.terms.front())}});
  for (const AffinityTerm& term : spec.affinity) {
    Json written = {{"topologyKey", term.topology_key}, {"namespaces", term.namespaces}};
    if (term.selector) written["labelSelector"] = selector_json(*term.selector);
    if (term.namespace_selector) written["namespaceSelector"] = selector_json(*term.namespace_selector);
    Json& rules = json[term.anti ? "podAntiAffinity" : "podAffinity"];
    if (term.required()) {
      rules[kRequiredField].push_back(std::move(written));
    } else {
      rules[kPreferredField].push_back({{"weight", term.weight}, {"podAffinityTerm", std::move(written)}});
    }
  }
  return json;
}

Json constraint_json(const SpreadConstraint& constraint) {
  Json json = {{"topologyKey", constraint.topology_key},
               {"maxSkew", constraint.max_skew},
               {"whenUnsatisfiable", constraint.hard ? "DoNotSchedule" : "ScheduleAnyway"},
               {"nodeAffinityPolicy", constraint.honor_node_affinity ? "Honor" : "Ignore"},
               {"nodeTaintsPolicy", constraint.honor_taints ? "Honor" : "Ignore"}};
  if (constraint.selector) json["labelSelector"] = selector_json(*constraint.selector);
  if (constraint.hard) json["minDomains"] = constraint.min_domains;
  return json;
}

Json toleration_json(const Toleration& toleration) {
  constexpr std::array kEffects = {"NoSchedule", "PreferNoSchedule", "NoExecute"};
  Json json = {{"key", toleration.key}, {"operator", toleration.value ? "Equal" : "Exists"}};
  if (toleration.value) json["value"] = *toleration.value;
  if (toleration.effect) json["effect"] = kEffects[static_cast<std::size_t>(*toleration.effect)];
  // The model records that a toleration expires but not when, so any number will do.
  if (toleration.expires) json["tolerationSeconds"] = 0;
  return json;
}

PodSpec read_spec(const Json& json) {
  PodSpec spec;
  Warnings unused;
  std::string text = json_text(Json{{"spec", json}});
  read_json(text, nullptr,
            [&](Value pod) { spec = read_pod_template(pod["metadata"], pod["spec"], unused).spec; });
  return spec;
}

}  // namespace

Json resources_json(const ResourceList& resources) {
  Json json = Json::object();
  for (const auto& [name, quantity] : resources) json[name] = fmt::format("{}m", quantity.in_thousandths());
  return json;
}

Json node_selector_json(const NodeSelector& selector) {
  Json terms = Json::array();
  for (const NodeSelectorTerm& term : selector.terms) terms.push_back(node_term_json(term));
  return {{"nodeSelectorTerms", std::move(terms)}};
}

Json selector_json(const Selector& selector) {
  Json json = Json::object();
  for (const Requirement& requirement : selector.requirements) {
    // matchLabels can hold only one value for each key.
    const bool is_taken = json.contains("matchLabels") && json["matchLabels"].contains(requirement.key);
    if (requirement.op == Operator::in && requirement.values.size() == 1 && !is_taken) {
      json["matchLabels"][requirement.key] = requirement.values.front();
    } else {
      json["matchExpressions"].push_back(requirement_json(requirement));
    }
  }
  return json;
}

Json pod_spec_json(const PodSpec& spec) {
  Json json = {
      {"containers", containers_json(spec.containers)},
      {"initContainers", containers_json(spec.init_containers)},
      {"resources",
       {{"requests", resources_json(spec.pod_requests)}, {"limits", resources_json(spec.pod_limits)}}},
      {"overhead", resources_json(spec.overhead)},
      {"nodeSelector", Json::object()},
      {"affinity", affinity_json(spec)}};
  for (const auto& [key, value] : spec.node_selector) json["nodeSelector"][key] = value;
  for (const SpreadConstraint& each : spec.spread)
    json["topologySpreadConstraints"].push_back(constraint_json(each));
  for (const Toleration& each : spec.tolerations) json["tolerations"].push_back(toleration_json(each));
  if (spec.gated) json["schedulingGates"].push_back({{"name", "unknown"}});
  if (spec.priority) json["priority"] = *spec.priority;
  if (spec.may_preempt) json["preemptionPolicy"] = *spec.may_preempt ? "PreemptLowerPriority" : "Never";
  return json;
}

PodSpec with_json_changed(PodSpec spec, const std::function<void(Json&)>& change) {
  Json json = pod_spec_json(spec);
  change(json);
  PodSpec read = read_spec(json);
  spec.containers = std::move(read.containers);
  spec.init_containers = std::move(read.init_containers);
  spec.pod_requests = std::move(read.pod_requests);
  spec.pod_limits = std::move(read.pod_limits);
  spec.overhead = std::move(read.overhead);
  spec.node_selector = std::move(read.node_selector);
  spec.node_affinity = std::move(read.node_affinity);
  spec.affinity = std::move(read.affinity);
  spec.spread = std::move(read.spread);
  spec.tolerations = std::move(read.tolerations);
  spec.gated = read.gated;
  spec.priority = read.priority;
  spec.may_preempt = read.may_preempt;
  return spec;
}

}  // namespace kubestow::manifest
