#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace kubestow::schedule {

// What the filters and scores have worked out about one Shape, with at most one value of each type. A value
// lasts as long as the Cluster, so it must not depend on which nodes exist or which pods are bound. It may
// hold the ids of counters and resources, and pointers to topologies, since no rollback removes those.
class ShapeMemo {
 public:
  // Returns the value of this type, which `make` supplies on first use.
  template <typename Value, typename Make>
  const Value& get(Make make) const {
    for (const auto& [type, value] : values_) {
      if (type == &type_tag<Value>) return *static_cast<const Value*>(value.get());
    }
    std::shared_ptr<const Value> made = std::make_shared<const Value>(make());
    const Value& value = *made;
    constexpr std::size_t kUsualCount = 8;
    values_.reserve(kUsualCount);
    values_.emplace_back(&type_tag<Value>, std::move(made));
    return value;
  }

 private:
  // Only its address is used, which differs for each type.
  template <typename Value>
  static inline char type_tag = 0;

  mutable std::vector<std::pair<const char*, std::shared_ptr<const void>>> values_;
};

}  // namespace kubestow::schedule
