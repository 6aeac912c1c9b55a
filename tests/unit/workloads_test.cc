#include <gmock/gmock.h>

#include "model/requests.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const std::string kNode = node("n1", "a");
const std::string kTemplate =
    "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main}]}}";

std::string owned_by(const std::string& kind, const std::string& name) {
  return "ownerReferences: [{kind: " + kind + ", name: " + name + ", controller: true}]";
}

std::string replica_set(const std::string& hash, const std::string& cpu) {
  return object("apps/v1", "ReplicaSet", "name: web-" + hash + ", " + owned_by("Deployment", "web"),
                "spec: {replicas: 9, selector: {matchLabels: {app: web, pod-template-hash: " + hash +
                    "}}, template: {metadata: {labels: {app: web, pod-template-hash: " + hash +
                    "}}, spec: {containers: [{name: main, image: app, resources: {requests: {cpu: " + cpu +
                    "}}}]}}}");
}

TEST(Workloads, OnlyTheTopmostOwnerMakesPodsAndOnlyActiveOnesCount) {
  const std::string owner =
      "labels: {app: web, pod-template-hash: old}, " + owned_by("ReplicaSet", "web-old");
  const Snapshot snapshot =
      load(kNode + deployment("web", 3, "1") + replica_set("old", "2") + replica_set("now", "1") +
           pod("running", "1", "nodeName: n1", owner) +
           pod("failed", "1", "nodeName: n1", owner, "phase: Failed") +
           pod("leaving", "1", "nodeName: n1", owner + ", deletionTimestamp: '2026-01-01T00:00:00Z'"));
  EXPECT_THAT(pending_names(snapshot), ElementsAre("web-0", "web-1"));
  EXPECT_EQ(snapshot.pods.front()->workload_name(), "Deployment/default/web");
  EXPECT_EQ(snapshot.pods.back()->labels->value_or("pod-template-hash"), "now");
}

TEST(Workloads, APodWithoutAKnownOwnerIsFoundBySelector) {
  const std::string web = "labels: {app: web}";
  const auto missing_beside = [&](const std::string& metadata) {
    return pending_names(load(kNode + deployment("web", 1, "1") + pod("p", "1", "nodeName: n1", metadata)))
        .size();
  };
  EXPECT_EQ(missing_beside(web), 0);
  EXPECT_EQ(missing_beside(web + ", " + owned_by("ReplicaSet", "web-abc")), 0);
  EXPECT_EQ(missing_beside(web + ", " + owned_by("Job", "web-migrate")), 1);
  EXPECT_EQ(missing_beside(web + ", namespace: other"), 1);
}

TEST(Workloads, AStatefulSetFillsItsMissingOrdinals) {
  const Snapshot snapshot = load(
      kNode + pod("db-6", "1", "nodeName: n1", "labels: {app: db}") +
      workload("StatefulSet", "db",
               "replicas: 3, ordinals: {start: 5}, volumeClaimTemplates: [{metadata: {name: data}}]", "1"));
  EXPECT_THAT(pending_names(snapshot), ElementsAre("db-5", "db-7"));
  EXPECT_EQ(snapshot.pods.back()->claims.at(0).name, "data-db-7");
  EXPECT_EQ(snapshot.pods.back()->labels->value_or("statefulset.kubernetes.io/pod-name"), "db-7");
}

TEST(Workloads, AStatefulSetGoesByOrdinalsAndNotByCount) {
  const auto bound = [](const std::string& name) {
    return pod(name, "1", "nodeName: n1", "labels: {app: db}");
  };
  EXPECT_THAT(pending_names(load(kNode + workload("StatefulSet", "db", "replicas: 2", "1") + bound("db-1") +
                                 bound("db-2") + bound("db-debug"))),
              ElementsAre("db-0"));
}

TEST(Workloads, PendingPodsThatAChangeDeletesAreNotPlanned) {
  const std::string dump =
      kNode + deployment("web", 1, "20") + pod("web-old", "20", "", "labels: {app: web}");
  EXPECT_THAT(Planned(dump).plan.pending, SizeIs(1));
  EXPECT_THAT(Planned(dump + deployment("web", 0, "20")).plan.pending, IsEmpty());
  const Planned corrected(dump + deployment("web", 1, "1"));
  EXPECT_THAT(corrected.plan.pending, IsEmpty());
  EXPECT_EQ(corrected.node_of("web-0"), "n1");
  const Snapshot rolled =
      load(kNode + deployment("web", 1, "1") + pod("p", "1", "nodeName: n1", "labels: {app: web}") +
           deployment("web", 1, "9"));
  EXPECT_THAT(rolled.warnings.messages(), testing::Contains(HasSubstr("has a new template")));
}

TEST(Workloads, AnAutoscalersMinimumStandsInForMissingReplicas) {
  const std::string autoscaler =
      object("autoscaling/v2", "HorizontalPodAutoscaler", "name: h",
             "spec: {minReplicas: 4, scaleTargetRef: {kind: Deployment, name: web}}");
  EXPECT_THAT(pending_names(load(autoscaler + workload("Deployment", "web", "", "1"))), SizeIs(4));
  EXPECT_THAT(pending_names(load(autoscaler + deployment("web", 6, "1"))), SizeIs(6));
}

TEST(Workloads, JobsRunWhatIsLeft) {
  const auto pods_of = [](const std::string& spec, const std::string& status) {
    return pending_names(
               load(kNode + object("batch/v1", "Job", "name: j",
                                   "spec: {" + kTemplate + ", " + spec + "}, status: {" + status + "}")))
        .size();
  };
  EXPECT_EQ(pods_of("", ""), 1);
  EXPECT_EQ(pods_of("parallelism: 4, completions: 10", "succeeded: 7"), 3);
  EXPECT_EQ(pods_of("parallelism: 4", "succeeded: 1"), 0);
  EXPECT_EQ(pods_of("suspend: true", ""), 0);
  EXPECT_EQ(pods_of("", "conditions: [{type: Failed, status: 'True'}]"), 0);
}

TEST(Workloads, ACronJobIsPlannedForOneRunUnlessAClusterHasSeenIt) {
  const auto cron_job = [](const std::string& spec, const std::string& status) {
    return kNode + object("batch/v1", "CronJob", "name: c",
                          "spec: {jobTemplate: {spec: {parallelism: 2, " + kTemplate + "}}, " + spec +
                              "}, status: {" + status + "}");
  };
  EXPECT_THAT(pending_names(load(cron_job("", ""))), SizeIs(2));
  EXPECT_THAT(pending_names(load(cron_job("suspend: true", ""))), IsEmpty());
  EXPECT_THAT(pending_names(load(cron_job("", "lastScheduleTime: '2026-01-01T00:00:00Z'"))), IsEmpty());
  const Snapshot running =
      load(cron_job("", "") +
           object("batch/v1", "Job", "name: c-1, " + owned_by("CronJob", "c"), "spec: {" + kTemplate + "}"));
  ASSERT_THAT(running.pods, SizeIs(1));
  EXPECT_EQ(running.pods[0]->workload_name(), "CronJob/default/c");
}

TEST(Workloads, ADaemonSetCoversTheNodesThatItTolerates) {
  const Snapshot snapshot =
      load(kNode + node("cordoned", "a", {.spec = "unschedulable: true"}) + node("covered", "a") +
           node("other", "b") + node("tainted", "a", {.spec = "taints: [{key: k, effect: NoSchedule}]"}) +
           daemon_set("logs", "1", "nodeSelector: {topology.kubernetes.io/zone: a}") +
           pod("p", "1", "nodeName: covered", "labels: {app: logs}"));
  EXPECT_THAT(pending_names(snapshot), ElementsAre("logs-cordoned", "logs-n1"));
}

TEST(Workloads, ALimitBeatsALimitRangeAndStoredPodsAreLeftAlone) {
  const std::string range =
      object("v1", "LimitRange", "name: r",
             "spec: {limits: [{type: Container, max: {memory: 1Gi}, defaultRequest: {cpu: 1}}]}");
  const std::string spec = "spec: {containers: [{resources: {limits: {cpu: 2}}}]}";
  const Snapshot snapshot =
      load(range + object("v1", "Pod", "name: new", spec) +
           object("v1", "Pod", "name: old, uid: u, creationTimestamp: '2026-01-01T00:00:00Z'", spec));
  EXPECT_EQ(pod_requests(*snapshot.pods[0]->spec),
            (ResourceList{{"cpu", Quantity::units(2)}, {"memory", Quantity::units(kGibibyte)}}));
  EXPECT_EQ(pod_requests(*snapshot.pods[1]->spec), (ResourceList{{"cpu", Quantity::units(2)}}));
}

TEST(CustomResources, PodsGetTheOperatorsLabelsAndNotTheResources) {
  const Snapshot snapshot = load(object("kibana.k8s.elastic.co/v1", "Kibana", "name: ui, labels: {app: ui}",
                                        "spec: {count: 2, version: 8.15.0}"));
  EXPECT_THAT(pending_names(snapshot), ElementsAre("ui-kb-0", "ui-kb-1"));
  const Pod& first = *snapshot.pods[0];
  EXPECT_EQ(first.workload_name(), "Kibana/default/ui");
  EXPECT_EQ(first.labels->value_or("kibana.k8s.elastic.co/name"), "ui");
  EXPECT_FALSE(first.labels->contains("app"));
  EXPECT_EQ(pod_requests(*first.spec).value_or("memory"), Quantity::units(2 * kGibibyte));
}

TEST(CustomResources, EachElasticsearchNodeSetIsItsOwnStatefulSet) {
  const Snapshot snapshot =
      load(kNode +
           object("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "name: logs",
                  "spec: {nodeSets: [{name: master, count: 1, config: {node.roles: [master]}}, {name: data, "
                  "count: 2, podTemplate: {spec: {affinity: {}}}}]}") +
           pod("logs-es-data-0", "1", "nodeName: n1",
               owned_by("StatefulSet", "logs-es-data") +
                   ", labels: {common.k8s.elastic.co/type: elasticsearch, "
                   "elasticsearch.k8s.elastic.co/cluster-name: logs, "
                   "elasticsearch.k8s.elastic.co/statefulset-name: logs-es-data}"));
  ASSERT_THAT(pending_names(snapshot), ElementsAre("logs-es-master-0", "logs-es-data-1"));
  const Pod& master = *snapshot.pods[1];
  EXPECT_EQ(master.labels->value_or("elasticsearch.k8s.elastic.co/node-data"), "false");
  EXPECT_EQ(master.claims.at(0).name, "elasticsearch-data-logs-es-master-0");
  EXPECT_EQ(master.spec->affinity.at(0).selector,
            Selector::of({{"elasticsearch.k8s.elastic.co/cluster-name", "logs"}}));
  EXPECT_THAT(snapshot.pods[2]->spec->affinity, IsEmpty());
}

TEST(CustomResources, PrometheusHasItsPodFieldsInItsSpec) {
  const Snapshot snapshot = load(object("monitoring.coreos.com/v1", "Prometheus", "name: k8s",
                                        "spec: {shards: 2, nodeSelector: {disk: ssd}, resources: {requests: "
                                        "{cpu: 1}}, podMetadata: {labels: {team: ops}}}"));
  ASSERT_THAT(pending_names(snapshot), ElementsAre("prometheus-k8s-0", "prometheus-k8s-shard-1-0"));
  const Pod& shard = *snapshot.pods[1];
  EXPECT_EQ(shard.labels->value_or("team") + shard.labels->value_or("operator.prometheus.io/shard"), "ops1");
  EXPECT_EQ(shard.spec->node_selector, (Labels{{"disk", "ssd"}}));
  EXPECT_EQ(pod_requests(*shard.spec).value_or("cpu"), Quantity::thousandths(1010));
}

TEST(CustomResources, AFleetOwnsPodsThroughKindsThatAreNotModelled) {
  const Snapshot snapshot =
      load(kNode +
           object("agones.dev/v1", "Fleet", "name: f",
                  "spec: {replicas: 2, template: {spec: {" + kTemplate + "}}}") +
           object("agones.dev/v1", "GameServerSet", "name: s, " + owned_by("Fleet", "f"), "") +
           object("agones.dev/v1", "GameServer", "name: g, " + owned_by("GameServerSet", "s"), "") +
           pod("g", "1", "nodeName: n1", owned_by("GameServer", "g")));
  EXPECT_THAT(pending_names(snapshot), ElementsAre("f-0"));
  EXPECT_THAT(snapshot.pods.back()->spec->affinity, SizeIs(1));
}

TEST(CustomResources, ARolloutAndAnApmServerMakePods) {
  EXPECT_THAT(
      pending_names(load(object("argoproj.io/v1alpha1", "Rollout", "name: r",
                                "spec: {selector: {matchLabels: {app: web}}, " + kTemplate + "}") +
                         object("apm.k8s.elastic.co/v1", "ApmServer", "name: a", "spec: {count: 1}"))),
      ElementsAre("r-0", "a-apm-server-0"));
}

TEST(CustomResources, UsersCanDescribeTheirOwn) {
  const std::string kind =
      object("kubestow.dev/v1", "WorkloadKind", "name: widget",
             "spec: {group: example.com, kind: Widget, replicas: spec.size, template: spec.template, "
             "selectorLabels: {widget: '{metadata.name}'}}");
  const std::string widget =
      object("example.com/v1", "Widget", "name: w", "spec: {size: 2, " + kTemplate + "}");
  const Snapshot snapshot = load(kind + widget);
  ASSERT_THAT(pending_names(snapshot), ElementsAre("w-0", "w-1"));
  EXPECT_EQ(*snapshot.pods[0]->labels, (Labels{{"app", "web"}, {"widget", "w"}}));
  EXPECT_THAT(error_of(widget + kind), HasSubstr("must come before"));
}

TEST(AssumedCluster, SatisfiesSelectorsKeysClaimsAndSizes) {
  const Planned planned(
      deployment("web", 10, "100", anti_affinity("web", kHostKey)) +
      deployment("windows", 1, "1", "nodeSelector: {kubernetes.io/os: windows}") +
      deployment("linux", 4, "1",
                 "nodeSelector: {kubernetes.io/os: linux, topology.kubernetes.io/zone: eu-1a}, " +
                     anti_affinity("linux", "rack")) +
      pod("stateful", "1", "volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}]"));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_EQ(planned.zones_of("linux"), (Counts{{"eu-1a", 4}}));
}

TEST(AssumedCluster, HasThreeZonesUnlessTold) {
  const std::string app = deployment("web", 4, "1", anti_affinity("web", kZoneKey));
  EXPECT_THAT(Planned(app).plan.pending, SizeIs(1));
  EXPECT_THAT(load(app, {.zones = 5, .nodes_per_zone = 2}).nodes, SizeIs(10));
}

}  // namespace
}  // namespace kubestow::test
