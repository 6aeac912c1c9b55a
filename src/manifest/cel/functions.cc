#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "manifest/cel/syntax.h"
#include "manifest/cel/values.h"

namespace kubestow::manifest::cel {
namespace {

using Operands = const std::vector<Datum>&;

// A semantic version, in a form that sorts by precedence. In a pre-release, numbers come before words.
struct SemanticVersion {
  std::array<std::int64_t, 3> numbers{};
  bool is_release = true;
  std::vector<std::variant<std::int64_t, std::string>> pre_release;

  auto operator<=>(const SemanticVersion&) const = default;
};

SemanticVersion semantic_version(const std::string& text) {
  static const RE2 kForm(R"((0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([\w.-]+))?(?:\+[\w.-]+)?)");
  SemanticVersion version;
  std::string suffix;
  if (!RE2::FullMatch(text, kForm, version.numbers.data(), &version.numbers[1], &version.numbers[2], &suffix))
    throw EvaluationError("invalid semantic version " + text);
  version.is_release = suffix.empty();
  for (const absl::string_view part : absl::StrSplit(suffix, '.', absl::SkipEmpty())) {
    if (std::int64_t number = 0; absl::SimpleAtoi(part, &number)) {
      version.pre_release.emplace_back(number);
    } else {
      version.pre_release.emplace_back(std::string(part));
    }
  }
  return version;
}

SemanticVersion version_in(const Datum& datum) { return semantic_version(as<VersionText>(datum).text); }
const std::string& text_in(const Datum& datum) { return as<std::string>(datum); }

template <typename T>
std::int64_t sign_of_difference(const T& a, const T& b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

// Quantities and versions are compared by methods, and not by operators.
std::int64_t compare_by_method(Operands both) {
  if (std::holds_alternative<Quantity>(both[0]))
    return sign_of_difference(as<Quantity>(both[0]), as<Quantity>(both[1]));
  return sign_of_difference(version_in(both[0]), version_in(both[1]));
}

std::int64_t compare_by_operator(Operands both) {
  if (std::holds_alternative<std::string>(both[0]))
    return sign_of_difference(text_in(both[0]), text_in(both[1]));
  if (std::holds_alternative<bool>(both[0])) return sign_of_difference(as<bool>(both[0]), as<bool>(both[1]));
  return sign_of_difference(as<std::int64_t>(both[0]), as<std::int64_t>(both[1]));
}

bool are_equal(const Datum& a, const Datum& b) {
  if (std::holds_alternative<Quantity>(a) || std::holds_alternative<VersionText>(a))
    return compare_by_method({a, b}) == 0;
  if (a.index() != b.index()) return false;
  if (const auto* list = std::get_if<Collection>(&a))
    return absl::c_equal(*list->items, *as<Collection>(b).items, are_equal);
  return compare_by_operator({a, b}) == 0;
}

const std::vector<Datum>& items_in(const Datum& datum, bool is_optional) {
  if (as<Collection>(datum).is_optional != is_optional) throw EvaluationError();
  return *as<Collection>(datum).items;
}

Datum size_of(Operands all) {
  if (!std::holds_alternative<std::string>(all[0])) return std::int64_t{std::ssize(items_in(all[0], false))};
  // The size of a string is its number of code points.
  return std::int64_t{absl::c_count_if(
      text_in(all[0]), [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; })};
}

Datum quantity_of(Operands all) {
  if (const std::optional<Quantity> quantity = Quantity::parse(text_in(all[0]))) return *quantity;
  throw EvaluationError("invalid quantity " + text_in(all[0]));
}

Datum version_of(Operands all) {
  semantic_version(text_in(all[0]));
  return VersionText{text_in(all[0])};
}

Datum matches_pattern(Operands all) {
  const RE2 pattern(text_in(all[1]), RE2::Quiet);
  if (!pattern.ok()) throw EvaluationError("error parsing regexp: " + pattern.error());
  return RE2::PartialMatch(text_in(all[0]), pattern);
}

Datum negated(Operands all) {
  if (as<std::int64_t>(all[0]) == std::numeric_limits<std::int64_t>::min())
    throw EvaluationError("integer overflow");
  return -as<std::int64_t>(all[0]);
}

struct Function {
  std::string_view name;
  std::size_t operands;
  Datum (*apply)(Operands);
};

constexpr auto kFunctions = std::to_array<Function>({
    {"!", 1, [](Operands all) -> Datum { return !as<bool>(all[0]); }},
    {"-", 1, negated},
    {"==", 2, [](Operands all) -> Datum { return are_equal(all[0], all[1]); }},
    {"!=", 2, [](Operands all) -> Datum { return !are_equal(all[0], all[1]); }},
    {"<", 2, [](Operands all) -> Datum { return compare_by_operator(all) < 0; }},
    {"<=", 2, [](Operands all) -> Datum { return compare_by_operator(all) <= 0; }},
    {">", 2, [](Operands all) -> Datum { return compare_by_operator(all) > 0; }},
    {">=", 2, [](Operands all) -> Datum { return compare_by_operator(all) >= 0; }},
    {"in", 2,
     [](Operands all) -> Datum {
       return absl::c_any_of(items_in(all[1], false), [&](const Datum& item) {
         return item.index() == all[0].index() && are_equal(all[0], item);
       });
     }},
    {"quantity", 1, quantity_of},
    {"semver", 1, version_of},
    {"size", 1, size_of},
    {".size", 1, size_of},
    {".compareTo", 2, [](Operands all) -> Datum { return compare_by_method(all); }},
    {".isGreaterThan", 2, [](Operands all) -> Datum { return compare_by_method(all) > 0; }},
    {".isLessThan", 2, [](Operands all) -> Datum { return compare_by_method(all) < 0; }},
    {".major", 1, [](Operands all) -> Datum { return version_in(all[0]).numbers[0]; }},
    {".minor", 1, [](Operands all) -> Datum { return version_in(all[0]).numbers[1]; }},
    {".patch", 1, [](Operands all) -> Datum { return version_in(all[0]).numbers[2]; }},
    {".startsWith", 2, [](Operands all) -> Datum { return text_in(all[0]).starts_with(text_in(all[1])); }},
    {".endsWith", 2, [](Operands all) -> Datum { return text_in(all[0]).ends_with(text_in(all[1])); }},
    {".contains", 2,
     [](Operands all) -> Datum { return absl::StrContains(text_in(all[0]), text_in(all[1])); }},
    {".matches", 2, matches_pattern},
    {".lowerAscii", 1, [](Operands all) -> Datum { return absl::AsciiStrToLower(text_in(all[0])); }},
    {".upperAscii", 1, [](Operands all) -> Datum { return absl::AsciiStrToUpper(text_in(all[0])); }},
    {".hasValue", 1, [](Operands all) -> Datum { return !items_in(all[0], true).empty(); }},
    {".orValue", 2,
     [](Operands all) { return items_in(all[0], true).empty() ? all[1] : items_in(all[0], true)[0]; }},
});

}  // namespace

bool is_known_call(std::string_view name, std::size_t operands) {
  return absl::c_any_of(kFunctions,
                        [&](const Function& each) { return each.name == name && each.operands == operands; });
}

Datum apply_call(std::string_view name, const std::vector<Datum>& operands) {
  return std::ranges::find(kFunctions, name, &Function::name)->apply(operands);
}

}  // namespace kubestow::manifest::cel
