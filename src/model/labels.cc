#include "model/labels.h"

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>

namespace kubestow::inline model {

bool Requirement::accepts(const std::string* value) const {
  switch (op) {
    case Operator::in:
      return value != nullptr && absl::c_linear_search(values, *value);
    case Operator::not_in:
      return value == nullptr || !absl::c_linear_search(values, *value);
    case Operator::exists:
      return value != nullptr;
    case Operator::does_not_exist:
      return value == nullptr;
    case Operator::greater_than:
    case Operator::less_than:
      break;
  }
  std::int64_t actual = 0;
  std::int64_t bound = 0;
  if (value == nullptr || !absl::SimpleAtoi(*value, &actual) || !absl::SimpleAtoi(values.front(), &bound)) {
    return false;
  }
  return op == Operator::greater_than ? actual > bound : actual < bound;
}

Selector Selector::of(const Labels& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) selector.require(key, Operator::in, value);
  return selector;
}

bool Selector::matches(const Labels& labels) const {
  return absl::c_all_of(requirements, [&](const Requirement& r) { return r.accepts(labels.find(r.key)); });
}

void Selector::require(std::string_view key, Operator op, const std::string& value) {
  requirements.push_back({std::string(key), op, {value}});
}

void Selector::require_all(const Selector& other) {
  for (const Requirement& requirement : other.requirements) {
    if (!absl::c_linear_search(requirements, requirement)) requirements.push_back(requirement);
  }
}

NodeSelector NodeSelector::named(const std::string& node_name) {
  return {{{{}, {{"metadata.name", Operator::in, {node_name}}}}}};
}

bool NodeSelector::matches(const std::string& node_name, const Labels& labels) const {
  return absl::c_any_of(terms, [&](const NodeSelectorTerm& term) {
    return !(term.labels.empty() && term.name.empty()) && term.labels.matches(labels) &&
           absl::c_all_of(term.name, [&](const Requirement& r) { return r.accepts(&node_name); });
  });
}

}  // namespace kubestow::inline model
