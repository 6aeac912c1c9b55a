#include <gmock/gmock.h>

#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const capacity::PlanOptions kScaleDown = {.scale_down = true};
const std::string kOwned = "labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web}]";

std::string member(const std::string& name, const std::string& zone = "a", const std::string& pool = "pool",
                   const std::string& cpu = "4") {
  return node(name, zone, {.cpu = cpu, .labels = "kubestow.dev/node-group: " + pool});
}

std::vector<std::string> removed(const Planned& planned) {
  std::vector<std::string> names;
  for (const capacity::RemovedNode& each : planned.plan.scale_down.removed) names.push_back(each.node->name);
  return names;
}

std::vector<std::string> reasons(const Planned& planned) {
  std::vector<std::string> all;
  for (const capacity::KeptNode& each : planned.plan.scale_down.kept) all.push_back(each.reason);
  return all;
}

TEST(ScaleDown, MovesPodsOffTheEmptiestNodesAndLeavesDaemons) {
  const Planned planned(member("n1") + member("n2") + member("n3") + daemon_set("logs", "100m") +
                            pod("big", "2", "nodeName: n1", kOwned) +
                            pod("small", "1", "nodeName: n2", kOwned),
                        kScaleDown);
  EXPECT_THAT(removed(planned), ElementsAre("n3", "n2"));
  EXPECT_EQ(planned.node_of("small"), "n1");
  EXPECT_EQ(planned.zones_of("logs"), (Counts{{"a", 1}}));
  EXPECT_THAT(reasons(planned), ElementsAre(HasSubstr("pod default/big fits no other node")));
}

TEST(ScaleDown, SaysWhatHoldsANode) {
  const std::string keys = "cluster-autoscaler.kubernetes.io/";
  const std::string disk = "nodeName: n1, volumes: [{name: scratch, emptyDir: {}}]";
  const auto budget = [](const std::string& name, const std::string& least) {
    return object("policy/v1", "PodDisruptionBudget", "name: " + name,
                  "spec: {minAvailable: " + least + ", selector: {matchLabels: {app: web}}}");
  };
  const std::string web = pod("p", "1", "nodeName: n1", kOwned);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {web, ""},
      {pod("p", "1", "nodeName: n1"), "has no controller"},
      {pod("p", "1", "nodeName: n1", "annotations: {" + keys + "safe-to-evict: 'true'}"), ""},
      {pod("p", "1", "nodeName: n1", kOwned + ", annotations: {" + keys + "safe-to-evict: 'false'}"),
       "not safe to evict"},
      {pod("p", "1", "nodeName: n1", kOwned + ", namespace: kube-system"),
       "is in kube-system and has no budget"},
      {pod("p", "1", disk, kOwned), "has local storage"},
      {pod("p", "1", disk,
           kOwned + ", annotations: {" + keys + "safe-to-evict-local-volumes: 'other,scratch'}"),
       ""},
      {web + budget("tight", "1"), "the budget tight, which allows no disruption"},
      {web + budget("loose", "0"), ""},
      {web + budget("one", "0") + budget("two", "0"), "is under two budgets"},
      {group("pool", "a", "4", "minSize: 1"), "group pool is at its minSize of 1"},
      {object("v1", "Node",
              "name: n1, labels: {kubestow.dev/node-group: pool}, annotations: {" + keys +
                  "scale-down-disabled: 'true'}",
              ""),
       "annotated scale-down-disabled"},
  };
  for (const auto& [objects, reason] : cases) {
    const Planned planned(member("n1") + node("spare", "a") + objects, kScaleDown);
    EXPECT_EQ(removed(planned).size(), reason.empty() ? 1 : 0) << objects;
    EXPECT_THAT(reasons(planned), Contains(HasSubstr(reason.empty() ? "it is in no node group" : reason)));
  }
}

TEST(ScaleDown, KeepsDeclaredSpreadEvenWhenAZoneWouldVanish) {
  for (const std::string when : {"DoNotSchedule", "ScheduleAnyway"}) {
    std::string input = member("spare");
    for (const std::string zone : {"a", "b", "c"}) {
      input += member(zone + "1", zone);
      input += pod("web-" + zone, "1",
                   spread("web", kZoneKey, "whenUnsatisfiable: " + when)
                       .append(", nodeName: ")
                       .append(zone)
                       .append("1"),
                   kOwned);
    }
    const Planned planned(input, kScaleDown);
    EXPECT_THAT(removed(planned), ElementsAre("spare"));
    EXPECT_THAT(reasons(planned),
                Contains(HasSubstr(when == "DoNotSchedule"
                                       ? "fits no other node: spread"
                                       : "would lose its spread over topology.kubernetes.io/zone")));
  }
}

TEST(ScaleDown, KeepsANodeWhosePodsCanOnlyMoveTogether) {
  const std::string together =
      "nodeName: n1, affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
      "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
  const std::string input =
      member("n1") + node("spare", "a") + pod("p", "1", together, kOwned) + pod("q", "1", together, kOwned);
  EXPECT_THAT(reasons(Planned(input, kScaleDown)),
              Contains(HasSubstr("pod default/p fits no other node: affinity")));
}

TEST(ScaleDown, RoomThatItFreesInAGroupServesPendingPods) {
  const Planned planned(group("pool", "a, b", "4", "maxSize: 1") + member("n1") +
                            pod("p", "1", "nodeSelector: {topology.kubernetes.io/zone: b}"),
                        kScaleDown);
  EXPECT_THAT(removed(planned), ElementsAre("n1"));
  EXPECT_EQ(planned.new_nodes_by_zone(), (Counts{{"b", 1}}));
}

TEST(ScaleDown, ReplacesANodeWithACheaperOne) {
  const std::string input = group("large", "a", "16", "hourlyCost: 4") +
                            group("small", "a", "4", "hourlyCost: 1") +
                            group("tiny", "a", "1", "hourlyCost: 0.3") + member("n1", "a", "large", "16") +
                            pod("p", "3", "nodeName: n1", kOwned);
  const Planned planned(input, kScaleDown);
  EXPECT_THAT(removed(planned), ElementsAre("n1"));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"small", 1}}));
  EXPECT_EQ(capacity::in_currency(planned.plan.saving() - planned.plan.cost), 3);
  EXPECT_THAT(removed(Planned(input, {.add_nodes = false, .scale_down = true})), IsEmpty());
}

TEST(ScaleDown, MovesNoPodToWhereItGetsNoAddress) {
  const Planned planned(member("n1") + node("full", "a", {.spec = "podCIDR: 10.0.0.0/30"}) +
                            pod("holder", "1", "nodeName: full") + pod("p", "1", "nodeName: n1", kOwned),
                        kScaleDown);
  EXPECT_THAT(removed(planned), SizeIs(0));
  EXPECT_THAT(reasons(planned), Contains(HasSubstr("would get no address")));
}

}  // namespace
}  // namespace kubestow::test
