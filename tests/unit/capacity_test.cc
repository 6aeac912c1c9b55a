#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "advise/capacity_review.h"
#include "support/random_model.h"
#include "support/scene.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

using schedule::BlockerRule;

advise::Headroom headroom_of_web(const std::string& text) {
  const auto is_web = [](const std::string& name) { return name.ends_with("/web"); };
  return advise::review_capacity(load(text), is_web, 1).headroom.at(0);
}

std::string grouped_zones() { return three_zones({.labels = "kubestow.dev/node-group: work"}); }

TEST(Headroom, NamesWhatRunsOutFirst) {
  const auto answer = [](const std::string& text) {
    const advise::Headroom headroom = headroom_of_web(text);
    return std::pair(static_cast<int>(headroom.more), headroom.limit.rule);
  };
  const std::string web = deployment("web", 3, "1");
  EXPECT_EQ(answer(three_zones() + web), std::pair(9, BlockerRule::resources));
  EXPECT_EQ(answer(three_zones({.pods = "2"}) + web), std::pair(3, BlockerRule::pod_limit));
  EXPECT_EQ(answer(three_zones() + deployment("web", 2, "1", anti_affinity("web", kHostKey))),
            std::pair(1, BlockerRule::anti_affinity));
  EXPECT_EQ(answer(node("a", "a", {.cpu = "1"}) + node("b", "b") + node("c", "c") +
                   deployment("web", 3, "1", spread("web", kZoneKey))),
            std::pair(2, BlockerRule::spread));
  EXPECT_EQ(
      answer(three_zones() + web + object("v1", "ResourceQuota", "name: few", "spec: {hard: {pods: 7}}")),
      std::pair(4, BlockerRule::quota));
}

TEST(Headroom, IsNotBlamedOnASelectorWhoseNodesAreFull) {
  const std::string nodes = three_zones() + node("d", "a", {.cpu = "1", .labels = "disk: ssd"});
  EXPECT_EQ(headroom_of_web(nodes + deployment("web", 1, "1", "nodeSelector: {disk: ssd}")).limit.rule,
            BlockerRule::resources);
}

TEST(Headroom, OfReplicasWithDisksIsWhatTheSchedulerPlaces) {
  int limited_by_disks = 0;
  EXPECT_TRUE(rc::check([&] {
    Dice dice(any_seed());
    std::string text = object("storage.k8s.io/v1", "StorageClass", "name: disk",
                              "provisioner: disk.csi, volumeBindingMode: WaitForFirstConsumer");
    for (const std::string name : {"a", "b", "c"}) {
      text += node(name, dice.pick({"p", "q"}), {.cpu = dice.pick({"2", "4", "8"})});
      if (dice.percent(70))
        text += object("storage.k8s.io/v1", "CSINode", "name: " + name,
                       "spec: {drivers: [{name: disk.csi, nodeID: x, allocatable: {count: " +
                           std::to_string(dice.between(1, 7)) + "}}]}");
    }
    const std::string claim = "spec: {storageClassName: disk, accessModes: [ReadWriteOnce]}}";
    const std::string claims =
        "{metadata: {name: data}, " + claim + (dice.percent(50) ? "" : ", {metadata: {name: log}, " + claim);
    const std::string rule =
        dice.pick<std::string>({"", spread("web", kZoneKey), anti_affinity("web", kHostKey)});
    const auto with = [&](std::int64_t replicas) {
      return text + workload("StatefulSet", "web",
                             "podManagementPolicy: Parallel, replicas: " + std::to_string(replicas) +
                                 ", volumeClaimTemplates: [" + claims + "]",
                             "1", rule);
    };
    RC_LOG() << with(0);
    const advise::Headroom headroom = headroom_of_web(with(0));
    limited_by_disks += headroom.limit.rule == BlockerRule::volume ? 1 : 0;
    const Planned one_too_many(with(headroom.more + 1), kNoScale);
    RC_ASSERT(std::ssize(one_too_many.plan.placements) == headroom.more);
    RC_ASSERT(one_too_many.plan.pending.size() == 1U);
  }));
  EXPECT_GT(limited_by_disks, 0);
}

TEST(Headroom, GrowsUpToTheGroupsLimit) {
  const std::string web = deployment("web", 3, "1");
  EXPECT_EQ(
      headroom_of_web(grouped_zones() + group("work", "a, b, c", "4", "maxSize: 5") + web).more_with_growth,
      17);
  EXPECT_EQ(headroom_of_web(grouped_zones() + group("work", "a, b, c", "4") + web).more_with_growth,
            std::nullopt);
  EXPECT_EQ(headroom_of_web(three_zones() + web).more_with_growth, 9);
}

TEST(Headroom, AfterAZoneLossIsThatOfTheWorstZone) {
  const std::string nodes = node("a", "a", {.cpu = "8"}) + node("b", "b") + node("c", "c");
  EXPECT_EQ(headroom_of_web(nodes + deployment("web", 3, "1")).more_after_zone_loss, 5);
  // The lost zone is still a domain, and holds the others down.
  EXPECT_EQ(headroom_of_web(nodes + deployment("web", 3, "1", spread("web", kZoneKey))).more_after_zone_loss,
            0);
}

TEST(Headroom, IsNoneWhileReplicasArePending) {
  const advise::Headroom headroom = headroom_of_web(three_zones() + deployment("web", 14, "1"));
  EXPECT_EQ(headroom.pending, 2);
  EXPECT_EQ(headroom.more, 0);
}

TEST(Usage, CountsMemoryAsStrandedWhereNoCpuIsLeft) {
  const advise::CapacityReview review =
      advise::review_capacity(load(grouped_zones() + group("work", "a, b, c", "4", "hourlyCost: 2") +
                                   running("web", "a", "4, memory: 1Gi")),
                              {}, 1);
  EXPECT_EQ(capacity::in_currency(review.current_cost), 6);
  const capacity::Usage& full = review.usage.zones.at(0);
  EXPECT_EQ(full.requested.at("cpu"), 4000);
  EXPECT_EQ(full.stranded.at("memory"), full.allocatable.at("memory") - full.requested.at("memory"));
}

// Fills the cluster with replicas by the slow twin, on nodes that are picked at random.
int replicas_by_twin(const Snapshot& snapshot, const PodPtr& replica, Dice& dice) {
  TwinCluster twin{&snapshot, {snapshot.nodes.begin(), snapshot.nodes.end()}, {}};
  for (const auto& pod : snapshot.pods) {
    for (const auto& node : snapshot.nodes) {
      if (node->name == pod->node_name) twin.bound.emplace_back(pod, node.get());
    }
  }
  for (int count = 0;; ++count) {
    std::vector<const Node*> feasible;
    for (const auto& node : snapshot.nodes) {
      if (twin_reasons(twin, *replica, *node).empty()) feasible.push_back(node.get());
    }
    if (feasible.empty()) return count;
    twin.bound.emplace_back(
        replica, feasible[static_cast<std::size_t>(dice.between(0, static_cast<int>(feasible.size()) - 1))]);
  }
}

TEST(Headroom, ThatManyReplicasArePlacedAndOneMoreIsNot) {
  int with_room = 0;
  EXPECT_TRUE(rc::check([&] {
    Dice dice(any_seed());
    const std::string rule = dice.pick<std::string>(
        {"", spread("web", kZoneKey), spread("web", kHostKey),
         replaced(spread("web", kZoneKey), "maxSkew: 1", "maxSkew: 3"),
         spread("web", kZoneKey, "minDomains: 3"), anti_affinity("web", kZoneKey),
         anti_affinity("web", kHostKey), anti_affinity("other", kHostKey),
         spread("web", kZoneKey) + ", " + anti_affinity("web", kHostKey), spread("other", kZoneKey),
         "nodeSelector: {disk: ssd}, " + spread("web", kZoneKey)});
    const std::string cpu = dice.pick({"300m", "1", "1500m"});
    std::string text;
    std::string of_web;
    std::string of_other;
    for (const char name : std::string("abcdefgh").substr(0, static_cast<std::size_t>(dice.between(1, 8)))) {
      text += node({name}, dice.pick({"p", "q", "r"}),
                   {.cpu = dice.pick({"2", "4", "8"}),
                    .pods = dice.pick({"3", "110"}),
                    .labels = dice.pick({"", "disk: ssd"}),
                    .spec = dice.percent(15) ? "unschedulable: true" : ""});
      of_web += std::string(static_cast<std::size_t>(dice.pick({0, 0, 1, 2})), name);
      of_other += std::string(static_cast<std::size_t>(dice.pick({0, 0, 1})), name);
    }
    text += running("web", of_web, cpu, rule) + running("other", of_other);
    const auto replicas = static_cast<int>(of_web.size());
    const auto more = static_cast<int>(headroom_of_web(text + deployment("web", replicas, cpu, rule)).more);
    RC_LOG() << text << rule;
    with_room += more > 0 ? 1 : 0;
    const Planned one_too_many(text + deployment("web", replicas + more + 1, cpu, rule), kNoScale);
    RC_ASSERT(std::ssize(one_too_many.plan.placements) == more);
    RC_ASSERT(one_too_many.plan.pending.size() == 1U);
    RC_ASSERT(replicas_by_twin(one_too_many.snapshot, one_too_many.plan.pending[0].pod, dice) == more);
  }));
  EXPECT_GT(with_room, 0);
}

TEST(Consolidation, LetsSeveralNodesGiveWayToSeveralCheaperOnes) {
  // No one node can go, and none has a cheaper one that holds its pod.
  std::string text = group("small", "a", "4", "hourlyCost: 1") + group("large", "a", "9", "hourlyCost: 2.5") +
                     deployment("web", 6, "3") + running("web", "abcdef", "3");
  for (const char name : std::string("abcdef"))
    text += node({name}, "a", {.labels = "kubestow.dev/node-group: small"});
  const Planned planned(text, {.scale_down = true});
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"large", 2}}));
  EXPECT_EQ(planned.plan.scale_down.removed.size(), 6);
  EXPECT_NEAR(capacity::in_currency(planned.plan.total_lower_bound.value()), 5, 1e-4);
}

TEST(Consolidation, TakesFirstWhatSavesMostForEachEviction) {
  const Planned planned(
      group("work", "a", "4") + node("a", "a", {.labels = "kubestow.dev/node-group: work"}) +
          node("b", "a", {.labels = "kubestow.dev/node-group: work"}) + node("c", "a", {.cpu = "8"}) +
          deployment("tiny", 3, "100m") + running("tiny", "aaa", "100m") + deployment("big", 1, "3") +
          running("big", "b", "3"),
      {.scale_down = true});
  ASSERT_EQ(planned.plan.scale_down.steps.size(), 2);
  EXPECT_EQ(planned.plan.scale_down.removed[0].node->name, "b");
  EXPECT_EQ(planned.plan.scale_down.steps[0].evictions, 1);
}

}  // namespace
}  // namespace kubestow::test
