// The pod that a controller makes next: how admission changes or refuses it, and what the cluster reports of
// it.

#include <gmock/gmock.h>

#include "advise/explain.h"
#include "model/requests.h"
#include "simulate/forecast.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const std::string kFromServer = "uid: u, creationTimestamp: '2025-01-01T00:00:00Z'";

std::string limit_range(const std::string& item) {
  return object("v1", "LimitRange", "name: range", "spec: {limits: [{" + item + "}]}");
}

std::string hard_quota(const std::string& hard) {
  return object("v1", "ResourceQuota", "name: team", "spec: {hard: {" + hard + "}}");
}

std::string event_about(const std::string& kind, const std::string& name, const std::string& reason,
                        const std::string& fields = "") {
  return object("v1", "Event", "name: e",
                "reason: " + reason + ", message: so it says, involvedObject: {kind: " + kind +
                    ", name: " + name + "}, " + fields);
}

std::string set_with_disks(int replicas, const std::string& fields = "") {
  return object("storage.k8s.io/v1", "StorageClass", "name: disk",
                "provisioner: disk.csi, volumeBindingMode: WaitForFirstConsumer") +
         workload("StatefulSet", "db",
                  "replicas: " + std::to_string(replicas) +
                      ", volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk, "
                      "resources: {requests: {storage: 10Gi}}}}], " +
                      fields,
                  "1");
}

// The replacement for the input's first pod.
PodPtr next_pod(const std::string& input) {
  const Snapshot snapshot = load(input);
  return workload::NextPods(snapshot).replacement_for(*snapshot.pods.at(0));
}

std::string cpu_of(const PodPtr& pod) { return to_text(pod_requests(*pod->spec).value_or("cpu")); }

// Each stuck pod as "name rule: detail".
std::vector<std::string> stuck_pods(const std::string& input,
                                    const capacity::PlanOptions& options = kNoScale) {
  const Planned planned(input, options);
  std::vector<std::string> all;
  all.reserve(planned.plan.pending.size());
  for (const capacity::StuckPod& stuck : planned.plan.pending) {
    const schedule::Blocker& blocker = stuck.diagnosis->blockers.at(0);
    all.push_back(stuck.pod->name + " " + std::string(name_of(blocker.rule)) + ": " + blocker.detail);
  }
  return all;
}

// Each verdict of a drain of node a as "workload property holds: basis".
std::vector<std::string> drain_of_a(const std::string& input) {
  const simulate::Forecast forecast = simulate::forecast_drain(simulate::Baseline(load(input)), {"a"}, {});
  std::vector<std::string> all;
  all.reserve(forecast.verdicts.size());
  for (const simulate::Verdict& verdict : forecast.verdicts)
    all.push_back(verdict.workload + " " + std::string(name_of(verdict.property)) + " " +
                  std::string(name_of(verdict.holds)) + ": " + verdict.basis);
  return all;
}

TEST(NextPod, ComesFromTheTemplateThatItsControllerWouldUse) {
  EXPECT_EQ(cpu_of(next_pod(deployment("web", 1, "2") + running("web", "a", "100m"))), "2");
  const auto member = [](const std::string& update) {
    return pod("db-0", "1", "nodeName: a", "labels: {app: db, controller-revision-hash: old}") +
           replaced(workload("StatefulSet", "db", "updateStrategy: {" + update + "}", "3"), "spec: {selector",
                    "status: {updateRevision: new}, spec: {selector");
  };
  EXPECT_EQ(cpu_of(next_pod(member("type: OnDelete"))), "3");
  EXPECT_EQ(cpu_of(next_pod(member("rollingUpdate: {partition: 1}"))), "1");
  EXPECT_EQ(next_pod(deployment("web", 1, "1", "nodeName: a") + running("web", "a"))->pinned_node, "a");
}

TEST(NextPod, GetsWhatTheRunningPodsShowToBeInjected) {
  const std::string extras =
      "nodeSelector: {pool: mesh}, tolerations: [{key: mesh, operator: Exists}], "
      "initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 500m}}}]";
  const PodPtr next = next_pod(deployment("web", 1, "1") + running("web", "a", "1", extras));
  EXPECT_EQ(cpu_of(next), "1500m");
  EXPECT_EQ(next->spec->node_selector.value_or("pool"), "mesh");
  EXPECT_FALSE(repels({"mesh"}, next->spec->tolerations));
  // What the earlier template asked for was not injected.
  EXPECT_EQ(cpu_of(next_pod(deployment("web", 1, "1", extras) + running("web", "a", "1", extras) +
                            deployment("web", 1, "1"))),
            "1");
}

TEST(NextPod, KeepsThePlaceOfASidecarAndWhatNarrowsItsAffinity) {
  const std::string setup = "{name: setup, resources: {requests: {cpu: 3}}}";
  const std::string proxy = "{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 1}}}";
  const auto with_init = [&](const std::string& list) {
    return cpu_of(next_pod(deployment("web", 1, "1", "initContainers: [" + setup + "]") +
                           running("web", "a", "1", "initContainers: [" + list + "]")));
  };
  EXPECT_EQ(with_init(proxy + ", " + setup), "4");
  EXPECT_EQ(with_init(setup + ", " + proxy), "3");
  const auto affinity = [](const std::string& more) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
           "[{matchExpressions: [{key: os, operator: Exists}, " +
           more + "]}]}}}";
  };
  const PodPtr next = next_pod(
      deployment("web", 1, "1", affinity("")) +
      running("web", "a", "1",
              affinity("{key: pool, operator: Exists}") + ", runtimeClassName: vm, overhead: {cpu: 1}"));
  EXPECT_FALSE(next->spec->required_nodes().value().matches("b", {{"os", "linux"}}));
  EXPECT_EQ(cpu_of(next), "2");
}

TEST(NextPod, ALostPodStillCountsAsAnObject) {
  const auto recovers = [](const std::string& hard) {
    const simulate::Baseline baseline(
        load(three_zones() + deployment("web", 2, "1") + running("web", "ab") + hard_quota(hard)));
    return simulate::forecast_outages(baseline, "a", "", {}).verdicts.at(1).holds;
  };
  EXPECT_EQ(recovers("pods: 2"), simulate::Holds::always);
  EXPECT_EQ(recovers("count/pods: 2"), simulate::Holds::never);
}

TEST(NextPod, KeepsALargerRequestUnlessThePodWasResized) {
  const auto grown = [](const std::string& metadata) {
    return pod("web-x", "2", "nodeName: a",
               kFromServer + ", labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web}], " +
                   metadata) +
           replaced(workload("ReplicaSet", "web", "", "1"), "name: web", "name: web, " + kFromServer);
  };
  EXPECT_EQ(cpu_of(next_pod(grown("generation: 1"))), "2");
  EXPECT_EQ(cpu_of(next_pod(grown("generation: 2"))), "1");
}

TEST(NextPod, FollowsItsVerticalPodAutoscaler) {
  const auto with = [](const std::string& spec, const std::string& more = "") {
    return next_pod(running("web", "a") +
                    replaced(deployment("web", 1, "1"), "requests:", "limits: {cpu: 2}, requests:") + more +
                    object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "name: v",
                           "spec: {targetRef: {kind: Deployment, name: web}, " + spec +
                               "}, status: {recommendation: {containerRecommendations: [{containerName: "
                               "main, target: {cpu: 4}}]}}"));
  };
  const auto policy = [](const std::string& fields) {
    return "resourcePolicy: {containerPolicies: [{containerName: '*', " + fields + "}]}";
  };
  EXPECT_EQ(cpu_of(with("")), "4");
  EXPECT_EQ(to_text(pod_limits(*with("")->spec).value_or("cpu")), "8");
  EXPECT_EQ(cpu_of(with("updatePolicy: {updateMode: 'Off'}")), "1");
  EXPECT_EQ(cpu_of(with(policy("mode: Off"))), "1");
  EXPECT_EQ(cpu_of(with(policy("maxAllowed: {cpu: 3}"))), "3");
  EXPECT_EQ(cpu_of(with(policy("controlledValues: RequestsOnly"))), "2");
  EXPECT_EQ(cpu_of(with("", limit_range("type: Container, max: {cpu: 5}"))), "2500m");
}

TEST(NextPod, GetsTheSelectorOfItsNamespaceAndTheTolerationOfAManagedCluster) {
  const std::string home =
      object("v1", "Namespace",
             "name: default, annotations: {scheduler.alpha.kubernetes.io/node-selector: 'pool=b'}", "");
  const std::string nodes = node("a", "a", {.cpu = "64"}) + node("b", "b", {.labels = "pool: b"});
  EXPECT_EQ(Planned(home + nodes + deployment("web", 1, "1")).node_of("web-0"), "b");
  EXPECT_THAT(stuck_pods(home + nodes + deployment("web", 1, "1", "nodeSelector: {pool: a}")),
              ElementsAre("web-0 admission: its nodeSelector conflicts with pool=b of Namespace default"));
  const std::string gpu =
      running("web", "a") +
      replaced(deployment("web", 1, "1"), "requests:", "limits: {nvidia.com/gpu: 1}, requests:");
  EXPECT_TRUE(repels({"nvidia.com/gpu"}, next_pod(gpu + node("a", "a"))->spec->tolerations));
  EXPECT_FALSE(repels(
      {"nvidia.com/gpu"},
      next_pod(gpu + node("a", "a", {.labels = "eks.amazonaws.com/nodegroup: g"}))->spec->tolerations));
}

TEST(NextPod, IsRefusedInEveryCommand) {
  const std::string classes =
      object("scheduling.k8s.io/v1", "PriorityClass", "name: system-node-critical", "value: 2000001000");
  const std::vector<std::array<std::string, 3>> cases = {
      {limit_range("type: Container, default: {cpu: 500m}"), "",
       "admission: container main: the cpu request of 1 must be less"},
      {limit_range("type: Container, min: {cpu: 2}"), "",
       "minimum cpu usage per Container is 2, but request is 1"},
      {limit_range("type: Pod, max: {cpu: 2}"), "", "maximum cpu usage per Pod is 2.  No limit is specified"},
      {limit_range("type: Container, default: {cpu: 3}, maxLimitRequestRatio: {cpu: 2}"), "",
       "provided ratio is 3.000000"},
      {hard_quota("limits.memory: 1Gi"), "",
       "quota: failed quota: team: must specify limits.memory for: main"},
      {classes, "priorityClassName: gone", "admission: no PriorityClass with name gone was found"},
      {object("v1", "ResourceQuota", "name: gcp-critical-pods, namespace: kube-system", "spec: {}"),
       "priorityClassName: system-node-critical", "quota: insufficient quota to match these scopes"},
      {classes + object("node.k8s.io/v1", "RuntimeClass", "name: other", ""), "runtimeClassName: gone",
       "RuntimeClass \"gone\" not found"},
      {object("v1", "Namespace", "name: default, deletionTimestamp: '2025-01-01T00:00:00Z'", ""), "",
       "is being terminated"},
      {replaced(replaced(webhook("guard"), "name: guard", "name: kubernetes"), "name: guard}",
                "name: guard, " + kFromServer + "}"),
       "", "failed calling webhook"},
      {deployment("guard", 0, "1") + webhook("guard"), "",
       "admission: failed calling webhook \"guard.example.com\""}};
  for (const auto& [policy, spec, words] : cases) {
    const std::string cluster =
        three_zones({.labels = "kubestow.dev/node-group: pool"}) + policy +
        pod("web-x", "1", "nodeName: a, " + spec, kFromServer + ", labels: {app: web}");
    EXPECT_THAT(stuck_pods(cluster + deployment("web", 2, "1", spec)), ElementsAre(HasSubstr(words)));
    const std::string steady = cluster + deployment("web", 1, "1", spec);
    EXPECT_THAT(drain_of_a(steady), Contains(HasSubstr("web recovers never"))) << words;
    EXPECT_THAT(Planned(steady, {.scale_down = true}).plan.scale_down.kept.at(0).reason,
                HasSubstr("would not be replaced"));
  }
}

TEST(NextPod, CountsAgainstQuotasOnClaimsAndExtendedResources) {
  const std::string db = three_zones() + set_with_disks(3, "podManagementPolicy: Parallel");
  EXPECT_THAT(stuck_pods(db + hard_quota("requests.storage: 25Gi")),
              ElementsAre(HasSubstr("db-2 quota: exceeded quota: team")));
  EXPECT_THAT(stuck_pods(db + hard_quota("disk.storageclass.storage.k8s.io/persistentvolumeclaims: 1")),
              SizeIs(2));
  EXPECT_THAT(stuck_pods(db + hard_quota("fast.storageclass.storage.k8s.io/persistentvolumeclaims: 1")),
              IsEmpty());
  EXPECT_THAT(stuck_pods(db + limit_range("type: PersistentVolumeClaim, max: {storage: 5Gi}")), SizeIs(3));
  EXPECT_THAT(stuck_pods(three_zones() + hard_quota("pods: 1") + pod("p", "1") + pod("q", "1")),
              ElementsAre(HasSubstr("q quota")));
}

TEST(NextPod, WaitsForItsTurnInAnOrderedStatefulSet) {
  const std::string small = node("a", "a", {.cpu = "1"});
  EXPECT_THAT(stuck_pods(small + set_with_disks(3)),
              ElementsAre(HasSubstr("db-1 resources"),
                          "db-2 order: its StatefulSet creates pods in order, and db-1 cannot run"));
  const std::string unready = pod("db-0", "1", "nodeName: a", "labels: {app: db}", "phase: Pending");
  const Planned planned(group("g", "a", "1") + small + unready + set_with_disks(3));
  EXPECT_THAT(planned.plan.new_nodes, IsEmpty());
  EXPECT_THAT(planned.blockers(), ElementsAre("order"));
  EXPECT_THAT(stuck_pods(three_zones() + unready + set_with_disks(3, "podManagementPolicy: Parallel")),
              IsEmpty());
}

TEST(NextPod, AWebhookThatLosesItsLastPodStaysDown) {
  const auto guarded = [](const std::string& nodes, const std::string& fields = "") {
    return drain_of_a(three_zones() + deployment("guard", static_cast<int>(nodes.size()), "1") +
                      running("guard", nodes) + webhook("guard", fields) + deployment("web", 1, "1") +
                      running("web", "a"));
  };
  EXPECT_THAT(guarded("a"), Contains(HasSubstr("guard recovers never")));
  EXPECT_THAT(guarded("a"), Contains(HasSubstr("web recovers unknown: the webhook guard.example.com")));
  EXPECT_THAT(guarded("aa"), Contains(HasSubstr("guard recovers sometimes")));
  for (const auto& fine : {guarded("ab"), guarded("a", "failurePolicy: Ignore"),
                           guarded("a", "objectSelector: {matchLabels: {app: web}}")})
    EXPECT_THAT(fine, testing::Each(HasSubstr(" always")));
}

TEST(Reports, AFailureToCreatePodsIsBelievedUntilItsCauseMayHaveChanged) {
  const std::string web = deployment("web", 2, "1");
  const std::string short_one =
      three_zones() + pod("web-x", "1", "nodeName: a", kFromServer + ", labels: {app: web}");
  const std::string failing = replaced(
      web, "spec: {selector",
      "status: {conditions: [{type: ReplicaFailure, status: 'True', message: so it says}]}, spec: {selector");
  for (const std::string& input :
       {short_one + failing, short_one + web + event_about("Deployment", "web", "FailedCreate")}) {
    EXPECT_THAT(stuck_pods(input), ElementsAre("web-0 admission: its controller reports: so it says"));
    EXPECT_THAT(drain_of_a(input), Contains(HasSubstr("recovers never")));
    EXPECT_THAT(stuck_pods(input + deployment("web", 2, "500m")), IsEmpty());
    const std::string raised = hard_quota("pods: 1") + hard_quota("pods: 9");
    EXPECT_THAT(stuck_pods(input + raised), SizeIs(1));
    EXPECT_THAT(stuck_pods(replaced(input, "so it says", "exceeded quota") + raised), IsEmpty());
  }
  EXPECT_THAT(
      stuck_pods(short_one + web +
                 event_about("Deployment", "web", "FailedCreate", "lastTimestamp: '2024-01-01T00:00:00Z'")),
      IsEmpty());
}

TEST(Reports, TheSchedulerTheAutoscalerAndTheAttacherAreBelieved) {
  const auto refused = [](const std::string& cpu) {
    return pod("p", cpu, "", "",
               "phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, "
               "message: so it says}]");
  };
  EXPECT_THAT(stuck_pods(node("a", "a") + refused("1")),
              ElementsAre("p reported: the model finds it a node, but its scheduler reports: so it says"));
  EXPECT_THAT(stuck_pods(node("a", "a") + refused("1") + node("a", "a")), IsEmpty());
  const std::string too_large = node("a", "a") + group("g", "a", "8") + refused("6");
  EXPECT_THAT(stuck_pods(too_large, {}), IsEmpty());
  const Planned planned(too_large + event_about("Pod", "p", "NotTriggerScaleUp"));
  EXPECT_THAT(planned.plan.new_nodes, IsEmpty());
  EXPECT_THAT(planned.blockers(), ElementsAre("reported"));
  const auto attaching = [](const std::string& phase) {
    return three_zones() + deployment("web", 1, "1") +
           pod("p", "1", "nodeName: a", "labels: {app: web}", "phase: " + phase) +
           event_about("Pod", "p", "FailedAttachVolume");
  };
  EXPECT_THAT(stuck_pods(attaching("Pending")),
              ElementsAre("p volume: it is bound to a, but the cluster reports: so it says"));
  EXPECT_THAT(drain_of_a(attaching("Pending")),
              Contains(HasSubstr("recovers unknown: pod p: it is bound to a")));
  EXPECT_THAT(stuck_pods(attaching("Running")), IsEmpty());
}

TEST(Reports, ABudgetThatFailsToSyncAllowsNoEviction) {
  const std::string failing = replaced(
      budget("web", "maxUnavailable: 1"), "spec:",
      "status: {conditions: [{type: DisruptionAllowed, reason: SyncFailed, message: so it says}]}, spec:");
  EXPECT_THAT(drain_of_a(three_zones() + deployment("web", 2, "1") + running("web", "ab") + failing),
              Contains(HasSubstr("completes never")));
}

TEST(NextPod, APodThatIsNotModelledNeverFits) {
  EXPECT_THAT(stuck_pods(three_zones() + pod("p", "1", "resourceClaims: [{name: gpu}]")),
              ElementsAre(HasSubstr("p device: whether it fits is unknown")));
}

TEST(NextPod, RemediesNameTheObjectAndTheAction) {
  const auto remedies = [](const std::string& input) {
    const Snapshot snapshot = load(input);
    schedule::Cluster cluster(snapshot);
    const advise::Explanation explanation = advise::explain(cluster, {});
    std::vector<std::string> all = {schedule::details_of(explanation.advice.at(0)->blockers)};
    for (const advise::Remedy& remedy : explanation.advice.at(0)->remedies) all.push_back(remedy.summary);
    return all;
  };
  const std::string waiting =
      pod("db-0", "1", "volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]",
          "labels: {app: db}", "phase: Pending");
  const std::string lost_volume = object("v1", "PersistentVolumeClaim", "name: data-db-0",
                                         "spec: {volumeName: v}, status: {phase: Bound}") +
                                  object("v1", "PersistentVolume", "name: v",
                                         "spec: {nodeAffinity: {required: {nodeSelectorTerms: "
                                         "[{matchExpressions: [{key: gone, operator: Exists}]}]}}}");
  EXPECT_THAT(remedies(three_zones() + set_with_disks(1) + waiting + lost_volume),
              Contains(HasSubstr("delete the claim default/data-db-0 and then pod default/db-0")));
  EXPECT_THAT(remedies(three_zones() + set_with_disks(1) +
                       pod("db-0", "99", "", "labels: {app: db}", "phase: Pending")),
              Contains(HasSubstr("delete pod default/db-0")));
  EXPECT_THAT(remedies(three_zones() + hard_quota("cpu: 9") +
                       deployment("web", 1, "1", "initContainers: [{name: setup}]")),
              Contains(HasSubstr("set requests.cpu on init container setup")));
  EXPECT_THAT(remedies(replaced(node("a", "a"), "64Gi", "7276134Ki") +
                       replaced(pod("p", "1"), "cpu: 1", "memory: 100000Mi")),
              ElementsAre(HasSubstr("lacks 90.7Gi of the 97.7Gi memory"),
                          "lower its requests to 7105Mi memory in all"));
}

}  // namespace
}  // namespace kubestow::test
