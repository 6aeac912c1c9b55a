#include "manifest/karpenter.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include "manifest/node_classes.h"

namespace kubestow::manifest {
namespace {

PoolRequirement read_pool_requirement(Value item, Warnings& warnings) {
  item.warn_of_unknown_fields({"key", "operator", "values", "minValues"}, warnings);
  // The number is what must be added to the bound to make it exclusive.
  const auto [op, to_exclusive] =
      item["operator"].choice<std::pair<Operator, int>>({{"In", {Operator::in, 0}},
                                                         {"NotIn", {Operator::not_in, 0}},
                                                         {"Exists", {Operator::exists, 0}},
                                                         {"DoesNotExist", {Operator::does_not_exist, 0}},
                                                         {"Gt", {Operator::greater_than, 0}},
                                                         {"Gte", {Operator::greater_than, -1}},
                                                         {"Lt", {Operator::less_than, 0}},
                                                         {"Lte", {Operator::less_than, 1}}});
  const Value values = item["values"];
  PoolRequirement requirement{{item["key"].required_string(), op, values.strings()},
                              static_cast<std::size_t>(item["minValues"].integer(1, 50).value_or(0)),
                              item.source()};
  if (requirement.key == label::kHostname) item["key"].fail("a NodePool may not set the hostname");
  if (op == Operator::in && requirement.values.empty()) values.fail("In needs at least one value");
  if (op == Operator::in && requirement.values.size() < requirement.min_values)
    item["minValues"].fail("is more than the number of values");
  if (op == Operator::greater_than || op == Operator::less_than) {
    int bound = 0;
    if (requirement.values.size() != 1 || !absl::SimpleAtoi(requirement.values[0], &bound) || bound < 0)
      values.fail("Gt, Gte, Lt and Lte take exactly one whole number");
    requirement.values = {std::to_string(std::int64_t{bound} + to_exclusive)};
  }
  return requirement;
}

std::int64_t read_seconds(Value value, const char* expected) {
  absl::Duration duration;
  if (!absl::ParseDuration(value.scalar(), &duration) || duration < absl::ZeroDuration())
    value.fail_expecting(expected);
  return absl::ToInt64Seconds(duration);
}

PoolBudget read_pool_budget(Value item, Warnings& warnings) {
  item.warn_of_unknown_fields({"nodes", "reasons", "schedule", "duration"}, warnings);
  PoolBudget budget;
  if (const Value nodes = item["nodes"]) {
    std::string text = nodes.scalar();
    budget.nodes.percent = text.ends_with('%');
    if (budget.nodes.percent) text.pop_back();
    if (!absl::SimpleAtoi(text, &budget.nodes.value) || budget.nodes.value < 0 ||
        (budget.nodes.percent && budget.nodes.value > 100))
      nodes.fail_expecting("a number of nodes, or a percentage such as 10%");
  }
  budget.reasons = item["reasons"].map_items([](Value reason) {
    return reason.choice<std::string>(
        {{"Empty", "Empty"}, {"Drifted", "Drifted"}, {"Underutilized", "Underutilized"}});
  });
  if (!item["schedule"] && !item["duration"]) return budget;
  budget.schedule_text = item["schedule"].required_string();
  budget.schedule = CronSchedule::parse(budget.schedule_text);
  if (!budget.schedule) item["schedule"].fail_expecting("a cron schedule such as \"0 9 * * mon-fri\"");
  budget.duration = read_seconds(item["duration"], "a duration such as 8h");
  return budget;
}

void read_pool_disruption(Value disruption, NodePool& pool, Warnings& warnings) {
  using enum ConsolidationPolicy;
  // `expireAfter` and `WhenUnderutilized` are from v1beta1.
  disruption.warn_of_unknown_fields({"consolidationPolicy", "consolidateAfter", "budgets", "expireAfter"},
                                    warnings);
  pool.consolidation = disruption["consolidationPolicy"].choice<ConsolidationPolicy>(
      {{"", when_empty_or_underutilized},
       {"WhenEmpty", when_empty},
       {"WhenEmptyOrUnderutilized", when_empty_or_underutilized},
       {"WhenUnderutilized", when_empty_or_underutilized},
       {"Balanced", balanced}});
  const Value after = disruption["consolidateAfter"];
  pool.never_consolidates = after.scalar() == "Never";
  if (after && !pool.never_consolidates) read_seconds(after, "a duration such as 5m, or Never");
  pool.budgets =
      disruption["budgets"].map_items([&](Value item) { return read_pool_budget(item, warnings); });
  if (!disruption["budgets"]) pool.budgets.emplace_back();
}

// A reference of v1beta1 may have only a name. The pool's labels then tell its cloud.
void read_class_reference(Value reference, NodePool& pool) {
  if (!reference) reference.fail_expecting("the group, kind and name of a node class");
  pool.class_name = reference["name"].required_string();
  pool.class_kind = reference["kind"].string();
  if (pool.class_kind.empty()) {
    const bool is_azure = absl::c_any_of(pool.requirements, [](const Requirement& each) {
      return each.key.starts_with("karpenter.azure.com/");
    });
    pool.class_kind = is_azure ? "AKSNodeClass" : "EC2NodeClass";
  }
  const std::string group = reference["group"].string();
  pool.provider = node_class_provider(group, pool.class_kind);
  if (!group.empty()) pool.class_label = group + "/" + absl::AsciiStrToLower(pool.class_kind);
}

}  // namespace

NodePool read_node_pool(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  const Value node_spec = spec["template"]["spec"];
  spec.warn_of_unknown_fields({"template", "disruption", "limits", "weight", "replicas"}, warnings);
  spec["template"].warn_of_unknown_fields({"metadata", "spec"}, warnings);
  node_spec.warn_of_unknown_fields(
      {"nodeClassRef", "requirements", "taints", "startupTaints", "expireAfter", "terminationGracePeriod"},
      warnings);
  NodePool pool{.name = metadata.name,
                .labels = read_labels(spec["template"]["metadata"]["labels"]),
                .requirements = node_spec["requirements"].map_items(
                    [&](Value item) { return read_pool_requirement(item, warnings); }),
                .taints = read_taints(node_spec["taints"], warnings),
                .startup_taints = read_taints(node_spec["startupTaints"], warnings),
                .weight = spec["weight"].integer(1, 100).value_or(0),
                .limits = read_resources(spec["limits"]),
                .has_termination_grace = static_cast<bool>(node_spec["terminationGracePeriod"]),
                .is_static = spec["replicas"].integer().has_value(),
                .trouble = read_karpenter_trouble(object, metadata),
                .source = metadata.source};
  constexpr std::size_t kMostRequirements = 100;
  if (pool.requirements.size() > kMostRequirements) node_spec["requirements"].fail("has more than 100 items");
  read_class_reference(node_spec["nodeClassRef"], pool);
  read_pool_disruption(spec["disruption"], pool, warnings);
  return pool;
}

NodeClaim read_node_claim(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  const Value status = object["status"];
  NodeClaim claim{.node = {.name = metadata.name,
                           .labels = read_labels(object["metadata"]["labels"]),
                           .taints = read_taints(spec["taints"], warnings),
                           .allocatable = read_resources(status["allocatable"]),
                           .capacity = read_resources(status["capacity"]),
                           .deleting = metadata.deleting,
                           .provider_id = status["providerID"].string(),
                           .created = metadata.created.value_or(0),
                           .source = metadata.source},
                  .node_name = status["nodeName"].string(),
                  .startup_taints = read_taints(spec["startupTaints"], warnings)};
  if (find_condition(status, "Initialized"))
    claim.is_initialized = true_condition(status, "Initialized").has_value();
  // Until a claim is launched, all that is sure of its node is that it holds what was planned for it.
  if (claim.node.allocatable.empty()) claim.node.allocatable = read_resources(spec["resources"]["requests"]);
  for (const Value item : spec["requirements"].items()) {
    const PoolRequirement requirement = read_pool_requirement(item, warnings);
    // The pods that it was planned for accept any of the values, so the first stands in for them all.
    if (requirement.op == Operator::in && !requirement.values.empty() &&
        (requirement.values.size() == 1 || requirement.key != label::kInstanceType))
      claim.node.labels.set_if_absent(requirement.key, requirement.values[0]);
  }
  claim.node.labels.set_if_absent(label::kOs, "linux");
  if (const std::optional<Value> launched = find_condition(status, "Launched");
      launched && (*launched)["status"].scalar() != "True" &&
      (*launched)["reason"].text() != "AwaitingReconciliation")
    claim.launch_failure = (*launched)["reason"].string();
  return claim;
}

}  // namespace kubestow::manifest
