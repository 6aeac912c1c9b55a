#include "capacity/scale_up.h"

#include <gmock/gmock.h>

#include "advise/address_recovery.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

constexpr int kNoLimit = 1000;

// A cluster as the autoscaler has it before it plans.
struct Surveyed {
  Surveyed(const std::string& text, capacity::GroupStates group_states)
      : snapshot(load(text)), states(std::move(group_states)) {
    capacity::apply_headroom(catalog, states);
    fork.emplace(scheduler, catalog, network::AddressLedger(snapshot, warnings));
  }

  Snapshot snapshot;
  capacity::GroupStates states;
  Warnings warnings;
  schedule::Cluster cluster{snapshot};
  schedule::Scheduler scheduler{cluster, 0};
  capacity::Catalog catalog =
      capacity::make_catalog(snapshot, warnings, {.bad_group_fails = false, .only_node_groups = true});
  std::optional<capacity::ClusterFork> fork;
};

// How many nodes each group is asked for.
Counts ordered(const std::string& text, const capacity::GroupStates& states, int most_nodes = kNoLimit) {
  Surveyed surveyed(text, states);
  const std::vector<PodId> queue = schedule::enqueue_pending_pods(surveyed.cluster);
  capacity::ClusterFork& fork = surveyed.fork.value();
  capacity::add_upcoming_nodes(fork, states);
  Counts counts;
  for (const capacity::NewNode& added : capacity::plan_scale_up(fork, queue, states, most_nodes).nodes)
    ++counts[added.group];
  return counts;
}

std::string in_zone(const std::string& zone) {
  return std::string("nodeSelector: {") + kZoneKey + ": " + zone + "}";
}

TEST(ScaleUp, CountsNodesThatAreOnTheirWay) {
  const std::string scene = group("g", "a", "4") + deployment("web", 12, "1");
  EXPECT_EQ(ordered(scene, {{"g", {kNoLimit}}}), (Counts{{"g", 3}}));
  EXPECT_EQ(ordered(scene, {{"g", {kNoLimit, {"a", ""}}}}), (Counts{{"g", 1}}));
  EXPECT_THAT(ordered(scene, {{"g", {kNoLimit, {"", "", ""}}}}), IsEmpty());
}

TEST(ScaleUp, KeepsToHeadroomAndLimit) {
  const std::string scene = group("cheap", "a", "4", "hourlyCost: 1") +
                            group("dear", "a", "4", "hourlyCost: 2") + deployment("web", 12, "1");
  EXPECT_EQ(ordered(scene, {{"cheap", {1}}, {"dear", {kNoLimit}}}), (Counts{{"cheap", 1}, {"dear", 2}}));
  EXPECT_EQ(ordered(scene, {{"dear", {kNoLimit}}}, 2), (Counts{{"dear", 2}}));
  EXPECT_THAT(ordered(scene, {{"dear", {kNoLimit}}}, -4), IsEmpty());
}

TEST(ScaleUp, PassesOverAGroupOfUnknownSize) {
  const std::string unknown = object("kubestow.dev/v1", "NodeGroup", "name: unknown", "spec: {zones: [a]}");
  EXPECT_EQ(ordered(unknown + group("g", "a", "4") + deployment("web", 1, "1"),
                    {{"unknown", {kNoLimit, {""}}}, {"g", {kNoLimit}}}),
            (Counts{{"g", 1}}));
}

TEST(ScaleUp, AGroupThatMixesTypesPromisesNone) {
  const auto scene = [](const std::string& mixes) {
    return object("kubestow.dev/v1", "NodeGroup", "name: g",
                  "spec: {instanceType: m5.large}, status: {mixesTypes: " + mixes + "}") +
           deployment("web", 1, "1", "nodeSelector: {node.kubernetes.io/instance-type: m5.large}");
  };
  EXPECT_THAT(ordered(scene("false"), {{"g", {kNoLimit}}}), SizeIs(1));
  EXPECT_THAT(ordered(scene("true"), {{"g", {kNoLimit}}}), IsEmpty());
}

TEST(ScaleUp, AGroupThatPicksItsZonesGetsACountThatWorksWhereverTheyLand) {
  struct Case {
    const char* name;
    std::string pods;
    capacity::GroupState state;
    Counts expected;
  };
  const std::string member_in_a =
      node("full", "a", {.labels = "kubestow.dev/node-group: g"}) + pod("filler", "4", "nodeName: full");
  const std::vector<Case> cases = {
      {"pods that go anywhere need no more", deployment("web", 8, "1"), {kNoLimit}, {{"g", 2}}},
      {"one zone is sure only once all have a node",
       deployment("web", 1, "1", in_zone("b")),
       {kNoLimit},
       {{"g", 3}}},
      {"the others first catch up with a zone that leads",
       member_in_a + deployment("web", 1, "1", in_zone("a")),
       {kNoLimit},
       {{"g", 5}}},
      {"a zone that lags is next",
       member_in_a + deployment("web", 1, "1", in_zone("c")),
       {kNoLimit, {"b"}},
       {{"g", 1}}},
      {"a count that is not sure to help is not ordered", deployment("web", 1, "1", in_zone("b")), {2}, {}},
      {"a provider that takes zones gets the one",
       deployment("web", 1, "1", in_zone("b")),
       {kNoLimit, {}, false},
       {{"g", 1}}}};
  for (const Case& each : cases)
    EXPECT_EQ(ordered(group("g", "a, b, c", "4") + each.pods, {{"g", each.state}}), each.expected)
        << each.name;
}

advise::AddressRecovery recovery_of(const std::string& text, std::int64_t now = 1000) {
  Surveyed surveyed(text, {});
  return advise::plan_address_recovery(surveyed.fork.value(), now);
}

std::string starved_on_a(const std::string& metadata, const std::string& spec = "") {
  return pod("web-0", "1", "nodeName: a, " + spec, metadata, "phase: Pending") +
         object("v1", "Event", "name: e",
                "reason: FailedCreatePodSandBox, message: failed to assign an IP address to container, "
                "involvedObject: {name: web-0}");
}

TEST(AddressRecovery, EvictsOnlyAPodThatWillRunElsewhere) {
  const std::string owned = "ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]";
  const advise::AddressRecovery moved = recovery_of(three_zones() + starved_on_a(owned));
  EXPECT_EQ(moved.to_taint.at(0).node->name, "a");
  EXPECT_NE(moved.evictions.at(0).node->name, "a");
  EXPECT_THAT(recovery_of(three_zones() + starved_on_a(owned, in_zone("a"))).stranded, SizeIs(1));
  for (const std::string& stays : {starved_on_a(""), starved_on_a(owned, in_zone("a")),
                                   starved_on_a(owned, "tolerations: [{operator: Exists}]")}) {
    const advise::AddressRecovery recovery = recovery_of(three_zones() + stays);
    EXPECT_THAT(recovery.to_taint, SizeIs(1));
    EXPECT_THAT(recovery.evictions, IsEmpty());
  }
}

TEST(AddressRecovery, ANodeThatWasClosedForAnUnknownCauseGetsAnotherChanceLater) {
  const std::string closed = node(
      "a", "a", {.spec = "taints: [{key: kubestow.dev/no-addresses, value: '1000', effect: NoSchedule}]"});
  EXPECT_THAT(recovery_of(closed, 1599).to_untaint, IsEmpty());
  EXPECT_THAT(recovery_of(closed, 1600).to_untaint, SizeIs(1));
  EXPECT_THAT(recovery_of(closed + starved_on_a(""), 1600).to_untaint, IsEmpty());
}

}  // namespace
}  // namespace kubestow::test
