#include "manifest/rewrite.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

#include "manifest/splices.h"
#include "manifest/yaml_writer.h"
#include "model/source.h"

namespace kubestow::manifest {
namespace {

// Indexes the objects under `value` by Kind/namespace/name. Of two objects with one name, the later one wins.
void index_objects(const SyntaxNode& value, const std::string& default_namespace,
                   std::map<std::string, const SyntaxNode*>& objects) {
  const std::size_t metadata = value.find_key("metadata");
  const std::size_t items = value.find_key("items");
  if (value.kind == SyntaxNode::Kind::list) {
    for (const SyntaxNode& item : value.children) index_objects(item, default_namespace, objects);
  } else if (items < value.children.size()) {
    index_objects(value.children[items + 1], default_namespace, objects);
  } else if (metadata < value.children.size()) {
    const SyntaxNode& names = value.children[metadata + 1];
    const std::string ns = names.text_at("namespace");
    objects[value.text_at("kind") + "/" + (ns.empty() ? default_namespace : ns) + "/" +
            names.text_at("name")] = &value;
  }
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

// Converts splices, which must be sorted, to hunks. Splices that touch the same line share a hunk.
std::vector<Hunk> hunks_of(const std::string& text, const std::vector<Splice>& splices) {
  const auto past_line = [&](std::size_t at) { return std::min(text.find('\n', at), text.size() - 1) + 1; };
  std::vector<Hunk> hunks;
  std::size_t counted = 0;
  std::size_t old_line = 1;
  std::size_t line_shift = 0;
  for (auto splice = splices.begin(); splice != splices.end();) {
    const std::size_t begin = splice->begin == 0 ? 0 : text.rfind('\n', splice->begin - 1) + 1;
    std::size_t done = begin;
    std::string changed;
    do {
      changed += text.substr(done, splice->begin - done) + splice->text;
      done = splice->end;
    } while (++splice != splices.end() && splice->begin <= text.find('\n', done));
    changed += text.substr(done, past_line(done) - done);
    old_line += static_cast<std::size_t>(
        absl::c_count(std::string_view(text).substr(counted, begin - counted), '\n'));
    counted = begin;
    Hunk hunk{old_line, old_line + line_shift, lines_of(text.substr(begin, past_line(done) - begin)),
              lines_of(changed)};
    line_shift += hunk.added.size() - hunk.removed.size();
    for (; !hunk.removed.empty() && !hunk.added.empty() && hunk.removed.front() == hunk.added.front();
         ++hunk.old_line, ++hunk.new_line) {
      hunk.removed.erase(hunk.removed.begin());
      hunk.added.erase(hunk.added.begin());
    }
    while (!hunk.removed.empty() && !hunk.added.empty() && hunk.removed.back() == hunk.added.back()) {
      hunk.removed.pop_back();
      hunk.added.pop_back();
    }
    hunks.push_back(std::move(hunk));
  }
  return hunks;
}

// The JSON that one object should have, and the splices that are meant to produce it.
struct ObjectEdit {
  std::string name;
  std::size_t position;  // the object's index among the file's objects
  const Json* after;
  std::vector<Splice> splices;
};

// Applies the edits and parses the result. `expected` holds the file's objects before the edits. Returns
// nullopt unless every object then parses as intended.
std::optional<Rewrite> carry_out(const std::string& text, std::vector<Json> expected,
                                 const std::vector<const ObjectEdit*>& changes) {
  std::vector<Splice> splices;
  for (const ObjectEdit* change : changes) {
    splices.insert(splices.end(), change->splices.begin(), change->splices.end());
    expected[change->position] = *change->after;
  }
  std::string result = spliced(text, splices);
  try {
    if (!absl::c_equal(objects_as_json(result, ""), expected, same_json)) return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
  return Rewrite{std::move(result), hunks_of(text, splices)};
}

}  // namespace

Rewrite rewrite(const std::string& text, const std::map<std::string, Json>& objects,
                const std::string& default_namespace) {
  const std::vector<Json> before = objects_as_json(text, "");
  std::map<std::string, std::size_t> positions;
  for (std::size_t index = 0; index < before.size(); ++index)
    positions[name_of_object(before[index], default_namespace)] = index;
  const std::vector<SyntaxNode> documents = find_spans(text);
  std::map<std::string, const SyntaxNode*> written;
  for (const SyntaxNode& document : documents) index_objects(document, default_namespace, written);

  std::map<std::string, std::string> blockers;
  std::vector<ObjectEdit> changes;
  for (const auto& [name, after] : objects) {
    if (written.contains(name) && positions.contains(name)) {
      changes.push_back(
          {name, positions[name], &after, splices_for(text, *written[name], before[positions[name]], after)});
    } else {
      blockers[name] = documents.empty() ? "only a file of UTF-8 YAML, or of one JSON document, can be edited"
                                         : "its kind and name are not written out in the file";
    }
  }
  std::vector<const ObjectEdit*> accepted;
  accepted.reserve(changes.size());
  for (const ObjectEdit& change : changes) accepted.push_back(&change);
  std::optional<Rewrite> result = carry_out(text, before, accepted);
  // If the edits fail together, they are added one at a time, and each that fails is left out.
  if (!result) {
    result = Rewrite{text};
    accepted.clear();
    for (const ObjectEdit& change : changes) {
      accepted.push_back(&change);
      if (std::optional<Rewrite> more = carry_out(text, before, accepted)) {
        result = std::move(more);
        continue;
      }
      accepted.pop_back();
      blockers[change.name] =
          "the edited text would not read as intended, as happens when an anchor or a merge shares the lines";
    }
  }
  result->blockers = std::move(blockers);
  return std::move(*result);
}

void append_documents(Rewrite& rewritten, const std::map<std::string, Json>& objects) {
  if (objects.empty()) return;
  const std::string& text = rewritten.text;
  const YamlStyle style{.line_end = text.find("\r\n") == std::string::npos ? "\n" : "\r\n"};
  std::vector<Json> expected = objects_as_json(text, "");
  std::string addition;
  for (const auto& [name, object] : objects) {
    expected.push_back(object);
    addition += "---" + style.line_end;
    for (const auto& field : object.items())
      addition += field.key() + ":" + yaml_after_key(field.value(), 0, style) + style.line_end;
  }
  std::string result = text + (text.ends_with('\n') ? "" : style.line_end) + addition;
  bool reads_as_intended = false;
  try {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    reads_as_intended =
        text.find_first_of("{[") != first && absl::c_equal(objects_as_json(result, ""), expected, same_json);
  } catch (const InputError&) {
    reads_as_intended = false;
  }
  if (!reads_as_intended) {
    for (const auto& [name, object] : objects)
      rewritten.blockers[name] = "an object can be added only to a file of UTF-8 YAML";
    return;
  }
  const std::size_t new_line = lines_of(text).size() + 1;
  std::size_t old_line = new_line;
  for (const Hunk& hunk : rewritten.hunks) old_line = old_line + hunk.removed.size() - hunk.added.size();
  rewritten.hunks.push_back({old_line, new_line, {}, lines_of(addition)});
  rewritten.text = std::move(result);
}

}  // namespace kubestow::manifest
