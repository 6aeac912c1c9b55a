#include <gmock/gmock.h>

#include "report/excerpt.h"
#include "report/text.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string text_of(const std::string& input, report::PageStyle style = {}) {
  const Planned planned(input);
  return report::plan_as_text(planned.plan, advise::spread_after(planned.plan, planned.snapshot), style, {});
}

TEST(Text, GivesTheVerdictTheNodesAndTheZones) {
  EXPECT_EQ(text_of(group("pool", "a, b", "4", "hourlyCost: 0.25") +
                    deployment("web", 6, "1", spread("web", kZoneKey))),
            R"(All 6 pods fit with 2 new nodes, at a cost of 0.5/h.

Nodes to add
  +1  pool  a  0.25/h  for 3 pods of Deployment/default/web
  +1  pool  b  0.25/h  for 3 pods of Deployment/default/web
  No cheaper plan exists for these pods.

Replicas by zone
  █ a  ▒ b
  Deployment/default/web  6/6  ███▒▒▒                    3 / 3
)");
}

TEST(Text, GroupsStuckPodsAndShortensLongLists) {
  std::string input = node("n1", "a");
  for (int index = 0; index < 100; ++index) input += deployment("web" + std::to_string(index), 50, "5");
  const std::string text = text_of(input);
  EXPECT_THAT(text, HasSubstr("Stuck: Deployment/default/web0, 50 pods (such as web0-0)\n  resources  1 of 1 "
                              "node: Insufficient cpu (in.yaml:2)"));
  EXPECT_THAT(text, HasSubstr("and 80 more stuck workloads"));
  EXPECT_THAT(text_of(input, {.everything = true}), Not(HasSubstr("more stuck")));
}

TEST(Text, NamesCannotDriveTheTerminal) {
  const std::string text = text_of(node("n1", "a") + pod(R"("x\e[2J\u009b\n")", "5"));
  EXPECT_THAT(text, HasSubstr(R"(Pod/default/x\x1b[2J\x9b\x0a)"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST(Text, NamesCannotReverseTheLine) {
  EXPECT_THAT(text_of(node("n1", "a") + pod(R"("x\u202ey")", "5")), HasSubstr(R"(Pod/default/x\u202ey)"));
}

std::map<std::uint32_t, std::string> lines_around(const std::string& text, std::uint32_t line) {
  const report::SourceTexts texts = {{"in.yaml", text}};
  return report::Excerpts(texts).lines_around({std::make_shared<const std::string>("in.yaml"), line});
}

TEST(Excerpt, HasTheKeysAboveALineAndTheFieldsBelowIt) {
  using testing::Pair;
  EXPECT_THAT(lines_around(
                  "spec:\n  replicas: 2\n  selector:\n    matchLabels:\n      app: web\n  paused: true\n", 3),
              testing::ElementsAre(Pair(1, "spec:"), Pair(3, "  selector:"), Pair(4, "    matchLabels:"),
                                   Pair(5, "      app: web")));
}

TEST(Excerpt, LeavesOutWhatIsNotAboutPlacement) {
  for (const char* field :
       {"env:\n  - name: hunter2", "args:\n  - hunter2", "args: [a,\n  hunter2]", "token: hunter2",
        "resources:\n    limits:\n      env:\n      - value: hunter2", "ports: [{name: a, token: hunter2}]",
        "script: |\n    name: hunter2", "# name: hunter2"}) {
    std::string shown;
    for (const auto& [number, line] : lines_around(
             std::string("containers:\n- name: app\n  ") + field + "\n  resources: {limits: {cpu: 1}}\n", 2))
      shown += line;
    EXPECT_THAT(shown, testing::AllOf(HasSubstr("{cpu: 1}"), Not(HasSubstr("hunter2")))) << field;
  }
}

}  // namespace
}  // namespace kubestow::test
