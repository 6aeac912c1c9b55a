#include "simulate/forecast.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <tbb/global_control.h>

#include "report/json.h"
#include "simulate/shared_start.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string waiting_disks() {
  return object("storage.k8s.io/v1", "StorageClass", "name: disk",
                "provisioner: disk.csi, volumeBindingMode: WaitForFirstConsumer");
}

simulate::Forecast rollout(const std::string& text, const simulate::ForecastOptions& options = {}) {
  return simulate::forecast_rollouts(simulate::Baseline(load(text)), options);
}
simulate::Forecast outage(const std::string& text, const std::string& zone,
                          const simulate::ForecastOptions& options = {}) {
  return simulate::forecast_outages(simulate::Baseline(load(text)), zone, "", options);
}
simulate::Forecast drain(const std::string& text, const std::vector<std::string>& nodes,
                         const simulate::ForecastOptions& options = {}) {
  return simulate::forecast_drain(simulate::Baseline(load(text)), nodes, options);
}

// Such as "always never".
std::string holds(const simulate::Forecast& forecast) {
  std::vector<std::string_view> words;
  words.reserve(forecast.verdicts.size());
  for (const simulate::Verdict& verdict : forecast.verdicts) words.push_back(name_of(verdict.holds));
  return fmt::format("{}", fmt::join(words, " "));
}

const simulate::TraceStep& last_step(const simulate::Forecast& forecast, std::size_t verdict = 0) {
  const std::vector<simulate::TraceStep>& trace = forecast.verdicts.at(verdict).trace;
  return trace.at(trace.size() - 1);
}

TEST(Rollout, DeadlocksOnlyWhileMaxUnavailableRoundsToZero) {
  const std::string rule = anti_affinity("web", kHostKey);
  const simulate::Forecast three = rollout(three_zones() + deployment("web", 3, "1", rule));
  EXPECT_EQ(holds(three), "never");
  EXPECT_TRUE(three.verdicts[0].trace_is_shortest);
  EXPECT_THAT(last_step(three).message,
              HasSubstr("0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules."));
  EXPECT_EQ(last_step(three).after.zones, (simulate::ZoneCounts{{"a", 1}, {"b", 1}, {"c", 1}}));
  EXPECT_EQ(holds(rollout(three_zones() + node("d", "a") + deployment("web", 4, "1", rule))),
            "always always");
  EXPECT_EQ(holds(rollout(three_zones() + workload("Deployment", "web",
                                                   "replicas: 3, strategy: {type: Recreate}", "1", rule))),
            "always always");
}

TEST(Rollout, ASurgePodCannotAttachTheDiskOfTheOldPodOnAnotherNode) {
  const auto with = [](const std::string& strategy, const std::string& more) {
    return rollout(node("a", "z") + node("b", "z") + waiting_disks() + more +
                       object("v1", "PersistentVolumeClaim", "name: data",
                              "spec: {storageClassName: disk, accessModes: [ReadWriteOnce]}") +
                       workload("Deployment", "wiki", "replicas: 1, " + strategy, "1",
                                "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"),
                   {.properties = {simulate::Property::completes}});
  };
  const simulate::Forecast stalls = with("", "");
  EXPECT_EQ(holds(stalls), "never");
  EXPECT_THAT(last_step(stalls).text, HasSubstr("claim data cannot attach"));
  EXPECT_EQ(holds(with("strategy: {type: Recreate}", "")), "always");
  EXPECT_NE(holds(with("", object("storage.k8s.io/v1", "CSIDriver", "name: disk.csi",
                                  "spec: {attachRequired: false}"))),
            "never");
}

TEST(Drain, ReportsABystanderThatAMovedPodPreempts) {
  const auto with_priority = [](const std::string& priority) {
    return drain(node("a", "z") + node("b", "z") + deployment("high", 1, "3", priority) +
                     running("high", "a", "3", priority) + deployment("low", 1, "3") +
                     running("low", "b", "3"),
                 {"a"}, {.properties = {simulate::Property::recovers}});
  };
  EXPECT_EQ(holds(with_priority("priority: 10")), "always never");
  EXPECT_EQ(holds(with_priority("priority: 0")), "never");
}

TEST(Outage, AimedRunsSettleEveryWorkloadThatCompetesForRoomAndOddsAreShared) {
  std::string text = node("a", "a", {.cpu = "30"}) + node("b", "b", {.cpu = "29"});
  for (int index = 0; index < 30; ++index)
    text += deployment(fmt::format("w{}", index), 1, "1") + running(fmt::format("w{}", index), "a");
  const simulate::Forecast forecast = outage(text, "a", {.properties = {simulate::Property::recovers}});
  int failures = 0;
  for (const simulate::Verdict& verdict : forecast.verdicts) {
    EXPECT_EQ(verdict.holds, simulate::Holds::sometimes) << verdict.workload;
    EXPECT_EQ(verdict.runs.total, 100);
    failures += verdict.runs.total - verdict.runs.held;
  }
  EXPECT_EQ(failures, 100);  // Each run leaves one pod pending.
}

TEST(Outage, CountsTheReadyReplicasThatAreLeft) {
  const simulate::Forecast forecast =
      outage(three_zones() + deployment("web", 3, "1") + running("web", "aab"), "a");
  EXPECT_EQ(forecast.verdicts.at(0).ready_left, 1);
}

TEST(Rollout, TheOldPodsRulesBindTheNewOnes) {
  const std::string before = three_zones() + deployment("web", 3, "1", anti_affinity("web", kZoneKey));
  const simulate::Forecast without_the_rule = rollout(before + deployment("web", 3, "1"));
  EXPECT_EQ(holds(without_the_rule), "never");
  EXPECT_THAT(last_step(without_the_rule).message, HasSubstr("existing pods anti-affinity"));
}

TEST(Rollout, SpreadDriftsUnlessItIsCountedPerRevision) {
  EXPECT_EQ(holds(rollout(three_zones() + deployment("web", 3, "1", spread("web", kZoneKey)))),
            "always sometimes");
  EXPECT_EQ(holds(rollout(
                three_zones() +
                deployment("web", 3, "1", spread("web", kZoneKey, "matchLabelKeys: [pod-template-hash]")))),
            "always always");
}

TEST(Rollout, AQuotaRefusesTheSurgePod) {
  const auto with_quota = [](int pods) {
    return rollout(
        three_zones() + deployment("web", 2, "1") + running("web", "ab") +
        object("v1", "ResourceQuota", "name: q", fmt::format("spec: {{hard: {{pods: {}}}}}", pods)));
  };
  EXPECT_EQ(holds(with_quota(2)), "never");
  EXPECT_THAT(last_step(with_quota(2)).message,
              HasSubstr("exceeded quota: q, requested: pods=1, used: pods=2, limited: pods=2"));
  EXPECT_EQ(with_quota(3).verdicts[0].holds, simulate::Holds::always);
}

TEST(Rollout, TheAutoscalerMakesRoomForASurge) {
  const std::string full = node("a", "a", {.cpu = "1"}) + group("more", "a", "1") +
                           deployment("web", 1, "1") + running("web", "a");
  EXPECT_EQ(holds(rollout(full)), "never");
  EXPECT_EQ(holds(rollout(full, {.autoscale = true})), "always always");
}

TEST(Rollout, IsTriedAtOtherSizes) {
  const std::string text =
      three_zones() + deployment("web", 2, "1", anti_affinity("web", kZoneKey)) + running("web", "ab");
  EXPECT_EQ(holds(rollout(text, {.replicas = 3})), "never");
  const simulate::Forecast scaled = rollout(
      text + object("autoscaling/v2", "HorizontalPodAutoscaler", "name: web",
                    "spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 5}"));
  EXPECT_EQ(holds(scaled), "always always always always never");
  EXPECT_EQ(scaled.verdicts.front().replicas, 1);
  EXPECT_EQ(scaled.verdicts.back().replicas, 5);
}

TEST(Rollout, AStatefulSetsVolumeTiesItToAZone) {
  const std::string nodes = node("a", "a", {.cpu = "1"}) + node("b", "b", {.cpu = "1"}) +
                            node("c", "b", {.cpu = "4"}) + waiting_disks();
  const auto grown = [&](const std::string& fields) {
    const std::string rule = spread("db", kZoneKey, "minDomains: 2");
    return rollout(nodes + workload("StatefulSet", "db", "replicas: 2, " + fields, "1", rule) +
                   workload("StatefulSet", "db", "replicas: 2, " + fields, "2"));
  };
  EXPECT_EQ(grown("").verdicts[0].holds, simulate::Holds::always);
  const simulate::Forecast tied = grown(
      "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk, accessModes: "
      "[ReadWriteOnce]}}]");
  EXPECT_EQ(holds(tied), "never");
  EXPECT_THAT(last_step(tied).message, HasSubstr("node affinity"));
}

TEST(Rollout, APartitionIsNoDeadlock) {
  const simulate::Forecast held =
      rollout(three_zones() + workload("StatefulSet", "db",
                                       "replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}", "1"));
  EXPECT_EQ(holds(held), "never");
  EXPECT_EQ(held.verdicts[0].run_blocker, simulate::RunBlocker::held_by_strategy);
}

TEST(Rollout, ADaemonSetSurgeNeedsRoomOnEachNode) {
  const std::string surge = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}";
  EXPECT_EQ(holds(rollout(three_zones() + workload("DaemonSet", "logs", surge, "2"))), "always");
  EXPECT_EQ(holds(rollout(three_zones() + workload("DaemonSet", "logs", surge, "3"))), "never");
  EXPECT_EQ(holds(rollout(three_zones() + daemon_set("logs", "3"))), "always");
}

TEST(Rollout, ScoresProveNothingWhereTheSchedulerSamplesNodes) {
  const auto on = [](int nodes) {
    std::string text = deployment("web", 2, "1");
    for (int index = 0; index < nodes; ++index)
      text += node(fmt::format("n{}", index), index == 0 ? "a" : "b", {.cpu = "64"});
    return rollout(text).verdicts.at(1).holds;
  };
  EXPECT_EQ(on(100), simulate::Holds::always);
  EXPECT_EQ(on(300), simulate::Holds::sometimes);
}

TEST(Rollout, PastTheBudgetItSamplesAndSaysSo) {
  const simulate::Forecast cut_short =
      rollout(three_zones() + deployment("web", 3, "1"), {.effort = {.budget = 1}});
  EXPECT_EQ(holds(cut_short), "always unknown");
  EXPECT_THAT(cut_short.verdicts[1].basis,
              HasSubstr("no run that was tried ended badly, but only the scheduler's scores"));
  EXPECT_EQ(cut_short.verdicts[1].runs.total, 1);
}

TEST(Rollout, WhatIsNotModelledMakesItUnknown) {
  EXPECT_EQ(holds(rollout(three_zones() + deployment("web", 1, "1", "schedulerName: other"))), "unknown");
  const std::string claim = object("v1", "PersistentVolumeClaim", "name: data",
                                   "spec: {storageClassName: disk, accessModes: [ReadWriteOnce]}");
  const simulate::Forecast shared =
      rollout(three_zones() + waiting_disks() + claim +
                  deployment("web", 2, "1", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"),
              {.properties = {simulate::Property::completes}});
  EXPECT_EQ(holds(shared), "unknown");
  EXPECT_THAT(shared.verdicts[0].basis, HasSubstr("ReadWriteOnce claim data"));
}

TEST(Rollout, InjectedContainersComeBackWithANewTemplate) {
  const std::string injected = pod(
      "web-0", "1",
      "nodeName: a, initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 1}}}]",
      "labels: {app: web}, uid: u, creationTimestamp: '2026-01-01T00:00:00Z'");
  const std::string before = node("a", "a", {.cpu = "3"}) + deployment("web", 1, "1") + injected;
  EXPECT_EQ(holds(rollout(before + deployment("web", 1, "900m"))), "never");
}

TEST(Rollout, ALostNodeUsesUpADaemonSetsMaxUnavailable) {
  const std::string nodes =
      node("a", "a") +
      node("b", "b", {.spec = "taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]"});
  const auto with = [&](const std::string& limit) {
    return rollout(nodes +
                   workload("DaemonSet", "logs",
                            "updateStrategy: {rollingUpdate: {maxUnavailable: " + limit + "}}", "1") +
                   running("logs", "ab"));
  };
  EXPECT_EQ(holds(with("1")), "never");
  EXPECT_EQ(holds(with("2")), "always");
}

TEST(Outage, AWorkloadWithoutAReadyPodDoesNotSurvive) {
  const std::string crashing =
      pod("web-0", "1", "nodeName: a", "labels: {app: web}", "conditions: [{type: Ready, status: 'False'}]");
  EXPECT_EQ(holds(outage(three_zones() + deployment("web", 1, "1") + crashing, "c")), "never always");
}

TEST(Rollout, ANodeThatIsNotReadyUsesUpADaemonSetsMaxUnavailable) {
  EXPECT_EQ(holds(rollout(node("a", "a") +
                          node("b", "b", {.status = "conditions: [{type: Ready, status: 'False'}]"}) +
                          daemon_set("logs", "1") + running("logs", "ab"))),
            "never");
}

// A t3.nano has addresses for two pods, whatever its pod limit.
TEST(Rollout, ASurgePodWaitsOnANodeWithoutAnAddress) {
  const auto with = [](const std::string& fields, const std::string& nodes) {
    return rollout(node("a", "z", {.labels = "node.kubernetes.io/instance-type: t3.nano"}) +
                       workload("Deployment", "web", fields, "1") + running("web", nodes) + vpc_cni(),
                   {.is_asked = [](const simulate::ReplicaGroup& group) { return !group.is_daemon(); },
                    .properties = {simulate::Property::completes}});
  };
  const simulate::Forecast stalls = with("replicas: 2", "aa");
  EXPECT_EQ(holds(stalls), "never");
  EXPECT_THAT(last_step(stalls).text, HasSubstr("gets no IP address on a"));
  EXPECT_EQ(holds(with("replicas: 1", "a")), "always");
  EXPECT_EQ(holds(with("replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 1}}", "aa")), "always");
}

TEST(Drain, EachReplicaSetOfAnUnfinishedRolloutReplacesItsOwnPods) {
  const auto of_revision = [](const std::string& name, const std::string& cpu, const std::string& on) {
    return pod("web-" + name, cpu, "nodeName: " + on,
               "labels: {app: web, pod-template-hash: " + name + "}, creationTimestamp: '" +
                   (name == "old" ? "2025" : "2026") + "-01-01T00:00:00Z'");
  };
  const std::string text = node("a", "z") + node("b", "z") +
                           workload("Deployment", "web", "replicas: 2, paused: true", "1") +
                           of_revision("old", "3500m", "a") + of_revision("new", "1", "b");
  EXPECT_EQ(holds(drain(text, {"a"})), "always never");
  EXPECT_EQ(holds(drain(text + node("c", "z"), {"a"})), "always always");
}

TEST(Drain, APendingPodIgnoresItsBudget) {
  const auto in_phase = [](const std::string& phase) {
    return drain(
        three_zones() + deployment("web", 1, "1") + budget("web", "minAvailable: 1") +
            pod("web-0", "1", "nodeName: a", "labels: {app: web}",
                "phase: " + phase + ", podIP: 10.0.0.1, conditions: [{type: Ready, status: 'False'}]"),
        {"a"});
  };
  EXPECT_EQ(holds(in_phase("Pending")), "always always");
  EXPECT_EQ(holds(in_phase("Running")), "never always");
}

TEST(Drain, WarnsOfAPodThatToleratesTheCordon) {
  const std::string rule = "tolerations: [{operator: Exists}]";
  EXPECT_THAT(drain(three_zones() + deployment("web", 1, "1", rule) + running("web", "a", "1", rule), {"a"})
                  .warnings.messages(),
              ElementsAre(HasSubstr("tolerates the cordon")));
}

TEST(Outage, CountsTheSurvivorsOfReplicasThatAreStillToBePlaced) {
  EXPECT_EQ(outage(three_zones() + deployment("web", 6, "1", spread("web", kZoneKey)), "a")
                .verdicts.at(0)
                .ready_left,
            4);
}

TEST(Outage, APausedRolloutKeepsItsTemplateAndAJobMayRunOutOfRetries) {
  const std::string old_pods = three_zones() + deployment("web", 2, "1") + running("web", "ab");
  EXPECT_EQ(holds(outage(old_pods + workload("Deployment", "web", "paused: true", "8"), "a")),
            "always always");
  const auto job = [](const std::string& fields) {
    return three_zones() + workload("Job", "batch", fields, "1") +
           pod("batch-x", "1", "nodeName: a", "ownerReferences: [{kind: Job, name: batch}]");
  };
  EXPECT_EQ(holds(outage(job(""), "a")), "never always");
  EXPECT_EQ(holds(outage(job("backoffLimit: 0"), "a")), "never unknown");
  EXPECT_EQ(holds(drain(job("backoffLimit: 0"), {"a"})), "always never");
}

TEST(Outage, ALostZoneHoldsASpreadRuleDownUnlessTaintsAreHonoured) {
  const auto with = [](const std::string& policy) {
    const std::string rule = spread("web", kZoneKey, policy);
    return outage(three_zones() + deployment("web", 3, "1", rule) + running("web", "abc", "1", rule), "c");
  };
  EXPECT_EQ(holds(with("")), "always never");
  EXPECT_EQ(with("").shortfalls.at(0).pods_short_of_room, 0);
  EXPECT_EQ(holds(with("nodeTaintsPolicy: Honor")), "always always");
}

TEST(Outage, SaysWhoIsNotReplaced) {
  const std::string stays = "tolerations: [{operator: Exists}]";
  const simulate::Forecast lost =
      outage(three_zones() + workload("StatefulSet", "db", "replicas: 2", "1") + running("db", "ab") +
                 deployment("web", 1, "1", stays) + running("web", "a", "1", stays) +
                 pod("bare", "1", "nodeName: a") + daemon_set("logs", "100m"),
             "a");
  EXPECT_EQ(holds(lost), "always never never never never never");
  EXPECT_THAT(last_step(lost, 1).text, HasSubstr("db-0 stays Terminating"));
  EXPECT_THAT(last_step(lost, 3).text, HasSubstr("tolerates the unreachable node"));
  EXPECT_THAT(last_step(lost, 5).text, HasSubstr("no controller"));
}

TEST(Outage, WorkloadsCompeteForTheRoomThatIsLeft) {
  const std::string text = node("a", "a", {.cpu = "6"}) + node("b", "b") + group("more", "a, b", "4") +
                           deployment("one", 1, "3") + running("one", "a", "3") + deployment("two", 1, "3") +
                           running("two", "a", "3");
  const simulate::Forecast crowded = outage(text, "a");
  EXPECT_EQ(holds(crowded), "never sometimes never sometimes");
  EXPECT_EQ(crowded.shortfalls.at(0).millicores, 3000);
  EXPECT_THAT(crowded.shortfalls.at(0).new_nodes, ElementsAre(std::pair(std::pair("more", "b"), 1)));
  EXPECT_EQ(holds(outage(text, "a", {.autoscale = true})), "never always never always");
}

TEST(Outage, AReplacementCanPreemptABystander) {
  const simulate::Forecast lost = outage(
      node("a", "a") + node("b", "b") + deployment("vip", 1, "3", "priority: 10") +
          running("vip", "a", "3", "priority: 10") + deployment("web", 1, "3") + running("web", "b", "3"),
      "a");
  EXPECT_EQ(holds(lost), "never always always never");
  EXPECT_THAT(lost.verdicts[3].trace,
              testing::Contains(testing::Field(&simulate::TraceStep::text,
                                               HasSubstr("web-0 is preempted by default/vip-"))));
}

TEST(Drain, JudgesOnlyWhatItTouches) {
  const std::string text =
      three_zones() + deployment("web", 2, "1") + running("web", "ab") + budget("web", "minAvailable: 2");
  EXPECT_EQ(holds(drain(text, {"a"})), "never always");
  EXPECT_EQ(holds(drain(text, {"c"})), "");
  EXPECT_THROW(drain(text, {"d"}), InputError);
}

TEST(Drain, HangsWhenAReplacementThatTheBudgetWaitsForFindsNoNode) {
  const std::string rule = anti_affinity("web", kHostKey);
  const std::string text = three_zones() + deployment("web", 3, "1", rule) +
                           running("web", "abc", "1", rule) + budget("web", "maxUnavailable: 1");
  EXPECT_EQ(holds(drain(text, {"a"})), "always never");
  const simulate::Forecast both = drain(text, {"a", "b"});
  EXPECT_EQ(holds(both), "never never");
  EXPECT_THAT(last_step(both).message, HasSubstr("needs 2 healthy pods and has 2"));
  EXPECT_THAT(both.verdicts[0].trace.end()[-2].message, HasSubstr("0/3 nodes are available"));
  EXPECT_EQ(both.verdicts[0].blockers.back().rule, schedule::BlockerRule::anti_affinity);
  // An upgrade gives each node back before it takes the next.
  EXPECT_EQ(holds(drain(text, {})), "always always");
}

TEST(Drain, ADrainInTurnNamesTheFirstNodeThatHangs) {
  const simulate::Forecast upgrade = drain(
      three_zones() + deployment("web", 2, "1") + running("web", "cb") + budget("web", "maxUnavailable: 0"),
      {});
  EXPECT_EQ(upgrade.verdicts.at(0).hangs_at, "b");
}

TEST(Forecasts, DoNotDependOnTheNumberOfThreads) {
  std::string text = three_zones() + node("d", "a");
  for (int index = 0; index < 12; ++index) {
    const std::string name = fmt::format("w{}", index);
    const std::string rule = index % 3 == 0   ? spread(name, kZoneKey)
                             : index % 3 == 1 ? anti_affinity(name, kHostKey)
                                              : "";
    text += deployment(name, 3, "200m", rule) + running(name, "abc", "200m", rule);
  }
  const std::string on_all = report::forecast_as_json(rollout(text), "", {});
  const tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
  EXPECT_EQ(report::forecast_as_json(rollout(text), "", {}), on_all);
}

TEST(RelatedGroups, AreThoseThatShareARuleABudgetOrAQuota) {
  const auto are_related = [](const std::string& text) {
    const simulate::Baseline baseline(load(text));
    return baseline.components().at(0) == baseline.components().at(1);
  };
  const std::string web = deployment("web", 2, "1", spread("web", kZoneKey));
  const std::string api = deployment("api", 2, "1", anti_affinity("api", kHostKey));
  EXPECT_FALSE(are_related(web + api + budget("web", "maxUnavailable: 1")));
  EXPECT_TRUE(are_related(web + deployment("api", 2, "1", anti_affinity("web", kHostKey))));
  EXPECT_TRUE(are_related(deployment("web", 2, "1", spread("api", kZoneKey)) + api));
  EXPECT_TRUE(are_related(web + api + object("v1", "ResourceQuota", "name: few", "spec: {hard: {pods: 7}}")));
  EXPECT_TRUE(are_related(
      web + api +
      object("policy/v1", "PodDisruptionBudget", "name: all", "spec: {selector: {}, maxUnavailable: 1}")));
}

TEST(Rollout, OnAnAssumedClusterStillMeetsTheWorkloadsThatRepelIt) {
  const std::string web = deployment("web", 1, "1", anti_affinity("web", kZoneKey));
  const simulate::ForecastOptions of_web = {
      .is_asked = [](const simulate::ReplicaGroup& group) { return group.workload.ends_with("/web"); },
      .properties = {simulate::Property::completes}};
  EXPECT_EQ(holds(rollout(web + deployment("api", 2, "1", anti_affinity("api", kZoneKey)), of_web)),
            "always");
  EXPECT_EQ(holds(rollout(web + deployment("api", 2, "1", anti_affinity("web", kZoneKey)), of_web)), "never");
}

TEST(Rollout, MeetsTheOrdinalsThatAnAskedSizeAdds) {
  const std::string avoids_third =
      replaced(anti_affinity("db", "region"), "app: db", "statefulset.kubernetes.io/pod-name: db-2");
  const std::string text =
      workload("StatefulSet", "db", "replicas: 2", "1") + deployment("web", 1, "1", avoids_third);
  EXPECT_NE(rollout(text, {.replicas = 3}).verdicts.at(0).holds, simulate::Holds::always);
}

TEST(SharedStart, GivesOnlyVerdictsThatHoldForEveryWayToBegin) {
  const simulate::ForecastOptions options = {.properties = {simulate::Property::completes}};
  const auto from_shared_start = [&](const std::string& text) {
    return simulate::forecast_rollouts_from_shared_start(simulate::Baseline(load(text)), options).value();
  };
  const simulate::Forecast proved =
      from_shared_start(three_zones() + deployment("web", 3, "100m", anti_affinity("web", kHostKey)) +
                        deployment("api", 2, "100m"));
  EXPECT_EQ(holds(proved), "never always");
  EXPECT_EQ(proved.verdicts[0].trace.at(0).text,
            "once the missing replicas have been scheduled, 3 replicas run");
  // Whether web has a zone for its surge pod depends on whether the other two share a zone.
  const std::string by_chance = three_zones() + node("d", "a") +
                                deployment("web", 1, "100m", anti_affinity("web", kZoneKey)) +
                                deployment("api", 1, "100m", anti_affinity("web", kZoneKey)) +
                                deployment("db", 1, "100m", anti_affinity("web", kZoneKey));
  EXPECT_EQ(rollout(by_chance, options).verdicts.at(0).holds, simulate::Holds::sometimes);
  EXPECT_THAT(from_shared_start(by_chance).verdicts.at(0).holds,
              testing::AnyOf(simulate::Holds::unknown, simulate::Holds::sometimes));
}

}  // namespace
}  // namespace kubestow::test
