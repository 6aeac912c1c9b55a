#include <fmt/format.h>
#include <gmock/gmock.h>

#include "advise/explain.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Explained {
  explicit Explained(const std::string& text) {
    const Snapshot snapshot = load(text);
    schedule::Cluster cluster(snapshot);
    const advise::Advice advice = *advise::explain(cluster, {}).advice.at(0);
    for (const schedule::Blocker& cause : advice.blockers)
      blockers.push_back(fmt::format("{}: {}", schedule::name_of(cause.rule), cause.detail));
    for (const advise::Remedy& remedy : advice.remedies)
      remedies.push_back(fmt::format("{} [{}]", remedy.summary, remedy.pods_placed));
    new_node_helps = advice.new_node_helps;
  }

  std::vector<std::string> blockers;
  std::vector<std::string> remedies;
  bool new_node_helps;
};

const NodeSpec kTainted = {.spec = "taints: [{key: k, effect: NoSchedule}]"};

TEST(Explain, NamesOnlyTheRulesThatAreNeededToCloseEveryNode) {
  const Explained large(node("a", "a", kTainted) + node("b", "b", {.cpu = "3"}) + pod("p", "5"));
  EXPECT_THAT(large.blockers, ElementsAre(HasSubstr("the nearest node, b, lacks 2 of the 5 cpu")));
  EXPECT_FALSE(large.new_node_helps);
  EXPECT_THAT(large.remedies, ElementsAre("lower its requests to 3 cpu in all [1]"));
}

TEST(Explain, SaysWhichDomainHoldsTheMinimumAndRanksTheRemedies) {
  const Explained held(node("a", "a", kTainted) + node("b", "b") +
                       deployment("web", 4, "1", spread("web", kZoneKey)));
  EXPECT_THAT(held.blockers,
              Contains(HasSubstr(
                  "a holds the minimum at 0 and cannot take the pod, as its nodes had untolerated taint")));
  EXPECT_THAT(held.remedies,
              ElementsAre(HasSubstr("nodeTaintsPolicy: Honor"), HasSubstr("tolerate the taint k"),
                          HasSubstr("ScheduleAnyway"), testing::EndsWith("[1]")));
}

TEST(Explain, NamesWhoseAntiAffinityIsInTheWay) {
  const std::string rule = anti_affinity("web", kHostKey);
  const Explained repelled(node("a", "a") + deployment("db", 1, "1", rule) + running("db", "a", "1", rule) +
                           deployment("web", 1, "1"));
  EXPECT_THAT(repelled.blockers, ElementsAre(HasSubstr("the anti-affinity of Deployment/default/db")));
  EXPECT_THAT(repelled.remedies, Contains("make the anti-affinity of Deployment/default/db preferred [1]"));
  EXPECT_TRUE(repelled.new_node_helps);
}

TEST(Explain, CombinesRemediesWhenNoneIsEnough) {
  EXPECT_THAT(Explained(node("a", "a", kTainted) +
                        pod("p", "1", "nodeSelector: {disk: ssd, kubernetes.io/hostname: a}"))
                  .remedies,
              ElementsAre("tolerate the taint k, and drop disk=ssd from its nodeSelector [1]"));
}

TEST(Explain, TriesNodeGroupsAndNamesADrySubnet) {
  EXPECT_THAT(Explained(group("g", "a", "4") + deployment("web", 2, "3")).remedies,
              Contains(HasSubstr("(2 of g in a) [2]")));
  const Explained dry(
      object("kubestow.dev/v1", "Subnet", "name: s", "spec: {zone: a}, status: {availableAddresses: 0}") +
      object("kubestow.dev/v1", "NodeGroup", "name: g", "spec: {subnets: [s], instanceType: m5.large}") +
      pod("p", "1"));
  EXPECT_THAT(dry.blockers, ElementsAre(HasSubstr("subnet s (0 left)")));
  EXPECT_FALSE(dry.new_node_helps);
  EXPECT_THAT(dry.remedies, Contains(HasSubstr("more addresses, and add 1 node")));
  EXPECT_THAT(dry.remedies, Not(Contains(HasSubstr("WARM_IP_TARGET"))));
}

}  // namespace
}  // namespace kubestow::test
