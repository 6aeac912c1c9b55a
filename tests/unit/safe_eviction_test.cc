// Scale-down and rebalancing evict a pod only if its replacement is sure to come and to land.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "advise/rebalance/rebalance.h"
#include "capacity/landing_proof.h"
#include "schedule/possible_nodes.h"
#include "support/random_model.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Why node a stays, beside a large node that takes any pod; "" if it goes.
std::string why_a_stays(const std::string& objects) {
  const Planned planned(node("a", "a", {.cpu = "16", .labels = "kubestow.dev/node-group: pool"}) +
                            node("b", "a", {.cpu = "16"}) + objects,
                        {.add_nodes = false, .scale_down = true});
  const capacity::KeptNode& first = planned.plan.scale_down.kept.at(0);
  return first.node->name == "a" ? first.reason : "";
}

TEST(SafeEviction, SparesAJobThatWouldFail) {
  const auto job = [](const std::string& fields, const std::string& nodes = "aa") {
    return why_a_stays(
        workload("Job", "sum", "parallelism: 2, completions: 9, " + fields, "1") +
        pod("p", "1", fmt::format("nodeName: {}", nodes[0]), "ownerReferences: [{kind: Job, name: sum}]") +
        pod("q", "1", fmt::format("nodeName: {}", nodes[1]), "ownerReferences: [{kind: Job, name: sum}]"));
  };
  const std::string ignores = "{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}";
  EXPECT_EQ(job("backoffLimit: 2"), "");
  EXPECT_EQ(job("backoffLimit: 1", "ab"), "");
  EXPECT_EQ(job("backoffLimit: 0, podFailurePolicy: {rules: [" + ignores + "]}"), "");
  for (const std::string& fields : std::vector<std::string>{
           "backoffLimit: 1", "backoffLimitPerIndex: 0", "activeDeadlineSeconds: 60",
           "podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [1]}}, " +
               ignores + "]}"})
    EXPECT_THAT(job(fields), HasSubstr("which an eviction could fail")) << fields;
}

TEST(SafeEviction, CountsWhatReplacementsAndWaitingReplicasTakeOfAQuota) {
  const auto under = [](const std::string& hard, const std::string& more = "") {
    return why_a_stays(deployment("web", 2, "2") + running("web", "aa", "1") + more +
                       object("v1", "ResourceQuota", "name: q", "spec: {hard: {" + hard + "}}"));
  };
  EXPECT_EQ(under("cpu: 4"), "");
  EXPECT_THAT(under("cpu: 3"), HasSubstr("pod default/web-1 would not be replaced: exceeded quota"));
  EXPECT_EQ(under("pods: 2"), "");
  EXPECT_THAT(under("pods: 2", deployment("waiting", 1, "1")), HasSubstr("exceeded quota"));
}

TEST(SafeEviction, KeepsAPodThatWouldComeBackOrNotAtAll) {
  const auto web = [](const std::string& spec) {
    return why_a_stays(deployment("web", 1, "1", spec) + running("web", "a", "1", spec));
  };
  EXPECT_THAT(web("tolerations: [{operator: Exists}]"), HasSubstr("tolerates the cordon"));
  EXPECT_THAT(why_a_stays(deployment("web", 1, "1", "nodeName: a") + running("web", "a")),
              HasSubstr("tied to this node"));
  EXPECT_THAT(why_a_stays(deployment("web", 1, "1", "schedulingGates: [{name: g}]") + running("web", "a")),
              HasSubstr("gate"));
  EXPECT_THAT(why_a_stays(deployment("web", 1, "17") + running("web", "a")),
              HasSubstr("fits no other node: resources"));
  EXPECT_THAT(why_a_stays(deployment("web", 1, "1") + running("web", "a") + webhook("web")),
              HasSubstr("the last to serve"));
  EXPECT_EQ(why_a_stays(deployment("web", 2, "1") + running("web", "aa") + webhook("web")), "");
  const std::string one = deployment("web", 1, "1") + running("web", "a");
  EXPECT_THAT(
      why_a_stays(one + deployment("guard", 0, "1") + webhook("guard", "matchConditions: [{name: c}]")),
      HasSubstr("has no ready pod"));
  EXPECT_THAT(
      why_a_stays(deployment("web", 2, "1") + running("web", "a") +
                  pod("p", "1", "", "labels: {app: web}",
                      "conditions: [{type: PodScheduled, reason: Unschedulable, message: so it says}]")),
      HasSubstr("cannot start: so it says"));
  const auto db = [](const std::string& policy) {
    return why_a_stays(workload("StatefulSet", "db", "replicas: 2, podManagementPolicy: " + policy, "1") +
                       pod("db-0", "1", "nodeName: b", "labels: {app: db}", "phase: Pending") +
                       pod("db-1", "1", "nodeName: a", "labels: {app: db}"));
  };
  EXPECT_THAT(db("OrderedReady"), HasSubstr("db-0 is not ready"));
  EXPECT_EQ(db("Parallel"), "");
}

TEST(SafeEviction, KeepsANodeIfATieCouldStrandAPod) {
  // `big` may go to b or to c, and unless b has the label, only c takes `small`.
  const auto beside = [](const std::string& labels_of_b) {
    const std::string picky = "nodeSelector: {disk: ssd}";
    return Planned(node("a", "a", {.cpu = "8", .labels = "kubestow.dev/node-group: pool, disk: ssd"}) +
                       node("b", "a", {.labels = labels_of_b}) + node("c", "a", {.labels = "disk: ssd"}) +
                       deployment("big", 1, "4") + running("big", "a", "4") +
                       deployment("small", 1, "1", picky) + running("small", "a", "1", picky),
                   {.add_nodes = false, .scale_down = true})
        .plan.scale_down;
  };
  EXPECT_THAT(beside("").kept.at(0).reason, HasSubstr("pod default/small-0 is not sure to get another node"));
  const std::vector<PodPtr> order = beside("disk: ssd").removed.at(0).evictions;
  ASSERT_EQ(order.size(), 2);
  EXPECT_EQ(order[0]->name, "big-0");
}

bool lands_after_every_choice(schedule::Scheduler& scheduler, std::span<const capacity::Eviction> evictions) {
  if (evictions.empty()) return true;
  schedule::Cluster& cluster = scheduler.cluster();
  const schedule::Cluster::Checkpoint start = cluster.checkpoint();
  cluster.unbind(evictions[0].pod);
  const std::vector<NodeId> nodes = schedule::possible_nodes(scheduler, evictions[0].replacement).to_vector();
  bool lands = !nodes.empty();
  for (const NodeId choice : nodes) {
    const schedule::Cluster::Checkpoint before = cluster.checkpoint();
    scheduler.place(evictions[0].replacement, choice);
    lands = lands && lands_after_every_choice(scheduler, evictions.subspan(1));
    cluster.rollback(before);
  }
  cluster.rollback(start);
  return lands;
}

std::string random_drain(Dice& dice) {
  std::string input = node("a", "a", {.cpu = "99", .spec = "unschedulable: true"});
  for (const char name : std::string("bcdef").substr(0, static_cast<std::size_t>(dice.between(2, 5))))
    input += node(std::string(1, name), dice.pick<const char*>({"a", "b", "c"}),
                  {.cpu = std::to_string(dice.between(1, 6)), .pods = std::to_string(dice.between(1, 6))});
  for (const char* app : {"x", "w", "z"}) {
    const char* other = dice.pick<const char*>({app, app, "x", "z"});
    const char* key = dice.pick({kZoneKey, kHostKey});
    const auto rule = dice.pick<std::string>({"", "", spread(other, key), anti_affinity(other, key),
                                              replaced(anti_affinity(other, key), "podAnti", "pod"),
                                              "nodeSelector: {topology.kubernetes.io/zone: b}"});
    const std::string cpu = std::to_string(dice.between(1, 3));
    const auto nodes = dice.pick<std::string>({"a", "aa", "ab", "b"});
    input += deployment(app, static_cast<int>(nodes.size()), cpu, rule) + running(app, nodes, cpu, rule);
  }
  return input;
}

TEST(SafeEviction, TheLandingProofAgreesWithTryingEveryChoice) {
  std::map<bool, int> answers;
  EXPECT_TRUE(rc::check([&] {
    Dice dice(any_seed());
    for (int round = 0; round < 8; ++round) {
      const Snapshot snapshot = load(random_drain(dice));
      schedule::Cluster cluster(snapshot);
      schedule::Scheduler scheduler(cluster, 0);
      Warnings warnings;
      const capacity::Catalog catalog;
      const capacity::ClusterFork fork(scheduler, catalog, network::AddressLedger(snapshot, warnings));
      std::vector<capacity::Eviction> evictions;
      for (const PodId each : std::vector(cluster.pods_on(cluster.nodes().find("a").value())))
        evictions.push_back({each, cluster.add_pod(cluster.next_pods().replacement_for(cluster.pod(each)))});
      const bool is_proved = !capacity::find_unproved_landing(fork, evictions);
      RC_ASSERT(is_proved == lands_after_every_choice(scheduler, evictions));
      ++answers[is_proved];
    }
  }));
  EXPECT_GT(answers[true] * 10, answers[false]);
  EXPECT_GT(answers[false] * 10, answers[true]);
}

TEST(SafeEviction, TheRebalancerSparesLocalDataAndPodsThatWouldBeRefused) {
  const auto left = [](const std::string& spec, const std::string& more = "") {
    const advise::Rebalancing result = advise::rebalance(simulate::Baseline(
        load(three_zones() + deployment("web", 2, "1", spec) + running("web", "aa", "1", spec) + more)));
    return result.moves.empty() ? result.left.at(0).reason : "";
  };
  EXPECT_THAT(left(""), IsEmpty());
  EXPECT_THAT(left("volumes: [{name: d, emptyDir: {medium: Memory}}]"), IsEmpty());
  EXPECT_THAT(left("volumes: [{name: d, emptyDir: {}}]"), HasSubstr("keep data on their nodes"));
  EXPECT_THAT(left("", object("v1", "ResourceQuota", "name: q", "spec: {hard: {pods: 1}}")),
              HasSubstr("would not be replaced"));
}

TEST(SafeEviction, ThePackerPreemptsForNoPodThatWouldGetNoAddress) {
  const auto victims = [](const std::string& network) {
    return Planned(node("a", "a", {.spec = "podCIDR: 10.0.0.0/30"}) +
                       pod("holder", "1", "nodeName: a, priority: 9") +
                       pod("low", "3", "nodeName: a, hostNetwork: true") +
                       pod("high", "3", "priority: 5, " + network),
                   {.pack = true})
        .plan.preempted.size();
  };
  EXPECT_EQ(victims(""), 0);
  EXPECT_EQ(victims("hostNetwork: true"), 1);
}

}  // namespace
}  // namespace kubestow::test
