#pragma once

#include <memory>
#include <stdexcept>

#include "model/devices.h"

namespace kubestow::manifest::cel {

// One of the maps through which an expression sees its device.
struct DeviceView {
  enum class Level : std::uint8_t { device, attributes, capacity };
  Level level{};
  std::optional<std::string> domain;  // set once one domain of the attributes or capacities is chosen
};

struct Datum;
// The items of a list, or the content of an optional value, which has at most one. No item is a Collection.
struct Collection {
  std::shared_ptr<const std::vector<Datum>> items;
  bool is_optional = false;
};

// The value of an expression.
struct Datum : std::variant<bool, std::int64_t, std::string, VersionText, Quantity, DeviceView, Collection> {
  using variant::variant;
};

// An error that CEL raises while it evaluates an expression.
class EvaluationError : public std::runtime_error {
 public:
  explicit EvaluationError(const std::string& message = "no such overload") : std::runtime_error(message) {}
};

// Returns the datum as a T, and throws EvaluationError if it has another type.
template <typename T>
const T& as(const Datum& datum) {
  if (const T* value = std::get_if<T>(&datum)) return *value;
  throw EvaluationError();
}

// Applies a call that is_known_call() accepts, other than `in` on a DeviceView. Throws EvaluationError.
Datum apply_call(std::string_view name, const std::vector<Datum>& operands);

}  // namespace kubestow::manifest::cel
