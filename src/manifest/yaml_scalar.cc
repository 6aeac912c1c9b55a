#include "manifest/yaml_scalar.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <array>
#include <charconv>

namespace kubestow::manifest {
namespace {

bool could_be_number(std::string_view text) {
  return !text.empty() && std::string_view("0123456789+-.").find(text[0]) != std::string_view::npos &&
         text.find_first_not_of("0123456789abcdefABCDEFxXoO+-._") == std::string_view::npos;
}

std::string without_separators(std::string_view text) {
  std::string digits(text.starts_with('+') ? text.substr(1) : text);
  std::erase(digits, '_');
  return digits;
}

template <typename Number, typename... Base>
std::optional<Number> parse_whole(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<bool> yaml_boolean(std::string_view text) {
  using Words = std::array<std::string_view, 11>;
  static constexpr Words kTrue = {"true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"};
  static constexpr Words kFalse = {"false", "False", "FALSE", "n",   "N",  "no",
                                   "No",    "NO",    "off",   "Off", "OFF"};
  if (absl::c_linear_search(kTrue, text)) return true;
  if (absl::c_linear_search(kFalse, text)) return false;
  return std::nullopt;
}

std::optional<std::int64_t> yaml_integer(std::string_view text) {
  if (!could_be_number(text)) return std::nullopt;
  const std::string cleaned = without_separators(text);
  std::string_view digits = cleaned;
  const bool negative = digits.starts_with('-');
  if (negative) digits.remove_prefix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const char marker = static_cast<char>(digits[1] | 0x20);
    base = marker == 'x' ? 16 : 8;
    if (marker == 'b') base = 2;
    digits.remove_prefix(base != 8 || marker == 'o' ? 2 : 1);
  }
  if (digits.starts_with('-')) return std::nullopt;
  const auto magnitude = parse_whole<std::int64_t>(digits, base);
  return magnitude && negative ? -*magnitude : magnitude;
}

std::optional<double> yaml_real(std::string_view text) {
  if (const auto whole = yaml_integer(text)) return static_cast<double>(*whole);
  return could_be_number(text) ? parse_whole<double>(without_separators(text)) : std::nullopt;
}

ValueType plain_scalar_type(std::string_view text) {
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL")
    return ValueType::null;
  if (text.size() <= 5 && yaml_boolean(text)) return ValueType::boolean;
  return yaml_real(text) ? ValueType::number : ValueType::text;
}

std::string json_spelling(std::string_view text) {
  if (const auto truth = yaml_boolean(text)) return *truth ? "true" : "false";
  if (const auto whole = yaml_integer(text)) return std::to_string(*whole);
  const auto real = yaml_real(text);
  return real ? fmt::format("{}", *real) : std::string(text);
}

}  // namespace kubestow::manifest
