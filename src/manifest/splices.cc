#include "manifest/splices.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include "manifest/yaml_writer.h"

namespace kubestow::manifest {
namespace {

using Kind = SyntaxNode::Kind;

// Compares an object's JSON before and after an edit, and collects the splices that make the same edit to its
// text. Added text follows the indentation, quoting and line ends of the existing text.
class Splicer {
 public:
  Splicer(std::string_view text, const SyntaxNode& object) : text_(text) {
    const std::size_t first_end = text.find('\n');
    if (first_end != std::string_view::npos && first_end > 0 && text[first_end - 1] == '\r')
      style_.line_end = "\r\n";
    style_.json = object.flow && !object.children.empty() && object.children[0].quote == '"';
    learn_indents(object);
  }

  // Adds the splices that turn `value` from `before` into `after`. `key` is the value's key in its map, and
  // is null for an item of a list and for the object itself. `in_flow` says that the parent is in brackets.
  void change(const SyntaxNode& value, const SyntaxNode* key, bool in_flow, const Json& before,
              const Json& after) {
    if (same_json(before, after)) return;
    const bool alike = before.type() == after.type() && !before.empty() && !after.empty();
    // The text may be that of an earlier object of the same name, and so have another shape.
    if (alike && value.kind == Kind::map && before.is_object()) return change_map(value, before, after);
    if (alike && value.kind == Kind::list && before.is_array() && value.children.size() == before.size())
      return change_list(value, before, after);
    const bool was_block = (value.kind == Kind::map || value.kind == Kind::list) && !value.flow;
    if (key != nullptr && !in_flow && (was_block || value.begin == value.end)) {
      std::string text = block_value(after, column_of(key->begin));
      splices.push_back({text_.find(':', key->end) + 1, value.end, std::move(text)});
    } else {
      splices.push_back({value.begin, value.end,
                         (value.begin == value.end ? " " : "") + flow_yaml(after, style_, value.quote)});
    }
  }

  // Records the block-style fields that the edit removes. If such a field is added elsewhere with the same
  // value, block_field() reuses its text, so that a moved field keeps its formatting and comments.
  void find_removed_fields(const SyntaxNode& map, const Json& before, const Json& after) {
    for (std::size_t at = 0; map.kind == Kind::map && !map.flow && at < map.children.size(); at += 2) {
      const SyntaxNode& key = map.children[at];
      if (!before.contains(key.text)) continue;
      const bool stays = after.contains(key.text);
      if (!stays)
        departures_.push_back(
            {&key, line_end(std::max(key.end, map.children[at + 1].end)), &before[key.text]});
      find_removed_fields(map.children[at + 1], before[key.text], stays ? after[key.text] : Json());
    }
  }

  // Puts back, on a line of its own, each comment that the splices would lose. Call this last.
  void keep_comments(const SyntaxNode& object) {
    std::vector<std::pair<std::size_t, std::size_t>> comments;
    std::size_t done = object.begin;
    find_comments(object, done, comments);
    add_comments_between(done, line_end(done), comments);
    const std::vector<Splice> edits = splices;
    for (const auto& range : comments) {
      const std::string comment(text_.substr(range.first, range.second - range.first));
      const auto covers = [&](const Splice& edit) {
        return edit.begin <= range.first && range.first < edit.end;
      };
      const auto loser = absl::c_find_if(edits, covers);
      if (loser == edits.end() ||
          absl::c_any_of(edits, [&](const Splice& edit) { return absl::StrContains(edit.text, comment); }))
        continue;
      const std::size_t first = text_.find_first_not_of(" \t\r\n", loser->begin);
      if (loser->begin == line_end(loser->begin) && loser->text.empty()) {
        splices.push_back(
            {loser->begin, loser->begin, style_.line_end + std::string(column_of(first), ' ') + comment});
      } else {
        const std::size_t start = line_start(loser->begin);
        splices.push_back(
            {start, start,
             std::string(text_.find_first_not_of(' ', start) - start, ' ') + comment + style_.line_end});
      }
    }
  }

  std::vector<Splice> splices;

 private:
  [[nodiscard]] std::size_t line_start(std::size_t at) const {
    return at == 0 ? 0 : text_.rfind('\n', at - 1) + 1;
  }
  [[nodiscard]] std::size_t column_of(std::size_t at) const {
    const std::size_t start = line_start(at);
    return at - start - (start == 0 && text_.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }
  [[nodiscard]] std::size_t line_end(std::size_t at) const {
    return std::min(text_.find_first_of("\r\n", at), text_.size());
  }
  [[nodiscard]] bool starts_line(std::size_t at) const {
    return text_.find_first_not_of(" \t", line_start(at)) == at;
  }
  [[nodiscard]] std::size_t dash_of(const SyntaxNode& item) const { return text_.rfind('-', item.begin - 1); }

  // Adds the ranges of the comments in a stretch of text that holds no scalar.
  void add_comments_between(std::size_t begin, std::size_t end,
                            std::vector<std::pair<std::size_t, std::size_t>>& comments) const {
    for (std::size_t at = begin; (at = text_.substr(0, end).find('#', at)) != std::string_view::npos;
         at = line_end(at))
      comments.emplace_back(at, line_end(at));
  }

  // Adds the comments from `done` up to the value's last scalar, and moves `done` there.
  void find_comments(const SyntaxNode& value, std::size_t& done,
                     std::vector<std::pair<std::size_t, std::size_t>>& comments) const {
    for (const SyntaxNode& child : value.children) find_comments(child, done, comments);
    if (!value.children.empty() || value.begin < done) return;
    add_comments_between(done, value.begin, comments);
    done = value.end;
  }

  // Returns the start of the comment lines that stand directly above the key, in its column.
  [[nodiscard]] std::size_t start_of_comments_above(const SyntaxNode& key) const {
    std::size_t start = key.begin;
    const std::size_t column = column_of(key.begin);
    while (starts_line(start) && line_start(start) > 0) {
      const std::size_t above = line_start(line_start(start) - 1) + column;
      if (above >= line_start(start) || text_[above] != '#' || !starts_line(above)) break;
      start = above;
    }
    return start;
  }

  // Sets the style's indentation from the block maps and lists under `value`. The last one seen decides.
  void learn_indents(const SyntaxNode& value) {
    for (std::size_t at = 0; at < value.children.size(); ++at) {
      const SyntaxNode& child = value.children[at];
      if (value.kind == Kind::map && at % 2 == 1 && !child.flow && !child.children.empty()) {
        const std::size_t outer = column_of(value.children[at - 1].begin);
        if (child.kind == Kind::list) style_.indents_lists = column_of(dash_of(child.children[0])) > outer;
        if (const std::size_t inner = column_of(child.children[0].begin);
            child.kind == Kind::map && inner > outer)
          style_.indent = inner - outer;
      }
      learn_indents(child);
    }
  }

  // A field that the edit removes from its map. `end` is the end of the field's last line.
  struct RemovedField {
    const SyntaxNode* key;
    std::size_t end;
    const Json* value;
  };

  std::string block_field(const std::string& name, const Json& value, std::size_t column) {
    for (const RemovedField& gone : departures_) {
      if (gone.key->text != name || !same_json(*gone.value, value)) continue;
      const std::size_t begin = start_of_comments_above(*gone.key);
      const std::string written(text_.substr(begin, gone.end - begin));
      if (begin < gone.key->begin)
        splices.push_back({line_start(begin) - style_.line_end.size(),
                           line_start(gone.key->begin) - style_.line_end.size(), ""});
      return absl::StrReplaceAll(
          written, {{"\n" + std::string(column_of(gone.key->begin), ' '), "\n" + std::string(column, ' ')}});
    }
    return flow_yaml(name, style_) + ":" + block_value(value, column);
  }

  // Works as yaml_after_key(), but a field that has moved into a new map keeps its text.
  std::string block_value(const Json& value, std::size_t column) {
    if (!value.is_object() || value.empty()) return yaml_after_key(value, column, style_);
    std::string text;
    const std::size_t inner = column + style_.indent;
    for (const auto& field : value.items())
      text += style_.line_end + std::string(inner, ' ') + block_field(field.key(), field.value(), inner);
    return text;
  }

  // One field of a map or item of a list: its range of bytes, and whether the edit removes it.
  struct Entry {
    std::size_t begin;
    std::size_t end;
    bool removed;
  };

  // Adds the splices that delete the removed entries of a map or list, and append the `added` texts to it.
  void remove_and_add(const SyntaxNode& collection, const std::vector<Entry>& entries,
                      const std::vector<std::string>& added) {
    if (added.empty() && absl::c_none_of(entries, [](const Entry& entry) { return entry.removed; })) return;
    const Entry& last = entries.back();
    const std::string_view margin = text_.substr(line_start(last.begin), last.begin - line_start(last.begin));
    std::string separator = style_.line_end + std::string(column_of(last.begin), ' ');
    if (collection.flow)
      separator = starts_line(last.begin) ? "," + style_.line_end + std::string(margin) : ", ";
    std::string addition;
    for (const std::string& each : added) addition += separator + each;
    const auto kept = absl::c_find_if(entries, [](const Entry& entry) { return !entry.removed; });
    if (kept == entries.end())
      return splices.push_back(
          {entries[0].begin, last.end, addition.substr(std::min(separator.size(), addition.size()))});
    const auto end_of = [&](const Entry& entry) { return collection.flow ? entry.end : line_end(entry.end); };
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
      if (!entry->removed) continue;
      if (!collection.flow && starts_line(entry->begin) && line_start(entry->begin) > 0) {
        // The entry is removed with the line end before it, so that comments on other lines stay.
        const std::size_t start = line_start(entry->begin);
        splices.push_back({start - (start >= 2 && text_[start - 2] == '\r' ? 2 : 1), end_of(*entry), ""});
      } else if (entry < kept) {
        splices.push_back({entry->begin, (entry + 1)->begin, ""});
      } else {
        splices.push_back({end_of(*(entry - 1)), end_of(*entry), ""});
      }
    }
    if (!addition.empty() && collection.ends_in_block_scalar && collection.kind == Kind::map && !last.removed)
      return splices.push_back({last.begin, last.begin, addition.substr(separator.size()) + separator});
    if (!addition.empty()) splices.push_back({end_of(last), end_of(last), addition});
  }

  void change_map(const SyntaxNode& map, const Json& before, const Json& after) {
    // These keys must be added to the text: new keys, and changed keys that came from a merge.
    std::vector<std::string> fresh;
    for (const auto& field : after.items()) {
      if (map.find_key(field.key()) == map.children.size() &&
          !(before.contains(field.key()) && same_json(before[field.key()], field.value())))
        fresh.push_back(field.key());
    }
    std::vector<Entry> entries;
    for (std::size_t at = 0; at < map.children.size(); at += 2) {
      const SyntaxNode& key = map.children[at];
      const SyntaxNode& value = map.children[at + 1];
      Entry& entry = entries.emplace_back(Entry{key.begin, std::max(value.end, key.end), false});
      if (!before.contains(key.text)) continue;
      if (after.contains(key.text)) {
        if (map.find_key(key.text) == at) change(value, &key, map.flow, before[key.text], after[key.text]);
        continue;
      }
      const auto renamed = absl::c_find_if(
          fresh, [&](const std::string& name) { return same_json(after[name], before[key.text]); });
      entry.removed = renamed == fresh.end();
      if (entry.removed) continue;
      splices.push_back({key.begin, key.end, flow_yaml(*renamed, style_, key.quote)});
      fresh.erase(renamed);
    }
    std::vector<std::string> added;
    added.reserve(fresh.size());
    for (const std::string& name : fresh) {
      added.push_back(map.flow ? flow_yaml(name, style_) + ": " + flow_yaml(after[name], style_)
                               : block_field(name, after[name], column_of(entries.back().begin)));
    }
    remove_and_add(map, entries, added);
  }

  // Matches old items to new ones greedily and in order. This is a heuristic, and a poor match only makes the
  // diff larger.
  void change_list(const SyntaxNode& list, const Json& before, const Json& after) {
    std::vector<Entry> entries;
    std::size_t next = 0;
    for (std::size_t at = 0; at < before.size(); ++at) {
      const SyntaxNode& item = list.children[at];
      const bool surplus = before.size() - at > after.size() - next;
      const bool removed = surplus && (next == after.size() || !same_json(before[at], after[next]));
      entries.push_back({list.flow ? item.begin : dash_of(item), item.end, removed});
      if (!removed) change(item, nullptr, list.flow, before[at], after[next++]);
    }
    std::vector<std::string> added;
    for (; next < after.size(); ++next)
      added.push_back(list.flow ? flow_yaml(after[next], style_)
                                : yaml_item(after[next], column_of(entries.back().begin), style_));
    remove_and_add(list, entries, added);
  }

  std::string_view text_;
  YamlStyle style_;
  std::vector<RemovedField> departures_;
};

}  // namespace

std::vector<Splice> splices_for(std::string_view text, const SyntaxNode& written, const Json& before,
                                const Json& after) {
  Splicer splicer(text, written);
  splicer.find_removed_fields(written, before, after);
  splicer.change(written, nullptr, written.flow, before, after);
  splicer.keep_comments(written);
  return std::move(splicer.splices);
}

std::string spliced(std::string_view text, std::vector<Splice>& splices) {
  // The sort is stable because, of two insertions at one offset, the more deeply nested one was added first
  // and must stay first.
  absl::c_stable_sort(splices, [](const Splice& a, const Splice& b) {
    return std::tie(a.begin, a.end) < std::tie(b.begin, b.end);
  });
  std::string result;
  std::size_t done = 0;
  for (Splice& splice : splices) {
    splice.begin = std::max(splice.begin, done);
    splice.end = std::max(splice.end, splice.begin);
    result.append(text.substr(done, splice.begin - done)).append(splice.text);
    done = splice.end;
  }
  return result.append(text.substr(done));
}

}  // namespace kubestow::manifest
