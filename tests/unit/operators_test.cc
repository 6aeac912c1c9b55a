#include <fmt/format.h>
#include <gmock/gmock.h>

#include "advise/check.h"
#include "manifest/loader.h"
#include "manifest/trimmer.h"
#include "manifest/yaml_reader.h"
#include "model/requests.h"
#include "support/scene.h"
#include "workload/eviction.h"

namespace kubestow::test {
namespace {

using simulate::Holds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Loads the custom resources as a snapshot keeps them, so that a field missing from kept-fields.yaml fails
// too.
Snapshot load_trimmed(const std::string& resources, const std::string& others = three_zones()) {
  const manifest::Trimmer trimmer{manifest::WorkloadKinds()};
  std::string text = others;
  manifest::read_yaml(resources, nullptr, [&](manifest::Value value) {
    if (value)
      text +=
          "\n---\n" + trimmer.trim(value, value["apiVersion"].string(), value["kind"].string()).dump() + "\n";
  });
  return load(text);
}

std::vector<std::string> described_pods(const Snapshot& snapshot) {
  std::vector<std::string> pods;
  for (const auto& each : snapshot.pods) {
    pods.push_back(each->name);
    for (const ClaimUse& use : each->claims) pods.back() += " " + use.name;
  }
  return pods;
}

Holds rollout_of(const Snapshot& snapshot, const std::string& kind = "Rollout") {
  const simulate::Baseline baseline(snapshot);
  const auto is_asked = [&](const simulate::ReplicaGroup& each) { return each.workload.starts_with(kind); };
  return simulate::forecast_rollouts(baseline, {.is_asked = is_asked}).verdicts.at(0).holds;
}

std::string argo_rollout(int replicas, const std::string& strategy) {
  return replaced(
      workload("Rollout", "web", fmt::format("replicas: {}, strategy: {}", replicas, strategy), "1"),
      "apps/v1", "argoproj.io/v1alpha1");
}

TEST(Operators, BlueGreenAndRoutedCanariesNeedRoomForBothRevisions) {
  const std::string five_cores = node("a", "a", {.cpu = "5"});
  EXPECT_EQ(rollout_of(load_trimmed(argo_rollout(4, "{canary: {}}"), five_cores)), Holds::always);
  for (const char* strategy :
       {"{blueGreen: {activeService: s}}", "{canary: {trafficRouting: {nginx: {}}}}"}) {
    EXPECT_EQ(rollout_of(load_trimmed(argo_rollout(4, strategy), five_cores)), Holds::never);
    EXPECT_EQ(rollout_of(load_trimmed(argo_rollout(4, strategy), node("a", "a", {.cpu = "7"}))),
              Holds::never);
    EXPECT_EQ(rollout_of(load_trimmed(argo_rollout(4, strategy), node("a", "a", {.cpu = "8"}))),
              Holds::always);
  }
}

TEST(Operators, ARolloutsAntiAffinityKeepsTheRevisionsApart) {
  const std::string rollout =
      argo_rollout(2, "{blueGreen: {antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}}");
  EXPECT_EQ(rollout_of(load_trimmed(rollout, node("a", "a"))), Holds::never);
  EXPECT_EQ(rollout_of(load_trimmed(rollout)), Holds::always);
}

TEST(Operators, ARolloutBorrowsTheTemplateOfItsWorkloadRef) {
  const std::string rollout =
      object("argoproj.io/v1alpha1", "Rollout", "name: r",
             "spec: {replicas: 3, workloadRef: {kind: Deployment, name: web, scaleDown: onsuccess}}");
  const Snapshot snapshot =
      load_trimmed(rollout, three_zones() + deployment("web", 2, "1", anti_affinity("web", kZoneKey)));
  EXPECT_THAT(described_pods(snapshot), ElementsAre("r-0", "r-1", "r-2"));
  EXPECT_EQ(rollout_of(snapshot), Holds::never);
  EXPECT_THAT(load_trimmed(rollout).warnings.messages(),
              ElementsAre(HasSubstr("Deployment/default/web, which is not in the input")));
}

std::string postgres(const std::string& spec) {
  return object("postgresql.cnpg.io/v1", "Cluster", "name: db", "spec: {" + spec + "}");
}

std::string postgres_instance(int serial, const std::string& role, const std::string& node_name) {
  return pod(fmt::format("db-{}", serial), "1", "nodeName: " + node_name,
             "labels: {cnpg.io/cluster: db, cnpg.io/instanceRole: " + role +
                 "}, ownerReferences: [{kind: Cluster, name: db}]");
}

TEST(Operators, PostgresInstancesHaveTheirClaimsAndKeepTheirNumbers) {
  EXPECT_THAT(
      described_pods(load_trimmed(postgres("instances: 2, storage: {size: 1Gi}, walStorage: {size: 1Gi}"))),
      ElementsAre("db-1 db-1 db-1-wal", "db-2 db-2 db-2-wal"));
  const std::string running_two =
      three_zones() + postgres_instance(2, "primary", "a") + postgres_instance(5, "replica", "b");
  EXPECT_THAT(described_pods(load_trimmed(postgres("instances: 3"), running_two)),
              ElementsAre("db-2", "db-5", "db-6"));
}

TEST(Operators, APrimaryLeavesACordonedNodeIfThereIsAReplica) {
  const auto drain_of = [](const std::string& spec, const std::string& pods) {
    const Snapshot snapshot =
        load_trimmed(postgres(spec), three_zones() + postgres_instance(1, "primary", "a") + pods);
    const simulate::Baseline baseline(snapshot);
    return simulate::forecast_drain(baseline, {"a"}, {}).verdicts.at(0).holds;
  };
  EXPECT_EQ(drain_of("instances: 1", ""), Holds::never);
  EXPECT_EQ(drain_of("instances: 1, enablePDB: false", ""), Holds::always);
  EXPECT_EQ(drain_of("instances: 2", postgres_instance(2, "replica", "b")), Holds::always);
  // An autoscaler looks at the budget before it cordons anything.
  const Snapshot snapshot =
      load_trimmed(postgres("instances: 2"), three_zones() + postgres_instance(1, "primary", "a") +
                                                 postgres_instance(2, "replica", "b"));
  EXPECT_EQ(
      workload::eviction_blocker(*snapshot.pods[0], {}, workload::budgets_of(*snapshot.pods[0], snapshot),
                                 workload::kKarpenterPolicy),
      workload::EvictionBlocker::budget);
  EXPECT_EQ(
      workload::eviction_blocker(*snapshot.pods[1], {}, workload::budgets_of(*snapshot.pods[1], snapshot),
                                 workload::kKarpenterPolicy),
      workload::EvictionBlocker::none);
}

TEST(Operators, KafkaPoolsInheritFromTheirKafkaAndShareItsBudget) {
  const auto pool = [](const std::string& name, const std::string& spec) {
    return object("kafka.strimzi.io/v1beta2", "KafkaNodePool",
                  "name: " + name + ", labels: {strimzi.io/cluster: k}",
                  "spec: {replicas: 1, roles: [broker], " + spec + "}");
  };
  const Snapshot snapshot =
      load_trimmed(pool("a", "storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 1Gi}]}") +
                   pool("b", "template: {pod: {tolerations: []}}, resources: {requests: {cpu: 2}}") +
                   object("kafka.strimzi.io/v1beta2", "Kafka", "name: k",
                          "spec: {kafka: {rack: {topologyKey: rack}, resources: {requests: {cpu: 1}}, "
                          "template: {pod: {tolerations: [{key: k, operator: Exists}]}}}}"));
  ASSERT_THAT(described_pods(snapshot), ElementsAre("k-a-0 data-0-k-a-0", "k-b-0"));
  for (const int index : {0, 1}) {
    const Pod& broker = *snapshot.pods[static_cast<std::size_t>(index)];
    EXPECT_EQ(pod_requests(*broker.spec).value_or("cpu").in_units(), index + 1);
    EXPECT_EQ(std::ranges::count(broker.spec->tolerations, "k", &Toleration::key), 1 - index);
    EXPECT_EQ(broker.spec->node_affinity.required.value().terms.at(0).labels.requirements.at(0).key, "rack");
    EXPECT_EQ(workload::budgets_of(broker, snapshot).size(), 1);
  }
}

TEST(Operators, OtherStrimziKindsHaveTheirDefaultSizes) {
  EXPECT_THAT(
      described_pods(load_trimmed(object("kafka.strimzi.io/v1beta2", "KafkaConnect", "name: c", "spec: {}") +
                                  object("kafka.strimzi.io/v1beta2", "KafkaBridge", "name: b", "spec: {}") +
                                  object("kafka.strimzi.io/v1beta2", "Kafka", "name: k",
                                         "spec: {kafka: {replicas: 1}, zookeeper: {replicas: 1}}"))),
      ElementsAre("c-connect-0", "c-connect-1", "c-connect-2", "k-kafka-0", "k-zookeeper-0", "b-bridge-0"));
}

TEST(Operators, KedaGivesTheBoundsOfAnActiveWorkload) {
  const auto bounds = [](const std::string& metadata, const std::string& spec) {
    const Hpa hpa = load_trimmed(object("keda.sh/v1alpha1", "ScaledObject", "name: s" + metadata,
                                        "spec: {scaleTargetRef: {name: web}" + spec + "}"))
                        .hpas.at(0);
    return fmt::format("{} {} {}", hpa.workload, hpa.min_replicas, hpa.max_replicas);
  };
  EXPECT_EQ(bounds("", ""), "Deployment/default/web 1 100");
  EXPECT_EQ(bounds("", ", minReplicaCount: 3, maxReplicaCount: 7"), "Deployment/default/web 3 7");
  EXPECT_EQ(bounds(", annotations: {autoscaling.keda.sh/paused-replicas: '2'}", ""),
            "Deployment/default/web 2 2");
}

TEST(Operators, ElasticsearchHasZonesOldRoleSettingsAndItsOwnDataVolume) {
  const Snapshot snapshot =
      load_trimmed(object("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "name: e",
                          "spec: {nodeSets: [{name: n, count: 1, zoneAwareness: {zones: [c]}, config: "
                          "{node.master: false}, podTemplate: {spec: {volumes: "
                          "[{name: elasticsearch-data, emptyDir: {}}]}}}]}"));
  const Pod& member = *snapshot.pods.at(0);
  EXPECT_THAT(member.claims, IsEmpty());
  EXPECT_EQ(member.labels->value_or("elasticsearch.k8s.elastic.co/node-master"), "false");
  EXPECT_TRUE(member.spec->has_hard_spread());
  for (const auto& each : snapshot.nodes)
    EXPECT_EQ(member.spec->required_nodes().value().matches(each->name, each->labels), each->name == "c");
}

TEST(Operators, PrometheusShardsGetTheirZonesAndSelectors) {
  const Snapshot snapshot =
      load_trimmed(object("monitoring.coreos.com/v1", "Prometheus", "name: p",
                          "spec: {shards: 2, podManagementPolicy: OrderedReady, shardingStrategy: {mode: "
                          "Topology, topology: {values: [b, c]}}, "
                          "topologySpreadConstraints: [{maxSkew: 1, topologyKey: k, whenUnsatisfiable: "
                          "ScheduleAnyway, additionalLabelSelectors: OnShard}]}") +
                   object("monitoring.coreos.com/v1", "Alertmanager", "name: a",
                          "spec: {resources: {limits: {memory: 1Gi}}}"));
  EXPECT_THAT(snapshot.warnings.messages(), IsEmpty());
  EXPECT_TRUE(snapshot.workloads.at(0).sets.at(0).ordered);
  EXPECT_EQ(snapshot.pods.at(1)->spec->node_selector.value_or(kZoneKey), "c");
  const Selector selector = snapshot.pods[0]->spec->spread.at(0).selector.value();
  EXPECT_TRUE(selector.matches(*snapshot.pods[0]->labels));
  EXPECT_FALSE(selector.matches(*snapshot.pods[1]->labels));
  EXPECT_EQ(pod_requests(*snapshot.pods.at(2)->spec).value_or("memory").in_units(), 250 << 20);
}

TEST(Operators, AFleetsEvictionSettingDecidesItsLabel) {
  for (const auto& [safe, value] : {std::pair("Never", "false"), std::pair("OnUpgrade", "true")}) {
    const Snapshot snapshot =
        load_trimmed(object("agones.dev/v1", "Fleet", "name: f",
                            fmt::format("spec: {{replicas: 1, template: {{spec: {{eviction: {{safe: {}}}, "
                                        "template: {{spec: {{containers: [{{name: c}}]}}}}}}}}}}",
                                        safe)));
    EXPECT_EQ(snapshot.pods.at(0)->labels->value_or("agones.dev/safe-to-evict"), value);
  }
}

TEST(Operators, AnUnknownKindThatHidesItsPodSpecGetsAWarning) {
  const auto warnings = [](const std::string& kind, const std::string& spec) {
    return load(three_zones() + object("example.com/v1", kind, "name: x", "spec: {" + spec + "}"))
        .warnings.messages();
  };
  EXPECT_THAT(warnings("RabbitmqCluster", ""), ElementsAre(HasSubstr("are not planned")));
  EXPECT_THAT(warnings("postgresql", "numberOfInstances: 2"), ElementsAre(HasSubstr("are not planned")));
  EXPECT_THAT(warnings("Certificate", "dnsNames: [a]"), IsEmpty());
}

}  // namespace
}  // namespace kubestow::test
