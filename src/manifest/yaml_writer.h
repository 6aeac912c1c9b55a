#pragma once

#include <string>

#include "manifest/object_json.h"

namespace kubestow::manifest {

// How a file is written, so that what is added looks like the rest.
struct YamlStyle {
  std::string line_end = "\n";
  std::size_t indent = 2;
  bool indents_lists = true;
  bool json = false;
};

// On one line. A scalar gets `quote` if that is given, and otherwise only the quotes that it needs.
std::string flow_yaml(const Json& value, const YamlStyle& style, char quote = 0);

// Whether it takes lines of its own in block style. A list of scalars does not.
bool is_block(const Json& value);
// What follows "key:" for a key in this column, without the last line end.
std::string yaml_after_key(const Json& value, std::size_t column, const YamlStyle& style);
// "- ...", for a dash in this column.
std::string yaml_item(const Json& value, std::size_t column, const YamlStyle& style);

}  // namespace kubestow::manifest
