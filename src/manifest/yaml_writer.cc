#include "manifest/yaml_writer.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "manifest/yaml_scalar.h"

namespace kubestow::manifest {
namespace {

bool can_be_plain(const std::string& text) {
  const auto harmless = [](char letter) {
    return absl::ascii_isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("./_-%").find(letter) != std::string_view::npos;
  };
  return !text.empty() && absl::ascii_isalnum(static_cast<unsigned char>(text[0])) &&
         absl::c_all_of(text, harmless) && plain_scalar_type(text) == ValueType::text;
}

std::string new_line(std::size_t column, const YamlStyle& style) {
  return style.line_end + std::string(column, ' ');
}

// Writes a map or list in block style. The first entry is not indented, as it continues the caller's line.
std::string block_yaml(const Json& value, std::size_t column, const YamlStyle& style) {
  std::string text;
  for (const auto& field : value.items()) {
    if (!text.empty()) text += new_line(column, style);
    text += value.is_array()
                ? yaml_item(field.value(), column, style)
                : flow_yaml(field.key(), style) + ":" + yaml_after_key(field.value(), column, style);
  }
  return text;
}

}  // namespace

std::string flow_yaml(const Json& value, const YamlStyle& style, char quote) {
  if (value.is_structured()) {
    std::string text;
    for (const auto& field : value.items())
      text += (text.empty() ? "" : ", ") + (value.is_object() ? flow_yaml(field.key(), style) + ": " : "") +
              flow_yaml(field.value(), style);
    return value.is_object() ? "{" + text + "}" : "[" + text + "]";
  }
  if (value.is_string() && !style.json) {
    const auto& text = value.get_ref<const std::string&>();
    if (quote == 0 && can_be_plain(text)) return text;
    if (quote == '\'' && absl::c_all_of(text, [](char letter) { return letter >= ' '; }))
      return "'" + absl::StrReplaceAll(text, {{"'", "''"}}) + "'";
  }
  return json_text(value);
}

bool is_block(const Json& value) {
  return value.is_object() ? !value.empty() : value.is_array() && absl::c_any_of(value, [](const Json& item) {
                                                return item.is_structured();
                                              });
}

std::string yaml_after_key(const Json& value, std::size_t column, const YamlStyle& style) {
  if (!is_block(value)) return " " + flow_yaml(value, style);
  const std::size_t inner = column + (value.is_array() && !style.indents_lists ? 0 : style.indent);
  return new_line(inner, style) + block_yaml(value, inner, style);
}

std::string yaml_item(const Json& value, std::size_t column, const YamlStyle& style) {
  return "- " + (is_block(value) ? block_yaml(value, column + 2, style) : flow_yaml(value, style));
}

}  // namespace kubestow::manifest
