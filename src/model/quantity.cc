#include "model/quantity.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <limits>
#include <string>

namespace kubestow::inline model {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

// The multiplier that a quantity's suffix stands for.
struct Scale {
  int power_of_ten = 0;
  int power_of_two = 0;
};

std::optional<Scale> parse_suffix(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    const std::size_t step = std::string_view("num kMGTPE").find(suffix[0]);
    if (step == std::string_view::npos || suffix[0] == ' ') return std::nullopt;
    return Scale{.power_of_ten = 3 * (static_cast<int>(step) - 3)};
  }
  const std::size_t step = std::string_view("KMGTPE").find(suffix[0]);
  if (suffix.substr(1) == "i" && step != std::string_view::npos) {
    return Scale{.power_of_two = 10 * (static_cast<int>(step) + 1)};
  }
  int exponent = 0;
  const std::string_view digits = suffix.substr(1);
  // The characters are checked first because SimpleAtoi would accept white space.
  if ((suffix[0] != 'e' && suffix[0] != 'E') ||
      digits.find_first_not_of("+-0123456789") != std::string_view::npos ||
      !absl::SimpleAtoi(std::string(digits), &exponent)) {
    return std::nullopt;
  }
  return Scale{.power_of_ten = exponent};
}

// Multiplies `value` by 10^places. The result is rounded up, and saturates at the largest quantity.
absl::int128 shift_decimal_point(absl::int128 value, std::int64_t places) {
  const absl::int128 ceiling = absl::int128(kLargest) * 1000;
  for (; places > 0 && value < ceiling; --places) value *= 10;
  for (; places < 0 && value > 1; ++places) value = (value + 9) / 10;
  return std::min(value, ceiling);
}

std::int64_t saturate(absl::int128 value) {
  return static_cast<std::int64_t>(std::clamp<absl::int128>(value, -kLargest, kLargest));
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);

  // A mantissa of nineteen digits still fits in 128 bits when it is multiplied by 2^60, the largest binary
  // suffix. Later digits are dropped, and can only round the result up.
  constexpr std::int64_t kFullMantissa = 1'000'000'000'000'000'000;
  absl::int128 mantissa = 0;
  std::int64_t places = 3;
  bool any_digit = false;
  bool after_point = false;
  bool dropped_digits = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (!absl::ascii_isdigit(static_cast<unsigned char>(text[0]))) break;
    any_digit = true;
    if (mantissa < kFullMantissa) {
      mantissa = mantissa * 10 + (text[0] - '0');
      places -= after_point ? 1 : 0;
    } else {
      dropped_digits = dropped_digits || text[0] != '0';
      places += after_point ? 0 : 1;
    }
  }
  const std::optional<Scale> scale = parse_suffix(text);
  if (!any_digit || !scale) return std::nullopt;
  if (dropped_digits) ++mantissa;
  if (mantissa == 0) return Quantity();
  const absl::int128 milli =
      shift_decimal_point(mantissa << scale->power_of_two, places + scale->power_of_ten);
  return Quantity(negative ? -milli : milli);
}

std::int64_t Quantity::in_units() const { return saturate((milli_ + 999) / 1000); }

std::int64_t Quantity::in_thousandths() const { return saturate(milli_); }

void add_to(ResourceList& total, const ResourceList& more) {
  for (const auto& [name, quantity] : more) total[name] += quantity;
}

void raise_to(ResourceList& peak, const ResourceList& other) {
  for (const auto& [name, quantity] : other) peak.set(name, std::max(peak.value_or(name), quantity));
}

std::int64_t scheduler_amount(std::string_view resource, Quantity quantity) {
  return resource == "cpu" ? quantity.in_thousandths() : quantity.in_units();
}

std::string to_text(Quantity quantity) {
  std::int64_t count = quantity.in_units();
  if (Quantity::units(count) != quantity) return std::to_string(quantity.in_thousandths()) + "m";
  const char* suffix = "";
  for (const char* larger : {"Ki", "Mi", "Gi", "Ti"}) {
    if (count == 0 || count % 1024 != 0) break;
    count /= 1024;
    suffix = larger;
  }
  return std::to_string(count) + suffix;
}

std::string amount_text(std::string_view resource, std::int64_t amount) {
  return to_text(resource == "cpu" ? Quantity::thousandths(amount) : Quantity::units(amount));
}

std::int64_t round_down_to_readable(std::string_view resource, std::int64_t amount) {
  const bool is_bytes =
      resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-");
  std::int64_t unit = 1;
  while (is_bytes && amount / unit > 9999) unit *= 1024;
  return amount / unit * unit;
}

std::string readable_amount(std::string_view resource, std::int64_t amount) {
  if (round_down_to_readable(resource, amount) == amount) return amount_text(resource, amount);
  auto count = static_cast<double>(amount);
  const char* suffix = "";
  for (const char* larger : {"Ki", "Mi", "Gi", "Ti", "Pi"}) {
    if (count < 1024) break;
    count /= 1024;
    suffix = larger;
  }
  return fmt::format("{:.1f}{}", count, suffix);
}

}  // namespace kubestow::inline model
