#include "advise/rebalance/rebalance.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "support/random_scene.h"
#include "support/scene.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Such as "a>b", and then the reasons for what is left.
std::vector<std::string> outcome(const std::string& text) {
  const advise::Rebalancing result = advise::rebalance(simulate::Baseline(load(text)));
  std::vector<std::string> lines;
  lines.reserve(result.moves.size() + result.left.size());
  for (const advise::Relocation& move : result.moves) lines.push_back(move.from->name + ">" + move.to->name);
  for (const advise::LeftSkewed& left : result.left) lines.push_back(left.reason);
  return lines;
}

std::string running_web(const std::string& nodes, const std::string& rule = "",
                        const std::string& cpu = "100m") {
  return deployment("web", static_cast<int>(nodes.size()), cpu, rule) + running("web", nodes, cpu, rule);
}

TEST(Rebalance, TakesTheFewestEvictions) {
  const std::string rule = spread("web", kZoneKey);
  EXPECT_THAT(outcome(three_zones() + running_web("aaaabb", rule)), ElementsAre("a>c", "a>c"));
  EXPECT_THAT(outcome(three_zones() + running_web("aabbc", rule)), ElementsAre());
  EXPECT_EQ(outcome(three_zones() + node("d", "d") + running_web("aaabbb", rule)).size(), 2);
  EXPECT_THAT(outcome(three_zones() + running_web("aaabbc", replaced(rule, "maxSkew: 1", "maxSkew: 2"))),
              ElementsAre());
}

TEST(Rebalance, SeparatesReplicasThatShareANodeOrAZone) {
  EXPECT_THAT(outcome(node("a", "a") + node("b", "a") + running_web("aa")), ElementsAre("a>b"));
  EXPECT_THAT(outcome(node("a", "a") + node("b", "a") + node("c", "c") + running_web("ab")),
              ElementsAre("a>c"));
}

TEST(Rebalance, ProposesNothingThatMightComeBack) {
  EXPECT_THAT(outcome(node("a", "a") + node("b", "b", {.cpu = "500m"}) + running_web("aa", "", "1")),
              ElementsAre(HasSubstr("no replacement is sure to land somewhere better")));
  // A constraint that counts nothing leaves a tie between the two zones.
  EXPECT_THAT(outcome(node("a", "a") + node("b", "a") + node("c", "c") +
                      running_web("ab", spread("other", kZoneKey))),
              ElementsAre(HasSubstr("the skew over")));
}

TEST(Rebalance, ObeysBudgets) {
  EXPECT_THAT(outcome(three_zones() + running_web("aa") + budget("web", "minAvailable: 2")),
              ElementsAre(HasSubstr("the budget web allows no eviction")));
}

TEST(Rebalance, AllowsForEveryWindowOfALargeCluster) {
  const auto among = [](int in_zone_a, int in_zone_b) {
    std::string text = node("a", "a") + node("b", "a") + running_web("ab");
    for (int index = 0; index < in_zone_a + in_zone_b; ++index)
      text += node(fmt::format("n{}", index), index < in_zone_a ? "a" : "b");
    return outcome(text).at(0);
  };
  EXPECT_THAT(among(50, 250), HasSubstr(">n"));
  EXPECT_THAT(among(250, 50), HasSubstr("no replacement is sure"));
}

TEST(Rebalance, EachMoveIsOneThatTheTwinAllowsAndItsResultNeedsNone) {
  EXPECT_TRUE(rc::check([] {
    Dice dice(any_seed());
    const std::string text = random_scene(dice, {6, 6});
    RC_LOG() << text;
    Snapshot snapshot = load(text);
    const simulate::Baseline baseline(snapshot);
    snapshot = baseline.snapshot();
    for (const advise::Relocation& move : advise::rebalance(baseline).moves) {
      const auto evicted = absl::c_find_if(snapshot.pods, [&](const auto& pod) {
        return pod->node_name == move.from->name && pod->workload_name() == move.pod->workload_name() &&
               pod->name == move.pod->name;
      });
      RC_ASSERT(evicted != snapshot.pods.end());
      const simulate::ReplicaGroup& group = *absl::c_find_if(
          baseline.replica_groups(),
          [&](const simulate::ReplicaGroup& each) { return each.workload == move.pod->workload_name(); });
      auto replacement = std::make_shared<Pod>(*group.make(simulate::Revision::current, 0));
      replacement->name = move.pod->name + (group.is_stateful() ? "" : "-replacement");
      snapshot.pods.erase(evicted);
      TwinCluster twin{&snapshot, {snapshot.nodes.begin(), snapshot.nodes.end()}};
      for (const auto& pod : snapshot.pods) {
        if (const auto node = baseline.find_node(pod->node_name))
          twin.bound.emplace_back(pod, &baseline.node(*node));
      }
      RC_ASSERT(twin_reasons(twin, *replacement, *move.to).empty());
      replacement->node_name = move.to->name;
      snapshot.pods.push_back(replacement);
    }
    RC_ASSERT(advise::rebalance(simulate::Baseline(snapshot)).moves.empty());
  }));
}

}  // namespace
}  // namespace kubestow::test
