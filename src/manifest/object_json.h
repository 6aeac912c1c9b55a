#pragma once

#include <compare>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "manifest/value.h"

namespace kubestow {
using Json = nlohmann::ordered_json;
}  // namespace kubestow

namespace kubestow::manifest {

Json as_json(Value value);
// Bytes that are not UTF-8 are replaced. A negative indent gives one line.
std::string json_text(const Json& value, int indent = -1);

// A file's objects as kubectl would send them, with the items of a List in its place. Throws InputError.
std::vector<Json> objects_as_json(std::string text, const std::string& file_name);

// Kind/namespace/name; empty for something that is no object.
std::string name_of_object(const Json& object, const std::string& default_namespace);

// Whatever the order of keys.
bool same_json(const Json& a, const Json& b);

}  // namespace kubestow::manifest
