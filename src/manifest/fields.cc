#include "manifest/fields.h"

#include <absl/strings/numbers.h>
#include <absl/time/time.h>

namespace kubestow::manifest {
namespace {

TaintEffect read_effect(Value effect) {
  return effect.choice<TaintEffect>({{"NoSchedule", TaintEffect::no_schedule},
                                     {"PreferNoSchedule", TaintEffect::prefer_no_schedule},
                                     {"NoExecute", TaintEffect::no_execute}});
}

}  // namespace

Metadata metadata_of(Value object, const std::string& default_namespace, std::uint32_t input_order) {
  const Value fields = object["metadata"];
  Metadata metadata;
  metadata.input_order = input_order;
  metadata.source = object.source();
  const std::string prefix = fields["generateName"].string();
  metadata.name = fields["name"] || prefix.empty() ? fields["name"].required_string()
                                                   : prefix + std::to_string(input_order);
  metadata.ns = fields["namespace"].string();
  if (metadata.ns.empty()) metadata.ns = default_namespace;
  metadata.owner = read_controller(fields["ownerReferences"]);
  metadata.created = read_time(fields["creationTimestamp"]);
  metadata.deleting = static_cast<bool>(fields["deletionTimestamp"]);
  metadata.uid = fields["uid"].scalar();
  metadata.stored = !metadata.uid.empty() && metadata.created;
  return metadata;
}

Labels read_labels(Value map) {
  Labels labels;
  for (const Value field : map.fields()) labels.set(field.key(), field.string());
  return labels;
}

OwnerRef read_controller(Value owner_references) {
  OwnerRef first;
  for (const Value reference : owner_references.items()) {
    OwnerRef owner{reference["kind"].required_string(), reference["name"].required_string()};
    if (reference["controller"].boolean()) return owner;
    // Hand-written references often leave the flag out.
    if (!first && !reference["controller"]) first = std::move(owner);
  }
  return first;
}

std::optional<std::int64_t> read_time(Value time) {
  if (!time) return std::nullopt;
  absl::Time parsed;
  if (!absl::ParseTime(absl::RFC3339_full, time.string(), &parsed, nullptr)) {
    time.reject_expecting("a time such as 2026-01-31T12:00:00Z");
  }
  return absl::ToUnixSeconds(parsed);
}

Quantity read_quantity(Value quantity) {
  if (!quantity) return {};
  const bool scalar = quantity.type() == ValueType::text || quantity.type() == ValueType::number;
  const std::optional<Quantity> parsed = scalar ? Quantity::parse(quantity.scalar()) : std::nullopt;
  if (!parsed) quantity.reject_expecting("a quantity such as 250m, 2 or 512Mi");
  if (parsed && *parsed < Quantity()) quantity.reject("must not be negative");
  return parsed.value_or(Quantity());
}

ResourceList read_resources(Value map) {
  ResourceList resources;
  for (const Value field : map.fields()) resources.set(field.key(), read_quantity(field));
  return resources;
}

std::optional<CountOrPercent> read_count_or_percent(Value value) {
  if (!value) return std::nullopt;
  if (value.type() != ValueType::text) {
    const int count = value.required_integer(0);
    return value.is_rejected() ? std::nullopt : std::optional(CountOrPercent{count});
  }
  const std::string text = value.string();
  constexpr int kLargestPercent = 100'000;
  int percent = 0;
  if (!text.ends_with('%') || !absl::SimpleAtoi(text.substr(0, text.size() - 1), &percent) || percent < 0 ||
      percent > kLargestPercent) {
    value.reject_expecting("a number without quotes, or a percentage such as 25%");
    return std::nullopt;
  }
  return CountOrPercent{percent, true};
}

Requirement read_requirement(Value expression, std::string_view key_field, bool on_nodes,
                             Warnings& warnings) {
  expression.warn_of_unknown_fields({key_field, "operator", "values"}, warnings);
  const Value values = expression["values"];
  Requirement requirement{expression[key_field].required_string(),
                          expression["operator"].choice<Operator>({{"In", Operator::in},
                                                                   {"NotIn", Operator::not_in},
                                                                   {"Exists", Operator::exists},
                                                                   {"DoesNotExist", Operator::does_not_exist},
                                                                   {"Gt", Operator::greater_than},
                                                                   {"Lt", Operator::less_than}}),
                          values.strings()};
  if (expression["operator"].is_rejected()) return {requirement.key, Operator::not_in, {}};
  switch (requirement.op) {
    case Operator::in:
    case Operator::not_in:
      if (requirement.values.empty()) values.reject("In and NotIn need at least one value");
      break;
    case Operator::exists:
    case Operator::does_not_exist:
      if (!requirement.values.empty()) values.reject("Exists and DoesNotExist take no values");
      break;
    case Operator::greater_than:
    case Operator::less_than:
      if (!on_nodes) expression["operator"].reject("Gt and Lt work only in node affinity");
      if (requirement.values.size() != 1) values.reject("Gt and Lt take exactly one value");
      if (values.is_rejected()) requirement.op = Operator::exists;
  }
  return requirement;
}

std::optional<Selector> read_selector(Value selector, Warnings& warnings) {
  if (!selector) return std::nullopt;
  selector.warn_of_unknown_fields({"matchLabels", "matchExpressions"}, warnings);
  Selector result = Selector::of(read_labels(selector["matchLabels"]));
  for (const Value expression : selector["matchExpressions"].items()) {
    result.requirements.push_back(read_requirement(expression, "key", false, warnings));
  }
  return result;
}

NodeSelectorTerm read_node_selector_term(Value term, Warnings& warnings) {
  term.warn_of_unknown_fields({"matchExpressions", "matchFields"}, warnings);
  NodeSelectorTerm result;
  for (const Value expression : term["matchExpressions"].items()) {
    result.labels.requirements.push_back(read_requirement(expression, "key", true, warnings));
  }
  for (const Value expression : term["matchFields"].items()) {
    const Requirement& field = result.name.emplace_back(read_requirement(expression, "key", false, warnings));
    if (field.key != "metadata.name") expression["key"].reject_expecting("metadata.name");
    if (field.values.size() != 1) expression["values"].reject("matchFields takes exactly one value");
  }
  return result;
}

std::optional<NodeSelector> read_node_selector(Value selector, Warnings& warnings) {
  if (!selector) return std::nullopt;
  const Value terms = selector["nodeSelectorTerms"];
  if (terms.items().empty()) terms.reject("at least one term is required");
  return NodeSelector{terms.map_items([&](Value term) { return read_node_selector_term(term, warnings); })};
}

std::vector<Taint> read_taints(Value list, Warnings& warnings) {
  return list.map_items([&](Value taint) {
    taint.warn_of_unknown_fields({"key", "value", "effect", "timeAdded"}, warnings);
    return Taint{taint["key"].required_string(), taint["value"].string(), read_effect(taint["effect"])};
  });
}

std::vector<Toleration> read_tolerations(Value list, Warnings& warnings) {
  return list.map_items([&](Value item) {
    item.warn_of_unknown_fields({"key", "operator", "value", "effect", "tolerationSeconds"}, warnings);
    Toleration toleration;
    toleration.key = item["key"].string();
    if (item["operator"].choice<bool>({{"", true}, {"Equal", true}, {"Exists", false}})) {
      if (toleration.key.empty()) item["operator"].reject("must be Exists when the key is empty");
      toleration.value = item["value"].string();
    } else if (!item["value"].text().empty()) {
      item["value"].reject("must be empty when the operator is Exists");
    }
    if (!item["effect"].text().empty()) toleration.effect = read_effect(item["effect"]);
    toleration.expires = item["tolerationSeconds"].big_integer().has_value();
    return toleration;
  });
}

std::optional<Value> find_condition(Value status, std::string_view type) {
  for (const Value condition : status["conditions"].items()) {
    if (condition["type"].text() == type) return condition;
  }
  return std::nullopt;
}

std::optional<Value> true_condition(Value status, std::string_view type) {
  const std::optional<Value> condition = find_condition(status, type);
  return condition && (*condition)["status"].text() == "True" ? condition : std::nullopt;
}

}  // namespace kubestow::manifest
