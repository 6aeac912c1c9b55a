#include <absl/strings/str_split.h>

#include "fuzz/targets.h"
#include "manifest/rewrite.h"
#include "model/hashing.h"
#include "model/source.h"

namespace kubestow::fuzz {
namespace {

// Walks down as the digits of `choices` say, and adds, removes or replaces something there.
void change(Json& value, std::uint64_t choices) {
  const std::uint64_t action = choices % 8;
  const Json added = std::array{Json(7), Json("yes"), Json{{"a", {1, "b: c"}}},
                                Json::array({Json{{"d", "e"}}})}[choices / 8 % 4];
  choices /= 32;
  if (!value.is_structured() || action == 0) {
    value = added;
  } else if (value.empty() || action == 1) {
    (value.is_array() ? value[value.size()] : value["added"]) = added;
  } else if (const auto child = std::next(value.begin(), static_cast<std::ptrdiff_t>(choices % value.size()));
             action == 2) {
    value.erase(child);
  } else {
    change(*child, choices / value.size());
  }
}

std::vector<std::string> split_lines(const std::string& text) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::vector<std::string> patched(std::vector<std::string> lines, const std::vector<manifest::Hunk>& hunks) {
  for (const manifest::Hunk& hunk : hunks) {
    require(hunk.new_line - 1 + hunk.removed.size() <= lines.size(), "a hunk is inside the file");
    const auto at = lines.begin() + static_cast<std::ptrdiff_t>(hunk.new_line - 1);
    require(std::equal(hunk.removed.begin(), hunk.removed.end(), at), "a hunk removes lines that are there");
    lines.insert(lines.erase(at, at + std::ssize(hunk.removed)), hunk.added.begin(), hunk.added.end());
  }
  return lines;
}

}  // namespace

void text_edit(const std::string& bytes) {
  std::vector<Json> objects;
  try {
    objects = manifest::objects_as_json(bytes, "");
  } catch (const InputError&) {
    return;
  }
  const std::string name = objects.empty() ? "" : manifest::name_of_object(objects.back(), "default");
  if (name.empty() || !objects.back().contains("spec")) return;
  change(objects.back()["spec"], stable_hash(bytes, 0));
  const manifest::Rewrite result = manifest::rewrite(bytes, {{name, objects.back()}}, "default");
  if (!result.blockers.empty()) return require(result.text == bytes, "a refusal leaves the text");
  require(std::ranges::equal(manifest::objects_as_json(result.text, ""), objects, manifest::same_json),
          "the text reads as intended");
  require(patched(split_lines(bytes), result.hunks) == split_lines(result.text), "the hunks show the change");
}

}  // namespace kubestow::fuzz
