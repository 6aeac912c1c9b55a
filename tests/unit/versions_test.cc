#include <fmt/format.h>
#include <gmock/gmock.h>

#include "advise/check.h"
#include "schedule/diagnosis.h"
#include "simulate/state_loader.h"
#include "support/scene.h"

// Worked examples of the rows of features.def that no real control plane here can confirm.
namespace kubestow::test {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

std::string of_version(const std::string& version) {
  return "---\n{apiVersion: kubestow.dev/v1, kind: Snapshot, formatVersion: 1, kubernetesVersion: '" +
         version + "'}\n";
}

// The first pending pod of a text, under one version.
struct VersionedPod {
  VersionedPod(const std::string& version, const std::string& text)
      : snapshot(load(of_version(version) + text)),
        cluster(snapshot),
        id(cluster.add_pod(cluster.unplaced().at(0))) {}

  // By feasible node; -1 where the plugin is skipped.
  std::vector<int> scores(ScorePlugin plugin) {
    std::vector<int> all;
    for (const schedule::ScoreBreakdown& each : scheduler.scores(id))
      all.push_back(each.weighted[plugin].value_or(-1));
    return all;
  }
  bool fits() { return scheduler.choose(id).has_value(); }
  std::string message() { return schedule::diagnose(scheduler, id).message; }

  Snapshot snapshot;
  schedule::Cluster cluster;
  schedule::Scheduler scheduler{cluster, 0};
  PodId id;
};

TEST(Versions, TheServerOutranksTheNewestKubelet) {
  const auto kubelet = [](const std::string& name, const std::string& version) {
    return node(name, "a", {.status = "nodeInfo: {kubeletVersion: " + version + "}"});
  };
  const std::string nodes =
      kubelet("a", "v1.32.9-eks-113cf36") + kubelet("b", "v1.32.10+k3s1") + kubelet("c", "v1.9.0");
  EXPECT_EQ(load(three_zones()).version.text(), "1.34");
  EXPECT_EQ(load(nodes).version.text(), "1.32.10");
  EXPECT_EQ(load(nodes + of_version("1.31")).version.text(), "1.31");
  EXPECT_THAT(load(nodes + of_version("1.29")).warnings.messages(),
              Contains(HasSubstr("outside the versions")));
  for (const char* text : {"", "1", "2.30", "1.x", "1.30.1.2", "latest"})
    EXPECT_FALSE(KubernetesVersion::parse(text)) << text;
}

TEST(Versions, BalanceRatesTheChangeFrom136) {
  const std::string machines =
      object("v1", "Node", "name: a", "status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}") +
      object("v1", "Node", "name: b", "status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}");
  const auto asking = [](const std::string& name, const std::string& requests, const std::string& spec) {
    return object("v1", "Pod", "name: " + name,
                  "spec: {containers: [{name: c, resources: {requests: {" + requests + "}}}]" + spec + "}");
  };
  const std::string text =
      machines + asking("old", "cpu: 2", ", nodeName: b") + asking("new", "cpu: 500m, memory: 2Gi", "");
  EXPECT_EQ(VersionedPod("1.35", text).scores(ScorePlugin::balance), (std::vector{93, 81}));
  EXPECT_EQ(VersionedPod("1.36", text).scores(ScorePlugin::balance), (std::vector{71, 78}));
}

TEST(Versions, ImageVolumesCountFrom136AndRaiseTheThresholdFrom137) {
  const std::string text =
      node("a", "a", {.status = "images: [{names: ['model:1'], sizeBytes: 1048576000}]"}) +
      pod("p", "1", "volumes: [{name: v, image: {reference: 'model:1'}}]");
  for (const auto& [version, score] : {std::pair("1.35", 0), std::pair("1.36", 100), std::pair("1.37", 49)})
    EXPECT_EQ(VersionedPod(version, text).scores(ScorePlugin::images), std::vector{score}) << version;
}

TEST(Versions, TheRoomLeftOnAVolumeScoresFrom137) {
  const auto volume = [](const std::string& zone, const std::string& size) {
    return object("v1", "PersistentVolume", "name: " + zone,
                  fmt::format("spec: {{storageClassName: s, capacity: {{storage: {}}}, nodeAffinity: "
                              "{{required: {{nodeSelectorTerms: [{{matchExpressions: [{}]}}]}}}}}}",
                              size, requirement(kZoneKey, zone)));
  };
  const std::string text =
      three_zones() + volume("a", "100Gi") + volume("b", "20Gi") +
      object("storage.k8s.io/v1", "StorageClass", "name: s",
             "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer") +
      object("v1", "PersistentVolumeClaim", "name: c",
             "spec: {storageClassName: s, resources: {requests: {storage: 10Gi}}}") +
      pod("p", "1", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]");
  EXPECT_EQ(VersionedPod("1.36", text).scores(ScorePlugin::storage), (std::vector{-1, -1}));
  EXPECT_EQ(VersionedPod("1.37", text).scores(ScorePlugin::storage), (std::vector{90, 50}));
}

TEST(Versions, AResizingPodCountsAsItsVersionSays) {
  const auto cores_taken = [](const std::string& version, const std::string& spec,
                              const std::string& status) {
    VersionedPod incoming(version, node("a", "a") + pod("p", "1") +
                                       object("v1", "Pod", "name: r",
                                              "spec: {nodeName: a, " + spec + "}, status: {" + status + "}"));
    return incoming.cluster.resources().requested(ResourceId::cpu)[NodeId{}] / 1000;
  };
  const std::string trading =
      "containers: [{name: x, resources: {requests: {cpu: 1}}}, {name: z, resources: {requests: {cpu: 2}}}]";
  const std::string before =
      "containerStatuses: [{name: x, resources: {requests: {cpu: 2}}}, {name: z, resources: {requests: {cpu: "
      "1}}}]";
  EXPECT_EQ(cores_taken("1.32", trading, before), 3);
  EXPECT_EQ(cores_taken("1.36", trading, before), 4);
  EXPECT_EQ(cores_taken("1.37", trading, before), 3);
  const std::string shrinking = "containers: [{name: x}], resources: {requests: {cpu: 1}}";
  EXPECT_EQ(cores_taken("1.35", shrinking, "resources: {requests: {cpu: 3}}"), 1);
  EXPECT_EQ(cores_taken("1.36", shrinking, "resources: {requests: {cpu: 3}}"), 3);
}

TEST(Versions, LaterVersionsAskMoreOfANode) {
  const std::string restarting =
      object("v1", "Pod", "name: p",
             "spec: {containers: [{name: c, restartPolicyRules: [{action: RestartAllContainers}]}]}");
  EXPECT_TRUE(VersionedPod("1.35", node("a", "a") + restarting).fits());
  EXPECT_THAT(VersionedPod("1.36", node("a", "a") + restarting).message(),
              HasSubstr("1 node(s) didn't match Pod's required features"));
  EXPECT_TRUE(
      VersionedPod(
          "1.36",
          node("a", "a", {.status = "declaredFeatures: [RestartAllContainersOnContainerExits]"}) + restarting)
          .fits());
  const std::string disk = node("a", "a") +
                           object("storage.k8s.io/v1", "CSIDriver", "name: ebs.csi.aws.com",
                                  "spec: {preventPodSchedulingIfMissing: true}") +
                           pod("p", "1", "volumes: [{name: v, awsElasticBlockStore: {volumeID: vol-1}}]");
  EXPECT_TRUE(VersionedPod("1.36", disk).fits());
  EXPECT_THAT(VersionedPod("1.37", disk).message(),
              HasSubstr("1 ebs.csi.aws.com CSI driver is not installed on the node"));
}

TEST(Versions, TheEndOfTheMessageChangesIn137) {
  const std::string full = node("a", "a") + pod("old", "4", "nodeName: a");
  EXPECT_THAT(VersionedPod("1.36", full + pod("p", "1")).message(),
              HasSubstr("cpu. no new claims to deallocate, preemption: 0/1"));
  EXPECT_THAT(VersionedPod("1.37", full + pod("p", "1")).message(), HasSubstr("cpu. preemption: 0/1"));
  const std::string urgent = pod("p", "1", "priorityClassName: system-node-critical");
  EXPECT_THAT(VersionedPod("1.36", full + urgent).message(), EndsWith("Insufficient cpu."));
  EXPECT_THAT(
      VersionedPod("1.37", full + urgent).message(),
      EndsWith("cpu. preemption: found a potential placement for pod on node a, preempting 1 victims"));
}

TEST(Versions, SelectingPodsByTheirZoneLabelGetsAWarningFrom135) {
  const std::string text = three_zones() + deployment("web", 1, "1",
                                                      replaced(anti_affinity("web", kHostKey), "app: web",
                                                               std::string(kZoneKey) + ": a"));
  EXPECT_THAT(load(of_version("1.34") + text).warnings.messages(), testing::IsEmpty());
  EXPECT_THAT(load(of_version("1.35") + text).warnings.messages(),
              Contains(HasSubstr("that binding gives them")));
}

// Plays the rollout of five replicas until two pods have been deleted, or none can be. Returns their names.
std::string first_deleted(const std::string& version, const std::string& fields, bool first_is_broken) {
  std::string text = of_version(version) + node("a", "a", {.cpu = "9"}) +
                     workload("StatefulSet", "db", "replicas: 5, " + fields, "1");
  for (int ordinal = 0; ordinal < 5; ++ordinal)
    text += pod(fmt::format("db-{}", ordinal), "1", "nodeName: a", "labels: {app: db}",
                ordinal == 0 && first_is_broken ? "conditions: [{type: Ready, status: 'False'}]" : "");
  const Snapshot snapshot = load(text);
  const simulate::Baseline baseline(snapshot);
  simulate::StateLoader loader(baseline,
                               {simulate::Disruption::rollout, {{baseline.replica_groups().data(), 5}}});
  simulate::State state = loader.transitions().initial_state();
  loader.transitions().apply(state, {simulate::ActionKind::next_epoch});
  std::string names;
  for (int step = 0; step < 3; ++step) {
    for (const simulate::Action& action : loader.transitions().actions(state)) {
      if (action.kind == simulate::ActionKind::stop && loader.transitions().apply(state, action))
        names += loader.layout().pods[action.slot]->name + " ";
    }
  }
  return names;
}

TEST(Versions, MaxUnavailableOfAStatefulSetComesAndGoes) {
  const std::string two = "updateStrategy: {rollingUpdate: {maxUnavailable: 50%}}";
  for (const char* version : {"1.34", "1.35.4", "1.36"})
    EXPECT_EQ(first_deleted(version, two, false), "db-4 ") << version;
  for (const char* version : {"1.35.3", "1.37"})
    EXPECT_EQ(first_deleted(version, two, false), "db-4 db-3 ") << version;
  const std::string parallel = "podManagementPolicy: Parallel";
  EXPECT_EQ(first_deleted("1.36", parallel, true), "db-4 ");
  EXPECT_EQ(first_deleted("1.35.3", parallel, true), "");
  EXPECT_EQ(first_deleted("1.37", parallel, true), "db-0 ");
}

TEST(Versions, ValidationFollowsTheVersion) {
  const auto is_invalid = [](const std::string& version, const std::string& rule) {
    const Snapshot snapshot = load(of_version(version) + three_zones() + deployment("web", 1, "1", rule));
    advise::CheckContext context(snapshot);
    return std::ranges::count(advise::check(context).findings, "invalid-field", &advise::Finding::code) > 0;
  };
  const std::string odd_value =
      "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
      "[{matchExpressions: [" +
      requirement("k", "'a b'", "NotIn") + "]}]}}}";
  EXPECT_FALSE(is_invalid("1.32", odd_value));
  EXPECT_TRUE(is_invalid("1.33", odd_value));
  const std::string key_in_both =
      replaced(spread("web", kZoneKey, "matchLabelKeys: [tier]"), "app: web", "tier: x");
  EXPECT_TRUE(is_invalid("1.33", key_in_both));
  EXPECT_FALSE(is_invalid("1.34", key_in_both));
}

TEST(Versions, ConfigurationsAddUpAndCanDisableAFilter) {
  const auto configuration = [](const std::string& profile) {
    return "---\n{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: "
           "[{" +
           profile + "}]}\n";
  };
  const std::string tainted = node("a", "a", {.spec = "taints: [{key: k, effect: NoSchedule}]"});
  const std::string both = configuration("plugins: {multiPoint: {disabled: [{name: TaintToleration}]}}") +
                           configuration("schedulerName: second");
  EXPECT_TRUE(VersionedPod("1.34", tainted + both + pod("p", "1")).fits());
  EXPECT_FALSE(VersionedPod("1.34", tainted + both + pod("p", "1", "schedulerName: second")).fits());
  EXPECT_THAT(
      Planned(node("a", "a") + configuration("plugins: {filter: {disabled: [{name: NodeResourcesFit}]}}") +
              deployment("web", 9, "1"))
          .warnings(),
      Not(HasSubstr("not modelled")));
}

}  // namespace
}  // namespace kubestow::test
