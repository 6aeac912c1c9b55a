#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "manifest/cel/syntax.h"
#include "model/limits.h"

namespace kubestow::manifest::cel {
namespace {

using SyntaxKind = Expression::Kind;

// A recursive-descent parser, with one method for each level of precedence.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Expression whole() {
    Expression expression = conditional();
    if (!peek().empty()) refuse_next();
    return expression;
  }

 private:
  static bool is_word_character(char letter) {
    return absl::ascii_isalnum(static_cast<unsigned char>(letter)) || letter == '_';
  }

  [[noreturn]] static void refuse(const std::string& cause) { throw UnsupportedExpression(cause); }
  [[noreturn]] void refuse_next() {
    refuse(peek().empty() ? "it ends too early" : fmt::format("\"{}\" is not supported there", peek()));
  }

  // Skips spaces and comments, and returns the next token. That of a string is only its opening quote.
  std::string_view peek() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n\f")));
      if (!rest_.starts_with("//")) break;
      rest_.remove_prefix(std::min(rest_.size(), rest_.find('\n')));
    }
    const auto word = static_cast<std::size_t>(absl::c_find_if_not(rest_, is_word_character) - rest_.begin());
    static constexpr std::array<std::string_view, 6> kPairs = {"||", "&&", "==", "!=", "<=", ">="};
    return rest_.substr(0, word > 0 ? word : absl::c_linear_search(kPairs, rest_.substr(0, 2)) ? 2 : 1);
  }

  bool take(std::string_view token) {
    if (peek() != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse_next();
  }

  std::string identifier() {
    const std::string_view token = peek();
    if (token.empty() || !is_word_character(token[0]) ||
        absl::ascii_isdigit(static_cast<unsigned char>(token[0])))
      refuse_next();
    take(token);
    return std::string(token);
  }

  static void check_depth(int depth) {
    if (depth > limit::kSelectorDepth)
      refuse(fmt::format("it is nested more than {} levels deep", limit::kSelectorDepth));
  }

  static Expression node(SyntaxKind kind, std::string name, std::vector<Expression> operands) {
    if (kind == SyntaxKind::call && !is_known_call(name, operands.size()))
      refuse(fmt::format("{}() is not supported", name));
    Expression result{.kind = kind, .name = std::move(name), .operands = std::move(operands)};
    for (const Expression& operand : result.operands)
      result.height = std::max(result.height, operand.height + 1);
    check_depth(result.height);
    return result;
  }

  template <typename... Operands>
  static std::vector<Expression> all_of(Operands... operands) {
    std::vector<Expression> all;
    (all.push_back(std::move(operands)), ...);
    return all;
  }

  Expression conditional() {
    check_depth(++depth_);
    Expression result = chain("||");
    if (take("?")) {
      Expression if_true = chain("||");
      expect(":");
      result =
          node(SyntaxKind::conditional, "", all_of(std::move(result), std::move(if_true), conditional()));
    }
    --depth_;
    return result;
  }

  // A run of || or of && becomes one node, so that a long one is not deep.
  Expression chain(std::string_view connective) {
    std::vector<Expression> operands;
    do {
      operands.push_back(connective == "||" ? chain("&&") : relation());
    } while (take(connective));
    if (operands.size() == 1) return std::move(operands[0]);
    return node(connective == "||" ? SyntaxKind::any : SyntaxKind::all, "", std::move(operands));
  }

  Expression relation() {
    static constexpr std::array<std::string_view, 7> kRelations = {"==", "!=", "<", "<=", ">", ">=", "in"};
    Expression left = unary();
    while (absl::c_linear_search(kRelations, peek())) {
      const std::string name(peek());
      take(name);
      left = node(SyntaxKind::call, name, all_of(std::move(left), unary()));
    }
    return left;
  }

  Expression unary() {
    const std::string name(peek());
    if (!take("!") && !take("-")) return member();
    check_depth(++depth_);
    Expression operand = unary();
    --depth_;
    return node(SyntaxKind::call, name, all_of(std::move(operand)));
  }

  std::vector<Expression> items_up_to(std::string_view end, std::vector<Expression> items = {}) {
    while (!take(end)) {
      items.push_back(conditional());
      if (peek() != end) expect(",");
    }
    return items;
  }

  Expression member() {
    Expression result = primary();
    for (bool is_index = false; (is_index = take("[")) || take(".");) {
      const SyntaxKind kind = take("?") ? SyntaxKind::select_optional : SyntaxKind::select;
      if (is_index) {
        result = node(kind, "", all_of(std::move(result), conditional()));
        expect("]");
      } else if (const std::string name = identifier(); kind == SyntaxKind::select && take("(")) {
        // The name is checked first, as a macro such as exists() has arguments that make no sense alone.
        if (!is_known_call("." + name, 1) && !is_known_call("." + name, 2))
          refuse(fmt::format(".{}() is not supported", name));
        result = node(SyntaxKind::call, "." + name, items_up_to(")", all_of(std::move(result))));
      } else {
        result = node(kind, "", all_of(std::move(result), Expression{.literal = name}));
      }
    }
    return result;
  }

  Expression text_literal(bool is_raw) {
    const char quote = rest_[0];
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' && !is_raw ? 2 : 1;
    if (end >= rest_.size()) refuse("a string has no end");
    std::string text(rest_.substr(1, end - 1));
    if (!is_raw && !absl::CUnescape(std::string(text), &text)) refuse("a string has an invalid escape");
    rest_.remove_prefix(end + 1);
    return {.literal = std::move(text)};
  }

  Expression binding() {
    for (const char* token : {".", "bind", "("}) expect(token);
    const std::string name = identifier();
    expect(",");
    Expression value = conditional();
    expect(",");
    variables_.push_back(name);
    Expression body = conditional();
    variables_.pop_back();
    expect(")");
    return node(SyntaxKind::bind, name, all_of(std::move(value), std::move(body)));
  }

  Expression primary() {
    if (take("(")) {
      Expression inner = conditional();
      expect(")");
      return inner;
    }
    if (take("[")) return node(SyntaxKind::list, "", items_up_to("]"));
    if (peek() == "'" || peek() == "\"") return text_literal(false);
    if (std::int64_t number = 0; absl::SimpleAtoi(std::string(peek()), &number)) {
      take(peek());
      return {.literal = number};
    }
    const std::string name = identifier();
    if (name == "r" && (rest_.starts_with('\'') || rest_.starts_with('"'))) return text_literal(true);
    if (name == "true" || name == "false") return {.literal = name == "true"};
    if (absl::c_linear_search(variables_, name)) return {.kind = SyntaxKind::variable, .name = name};
    if (name == "cel") return binding();
    if (!take("(")) refuse(name + " is not known");
    std::vector<Expression> operands = items_up_to(")");
    if (name != "has" || operands.size() != 1 || operands[0].kind != SyntaxKind::select)
      return node(SyntaxKind::call, name, std::move(operands));
    operands[0].kind = SyntaxKind::has;
    return std::move(operands[0]);
  }

  std::string_view rest_;
  int depth_ = 0;
  std::vector<std::string> variables_ = {"device"};
};

}  // namespace

Expression parse(std::string_view text) {
  if (text.size() > limit::kSelectorBytes)
    throw UnsupportedExpression(fmt::format("it is longer than {} bytes", limit::kSelectorBytes));
  return Parser(text).whole();
}

}  // namespace kubestow::manifest::cel
