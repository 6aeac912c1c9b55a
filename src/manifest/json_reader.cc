#include "manifest/json_reader.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <cstring>

#include "manifest/yaml_scalar.h"
#include "model/limits.h"

namespace kubestow::manifest {
namespace {

namespace json = simdjson::ondemand;
static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

// Whether a line other than the first begins with `start`. Searching for `start` is faster than visiting each
// line, since a dump has far fewer matches than line ends.
bool has_line_that_begins(std::string_view text, std::string_view start) {
  for (std::size_t at = 0; (at = text.find(start, at + 1)) != std::string_view::npos;) {
    if (text[at - 1] == '\n') return true;
  }
  return false;
}

// Builds a Tree from each document with simdjson's on-demand parser, and counts lines as it goes. The items
// of a top-level `items` list go to the sink one at a time, until one lacks apiVersion or kind.
class JsonReader {
 public:
  JsonReader(std::string_view text, std::shared_ptr<const std::string> file, const DocumentSink& sink)
      : text_(text), sink_(sink), next_newline_(newline_from(text.data())) {
    tree_.file = std::move(file);
  }

  bool read_stream() {
    try {
      json::parser parser;
      json::document_stream documents = parser.iterate_many(text_.data(), text_.size(), text_.size());
      for (auto document : documents) {
        deliver(read_value(document.get_value(), 0, {}));
      }
      if (documents.truncated_bytes() > 0)
        throw simdjson::simdjson_error(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    } catch (const simdjson::simdjson_error& error) {
      if (delivered_any_) fail(fmt::format("invalid JSON on or just after this line. {}", error.what()));
    }
    return delivered_any_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError({tree_.file, line_}, cause); }

  void deliver(Tree::Index root) {
    delivered_any_ = true;
    sink_(Value(tree_, root));
    tree_.entries.resize(root);
  }

  [[nodiscard]] const char* newline_from(const char* start) const {
    const void* found = std::memchr(start, '\n', static_cast<std::size_t>(text_.end() - start));
    return found != nullptr ? static_cast<const char*>(found) : text_.end();
  }

  Tree::Index read_value(json::value value, int depth, std::string_view key) {
    const std::string_view token = value.raw_json_token();
    for (; next_newline_ < token.data(); next_newline_ = newline_from(next_newline_ + 1)) ++line_;
    if (depth > limit::kNesting) fail(fmt::format("nested more than {} levels deep", limit::kNesting));
    const Tree::Index index = tree_.add({.key = key, .line = line_});
    switch (value.type()) {
      case json::json_type::object:
        read_object(value.get_object(), index, depth);
        break;
      case json::json_type::array:
        read_array(value.get_array(), index, depth, depth == 1 && key == "items");
        break;
      case json::json_type::string:
        tree_.entries[index].type = ValueType::text;
        tree_.entries[index].text = value.get_string();
        break;
      default:
        read_literal(token, tree_.entries[index]);
    }
    return index;
  }

  static void read_literal(std::string_view token, Tree::Entry& entry) {
    entry.text = token.substr(0, token.find_first_of(" \t\r\n"));
    entry.type = plain_scalar_type(entry.text);
    if (entry.type == ValueType::text) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }

  void read_object(json::object object, Tree::Index index, int depth) {
    tree_.entries[index].type = ValueType::map;
    Tree::Index last = Tree::kNone;
    for (auto field : object) {
      const std::string_view key = field.unescaped_key();
      tree_.link(index, last, read_value(field.value(), depth + 1, key));
    }
  }

  void read_array(json::array array, Tree::Index index, int depth, bool streaming) {
    tree_.entries[index].type = ValueType::list;
    Tree::Index last = Tree::kNone;
    for (auto element : array) {
      const Tree::Index item = read_value(element.value(), depth + 1, {});
      streaming = streaming && names_its_own_kind(Value(tree_, item));
      if (streaming) {
        deliver(item);
      } else {
        tree_.link(index, last, item);
      }
    }
  }

  std::string_view text_;
  const DocumentSink& sink_;
  const char* next_newline_;
  std::uint32_t line_ = 1;
  bool delivered_any_ = false;
  Tree tree_;
};

}  // namespace

bool may_be_json(std::string_view start) {
  const std::size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return first == std::string_view::npos || start[first] == '{';
}

bool read_json(std::string& text, std::shared_ptr<const std::string> file, const DocumentSink& sink) {
  text.reserve(text.size() + kJsonPadding);
  std::string_view body = text;
  if (body.starts_with("\xEF\xBB\xBF")) body.remove_prefix(3);
  const std::size_t first = body.find_first_not_of(" \t\r\n");
  // A text with a document separator or a comment is YAML, even if it begins with a brace.
  if (first == std::string_view::npos || body[first] != '{' || has_line_that_begins(body, "---") ||
      has_line_that_begins(body, "#"))
    return false;
  return JsonReader(body, std::move(file), sink).read_stream();
}

}  // namespace kubestow::manifest
