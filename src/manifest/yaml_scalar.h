#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "manifest/value.h"

// Parsers for unquoted scalars as kubectl reads them, which is YAML 1.1: `no` is a boolean and `010` is
// eight. JSON's literals are a subset. A parser returns nullopt if the text is not of its type.
namespace kubestow::manifest {

ValueType plain_scalar_type(std::string_view text);
std::optional<bool> yaml_boolean(std::string_view text);
std::optional<std::int64_t> yaml_integer(std::string_view text);
std::optional<double> yaml_real(std::string_view text);

// Returns a boolean or number as kubectl spells it in JSON for the API server. Other text is unchanged.
std::string json_spelling(std::string_view text);

}  // namespace kubestow::manifest
