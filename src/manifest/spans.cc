#include "manifest/spans.h"

#include <yaml.h>

namespace kubestow::manifest {
namespace {

// Builds Written trees from libyaml's events.
class SpanFinder {
 public:
  explicit SpanFinder(std::string_view text)
      : text_(text), offset_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  SpanFinder(const SpanFinder&) = delete;
  SpanFinder& operator=(const SpanFinder&) = delete;
  ~SpanFinder() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::vector<SyntaxNode> documents() {
    std::vector<SyntaxNode> all;
    while (advance() && event_.type != YAML_STREAM_END_EVENT) {
      if (event_.type == YAML_DOCUMENT_START_EVENT && advance()) all.push_back(read());
    }
    if (parser_.error != YAML_NO_ERROR || parser_.encoding != YAML_UTF8_ENCODING) all.clear();
    return all;
  }

 private:
  bool advance() {
    yaml_event_delete(&event_);
    return parser_.error == YAML_NO_ERROR && yaml_parser_parse(&parser_, &event_) != 0;
  }

  // Converts a libyaml mark, which counts characters, to a byte offset. Marks arrive nearly in order, so
  // moving one cursor back and forth is cheap.
  std::size_t offset_of(const yaml_mark_t& mark) {
    const auto continues = [&] {
      return offset_ < text_.size() && (static_cast<unsigned char>(text_[offset_]) & 0xC0U) == 0x80U;
    };
    for (; index_ < mark.index && offset_ < text_.size(); ++index_) {
      for (++offset_; continues();) ++offset_;
    }
    for (; index_ > mark.index; --index_) {
      for (--offset_; offset_ > 0 && continues();) --offset_;
    }
    return offset_;
  }

  SyntaxNode read() {
    SyntaxNode value{.begin = offset_of(event_.start_mark), .end = offset_of(event_.end_mark)};
    if (event_.type == YAML_ALIAS_EVENT) {
      value.kind = SyntaxNode::Kind::alias;
    } else if (event_.type == YAML_SCALAR_EVENT) {
      const auto& scalar = event_.data.scalar;
      value.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
      if (scalar.style == YAML_SINGLE_QUOTED_SCALAR_STYLE) value.quote = '\'';
      if (scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE) value.quote = '"';
      value.ends_in_block_scalar =
          scalar.style == YAML_LITERAL_SCALAR_STYLE || scalar.style == YAML_FOLDED_SCALAR_STYLE;
      // libyaml's range for a block scalar includes the line ends after it, which are trimmed here.
      while (value.end > value.begin && (text_[value.end - 1] == '\n' || text_[value.end - 1] == '\r'))
        --value.end;
    } else {
      const bool map = event_.type == YAML_MAPPING_START_EVENT;
      value.kind = map ? SyntaxNode::Kind::map : SyntaxNode::Kind::list;
      value.flow = map ? event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                       : event_.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
      while (advance() && event_.type != YAML_MAPPING_END_EVENT && event_.type != YAML_SEQUENCE_END_EVENT)
        value.children.push_back(read());
      value.ends_in_block_scalar = !value.children.empty() && value.children.back().ends_in_block_scalar;
      value.end =
          value.flow || value.children.empty() ? offset_of(event_.end_mark) : value.children.back().end;
    }
    return value;
  }

  std::string_view text_;
  std::size_t offset_;
  std::size_t index_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

std::size_t SyntaxNode::find_key(std::string_view key) const {
  std::size_t found = children.size();
  for (std::size_t at = 0; kind == Kind::map && at + 1 < children.size(); at += 2) {
    if (children[at].text == key) found = at;
  }
  return found;
}

std::string SyntaxNode::text_at(std::string_view key) const {
  const std::size_t at = find_key(key);
  return at < children.size() ? children[at + 1].text : "";
}

std::vector<SyntaxNode> find_spans(std::string_view text) { return SpanFinder(text).documents(); }

}  // namespace kubestow::manifest
