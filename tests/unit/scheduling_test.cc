#include <gmock/gmock.h>

#include <set>

#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

const std::string kThreeZones = node("a1", "a") + node("b1", "b") + node("c1", "c");
const std::string kUrgent = object("scheduling.k8s.io/v1", "PriorityClass", "name: urgent", "value: 100");
const std::string kIsUrgent = "priorityClassName: urgent";

TEST(Scheduling, RequiredAntiAffinityGivesOneReplicaPerZone) {
  const Planned planned(kThreeZones + deployment("web", 4, "1", anti_affinity("web", kZoneKey)));
  EXPECT_EQ(planned.zones_of("web"), (Counts{{"a", 1}, {"b", 1}, {"c", 1}}));
  EXPECT_THAT(planned.blockers(), ElementsAre("anti-affinity"));
  EXPECT_EQ(
      planned.message(),
      "0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules. no new claims to deallocate, "
      "preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.");
}

TEST(Scheduling, RunningReplicasStayWhereTheyAre) {
  const Planned planned(kThreeZones + deployment("dns", 2, "1") +
                        pod("dns-x", "1", "nodeName: a1", "labels: {app: dns}") +
                        pod("dns-z", "1", "nodeName: a1", "labels: {app: dns}"));
  EXPECT_THAT(planned.plan.placements, IsEmpty());
  EXPECT_EQ(planned.zones_of("dns"), (Counts{{"a", 2}}));
}

TEST(Scheduling, APreferenceYieldsToFullZones) {
  const Planned planned(
      kThreeZones + pod("full-b", "4", "nodeName: b1") + pod("full-c", "4", "nodeName: c1") +
      deployment("web", 3, "1", spread("web", kZoneKey, "whenUnsatisfiable: ScheduleAnyway")));
  EXPECT_EQ(planned.zones_of("web"), (Counts{{"a", 3}}));
}

TEST(Scheduling, AnEmptySpreadSelectorCountsNothing) {
  const Planned planned(node("big", "a") + node("tiny", "b", {.cpu = "600m"}) +
                        deployment("web", 6, "500m", spread("web", kHostKey, "labelSelector: {}")));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
}

TEST(Scheduling, ATaintedNodeHoldsSpreadDownUnlessTaintsAreHonoured) {
  const std::string nodes =
      node("control", "a", {.spec = "taints: [{key: control-plane, effect: NoSchedule}]"}) + node("a1", "a") +
      node("b1", "b");
  const Planned capped(nodes + deployment("web", 5, "100m", spread("web", kHostKey)));
  EXPECT_THAT(capped.plan.pending, SizeIs(3));
  EXPECT_THAT(capped.blockers(), ElementsAre("taint", "spread"));
  EXPECT_THAT(
      Planned(nodes + deployment("web", 5, "100m", spread("web", kHostKey, "nodeTaintsPolicy: Honor")))
          .plan.pending,
      IsEmpty());
}

TEST(Scheduling, ASidecarAddsToTheInitContainersAfterIt) {
  const std::string sidecar = "{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 400m}}}";
  const std::string migration = "{name: migrate, resources: {requests: {cpu: 700m}}}";
  const std::string small = node("n1", "a", {.cpu = "1"});
  EXPECT_THAT(
      Planned(small + pod("p", "200m", "initContainers: [" + sidecar + ", " + migration + "]")).message(),
      StartsWith("0/1 nodes are available: 1 Insufficient cpu."));
  EXPECT_EQ(
      Planned(small + pod("p", "200m", "initContainers: [" + migration + ", " + sidecar + "]")).node_of("p"),
      "n1");
}

TEST(Scheduling, MemoryInMillibytesReservesOneByte) {
  const Planned planned(
      node("n1", "a") +
      deployment("web", 100, "0", "containers: [{resources: {requests: {memory: 1000m}}}]"));
  EXPECT_EQ(planned.cluster->resources().requested(ResourceId::memory)[NodeId{}], 100);
}

TEST(Scheduling, APodIsTriedAgainOnceWhatItWaitsForIsPlaced) {
  const Planned planned(
      kThreeZones +
      pod("follower", "1",
          "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
          "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}") +
      deployment("db", 1, "1"));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_EQ(planned.node_of("follower"), planned.node_of("db-0"));
}

TEST(Scheduling, TheQueueGoesByPriorityThenAge) {
  const auto created = [](const std::string& year) {
    return "creationTimestamp: '" + year + "-01-01T00:00:00Z'";
  };
  const Planned planned(kUrgent + node("n1", "a", {.cpu = "2"}) + pod("unborn", "1") +
                        pod("young", "1", "", created("2026")) + pod("old", "1", "", created("2020")) +
                        pod("urgent", "1", kIsUrgent));
  ASSERT_THAT(planned.plan.placements, SizeIs(2));
  EXPECT_EQ(planned.plan.placements[0].pod->name + " " + planned.plan.placements[1].pod->name, "urgent old");
  EXPECT_THAT(planned.plan.preempted, IsEmpty());
}

TEST(Scheduling, GatedAndForeignPodsAreNotTried) {
  const Planned gated(kThreeZones + pod("p", "1", "schedulingGates: [{name: wait}]"));
  EXPECT_EQ(gated.message(), "Scheduling is blocked due to non-empty scheduling gates");
  EXPECT_THAT(gated.blockers(), ElementsAre("gated"));
  EXPECT_EQ(Planned(kThreeZones + pod("p", "1", "schedulerName: volcano")).message(), "");
}

TEST(Scheduling, TiesDependOnTheSeedAlone) {
  std::set<std::string> chosen;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::string first = Planned(kThreeZones + pod("p", "1"), {.seed = seed}).node_of("p");
    EXPECT_EQ(Planned(node("c1", "c") + node("a1", "a") + pod("p", "1") + node("b1", "b"), {.seed = seed})
                  .node_of("p"),
              first);
    chosen.insert(first);
  }
  EXPECT_THAT(chosen, SizeIs(3));
}

TEST(Preemption, AVictimsReplacementJoinsTheQueue) {
  const Planned planned(kUrgent + node("big", "a") + node("small", "b", {.cpu = "1"}) +
                        deployment("web", 1, "1") + pod("web-x", "1", "nodeName: big", "labels: {app: web}") +
                        pod("urgent", "4", kIsUrgent));
  ASSERT_THAT(planned.plan.preempted, SizeIs(1));
  EXPECT_EQ(planned.plan.preempted[0].pod->name, "web-x");
  EXPECT_EQ(planned.node_of("urgent"), "big");
  EXPECT_EQ(planned.zones_of("web"), (Counts{{"b", 1}}));
}

TEST(Preemption, ABudgetWithoutStatusSteersIt) {
  for (const std::string guarded : {"left", "right"}) {
    const Planned planned(
        kUrgent + node("left", "a") + node("right", "a") +
        pod("on-left", "4", "nodeName: left", "labels: {app: left}") +
        pod("on-right", "4", "nodeName: right", "labels: {app: right}") + pod("urgent", "4", kIsUrgent) +
        object("policy/v1", "PodDisruptionBudget", "name: tight",
               "spec: {minAvailable: 1, selector: {matchLabels: {app: " + guarded + "}}}") +
        object("policy/v1", "PodDisruptionBudget", "name: loose",
               "spec: {minAvailable: 0, selector: {matchExpressions: [{key: app, operator: Exists}]}}"));
    EXPECT_EQ(planned.node_of("urgent"), guarded == "left" ? "right" : "left");
  }
}

TEST(Preemption, ANominatedPodHoldsItsRoomButNotAlwaysItsAntiAffinity) {
  const std::string gate = "nodeSelector: {never: matches}, ";
  const std::string nominee = node("n1", "a") + pod("nominee", "3", gate + anti_affinity("web", kHostKey), "",
                                                    "nominatedNodeName: n1");
  EXPECT_EQ(Planned(nominee + deployment("web", 1, "2")).node_of("web-0"), "");
  EXPECT_EQ(Planned(nominee + deployment("web", 1, "1")).node_of("web-0"), "n1");
  EXPECT_EQ(Planned(nominee + deployment("web", 1, "1", anti_affinity("other", kHostKey))).node_of("web-0"),
            "");
}

TEST(Scheduling, AnInfeasibleResizeCountsOnlyWhatTheContainerHas) {
  const Planned planned(node("n1", "a") + pod("new", "3") +
                        pod("resized", "0",
                            "nodeName: n1, containers: [{name: main, resources: {limits: {cpu: 9}}}]", "",
                            "conditions: [{type: PodResizePending, status: 'True', reason: Infeasible}], "
                            "containerStatuses: [{name: main, resources: {requests: {memory: 1Gi}}}]"));
  EXPECT_EQ(planned.node_of("new"), "n1");
}

std::string storage_class(const std::string& fields) {
  return object("storage.k8s.io/v1", "StorageClass",
                "name: disk, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}", fields);
}

std::string local_volume(const std::string& host) {
  return object(
      "v1", "PersistentVolume", "name: on-" + host,
      "spec: {storageClassName: disk, capacity: {storage: 1Gi}, nodeAffinity: {required: {nodeSelectorTerms: "
      "[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [" +
          host + "]}]}]}}}");
}

const std::string kDatabase =
    workload("StatefulSet", "db", "replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]", "1");

TEST(Volumes, EachLocalVolumeServesOneClaim) {
  const Planned planned(
      kThreeZones +
      storage_class("provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer") +
      local_volume("a1") + local_volume("c1") + kDatabase);
  EXPECT_EQ(planned.zones_of("db"), (Counts{{"a", 1}, {"c", 1}}));
  EXPECT_THAT(
      planned.message(),
      StartsWith("0/3 nodes are available: 3 node(s) didn't find available persistent volumes to bind."));
}

TEST(Volumes, AClaimFromAManifestIsBoundAsTheControllerWould) {
  const Planned planned(kThreeZones + storage_class("provisioner: kubernetes.io/no-provisioner") +
                        local_volume("b1") + object("v1", "PersistentVolumeClaim", "name: data", "spec: {}") +
                        pod("p", "1", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"));
  EXPECT_EQ(planned.node_of("p"), "b1");
}

TEST(Volumes, ATemplateNeedsAClassToProvisionIt) {
  EXPECT_EQ(Planned(kThreeZones + kDatabase).message(),
            "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found");
  const Planned assumed(kThreeZones + storage_class("provisioner: disk.example.com") + kDatabase);
  EXPECT_THAT(assumed.plan.pending, IsEmpty());
  EXPECT_THAT(assumed.snapshot.warnings.messages(), SizeIs(1));
}

}  // namespace
}  // namespace kubestow::test
