#include "manifest/policies.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "manifest/pods.h"

namespace kubestow::manifest {
namespace {

// A policy that names the container takes the place of the one for "*".
Value policy_of_container(Value policies, std::string_view name) {
  std::optional<Value> found;
  for (const Value policy : policies["containerPolicies"].items()) {
    const std::string_view named = policy["containerName"].text();
    if (named == name || (named == "*" && !found)) found = policy;
  }
  return found.value_or(policies[""]);
}

bool covers_pod_creation(Value rule) {
  const auto lists = [&](const char* field, std::initializer_list<std::string_view> wanted) {
    return absl::c_any_of(rule[field].strings(),
                          [&](const std::string& each) { return absl::c_linear_search(wanted, each); });
  };
  return lists("operations", {"CREATE", "*"}) && lists("apiGroups", {"", "*"}) &&
         lists("apiVersions", {"v1", "*"}) && lists("resources", {"pods", "pods/*", "*", "*/*"}) &&
         rule["scope"].text() != "Cluster";
}

}  // namespace

Quota read_quota(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  spec.warn_of_unknown_fields({"hard", "scopes", "scopeSelector"}, warnings);
  Quota quota{
      metadata.ns, metadata.name,  read_resources(spec["hard"]), read_resources(object["status"]["used"]),
      {},          metadata.source};
  for (const std::string& scope : spec["scopes"].strings())
    quota.scopes.requirements.push_back({scope, Operator::exists, {}});
  for (const Value scope : spec["scopeSelector"]["matchExpressions"].items())
    quota.scopes.requirements.push_back(read_requirement(scope, "scopeName", false, warnings));
  if (quota.hard.contains("count/replicasets.apps"))
    warnings.add(metadata.source, "a quota on ReplicaSets is not modelled, and could hold up a rollout");
  return quota;
}

PriorityClass read_priority_class(Value object, const Metadata& metadata) {
  return {metadata.name, object["value"].integer(std::numeric_limits<int>::min()).value_or(0),
          object["globalDefault"].boolean(),
          object["preemptionPolicy"].choice<bool>(
              {{"", true}, {"PreemptLowerPriority", true}, {"Never", false}})};
}

RuntimeClass read_runtime_class(Value object, const Metadata& metadata, Warnings& warnings) {
  return {metadata.name, read_pod_resources(object["overhead"]["podFixed"]),
          read_labels(object["scheduling"]["nodeSelector"]),
          read_tolerations(object["scheduling"]["tolerations"], warnings)};
}

LimitRange read_limit_range(Value object, const Metadata& metadata, Warnings& warnings) {
  static const SortedMap<LimitBounds::Type> kTypes = {{"Container", LimitBounds::Type::container},
                                                      {"Pod", LimitBounds::Type::pod},
                                                      {"PersistentVolumeClaim", LimitBounds::Type::claim}};
  LimitRange range{metadata.ns, metadata.name};
  for (const Value item : object["spec"]["limits"].items()) {
    item.warn_of_unknown_fields({"type", "min", "max", "default", "defaultRequest", "maxLimitRequestRatio"},
                                warnings);
    const LimitBounds::Type* type = kTypes.find(item["type"].text());
    if (type == nullptr) {
      // The API server accepts any type that has a domain, and leaves it to others.
      if (item["type"].text().find('/') != std::string_view::npos) continue;
      item["type"].fail_expecting("Container, Pod or PersistentVolumeClaim");
    }
    const auto read = *type == LimitBounds::Type::claim ? read_resources : read_pod_resources;
    const LimitBounds& bounds = range.bounds.emplace_back(
        LimitBounds{*type, read(item["min"]), read(item["max"]), read(item["maxLimitRequestRatio"])});
    if (*type != LimitBounds::Type::container) continue;
    ResourceList limits = read(item["default"]);
    limits.fill_gaps_from(bounds.max);
    ResourceList requests = read(item["defaultRequest"]);
    requests.fill_gaps_from(limits);
    requests.fill_gaps_from(bounds.min);
    range.limits.override_with(limits);
    range.requests.override_with(requests);
  }
  return range;
}

Labels read_namespace_node_selector(Value object, Warnings& warnings) {
  const Value annotation = object["metadata"]["annotations"]["scheduler.alpha.kubernetes.io/node-selector"];
  const std::vector<std::string> pairs = absl::StrSplit(annotation.string(), ',', absl::SkipWhitespace());
  Labels selector;
  for (const std::string& pair : pairs) {
    std::vector<std::string> parts = absl::StrSplit(pair, '=');
    if (parts.size() != 2) {
      warnings.add(annotation.source(),
                   "this node selector is not a list of KEY=VALUE, and is left out; a cluster that obeys it "
                   "refuses every pod of the namespace");
      return {};
    }
    for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
    selector.set(parts[0], parts[1]);
  }
  return selector;
}

VerticalAutoscaler read_vertical_autoscaler(Value object, const Metadata& metadata) {
  const Value spec = object["spec"];
  VerticalAutoscaler autoscaler{spec["targetRef"]["kind"].string() + "/" + metadata.ns + "/" +
                                spec["targetRef"]["name"].string()};
  // YAML reads an unquoted Off as false.
  const auto is_off = [](Value mode) { return mode && (mode.scalar() == "Off" || mode.scalar() == "false"); };
  if (is_off(spec["updatePolicy"]["updateMode"])) return autoscaler;
  for (const Value item : object["status"]["recommendation"]["containerRecommendations"].items()) {
    const Value policy = policy_of_container(spec["resourcePolicy"], item["containerName"].text());
    if (is_off(policy["mode"])) continue;
    Recommendation& recommendation = autoscaler.recommendations.emplace_back(Recommendation{
        item["containerName"].string(), {}, policy["controlledValues"].text() != "RequestsOnly"});
    const ResourceList least = read_pod_resources(policy["minAllowed"]);
    const ResourceList most = read_pod_resources(policy["maxAllowed"]);
    const Value controlled = policy["controlledResources"];
    for (const auto& [name, target] : read_pod_resources(item["target"])) {
      if (controlled && !absl::c_linear_search(controlled.strings(), name)) continue;
      const Quantity raised = std::max(target, least.value_or(name));
      recommendation.requests.set(name, std::min(raised, most.value_or(name, raised)));
    }
  }
  return autoscaler;
}

WebhookConfiguration read_webhook_configuration(Value object, const Metadata& metadata, Warnings& warnings) {
  WebhookConfiguration configuration{.stored = metadata.stored};
  for (const Value item : object["webhooks"].items()) {
    const Value service = item["clientConfig"]["service"];
    const bool fails_closed =
        item["failurePolicy"].choice<bool>({{"", true}, {"Fail", true}, {"Ignore", false}});
    if (!fails_closed || !service ||
        !absl::c_linear_search(item["rules"].map_items(covers_pod_creation), true))
      continue;
    configuration.webhooks.push_back({item["name"].string(), service["namespace"].string(),
                                      service["name"].string(),
                                      read_selector(item["namespaceSelector"], warnings).value_or(Selector{}),
                                      read_selector(item["objectSelector"], warnings).value_or(Selector{}),
                                      !item["matchConditions"].items().empty(), item.source()});
  }
  return configuration;
}

DryRun read_dry_run(Value object, Warnings& warnings) {
  const Value pod = object["pod"];
  if (!pod) return {.refusal = object["refusal"].required_string()};
  PodTemplate admitted = read_pod_template(pod["metadata"], pod["spec"], warnings);
  return {std::move(admitted.labels), std::move(admitted.spec), std::move(admitted.node_name)};
}

}  // namespace kubestow::manifest
