#include "manifest/yaml_reader.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <deque>

#include "manifest/yaml_scalar.h"
#include "model/limits.h"

namespace kubestow::manifest {
namespace {

constexpr const char* kTemplateHint =
    "this looks like an unrendered Helm template; run `helm template` first";

const char* characters(const yaml_char_t* text) { return reinterpret_cast<const char*>(text); }

// libyaml's input source. The window keeps the most recent part of the text, so that a syntax error can be
// explained from its line.
class TextWindow {
 public:
  explicit TextWindow(const TextPieces& pieces) : pieces_(pieces) {}

  // This is libyaml's read callback. An exception is stored for rethrow(), and reported as a read error.
  static int feed(void* window, unsigned char* buffer, std::size_t room, std::size_t* count) {
    auto& self = *static_cast<TextWindow*>(window);
    try {
      const std::string_view piece = self.take(room);
      *count = piece.copy(reinterpret_cast<char*>(buffer), room);
      return 1;
    } catch (...) {  // An exception must not unwind through libyaml's C code.
      self.thrown_ = std::current_exception();
      return 0;
    }
  }

  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

  // Returns the line with this zero-based index, or an empty view if it has already left the window.
  [[nodiscard]] std::string_view line(std::size_t index) const {
    std::string_view rest = index < lines_dropped_ ? std::string_view() : kept_;
    for (; index > lines_dropped_ && rest.find('\n') != std::string_view::npos; --index)
      rest.remove_prefix(rest.find('\n') + 1);
    return rest.substr(0, rest.find('\n'));
  }
  // Returns the zero-based index of the line that holds the byte at `offset` in the whole text.
  [[nodiscard]] std::size_t line_at(std::size_t offset) const {
    return lines_dropped_ + lines_in(offset - std::min(offset, bytes_dropped_));
  }

 private:
  [[nodiscard]] std::size_t lines_in(std::size_t bytes) const {
    return static_cast<std::size_t>(std::ranges::count(std::string_view(kept_).substr(0, bytes), '\n'));
  }

  std::string_view take(std::size_t most) {
    constexpr std::size_t kKeptBytes = 1 << 18;
    if (kept_.size() > 4 * kKeptBytes) {
      const std::size_t dropped = kept_.size() - kKeptBytes;
      lines_dropped_ += lines_in(dropped);
      bytes_dropped_ += dropped;
      kept_.erase(0, dropped);
    }
    if (unread_.empty()) unread_ = pieces_();
    const std::string_view piece = unread_.substr(0, most);
    unread_.remove_prefix(piece.size());
    kept_ += piece;
    return piece;
  }

  const TextPieces& pieces_;
  std::string_view unread_;
  std::string kept_;
  std::size_t bytes_dropped_ = 0;
  std::size_t lines_dropped_ = 0;
  std::exception_ptr thrown_;
};

// Builds a Tree from libyaml's events for each document. Aliases are not expanded, but the depth and size
// that they would have are counted against the limits, which stops "billion laughs" input.
class YamlReader {
 public:
  YamlReader(const TextPieces& pieces, std::shared_ptr<const std::string> file, const DocumentSink& sink)
      : text_(pieces), sink_(sink) {
    tree_.file = std::move(file);
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input(&parser_, &TextWindow::feed, &text_);
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  void read_stream() {
    while (advance() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      advance();
      sink_(Value(tree_, read_value(0, {})));
      tree_.entries.clear();
      strings_.clear();
      anchors_.clear();
    }
  }

 private:
  // An anchored value, with the number of values and the depth of nesting that an alias to it adds.
  struct Anchor {
    Tree::Index index;
    std::size_t expanded_size;
    int height;
  };

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) fail_on_syntax();
    return event_.type;
  }

  [[nodiscard]] std::uint32_t line() const { return static_cast<std::uint32_t>(event_.start_mark.line + 1); }

  [[noreturn]] void fail(const std::string& cause) const { throw InputError({tree_.file, line()}, cause); }

  [[noreturn]] void fail_on_syntax() const {
    std::size_t index = parser_.problem_mark.line;
    std::string cause = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      text_.rethrow();
      index = text_.line_at(parser_.problem_offset);
      cause += "; save the file as UTF-8";
    } else if (text_.line(index).find("{{") != std::string_view::npos) {
      cause = kTemplateHint;
    } else if (text_.line(index).find('\t') != std::string_view::npos) {
      cause += "; YAML is indented with spaces, not tabs";
    } else if (parser_.context != nullptr) {
      cause += fmt::format(" ({} from line {})", parser_.context, parser_.context_mark.line + 1);
    }
    throw InputError({tree_.file, static_cast<std::uint32_t>(index + 1)}, cause);
  }

  std::string_view keep(std::string text) { return strings_.emplace_back(std::move(text)); }

  Tree::Index read_value(int depth, std::string_view key) {
    if (event_.type == YAML_ALIAS_EVENT) return read_alias(depth);
    const int deepest_before = std::exchange(deepest_, 0);
    reach(depth);
    const std::size_t size_before = values_written_++ + values_from_aliases_;
    // In libyaml's union, scalar, sequence and mapping events all have the anchor as their first member.
    const std::string anchor =
        event_.data.scalar.anchor != nullptr ? characters(event_.data.scalar.anchor) : "";
    const Tree::Index index = tree_.add({.line = line()});
    if (event_.type == YAML_SCALAR_EVENT) {
      read_scalar(tree_.entries[index]);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      read_list(index, depth, depth == 1 && key == "items" && anchor.empty());
    } else {
      read_map(index, depth);
    }
    if (!anchor.empty()) {
      anchors_[anchor] = {index, values_written_ + values_from_aliases_ - size_before, deepest_ - depth};
      ++anchors_defined_;
    }
    reach(deepest_before);
    return index;
  }

  void reach(int depth) {
    if (depth > limit::kNesting) fail(fmt::format("nested more than {} levels deep", limit::kNesting));
    deepest_ = std::max(deepest_, depth);
  }

  Tree::Index read_alias(int depth) {
    const auto anchor = anchors_.find(characters(event_.data.alias.anchor));
    if (anchor == anchors_.end()) fail("an alias names no earlier anchor; quote text that begins with *");
    reach(depth + anchor->second.height);
    values_from_aliases_ += anchor->second.expanded_size;
    if (values_from_aliases_ > limit::kValuesAddedByAliases) {
      fail(fmt::format("aliases expand to more than {} values", limit::kValuesAddedByAliases));
    }
    const Tree::Index copy = copy_of(anchor->second.index);
    tree_.entries[copy].key = {};
    return copy;
  }

  Tree::Index copy_of(Tree::Index original) {
    Tree::Entry entry = tree_.entries[original];
    entry.next = Tree::kNone;
    return tree_.add(entry);
  }

  void read_scalar(Tree::Entry& entry) {
    const auto& scalar = event_.data.scalar;
    entry.text = keep(std::string(characters(scalar.value), scalar.length));
    values_written_ += scalar.length / limit::kTextBytesPerValue;
    const std::string_view tag = scalar.tag != nullptr ? characters(scalar.tag) : "";
    const bool typed_by_spelling = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                               : tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG ||
                                                     tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    entry.type = typed_by_spelling ? plain_scalar_type(entry.text) : ValueType::text;
  }

  void read_list(Tree::Index list, int depth, bool streaming) {
    tree_.entries[list].type = ValueType::list;
    Tree::Index last = Tree::kNone;
    while (advance() != YAML_SEQUENCE_END_EVENT) {
      const std::size_t strings_before = strings_.size();
      const std::size_t anchors_before = anchors_defined_;
      const Tree::Index item = read_value(depth + 1, {});
      streaming = streaming && names_its_own_kind(Value(tree_, item));
      if (!streaming) {
        tree_.link(list, last, item);
        continue;
      }
      sink_(Value(tree_, item));
      // The item's memory is freed unless it defines an anchor, to which a later item may refer.
      if (anchors_defined_ == anchors_before) {
        tree_.entries.resize(item);
        strings_.resize(strings_before);
      }
    }
  }

  void read_map(Tree::Index map, int depth) {
    tree_.entries[map].type = ValueType::map;
    Tree::Index last = Tree::kNone;
    while (advance() != YAML_MAPPING_END_EVENT) {
      if (event_.type == YAML_MAPPING_START_EVENT) fail(kTemplateHint);
      const bool plain =
          event_.type == YAML_SCALAR_EVENT && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
      const std::uint32_t key_line = line();
      const std::string_view key = read_key(depth);
      advance();
      const Tree::Index value = read_value(depth + 1, key);
      if (plain && key == "<<") {
        merge(map, last, value);
        continue;
      }
      tree_.entries[value].key = key;
      tree_.entries[value].line = key_line;
      tree_.link(map, last, value);
    }
  }

  std::string_view read_key(int depth) {
    const Tree::Entry& key = tree_.entries[read_value(depth + 1, {})];
    if (key.type == ValueType::list || key.type == ValueType::map) fail("a key must be text");
    const bool respelled = key.type == ValueType::boolean || key.type == ValueType::number;
    return respelled ? keep(json_spelling(key.text)) : key.text;
  }

  // The last duplicate key counts, so appending gives kubectl's order: a merge overrides the keys
  // before it, and of several merged maps the first wins.
  void merge(Tree::Index map, Tree::Index& last, Tree::Index merged) {
    std::vector<Tree::Index> sources = {merged};
    if (tree_.entries[merged].type == ValueType::list) sources = children_of(merged);
    std::reverse(sources.begin(), sources.end());
    for (const Tree::Index source : sources) {
      if (tree_.entries[source].type != ValueType::map) fail("<< takes a map or a list of maps");
      for (const Tree::Index field : children_of(source)) {
        tree_.link(map, last, copy_of(field));
        tree_.entries[last].merged = true;
      }
    }
  }

  [[nodiscard]] std::vector<Tree::Index> children_of(Tree::Index parent) const {
    std::vector<Tree::Index> children;
    for (auto at = tree_.entries[parent].first_child; at != Tree::kNone; at = tree_.entries[at].next) {
      children.push_back(at);
    }
    return children;
  }

  TextWindow text_;
  const DocumentSink& sink_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  Tree tree_;
  std::deque<std::string> strings_;
  absl::flat_hash_map<std::string, Anchor> anchors_;
  std::size_t anchors_defined_ = 0;
  std::size_t values_written_ = 0;
  std::size_t values_from_aliases_ = 0;
  // The deepest level reached in the value that is being read, with its aliases expanded.
  int deepest_ = 0;
};

}  // namespace

void read_yaml(std::string_view text, std::shared_ptr<const std::string> file, const DocumentSink& sink) {
  read_yaml_pieces([&] { return std::exchange(text, {}); }, std::move(file), sink);
}

void read_yaml_pieces(const TextPieces& pieces, std::shared_ptr<const std::string> file,
                      const DocumentSink& sink) {
  YamlReader(pieces, std::move(file), sink).read_stream();
}

}  // namespace kubestow::manifest
