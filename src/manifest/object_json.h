#pragma once

#include <compare>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "manifest/value.h"

namespace kubestow {
// A JSON value that keeps its keys in the order in which they were added.
using Json = nlohmann::ordered_json;
}  // namespace kubestow

#include "model/source.h"

namespace kubestow::manifest {

Json as_json(Value value);
// Serialises the value, replacing bytes that are not UTF-8. A negative indent gives a single line.
std::string json_text(const Json& value, int indent = -1);

// Parses a YAML or JSON file into its objects, as kubectl would send them. The items of a List that state
// their kind become entries of their own, and the List follows without them. `sources` gets the place of
// each. Throws InputError.
std::vector<Json> objects_as_json(std::string text, const std::string& file_name,
                                  std::vector<Source>* sources = nullptr);

// Returns "Kind/namespace/name", or an empty string if the value is not a map with `metadata`.
std::string name_of_object(const Json& object, const std::string& default_namespace);

// Whether two values are equal when the order of their keys is ignored.
bool same_json(const Json& a, const Json& b);

}  // namespace kubestow::manifest
