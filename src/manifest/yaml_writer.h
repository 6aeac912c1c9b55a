#pragma once

#include <string>

#include "manifest/object_json.h"

namespace kubestow::manifest {

// The formatting conventions of a file, so that added text looks like the rest.
struct YamlStyle {
  std::string line_end = "\n";
  std::size_t indent = 2;
  bool indents_lists = true;  // whether a list's dashes are indented further than its key
  bool json = false;          // whether every string must be in double quotes
};

// Writes the value on one line, in flow style. If the value is a string, it gets the quotation mark `quote`
// where that is given and can hold it, and otherwise double quotes only if it needs them.
std::string flow_yaml(const Json& value, const YamlStyle& style, char quote = 0);

// Whether the value takes lines of its own in block style. An empty map and a list of scalars do not.
bool is_block(const Json& value);
// Writes the value as the text that follows "key:", for a key in this column. There is no final line end.
std::string yaml_after_key(const Json& value, std::size_t column, const YamlStyle& style);
// Writes the value as a list item that begins with "- ", for a dash in this column.
std::string yaml_item(const Json& value, std::size_t column, const YamlStyle& style);

}  // namespace kubestow::manifest
