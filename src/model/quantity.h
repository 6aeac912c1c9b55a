#pragma once

#include <absl/numeric/int128.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/sorted_map.h"

namespace kubestow::inline model {

// A Kubernetes quantity, rounded up to thousandths as the API server stores it.
class Quantity {
 public:
  Quantity() = default;
  static Quantity units(std::int64_t count) { return Quantity(absl::int128(count) * 1000); }
  static Quantity thousandths(std::int64_t count) { return Quantity(count); }
  // The result is empty if `text` is not a quantity. Magnitudes saturate at 2^63 - 1 units, as in Kubernetes.
  static std::optional<Quantity> parse(std::string_view text);

  // Both conversions round up, and saturate at the range of the result.
  [[nodiscard]] std::int64_t in_units() const;
  [[nodiscard]] std::int64_t in_thousandths() const;

  Quantity& operator+=(Quantity other) {
    milli_ += other.milli_;
    return *this;
  }
  bool operator==(const Quantity&) const = default;
  bool operator<(const Quantity& other) const { return milli_ < other.milli_; }
  template <typename H>
  friend H AbslHashValue(H hash, const Quantity& quantity) {
    return H::combine(std::move(hash), quantity.milli_);
  }

 private:
  explicit Quantity(absl::int128 milli) : milli_(milli) {}
  absl::int128 milli_ = 0;
};

using ResourceList = SortedMap<Quantity>;

inline constexpr std::int64_t kMebibyte = std::int64_t{1} << 20;
inline constexpr std::int64_t kGibibyte = std::int64_t{1} << 30;

// Whether the resource is one that a device plugin or an administrator defines, such as nvidia.com/gpu.
inline bool is_extended_resource(std::string_view name) {
  return name.find('/') != std::string_view::npos && name.find("kubernetes.io/") == std::string_view::npos;
}

void add_to(ResourceList& total, const ResourceList& more);
// Raises each resource in `peak` to at least its amount in `other`.
void raise_to(ResourceList& peak, const ResourceList& other);

// Converts a quantity to the scheduler's integer: millicores for cpu, and whole units for other resources.
std::int64_t scheduler_amount(std::string_view resource, Quantity quantity);
// Formats a quantity as people write it, such as "250m", "2" or "512Mi".
std::string to_text(Quantity quantity);
// Formats a result of scheduler_amount() as to_text() would.
std::string amount_text(std::string_view resource, std::int64_t amount);
// Works as amount_text(), but rounds an amount of bytes that would need more than four digits, as in
// "90.7Gi".
std::string readable_amount(std::string_view resource, std::int64_t amount);
// Rounds an amount of bytes down to one that amount_text() writes with at most four digits.
std::int64_t round_down_to_readable(std::string_view resource, std::int64_t amount);

}  // namespace kubestow::inline model
