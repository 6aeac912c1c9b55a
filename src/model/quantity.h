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
  // Empty if `text` is not a quantity. Magnitudes saturate at 2^63 - 1 units, as in Kubernetes.
  static std::optional<Quantity> parse(std::string_view text);

  // Both round up and saturate.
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

void add_to(ResourceList& total, const ResourceList& more);
void raise_to(ResourceList& peak, const ResourceList& other);

// The integer that the scheduler works with: millicores for cpu, whole units for the rest.
std::int64_t scheduler_amount(std::string_view resource, Quantity quantity);
// As people write it: "250m", "2", "512Mi".
std::string to_text(Quantity quantity);
// The same for one of the scheduler's integers.
std::string amount_text(std::string_view resource, std::int64_t amount);

}  // namespace kubestow::inline model
