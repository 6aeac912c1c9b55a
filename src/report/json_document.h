#pragma once

#include <tbb/parallel_for.h>

#include <string>
#include <utility>
#include <vector>

#include "manifest/object_json.h"
#include "report/input_summary.h"
#include "schedule/diagnosis.h"

namespace kubestow::report {

// Writes a report as one JSON object, with each list item on its own line. A whole list is never held as JSON
// values, only as text.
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

  // Adds a list with `convert(item)` for each item. `convert` may be called from several threads at once.
  template <typename Items, typename Convert>
  void list(const char* name, const Items& items, Convert convert) {
    begin_field(name);
    // A plan can have a million rows, so they are written on all cores.
    constexpr std::size_t kRowsPerPart = 4096;
    std::vector<std::string> parts((items.size() + kRowsPerPart - 1) / kRowsPerPart);
    tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t part) {
      for (std::size_t row = part * kRowsPerPart; row < std::min(items.size(), (part + 1) * kRowsPerPart);
           ++row)
        parts[part].append(row == 0 ? "[\n    " : ",\n    ").append(manifest::json_text(convert(items[row])));
    });
    std::size_t size = text_.size();
    for (const std::string& part : parts) size += part.size();
    // The extra eighth leaves room for later fields, so that appending them does not copy the text again.
    text_.reserve(size + size / 8);
    for (std::string& part : parts) text_ += std::exchange(part, {});
    text_ += items.empty() ? "[]" : "\n  ]";
  }

  // Adds `kubernetesVersion` and `warnings`, and returns the whole text.
  std::string finish(const InputSummary& input) && {
    field("kubernetesVersion", input.version.text());
    list("warnings", input.warnings, [](const std::string& warning) { return Json(warning); });
    return std::move(text_) + "\n}\n";
  }

 private:
  void begin_field(const char* name) {
    text_.append(text_.empty() ? "{" : ",").append("\n  \"").append(name).append("\": ");
  }
  // json_text() tolerates invalid UTF-8, which a file's name may contain.
  void append(const Json& value) { text_ += manifest::json_text(value); }

  std::string text_;
};

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json blockers_json(const std::vector<schedule::Blocker>& all) {
  Json blockers = Json::array();
  for (const schedule::Blocker& blocker : all) {
    Json& entry =
        blockers.emplace_back(Json{{"rule", schedule::name_of(blocker.rule)}, {"detail", blocker.detail}});
    if (blocker.source.file)
      entry.update(Json{{"file", *blocker.source.file}, {"line", blocker.source.line}});
  }
  return blockers;
}

}  // namespace kubestow::report
