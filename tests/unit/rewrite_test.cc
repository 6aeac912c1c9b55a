#include "manifest/rewrite.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "support/random_model.h"

namespace kubestow::test {
namespace {

const char* const kName = "Thing/default/a";

Json random_value(Dice& dice, int depth) {
  const int kind = dice.between(depth == 0 ? 2 : 0, 4);
  if (kind >= 2)
    return dice.pick<Json>(
        {1, 25, true, nullptr, "word", "two words", "no", "007", "é: #x", "it's", "50%", ""});
  Json value = kind == 0 ? Json::object() : Json::array();
  for (int count = dice.between(0, 3); count > 0; --count) {
    (kind == 0 ? value[fmt::format("k{}", dice.between(0, 5))] : value.emplace_back()) =
        random_value(dice, depth - 1);
  }
  return value;
}

void mutate(Dice& dice, Json& value) {
  if (!value.is_structured() || value.empty() || dice.percent(10)) {
    value = random_value(dice, 2);
    return;
  }
  const auto child = std::next(value.begin(), dice.between(0, static_cast<int>(value.size()) - 1));
  if (dice.percent(55)) return mutate(dice, *child);
  const bool removes = dice.percent(50);
  if (removes) value.erase(child);
  if (!removes || dice.percent(30))
    (value.is_object() ? value[fmt::format("n{}", dice.between(0, 5))] : value.emplace_back()) =
        random_value(dice, 2);
}

// Writes YAML as people do, with none of the product's code.
class Typist {
 public:
  Typist(Dice& dice, bool anchors)
      : dice_(dice), anchors_(anchors), indent_(dice.pick({2, 4})), list_indent_(dice.pick({0, 2})) {}

  std::string after_key(const Json& value, int column) {
    if (const auto known = named_.find(value.dump()); known != named_.end() && dice_.percent(70))
      return " *" + known->second;
    const std::string name = anchors_ && dice_.percent(30) ? fmt::format("a{}", ++anchors_made_) : "";
    std::string text = name.empty() ? "" : " &" + name;
    if (!value.is_structured() || value.empty() || dice_.percent(25)) {
      text += (value.is_null() && name.empty() && dice_.percent(50) ? "" : " " + flow(value)) + comment();
    } else {
      const int inner = column + (value.is_array() ? list_indent_ : indent_);
      text += comment();
      text += new_line(inner);
      text += block(value, inner);
    }
    if (!name.empty()) named_[value.dump()] = name;
    return text;
  }

 private:
  std::string comment() { return dice_.percent(15) ? "  # naïve - note" : ""; }
  std::string new_line(int column) {
    return (dice_.percent(8) ? "\n\n# alone\n" : "\n") + std::string(static_cast<std::size_t>(column), ' ');
  }

  std::string flow(const Json& value) {
    if (!value.is_structured())
      return value == "word" ? dice_.pick({"word", "'word'", "\"word\""}) : value.dump();
    std::string text;
    for (const auto& child : value.items())
      text +=
          (text.empty() ? "" : ", ") + (value.is_object() ? child.key() + ": " : "") + flow(child.value());
    return value.is_object() ? "{" + text + "}" : "[" + text + "]";
  }

  std::string block(const Json& value, int column) {
    std::string text;
    for (const auto& child : value.items()) {
      if (!text.empty()) text += new_line(column);
      const bool nests = child.value().is_object() && !child.value().empty();
      text += value.is_object() ? child.key() + ":" + after_key(child.value(), column)
                                : "- " + (nests ? block(child.value(), column + 2) : flow(child.value()));
    }
    return text;
  }

  Dice& dice_;
  bool anchors_;
  int indent_;
  int list_indent_;
  int anchors_made_ = 0;
  std::map<std::string, std::string> named_;
};

std::string apply_hunks(const std::string& text, const std::vector<manifest::Hunk>& hunks) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (const manifest::Hunk& hunk : hunks) {
    const auto first = lines.begin() + static_cast<std::ptrdiff_t>(hunk.new_line - 1);
    RC_ASSERT(std::equal(hunk.removed.begin(), hunk.removed.end(), first));
    lines.insert(lines.erase(first, first + std::ssize(hunk.removed)), hunk.added.begin(), hunk.added.end());
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

TEST(Rewrite, ReadsAsThePatchedObjectOrIsLeftUntouchedWithAReason) {
  EXPECT_TRUE(rc::check([] {
    Dice dice(any_seed());
    const bool anchors = dice.percent(30);
    const bool json = !anchors && dice.percent(20);
    const bool crlf = dice.percent(30);
    Json object = {{"kind", "Thing"},
                   {"metadata", {{"name", "a"}}},
                   {"spec", {{"x", random_value(dice, 3)}, {"z", random_value(dice, 3)}}}};
    const std::string before = "# über\nkind: Other\nmetadata: {name: a}\n---\n";
    const std::string after = dice.pick({"", "\n", "\n---\nkind: Last\n"});
    std::string text = json ? object.dump(dice.pick({-1, 2}))
                            : before + "kind: Thing\nmetadata: {name: a}\nspec:" +
                                  Typist(dice, anchors).after_key(object["spec"], 0) + after;
    if (dice.percent(20)) text.insert(0, "\xEF\xBB\xBF");
    if (crlf) text = absl::StrReplaceAll(text, {{"\n", "\r\n"}});
    std::vector<Json> expected = manifest::objects_as_json(text, "");
    RC_ASSERT(manifest::same_json(expected.at(json ? 0 : 1), object));
    for (int count = dice.between(1, 3); count > 0; --count) mutate(dice, object["spec"]);
    expected[json ? 0 : 1] = object;

    const manifest::Rewrite result = manifest::rewrite(text, {{kName, object}}, "default");
    RC_LOG() << text << "\nto " << object.dump() << "\nbecame\n" << result.text;
    if (!result.blockers.empty()) {
      RC_ASSERT(anchors);
      RC_ASSERT(result.text == text);
      return;
    }
    RC_ASSERT(std::ranges::equal(manifest::objects_as_json(result.text, ""), expected, manifest::same_json));
    RC_ASSERT(apply_hunks(text, result.hunks) == result.text);
    if (json) RC_ASSERT(manifest::same_json(Json::parse(result.text), object));
    if (crlf && !json)
      RC_ASSERT(absl::StrReplaceAll(result.text, {{"\r\n", ""}}).find_first_of("\r\n") == std::string::npos);
    RC_ASSERT(manifest::rewrite(result.text, {{kName, object}}, "default").text == result.text);
  }));
}

std::string edited(const std::string& spec, const char* patch) {
  const std::string head = "kind: Thing\nmetadata: {name: a}\nspec:\n";
  const manifest::Rewrite result = manifest::rewrite(
      head + spec, {{kName, manifest::objects_as_json(head + spec, "")[0].patch(Json::parse(patch))}},
      "default");
  return result.blockers.empty() ? result.text.substr(head.size()) : result.blockers.at(kName);
}

TEST(Rewrite, KeepsCommentsQuotesAndIndentation) {
  EXPECT_EQ(
      edited(
          "    a: 'x'  # why\n    # alone\n    list:\n    - b: 1 # one\n",
          R"([{"op": "replace", "path": "/spec/a", "value": "y y"}, {"op": "add", "path": "/spec/list/0/c", "value": {"d": [{"e": "no"}]}}])"),
      "    a: 'y y'  # why\n    # alone\n    list:\n    - b: 1 # one\n      c:\n          d:\n          - e: "
      "\"no\"\n");
  EXPECT_EQ(
      edited(
          "  prefered: # keep\n    - 1\n  gone: 2\n  # stays\n  z: 3\n",
          R"([{"op": "move", "from": "/spec/prefered", "path": "/spec/preferred"}, {"op": "remove", "path": "/spec/gone"}])"),
      "  preferred: # keep\n    - 1\n  # stays\n  z: 3\n");
}

TEST(Rewrite, MovesAFieldAsItIsWrittenAndAddsNothingBelowABlockScalar) {
  EXPECT_EQ(edited("  rule: # why\n    key: \"x\" # see there\n  inner:\n    a: 1\n",
                   R"([{"op": "move", "from": "/spec/rule", "path": "/spec/inner/rule"}])"),
            "  inner:\n    a: 1\n    rule: # why\n      key: \"x\" # see there\n");
  EXPECT_EQ(edited("  script: |\n    run", R"([{"op": "add", "path": "/spec/b", "value": 1}])"),
            "  b: 1\n  script: |\n    run");
}

TEST(Rewrite, NeverChangesWhatSharesAnAnchor) {
  const std::string shared = "  one: &labels {app: a}\n  two: *labels\n  three: {<<: *labels}\n";
  EXPECT_THAT(edited(shared, R"([{"op": "add", "path": "/spec/one/b", "value": 1}])"),
              testing::HasSubstr("anchor"));
  EXPECT_THAT(edited(shared, R"([{"op": "add", "path": "/spec/two/b", "value": 1}])"),
              testing::HasSubstr("two: {app: a, b: 1}"));
  EXPECT_THAT(edited(shared, R"([{"op": "replace", "path": "/spec/three/app", "value": "c"}])"),
              testing::HasSubstr("{<<: *labels, app: c}"));
}

}  // namespace
}  // namespace kubestow::test
