#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

// Each target gives any bytes to one of our parsers. It may refuse them in its usual way, which the target
// catches. Anything else that is thrown is a find.
namespace kubestow::fuzz {

void quantity(const std::string& bytes);
void selector(const std::string& bytes);
void device_selector(const std::string& bytes);
void manifest(const std::string& bytes);
void text_edit(const std::string& bytes);
void watch_stream(const std::string& bytes);

// By the name of its folder in inputs/.
inline const std::map<std::string_view, void (*)(const std::string&)> kTargets = {
    {"quantity", quantity}, {"selector", selector}, {"device-selector", device_selector},
    {"manifest", manifest}, {"edit", text_edit},    {"watch", watch_stream}};

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

}  // namespace kubestow::fuzz
