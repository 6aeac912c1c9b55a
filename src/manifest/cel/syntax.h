#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The part of the Common Expression Language that device selectors are written in.
namespace kubestow::manifest::cel {

// A node of an expression's syntax tree.
struct Expression {
  enum class Kind : std::uint8_t {
    literal,
    variable,
    list,
    // The operands of these three are a map and a key.
    select,
    select_optional,
    has,
    any,  // ||
    all,  // &&
    conditional,
    bind,  // cel.bind(): `name` stands for the first operand within the second
    call,  // a function, a method with its receiver first, or any other operator
  };

  Kind kind{};
  std::string name;
  std::variant<bool, std::int64_t, std::string> literal;
  std::vector<Expression> operands;
  int height = 1;
};

// The error for an expression that is invalid, past a limit, or outside the supported set.
class UnsupportedExpression : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws UnsupportedExpression. The result has only variables that are bound, and calls that is_known_call()
// accepts.
Expression parse(std::string_view text);

// Whether the evaluator has a function with this name and number of operands. A method's name begins with a
// dot.
bool is_known_call(std::string_view name, std::size_t operands);

}  // namespace kubestow::manifest::cel
