#include "advise/check.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "manifest/loader.h"
#include "manifest/object_json.h"
#include "report/findings.h"
#include "support/scene.h"
#include "workload/prepare.h"

namespace kubestow::test {
namespace {

using testing::HasSubstr;
using testing::Not;

advise::CheckResult review_of(const std::string& text, const std::string& file = "in.yaml") {
  manifest::Loader loader("default", manifest::Loader::Purpose::review);
  loader.load_text(text, file);
  const Snapshot snapshot = workload::prepare(loader.finish(), {});
  advise::CheckContext context(snapshot);
  return advise::check(context);
}

// Such as "error: the message", a line for each.
std::string findings(const std::string& text, std::string_view code) {
  std::string lines;
  for (const advise::Finding& finding : review_of(text).findings) {
    if (finding.code == code)
      lines += fmt::format("{}: {}\n", name_of(finding.severity.value()), finding.message);
  }
  return lines;
}

struct Row {
  std::string_view code;
  std::string fires;
  std::string says;
  std::string near_miss;
};

std::string web(const std::string& pod_spec, int replicas = 3) {
  return deployment("web", replicas, "1", pod_spec);
}
std::string soft(const std::string& rule) { return replaced(rule, "DoNotSchedule", "ScheduleAnyway"); }
std::string container(const std::string& resources) {
  return web("initContainers: [{name: init, resources: {" + resources + "}}]");
}
std::string subnet(int available) {
  return object("kubestow.dev/v1", "Subnet", "name: s",
                fmt::format("spec: {{zone: a, cidr: 10.0.0.0/24}}, status: {{availableAddresses: {}}}",
                            available)) +
         object("kubestow.dev/v1", "NodeGroup", "name: g", "spec: {subnets: [s], instanceType: m5.large}");
}

std::vector<Row> rows_on_fields() {
  const std::string by_zone = spread("web", kZoneKey);
  const std::string twice = replaced(
      by_zone, "[{",
      "[{maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}, {");
  return {
      {"invalid-field", web("nodeselector: {a: b}"),
       "error: unknown field \"nodeselector\" in spec is ignored; did you mean \"nodeSelector\"?",
       web("nodeSelector: {a: b}")},
      {"invalid-field", workload("Deployment", "web", by_zone, "1"), "it belongs in the pod's spec",
       web(by_zone)},
      {"invalid-field", web(replaced(by_zone, "{matchLabels: {app: web}}", "{app: web}")),
       "labels belong under matchLabels", web(by_zone)},
      {"invalid-field", web(replaced(by_zone, "maxSkew: 1", "maxSkew: 0")),
       "error: maxSkew: expected at least 1", web(by_zone)},
      {"invalid-field", web(twice), "the same topologyKey", web(soft(twice))},
      {"invalid-field", web(spread("web", kZoneKey, "matchLabelKeys: [app]")), "in both",
       web(spread("web", kZoneKey, "matchLabelKeys: [pod-template-hash]"))},
      {"invalid-field", container("requests: {cpu: 2}, limits: {cpu: 1}"), "more than its limit",
       container("requests: {cpu: 1}, limits: {cpu: 1000m}")},
      {"invalid-field", pod("p", "1", "newerField: 1"), "newerField",
       pod("p", "1", "newerField: 1", "uid: u, creationTimestamp: '2026-01-01T00:00:00Z'")},
      {"suspicious-quantity", container("requests: {memory: 500m}"),
       "warning: the memory request of container init is 0.5 bytes", container("requests: {memory: 500M}")},
      {"suspicious-quantity", three_zones() + container("requests: {cpu: 100}"), "100 cores",
       three_zones({.cpu = "128"}) + container("requests: {cpu: 100}")},
      {"topology-key-missing", three_zones() + web(spread("web", "zone")),
       "error: no node that the pods may use has the label zone; they have topology.kubernetes.io/zone",
       three_zones() + group("racks", "a", "4", "labels: {zone: x}") + web(spread("web", "zone"))},
  };
}

std::vector<Row> rows_on_selectors() {
  const std::string by_zone = spread("web", kZoneKey);
  const std::string shared = replaced(by_zone, "app: web", "tier: front");
  const auto in_front = [](const std::string& text) {
    return replaced(text, "metadata: {labels: {", "metadata: {labels: {tier: front, ");
  };
  const std::string attracted = replaced(anti_affinity("cache", kHostKey), "podAntiAffinity", "podAffinity");
  return {
      {"selector-matches-nothing", web(spread("webb", kZoneKey)),
       "error: the spread constraint on topology.kubernetes.io/zone selects app=webb, which no pod has; its "
       "own pods have app=web",
       web(by_zone)},
      {"selector-matches-nothing", replaced(web(shared), "name: web", "name: web, labels: {tier: front}"),
       "tier=front is on the Deployment itself", in_front(web(shared))},
      {"selector-matches-nothing", web(replaced(by_zone, "{matchLabels: {app: web}}", "{}")),
       "error: the spread constraint on topology.kubernetes.io/zone has an empty",
       web(replaced(by_zone, "{matchLabels: {app: web}}", "{}, matchLabelKeys: [app]"))},
      {"selector-matches-nothing",
       web(replaced(anti_affinity("web", kHostKey), ", labelSelector: {matchLabels: {app: web}}", "")),
       "error: the anti-affinity on kubernetes.io/hostname has no labelSelector",
       web(anti_affinity("db", kHostKey)) + deployment("db", 1, "1")},
      {"selector-matches-nothing", web(attracted), "note: ", web(attracted) + deployment("cache", 1, "1")},
      {"selector-matches-nothing", web(shared), "note: ", in_front(web(shared))},
      {"selector-matches-others", in_front(web(shared)) + in_front(deployment("api", 1, "1")),
       "warning: the spread constraint on topology.kubernetes.io/zone selects tier=front, which also counts "
       "the pods of Deployment/default/api",
       in_front(web(shared)) +
           replaced(in_front(deployment("api", 1, "1")), "name: api", "name: api, namespace: other")},
  };
}

std::vector<Row> rows_on_behaviour() {
  const std::string by_zone = spread("web", kZoneKey);
  const std::string apart = anti_affinity("web", kHostKey);
  const std::string tainted = node("d", "d", {.spec = "taints: [{key: k, effect: NoSchedule}]"});
  const std::string cidr = "podCIDR: 10.0.0.0/26";
  const std::string scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "name: web",
                                    "spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 5}");
  return {
      {"unschedulable", three_zones() + web(apart, 4), "error: 1 of its pods cannot run",
       three_zones() + group("more", "a", "4") + web(apart, 4)},
      {"unschedulable", web(anti_affinity("web", kZoneKey), 4), "anti-affinity",
       web(apart) + deployment("db", 4, "1", anti_affinity("web", kHostKey))},
      {"rollout-deadlock", three_zones() + web(apart), "error: with 3 replicas, a rollout always stalls",
       three_zones() + node("d", "a") + web(apart)},
      {"rollout-deadlock", three_zones() + web(apart, 2) + scaler, "with 5 replicas",
       three_zones() +
           workload("StatefulSet", "web", "replicas: 3, updateStrategy: {type: OnDelete}", "1", apart)},
      {"unschedulable", three_zones() + workload("Job", "batch", "parallelism: 4", "3"), "note: ",
       three_zones() + web(apart, 4) + running("web", "abc", "1", apart) +
           workload("Deployment", "web", "strategy: {type: Recreate}", "1")},
      {"rollout-skew", three_zones() + web(by_zone),
       "warning: with 3 replicas, in some runs the rollout ends with a skew of",
       three_zones() + web(spread("web", kZoneKey, "matchLabelKeys: [pod-template-hash]"))},
      {"unusable-domain", three_zones() + tainted + web(by_zone),
       "warning: d holds the minimum of the spread on topology.kubernetes.io/zone at 0, but its nodes had "
       "untolerated taint",
       three_zones() + tainted + web(spread("web", kZoneKey, "nodeTaintsPolicy: Honor"))},
      {"replicas-colocated", three_zones() + web("", 2) + running("web", "aa"),
       "warning: all 2 running replicas are on a", three_zones() + web("", 2) + running("web", "ab")},
      {"replicas-colocated", three_zones() + node("d", "a") + web("", 2) + running("web", "ad"), "are in a",
       three_zones() + node("d", "a") + web("nodeSelector: {topology.kubernetes.io/zone: a}", 2) +
           running("web", "ad")},
      {"spread-not-guaranteed", web(soft(by_zone)), "note: only a preferred spread constraint", web(by_zone)},
      {"spread-not-guaranteed", web(""), "default scoring", web("", 1)},
      {"budget-blocks-drain", web("") + budget("web", "minAvailable: 3"),
       "error: the budget web wants 3 of 3", web("") + budget("web", "minAvailable: 2")},
      {"budget-blocks-drain", web("") + budget("web", "minAvailable: 70%"), "3 of 3",
       web("", 4) + budget("web", "minAvailable: 70%")},
      {"budget-blocks-drain", web("") + scaler + budget("web", "minAvailable: 1"),
       "warning: the budget web wants 1 of 1 pods available at its Horiz",
       web("") + scaler + budget("web", "maxUnavailable: 1")},
      {"budget-blocks-drain",
       web("") + budget("web", "maxUnavailable: 1") +
           replaced(budget("web", "maxUnavailable: 1"), "name: web", "name: copy"),
       "both cover", web("") + budget("web", "maxUnavailable: 1") + budget("db", "maxUnavailable: 0")},
      {"max-pods-exceeds-addresses", node("a", "a", {.pods = "62", .spec = cidr}),
       "error: a may take 62 pods, 0 of them on the host's network, with only 61",
       node("a", "a", {.pods = "62", .spec = cidr}) + pod("proxy", "1", "nodeName: a, hostNetwork: true")},
      {"subnet-exhausted", subnet(0) + web("", 1),
       "error: 1 of its pods get no address: a new node of g gets no more addresses from subnet s",
       subnet(100) + web("", 1)},
      {"replacement-refused",
       three_zones() + web("", 2) + running("web", "ab") +
           object("v1", "ResourceQuota", "name: q", "spec: {hard: {limits.cpu: 9}}"),
       "error: its next pod would be refused: failed quota: q: must specify limits.cpu for: main",
       three_zones() + web("", 2) + running("web", "ab") +
           object("v1", "ResourceQuota", "name: q", "spec: {hard: {cpu: 9}}")},
      {"webhook-blocks-itself", web("", 2) + webhook("web"), "warning: it serves the webhook web.example.com",
       web("", 2) +
           webhook("web",
                   "objectSelector: {matchExpressions: [{key: app, operator: NotIn, values: [web]}]}")},
      {"daemonset-no-room", three_zones() + pod("big", "4", "nodeName: b") + daemon_set("logs", "1"),
       "warning: its pod does not fit on b",
       three_zones() + pod("big", "4", "nodeName: b") +
           daemon_set("logs", "1", "priorityClassName: system-node-critical")},
  };
}

std::vector<Row> rows_on_full_clusters() {
  std::string crashing = three_zones() + web("", 2);
  for (const char* name : {"web-0", "web-1"})
    crashing += pod(name, "1", "nodeName: b", "labels: {app: web}",
                    "phase: Running, conditions: [{type: Ready, status: 'False'}]");
  const std::string two_in_a_zone = three_zones() + web("") + running("web", "aab");
  const std::string fills_its_group =
      three_zones({.labels = "eks.amazonaws.com/nodegroup: g"}) + web(anti_affinity("web", kHostKey));
  return {
      {"unready-pods-hold-budget", crashing + budget("web", "minAvailable: 1"),
       "warning: 2 pods are not ready",
       crashing + budget("web", "minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow")},
      {"zone-loss-breaks-budget", two_in_a_zone + budget("web", "minAvailable: 2"),
       "warning: 2 of its 3 ready replicas are in a", two_in_a_zone + budget("web", "minAvailable: 1")},
      {"rollout-deadlock", fills_its_group, "warning: with 3 replicas, a rollout always stalls",
       fills_its_group + deployment("cluster-autoscaler", 1, "100m")},
  };
}

std::vector<Row> rows_on_node_pools() {
  const std::string pools =
      node_pool("near", requirement(kZoneKey, "a, b")) + node_pool("far", requirement(kZoneKey, "c"));
  const std::string in_near = "nodeSelector: {karpenter.sh/nodepool: near}, " + spread("web", kZoneKey);
  const std::string family = "karpenter.k8s.aws/instance-family";
  const std::string own_hosts = soft(spread("web", kHostKey));
  const auto pod_limit = [](const std::string& limit) {
    return node_pool("pool", requirement(kZoneKey, "a") +
                                 requirement("node.kubernetes.io/instance-type", "m5.large")) +
           daemon_set("aws-node", "0", "hostNetwork: true") +
           object("karpenter.k8s.aws/v1", "EC2NodeClass", "name: default",
                  "spec: {kubelet: {maxPods: " + limit + "}}");
  };
  return {
      {"nodepool-allows-no-type",
       node_pool("pool", requirement(family, "m5") + requirement("kubernetes.io/arch", "arm64")),
       "error: it allows no node: its requirement on kubernetes.io/arch (arm64) rules out the last 9 known "
       "instance "
       "types",
       node_pool("pool", requirement(family, "m6g") + requirement("kubernetes.io/arch", "arm64"))},
      {"domain-of-other-pool", pools + web(in_near), "warning: Karpenter counts c in the spread",
       pools + web(in_near, 2)},
      {"domain-of-other-pool", pools + web(in_near), "because NodePool far has it",
       pools + web(in_near +
                   ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                   "{nodeSelectorTerms: [{matchExpressions: [" +
                   requirement(kZoneKey, "a, b") + "]}]}}}")},
      {"preference-buys-nodes", pools + web(own_hosts, 10), "so 10 replicas take 10 nodes",
       pools + web(replaced(own_hosts, "maxSkew: 1", "maxSkew: 4"), 10)},
      {"preference-buys-nodes", pools + web(own_hosts, 10),
       "warning:", group("g", "a", "8") + web(own_hosts, 10)},
      {"max-pods-exceeds-addresses", pod_limit("110"), "a new m5.large of pool may take 110 pods",
       pod_limit("29")},
  };
}

std::vector<Row> rows_on_disks_and_systems() {
  const auto database = [](const std::string& storage_class, const std::string& rule) {
    return three_zones() + object("storage.k8s.io/v1", "StorageClass", "name: s", storage_class) +
           workload("StatefulSet", "db",
                    "replicas: 2, volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: s}}]",
                    "1", rule);
  };
  const std::string ebs = "provisioner: ebs.csi.aws.com";
  const std::string in_a = fmt::format("nodeSelector: {{{}: a}}", kZoneKey);
  const std::string linux_nodes = three_zones({.labels = "kubernetes.io/os: linux"});
  const auto windows = [](const std::string& spec) {
    return node("w", "a", {.labels = "kubernetes.io/os: windows", .spec = spec});
  };
  return {
      {"disk-ignores-zone", database(ebs, in_a), "warning: the class s binds",
       database(ebs + ", volumeBindingMode: WaitForFirstConsumer", in_a)},
      {"disk-ignores-zone", database(ebs, in_a), "cannot run in b, c",
       database("provisioner: efs.csi.aws.com", in_a)},
      {"disk-ignores-zone", database(ebs, spread("db", kZoneKey)), "note:",
       database(ebs + ", allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, "
                      "values: [a]}]}]",
                in_a)},
      {"field-dropped",
       node("a", "a", {.status = "nodeInfo: {kubeletVersion: v1.33.1}"}) +
           web("resources: {requests: {cpu: 1}}"),
       "Kubernetes 1.33.1 drops the pod-level resources",
       three_zones() + web("resources: {requests: {cpu: 1}}")},
      {"wrong-operating-system", linux_nodes + windows("") + web(""), "off Windows nodes, such as w",
       linux_nodes + windows("taints: [{key: os, effect: NoSchedule}]") + web("")},
      {"wrong-operating-system", linux_nodes + windows("") + web("os: {name: windows}"), "off Linux nodes",
       linux_nodes + windows("") + web("nodeSelector: {kubernetes.io/os: windows}")},
      {"wrong-operating-system", linux_nodes + windows("") + daemon_set("agent", "1"), "warning:",
       linux_nodes + windows("") + daemon_set("agent", "1", "nodeSelector: {kubernetes.io/os: linux}")},
  };
}

TEST(Check, EveryCodeFiresAndSparesItsNearMiss) {
  std::set<std::string_view> covered;
  for (const std::vector<Row>& rows :
       {rows_on_fields(), rows_on_selectors(), rows_on_behaviour(), rows_on_full_clusters(),
        rows_on_node_pools(), rows_on_disks_and_systems()}) {
    for (const Row& row : rows) {
      EXPECT_THAT(findings(row.fires, row.code), HasSubstr(row.says)) << row.code << "\n" << row.fires;
      EXPECT_EQ(findings(row.near_miss, row.code), "") << row.code << "\n" << row.near_miss;
      covered.insert(row.code);
    }
  }
  EXPECT_EQ(covered.size(), advise::finding_kinds().size());
}

TEST(Check, AnAnnotationSilencesOneCodeOnOneObject) {
  const std::string quiet =
      replaced(web(spread("webb", kZoneKey)), "name: web",
               "name: web, annotations: {kubestow.dev/ignore: 'selector-matches-nothing, typo'}");
  const advise::CheckResult review = review_of(quiet + deployment("api", 1, "1", spread("apii", kZoneKey)));
  ASSERT_EQ(review.findings.size(), 1);
  EXPECT_EQ(review.findings[0].workload, "Deployment/default/api");
  EXPECT_EQ(review.silenced, 1);
  EXPECT_THAT(review.warnings.messages(), testing::Contains(HasSubstr("\"typo\"")));
}

TEST(Check, NamesStayTextInEveryFormat) {
  const advise::CheckResult review = review_of(web("\"x\\n::error 100%[a](b)\": 1", 1), "dir/a b,c:d.yaml");
  const std::string annotations = report::findings_as_annotations(review.findings, {});
  EXPECT_THAT(annotations,
              testing::StartsWith("::error file=dir/a b%2Cc%3Ad.yaml,line=1,title=invalid-field::"));
  EXPECT_THAT(annotations, HasSubstr("x\\x0a::error 100%25"));
  const Json result = Json::parse(report::findings_as_sarif(review, {}, {}, "1"))["runs"][0]["results"][0];
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "dir/a%20b%2Cc%3Ad.yaml");
  EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("\\[a\\](b)"));
}

TEST(Check, AnExcerptShowsNoSecret) {
  const std::string text =
      "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  password: hunter2\n  containers:\n  - "
      "{resources: {requests: {memory: 1m}}, env: [{name: A, value: hunter2}]}\n";
  const std::string shown = report::findings_as_text(review_of(text), {{"in.yaml", text}}, {});
  EXPECT_THAT(shown, HasSubstr("5 |   password:"));
  EXPECT_THAT(shown, HasSubstr("memory: 1m}}, env: ..."));
  EXPECT_THAT(shown, Not(HasSubstr("hunter2")));
}

TEST(Check, NorOneWhoseKeyIsOnAnEarlierLine) {
  for (const char* containers : {"  - {env: [{name: A, value: a},\n     {name: B, value: hunter2}], "
                                 "resources: {requests: {memory: 1m}}}\n",
                                 "  - {args: [a,\n     'hunter2['], resources: {requests: {memory: 1m}}}\n",
                                 "  - args:\n  - --password=hunter2\n"}) {
    const std::string text =
        std::string("apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n") + containers;
    EXPECT_THAT(report::findings_as_text(review_of(text), {{"in.yaml", text}}, {}),
                testing::AllOf(HasSubstr("in.yaml:7"), Not(HasSubstr("hunter2"))));
  }
}

TEST(Check, ListsEveryFaultOfAnObjectAndNoneThatFollowsFromAnother) {
  const std::string rules =
      "topologySpreadConstraints: [{maxSkew: 0, whenUnsatisfiable: Never, labelSelector: {matchExpressions: "
      "[{key: a, operator: exists}]}}], "
      "nodeSelector: {a: 1, b: 'x y'}, tolerations: 3, afinity: {}";
  const std::vector<std::string> lines =
      absl::StrSplit(findings(web(rules), "invalid-field"), '\n', absl::SkipEmpty());
  EXPECT_THAT(lines, testing::UnorderedElementsAre(HasSubstr("maxSkew: "), HasSubstr("topologyKey: "),
                                                   HasSubstr("whenUnsatisfiable: "), HasSubstr("operator: "),
                                                   HasSubstr("in quotes"), HasSubstr("x y"),
                                                   HasSubstr("tolerations: "), HasSubstr("afinity")));
}

TEST(Check, ARuleToKeepReplicasApartIsANoteUnlessThereCanBeTwo) {
  const std::string autoscaler =
      object("autoscaling/v2", "HorizontalPodAutoscaler", "name: h",
             "spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 2}");
  for (const auto& [code, rule] : {std::pair("selector-matches-nothing", spread("typo", kZoneKey)),
                                   std::pair("topology-key-missing", anti_affinity("web", "rack"))}) {
    EXPECT_THAT(findings(three_zones() + web(rule, 1), code), testing::StartsWith("note"));
    EXPECT_THAT(findings(three_zones() + web(rule, 1) + autoscaler, code), testing::StartsWith("error"));
  }
  EXPECT_THAT(findings(three_zones() + web(spread("web", "rack"), 1), "topology-key-missing"),
              testing::StartsWith("error"));
}

TEST(Check, EqualWorkloadsGetEqualFindings) {
  for (const int replicas : {4, 5, 7}) {
    std::string text;
    for (int index = 0; index < 20; ++index) {
      const std::string name = fmt::format("app{}", index);
      text += deployment(name, replicas, "100m", spread(name, kZoneKey));
    }
    EXPECT_EQ(std::ranges::count(findings(text, "rollout-skew"), '\n'), 20) << replicas;
  }
}

TEST(Check, PointsAtTheLineOfTheCause) {
  const std::string text = three_zones() + R"(
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: rack
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: web}}
      containers:
        - name: c
          resources:
            requests:
              cpu: 1
              memory: 500m
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  minAvailable: 2
)";
  const std::string shown = report::findings_as_text(review_of(text), {{"in.yaml", text}}, {});
  for (const char* line : {"topologyKey: rack\n", "memory: 500m\n", "minAvailable: 2\n"})
    EXPECT_THAT(shown, HasSubstr(line));
}

TEST(Check, DoesNotPassWhatLooksLikeASlip) {
  EXPECT_THAT(findings(web(anti_affinity("web", "topology.kubernetes.io/zones")), "topology-key-missing"),
              HasSubstr("they have topology.kubernetes.io/zone"));
  EXPECT_THAT(
      findings(object("postgresql.cnpg.io/v1", "Cluster", "name: d", "spec: {instance: 3}"), "invalid-field"),
      HasSubstr("instances"));
  EXPECT_THAT(load(three_zones() + web("tolerations: [], tolerations: []")).warnings.messages(),
              testing::Contains(HasSubstr("given twice")));
  EXPECT_THAT(load(web("") + object("keda.sh/v1alpha1", "ScaledObject", "name: s",
                                    "spec: {scaleTargetRef: {name: wbe}}"))
                  .warnings.messages(),
              testing::Contains(HasSubstr("wbe, which is not in the input")));
  EXPECT_THAT(findings(three_zones() + running("web", "abc") + web("", 1) + budget("web", "minAvailable: 1"),
                       "budget-blocks-drain"),
              HasSubstr("1 of 1"));
}

TEST(Check, GroupsLikeFindings) {
  std::string text;
  for (int index = 0; index < 9; ++index) text += deployment(fmt::format("app{}", index), 2, "1");
  EXPECT_THAT(report::findings_as_text(review_of(text), {}, {}),
              testing::AllOf(HasSubstr(": 9 times"), HasSubstr("and 6 more")));
  EXPECT_THAT(report::findings_as_text(review_of(text), {}, {.everything = true}), HasSubstr("app8"));
}

}  // namespace
}  // namespace kubestow::test
