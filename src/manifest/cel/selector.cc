#include "manifest/cel/selector.h"

#include <absl/algorithm/container.h>

#include "manifest/cel/values.h"

namespace kubestow::manifest::cel {
namespace {

// Evaluates expressions for one device.
class Evaluator {
 public:
  explicit Evaluator(const Device& device) : device_(device) {}

  // The variables in scope, as a list that leads from the innermost outward.
  struct Scope {
    std::string_view name;
    const Expression* value;
    const Scope* outer;
    mutable std::optional<Datum> cached;
    mutable std::optional<EvaluationError> error;
  };

  [[nodiscard]] Datum evaluate(const Expression& expression, const Scope* scope) const {
    const std::vector<Expression>& operands = expression.operands;
    switch (expression.kind) {
      case Expression::Kind::literal:
        return std::visit([](const auto& value) { return Datum(value); }, expression.literal);
      case Expression::Kind::variable:
        return variable(expression.name, scope);
      case Expression::Kind::any:
      case Expression::Kind::all:
        return connect(operands, expression.kind == Expression::Kind::any, scope);
      case Expression::Kind::conditional:
        return evaluate(operands[as<bool>(evaluate(operands[0], scope)) ? 1 : 2], scope);
      case Expression::Kind::bind: {
        const Scope inner{expression.name, operands.data(), scope};
        return evaluate(operands[1], &inner);
      }
      default:
        break;
    }
    std::vector<Datum> values;
    values.reserve(operands.size());
    for (const Expression& operand : operands) values.push_back(evaluate(operand, scope));
    return combine(expression, std::move(values));
  }

 private:
  // A bound variable is evaluated when it is first used, and only once.
  [[nodiscard]] Datum variable(std::string_view name, const Scope* scope) const {
    while (scope != nullptr && scope->name != name) scope = scope->outer;
    if (scope == nullptr) return DeviceView{};
    if (scope->error) throw EvaluationError(*scope->error);
    try {
      if (!scope->cached) scope->cached = evaluate(*scope->value, scope->outer);
    } catch (const EvaluationError& error) {
      scope->error = error;
      throw;
    }
    return *scope->cached;
  }

  // An operand that decides the result wins over an error in another, whichever comes first.
  [[nodiscard]] bool connect(const std::vector<Expression>& operands, bool deciding,
                             const Scope* scope) const {
    std::optional<EvaluationError> first_error;
    for (const Expression& operand : operands) {
      try {
        if (as<bool>(evaluate(operand, scope)) == deciding) return deciding;
      } catch (const EvaluationError& error) {
        if (!first_error) first_error = error;
      }
    }
    if (first_error) throw EvaluationError(*first_error);
    return !deciding;
  }

  // An unknown domain reads as an empty map, although it is not `in` its parent.
  [[nodiscard]] std::optional<Datum> look_up(const DeviceView& view, const std::string& key,
                                             bool tests_presence) const {
    using Level = DeviceView::Level;
    if (view.level == Level::device) {
      if (key == "driver") return Datum(device_.driver);
      if (key == "allowMultipleAllocations") return Datum(device_.is_shareable);
      if (key != "attributes" && key != "capacity") return std::nullopt;
      return Datum(DeviceView{key == "attributes" ? Level::attributes : Level::capacity});
    }
    if (!view.domain) {
      const auto is_in_domain = [&](const auto& entry) { return entry.first.starts_with(key + "/"); };
      const bool exists = view.level == Level::attributes ? absl::c_any_of(device_.attributes, is_in_domain)
                                                          : absl::c_any_of(device_.capacity, is_in_domain);
      return exists || !tests_presence ? std::optional<Datum>(DeviceView{view.level, key}) : std::nullopt;
    }
    const std::string name = *view.domain + "/" + key;
    if (view.level == Level::capacity)
      return device_.capacity.contains(name) ? std::optional<Datum>(device_.capacity.value_or(name))
                                             : std::nullopt;
    const DeviceAttribute* attribute = device_.attributes.find(name);
    if (attribute == nullptr) return std::nullopt;
    return std::visit([](const auto& value) { return Datum(value); }, *attribute);
  }

  static Collection collection(std::vector<Datum> items, bool is_optional) {
    if (absl::c_any_of(items, [](const Datum& item) { return std::holds_alternative<Collection>(item); }))
      throw EvaluationError();
    return {std::make_shared<const std::vector<Datum>>(std::move(items)), is_optional};
  }

  // Selecting from an optional value gives another optional value.
  [[nodiscard]] Datum select(const Datum& map, const std::string& key, bool is_optional) const {
    if (const auto* optional = std::get_if<Collection>(&map); optional != nullptr && optional->is_optional)
      return optional->items->empty() ? map : select(optional->items->front(), key, true);
    const std::optional<Datum> found = look_up(as<DeviceView>(map), key, false);
    if (is_optional) return collection(found ? std::vector{*found} : std::vector<Datum>{}, true);
    if (!found) throw EvaluationError("no such key: " + key);
    return *found;
  }

  [[nodiscard]] Datum combine(const Expression& expression, std::vector<Datum> values) const {
    if (expression.kind == Expression::Kind::list) return collection(std::move(values), false);
    if (expression.kind == Expression::Kind::has)
      return look_up(as<DeviceView>(values[0]), as<std::string>(values[1]), true).has_value();
    if (expression.kind != Expression::Kind::call)
      return select(values[0], as<std::string>(values[1]),
                    expression.kind == Expression::Kind::select_optional);
    if (expression.name == "in" && std::holds_alternative<DeviceView>(values[1]))
      return look_up(as<DeviceView>(values[1]), as<std::string>(values[0]), true).has_value();
    return apply_call(expression.name, values);
  }

  const Device& device_;
};

class CompiledSelector final : public DeviceSelector {
 public:
  explicit CompiledSelector(Expression expression) : expression_(std::move(expression)) {}

  [[nodiscard]] Result evaluate(const Device& device) const override {
    try {
      return as<bool>(Evaluator(device).evaluate(expression_, nullptr));
    } catch (const EvaluationError& error) {
      return std::string(error.what());
    }
  }

 private:
  Expression expression_;
};

}  // namespace

std::shared_ptr<const DeviceSelector> compile_selector(std::string_view text) {
  return std::make_shared<const CompiledSelector>(parse(text));
}

}  // namespace kubestow::manifest::cel
