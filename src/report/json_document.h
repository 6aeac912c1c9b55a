#pragma once

#include <string>
#include <utility>
#include <vector>

#include "manifest/object_json.h"
#include "schedule/diagnosis.h"

namespace kubestow {

// Writes one object with a list item on each line, without ever holding a whole list as JSON values.
class Document {
 public:
  explicit Document(const char* kind) {
    field("apiVersion", "kubestow.dev/v1");
    field("kind", kind);
  }

  void field(const char* name, const Json& value) {
    begin_field(name);
    append(value);
  }

  template <typename Items, typename Convert>
  void list(const char* name, const Items& items, Convert convert) {
    begin_field(name);
    const char* separator = "[\n    ";
    for (const auto& item : items) {
      text_ += std::exchange(separator, ",\n    ");
      append(convert(item));
    }
    text_ += items.empty() ? "[]" : "\n  ]";
  }

  std::string finish(const std::vector<std::string>& warnings) && {
    list("warnings", warnings, [](const std::string& warning) { return Json(warning); });
    return std::move(text_) + "\n}\n";
  }

 private:
  void begin_field(const char* name) {
    text_.append(text_.empty() ? "{" : ",").append("\n  \"").append(name).append("\": ");
  }
  // A file's name need not be valid UTF-8.
  void append(const Json& value) { text_ += json_text(value); }

  std::string text_;
};

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json blockers_json(const std::vector<Blocker>& all) {
  Json blockers = Json::array();
  for (const Blocker& blocker : all) {
    Json& entry = blockers.emplace_back(Json{{"rule", name_of(blocker.rule)}, {"detail", blocker.detail}});
    if (blocker.source.file)
      entry.update(Json{{"file", *blocker.source.file}, {"line", blocker.source.line}});
  }
  return blockers;
}

}  // namespace kubestow
