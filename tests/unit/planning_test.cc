#include <gmock/gmock.h>

#include "machines/instance_types.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const std::string kZonalGroups =
    group("pool-a", "a", "8") + group("pool-b", "b", "8") + group("pool-c", "c", "8");

std::string group_node(const std::string& name, const std::string& zone, const std::string& pool,
                       const std::string& cpu = "8") {
  return node(name, zone, {.cpu = cpu, .labels = "kubestow.dev/node-group: " + pool});
}

TEST(Planning, AFullZoneGetsItsShareInOnePass) {
  const std::string input = kZonalGroups + group_node("a1", "a", "pool-a") +
                            group_node("b1", "b", "pool-b", "24") + group_node("c1", "c", "pool-c", "24") +
                            pod("filler", "8", "nodeName: a1") +
                            deployment("web", 300, "200m", spread("web", kZoneKey));
  const Planned planned(input);
  EXPECT_EQ(planned.new_nodes_by_zone(), (Counts{{"a", 3}}));
  EXPECT_EQ(planned.zones_of("web"), (Counts{{"a", 100}, {"b", 100}, {"c", 100}}));
  const Planned unscaled(input, kNoScale);
  EXPECT_THAT(unscaled.plan.pending, SizeIs(298));
  EXPECT_THAT(unscaled.blockers(), ElementsAre("resources", "spread"));
}

TEST(Planning, OpensEmptyZonesWhenThatCostsNothingOrIsNeeded) {
  const auto zones_for = [](int replicas, const std::string& fields) {
    const Planned planned(kZonalGroups +
                          deployment("web", replicas, "200m", spread("web", kZoneKey, fields)));
    EXPECT_THAT(planned.plan.pending, IsEmpty());
    std::vector<int> nodes;
    for (const auto& [zone, count] : planned.new_nodes_by_zone()) nodes.push_back(count);
    return nodes;
  };
  EXPECT_THAT(zones_for(10, ""), ElementsAre(1));
  EXPECT_THAT(zones_for(10, "minDomains: 3"), ElementsAre(1, 1, 1));
  EXPECT_THAT(zones_for(100, ""), ElementsAre(1, 1, 1));
  EXPECT_THAT(zones_for(160, ""), ElementsAre(2, 2));
}

TEST(Planning, NeverOpensAZoneThatCannotTakeItsShare) {
  const Planned planned(group("pool-a", "a", "8") + group("tiny", "b", "1", "hourlyCost: 0.01, maxSize: 1") +
                        deployment("web", 20, "1", spread("web", kZoneKey)));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"pool-a", 3}}));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
}

TEST(Planning, BuysNothingWhenAGroupLimitCapsTheSpread) {
  const Planned planned(group("pool-a", "a", "8") + group("pool-b", "b", "8", "maxSize: 1") +
                        group_node("a1", "a", "pool-a") + group_node("b1", "b", "pool-b") +
                        pod("filler", "8", "nodeName: b1") +
                        deployment("web", 4, "1", spread("web", kZoneKey)));
  EXPECT_THAT(planned.plan.new_nodes, IsEmpty());
  EXPECT_THAT(planned.plan.pending, SizeIs(3));
  EXPECT_THAT(planned.blockers(), ElementsAre("resources", "spread", "group-limit"));
}

TEST(Planning, TheCheapGroupIsUsedUpFirst) {
  const Planned planned(group("small", "a", "2", "hourlyCost: 0.125, maxSize: 3") +
                        group("large", "a", "8", "hourlyCost: 0.5") + group_node("a1", "a", "small") +
                        deployment("runner", 5, "100m", anti_affinity("runner", kHostKey)));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"large", 2}, {"small", 2}}));
  EXPECT_EQ(capacity::in_currency(planned.plan.cost), 1.25);
}

TEST(Planning, MixesSizesToLowerTheCost) {
  const std::string groups =
      group("small", "a", "4", "hourlyCost: 1") + group("large", "a", "10", "hourlyCost: 1.9");
  EXPECT_EQ(Planned(groups + deployment("web", 5, "1")).new_nodes_by_group(), (Counts{{"large", 1}}));
  EXPECT_EQ(Planned(groups + deployment("web", 23, "1")).new_nodes_by_group(),
            (Counts{{"large", 2}, {"small", 1}}));
}

TEST(Planning, DaemonsArePaidForFirst) {
  const std::string groups =
      group("small", "a", "4", "hourlyCost: 0.25") + group("large", "a", "8", "hourlyCost: 0.5");
  const Planned planned(groups + daemon_set("logs", "400m") + deployment("solver", 1, "3800m"));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"large", 1}}));
  EXPECT_EQ(planned.node_of("logs-large-new-1"), "large-new-1");
  const Planned outranking(groups + daemon_set("logs", "400m") +
                           deployment("solver", 1, "3800m", "priorityClassName: system-cluster-critical"));
  EXPECT_EQ(outranking.new_nodes_by_group(), (Counts{{"large", 1}}));
}

TEST(Planning, DaemonsWhoseSetIsNotInTheInputAreRepeated) {
  const Planned planned(
      group_node("a1", "a", "pool", "4") +
      pod("logs-x", "2", "nodeName: a1", "ownerReferences: [{kind: DaemonSet, name: logs}]") +
      deployment("web", 6, "1"));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"pool", 2}}));
}

TEST(Planning, NoNodeHelpsADaemonAGatedPodOrAGiant) {
  const Planned daemon(group("pool", "a", "8") + node("a1", "a", {.pods = "1"}) +
                       pod("p", "1", "nodeName: a1") + daemon_set("logs", "1"));
  EXPECT_THAT(daemon.plan.new_nodes, IsEmpty());
  EXPECT_THAT(daemon.blockers(), ElementsAre("pod-limit"));
  const Planned others(group("pool", "a", "8") + pod("giant", "9") +
                       pod("gated", "1", "schedulingGates: [{name: g}]"));
  EXPECT_THAT(others.plan.new_nodes, IsEmpty());
  EXPECT_EQ(others.message(), "no nodes available to schedule pods");
  EXPECT_THAT(others.blockers(), ElementsAre("resources"));
}

TEST(Planning, TaintsAndLabelsPickTheGroup) {
  const Planned planned(
      group("spot", "a", "8", "hourlyCost: 0.1, taints: [{key: spot, effect: NoSchedule}]") +
      group("plain", "a", "8") + group("fast", "a", "8", "hourlyCost: 3, labels: {disk: ssd}") +
      pod("picky", "8", "nodeSelector: {disk: ssd}") + pod("any", "8") +
      pod("tolerant", "8", "tolerations: [{key: spot, operator: Exists}]"));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"fast", 1}, {"plain", 1}, {"spot", 1}}));
}

TEST(Planning, AZonalVolumePicksTheZoneOfAGroupThatSpansSeveral) {
  const Planned planned(
      group("pool", "a, b, c", "8") + group_node("a1", "a", "pool") +
      object("v1", "PersistentVolume", "name: disk",
             "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: "
             "[{key: topology.ebs.csi.aws.com/zone, operator: In, values: [c]}]}]}}}") +
      object("v1", "PersistentVolumeClaim", "name: data-db-0", "spec: {volumeName: disk}") +
      workload("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}}]", "1"));
  EXPECT_EQ(planned.new_nodes_by_zone(), (Counts{{"c", 1}}));
}

TEST(Planning, GroupsAreInferredFromNodeLabels) {
  const Planned planned(
      node(
          "a1", "a",
          {.pods = "17",
           .labels =
               "eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: t3.medium, tier: web",
           .spec = "taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]"}) +
      node("loner", "a", {.cpu = "0"}) + deployment("web", 35, "10m", "nodeSelector: {tier: web}"));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"general", 3}}));
  EXPECT_EQ(planned.plan.cost, 3 * 41'600);
}

TEST(Planning, ANodeIsAddedRatherThanLosingAPodToPreemption) {
  const std::string input = group("pool", "a", "8") + group_node("a1", "a", "pool") +
                            pod("bare", "8", "nodeName: a1") +
                            pod("urgent", "8", "priorityClassName: system-cluster-critical");
  EXPECT_THAT(Planned(input).plan.preempted, IsEmpty());
  EXPECT_THAT(Planned(input, kNoScale).plan.preempted, SizeIs(1));
}

TEST(Planning, RepairsWhatTheSchedulerWouldNotPack) {
  // Two nodes could hold these, but the scheduler puts one small pod on each before the large one comes.
  const Planned planned(group("pool", "a", "8") + deployment("small", 2, "4") + pod("large", "8"));
  EXPECT_THAT(planned.plan.new_nodes, SizeIs(3));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_THAT(planned.plan.warnings.messages(), IsEmpty());
}

TEST(Planning, AsksForLargePodsFirstRatherThanANodePerSmallPod) {
  const Planned planned(group("pool", "a", "8") + deployment("small", 80, "200m") + pod("large", "8"));
  EXPECT_THAT(planned.plan.new_nodes, SizeIs(3));
  EXPECT_EQ(planned.plan.placements.at(0).pod->name, "large");
  EXPECT_THAT(planned.plan.warnings.messages(), Contains(HasSubstr("largest pods to be scheduled first")));
}

TEST(Planning, ReordersWhenAGroupLimitLeavesNoOtherWay) {
  const Planned planned(group("pool", "a", "4", "maxSize: 5") + deployment("small", 8, "1") +
                        deployment("large", 3, "4"));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_THAT(planned.plan.warnings.messages(), Contains(HasSubstr("largest pods to be scheduled first")));
}

TEST(Planning, OneImportantPodOutweighsManyOthers) {
  const Planned planned(
      group("pool", "a, b", "4", "maxSize: 1") +
      deployment("many", 4, "1", "nodeSelector: {topology.kubernetes.io/zone: a}") +
      pod("vital", "1",
          "priorityClassName: system-cluster-critical, nodeSelector: {topology.kubernetes.io/zone: b}"));
  EXPECT_EQ(planned.new_nodes_by_zone(), (Counts{{"b", 1}}));
}

TEST(Planning, APendingPodGoesWhereItsFollowersCan) {
  const Planned planned(
      group("any", "a, b, c", "4") +
      group("special", "c", "4", "labels: {kind: special}, taints: [{key: k, effect: NoSchedule}]") +
      deployment("db", 1, "3") +
      deployment("app", 4, "1",
                 "nodeSelector: {kind: special}, tolerations: [{operator: Exists}], affinity: {podAffinity: "
                 "{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
                 "topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}]}}"));
  EXPECT_EQ(planned.new_nodes_by_zone(), (Counts{{"c", 2}}));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
}

TEST(Planning, AtOnePricePreferencesDecideAndThenTheSmallerNode) {
  const std::string groups =
      group("huge", "a", "96") + group("modest", "a", "4") + group("solid", "a", "8", "labels: {disk: ssd}");
  const Planned plain(groups + pod("p", "1"));
  EXPECT_EQ(plain.new_nodes_by_group(), (Counts{{"modest", 1}}));
  EXPECT_THAT(plain.plan.warnings.messages(), Contains(HasSubstr("no known price")));
  const std::string prefers =
      pod("p", "1",
          "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "
          "[{weight: 1, preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}}");
  EXPECT_EQ(Planned(groups + prefers).new_nodes_by_group(), (Counts{{"solid", 1}}));
  EXPECT_EQ(Planned(groups + group("cheap", "a", "4", "hourlyCost: 0.9") + prefers).new_nodes_by_group(),
            (Counts{{"cheap", 1}}));
}

TEST(Planning, PackingBeatsTheSchedulerAndMeetsTheBound) {
  const std::string input = group("pool", "a", "8") + deployment("small", 2, "4") + pod("large", "8");
  EXPECT_EQ(capacity::in_currency(Planned(input).plan.lower_bound), 2);
  EXPECT_THAT(Planned(input, {.pack = true}).plan.new_nodes, SizeIs(2));
}

TEST(Planning, PackingFindsPatternsThatLargestFirstMisses) {
  // 51 + 26 + 23 and 27 + 27 + 23 + 23 each fill a node; first-fit from the largest down needs 110.
  const Planned planned(group("pool", "a", "100") + deployment("w", 60, "51") + deployment("x", 60, "27") +
                            deployment("v", 60, "26") + deployment("z", 120, "23"),
                        {.pack = true});
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_THAT(planned.plan.new_nodes, SizeIs(90));
}

TEST(Planning, TheBoundKnowsThatAFullZoneNeedsItsShare) {
  const Planned planned(kZonalGroups + group_node("a1", "a", "pool-a") +
                        group_node("b1", "b", "pool-b", "99") + pod("filler", "8", "nodeName: a1") +
                        deployment("web", 40, "1", spread("web", kZoneKey)));
  EXPECT_EQ(capacity::in_currency(planned.plan.lower_bound), 3);
}

TEST(Planning, APlanDoesNotRestOnOneLuckyTie) {
  // The first pod is as likely to take the only node that suits the second.
  const Planned planned(group("plain", "a", "8") +
                        group("fast", "a", "8", "hourlyCost: 3, labels: {disk: ssd}") + pod("any", "8") +
                        pod("picky", "8", "nodeSelector: {disk: ssd}"));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"fast", 2}}));
}

TEST(Planning, RefusesAGroupOfUnknownSize) {
  EXPECT_THAT(error_of(object("kubestow.dev/v1", "NodeGroup", "name: g",
                              "spec: {zones: [a], instanceType: m5.enormous}")),
              HasSubstr("in.yaml:1: NodeGroup g needs cpu and memory under allocatable, since the size of "
                        "m5.enormous is not known"));
}

TEST(InstanceTypes, GiveAllocatablePriceAndArchitecture) {
  const auto first_node = [](const std::string& type) {
    return Planned(object("kubestow.dev/v1", "NodeGroup", "name: g",
                          "spec: {zones: [a], instanceType: " + type + "}") +
                   pod("p", "1"))
        .plan.new_nodes.at(0);
  };
  const capacity::NewNode m5 = first_node("m5.large");
  EXPECT_EQ(m5.node->allocatable.value_or("cpu"), Quantity::thousandths(1930));
  EXPECT_EQ(m5.node->allocatable.value_or("memory"), Quantity::units(6903 * kMebibyte));
  EXPECT_EQ(m5.node->allocatable.value_or("pods"), Quantity::units(29));
  EXPECT_EQ(m5.cost, 96'000);
  const capacity::NewNode gpu = first_node("g5g.2xlarge");
  EXPECT_EQ(gpu.node->allocatable.value_or("cpu"), Quantity::thousandths(7910));
  EXPECT_EQ(gpu.node->allocatable.value_or("nvidia.com/gpu"), Quantity::units(1));
  EXPECT_EQ(gpu.node->labels.value_or("kubernetes.io/arch"), "arm64");
}

TEST(InstanceTypes, TheMaxPodsFormulaMatchesEveryPublishedValue) {
  int published = 0;
  for (const machines::InstanceType& type : machines::instance_types(machines::Cloud::aws)) {
    if (!type.published_max_pods) continue;
    EXPECT_EQ(type.default_max_pods(), type.published_max_pods) << type.name;
    ++published;
  }
  EXPECT_GT(published, 1000);
}

}  // namespace
}  // namespace kubestow::test
