#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "model/requests.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kPodYaml = R"(apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
    - name: main
      resources:
        requests:
          cpu: 250m
)";
const std::string kPodJson = R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"},
 "spec": {"containers": [{"name": "main",
   "resources": {"requests": {"cpu": "250m"}}}]}})";

std::string as_utf16(const std::string& ascii) {
  std::string wide = "\xFF\xFE";
  for (const char letter : ascii) wide.append({letter, '\0'});
  return wide;
}

std::int64_t millicores(const Pod& pod) { return pod_requests(*pod.spec).value_or("cpu").in_thousandths(); }

std::string with_all_replaced(const std::string& text, const std::string& from, const std::string& to) {
  return absl::StrReplaceAll(text, {{from, to}});
}

TEST(Reading, EveryFormOfTheSamePodGivesTheSamePod) {
  const std::vector<std::string> forms = {
      kPodYaml,
      kPodJson,
      "\xEF\xBB\xBF" + kPodYaml,
      "\xEF\xBB\xBF" + kPodJson,
      as_utf16(kPodYaml),
      as_utf16(kPodJson),
      with_all_replaced(kPodYaml, "\n", "\r\n"),
      with_all_replaced(kPodJson, "\n ", "\r\n\t"),
      with_all_replaced(kPodYaml, "250m", "0.25"),
      with_all_replaced(kPodJson, "\"250m\"", "2.5e-1"),
      "---\n# only a comment\n---\n" + kPodYaml + "---\n...\n",
      kPodYaml + "  affinity:\n  nodeSelector: ~\n  tolerations: null\n",
      kPodJson + "\n" + kPodJson,
      kPodJson + "\n---\n" + kPodJson,
      "[" + kPodJson + "]",
      R"({"apiVersion": "v1", "items": [)" + kPodJson + R"(], "kind": "List"})",
      "apiVersion: v1\nitems:\n- " + with_all_replaced(kPodYaml, "\n", "\n  ") + "\nkind: List\n",
      R"({"kind": "PodList", "apiVersion": "v1", "items": [)" +
          with_all_replaced(kPodJson, R"("apiVersion": "v1", "kind": "Pod", )", "") + "]}",
      object("v1", "Secret", "name: s", "data: {key: 1}") + "---\n" + kPodYaml};
  for (const std::string& form : forms) {
    const Snapshot snapshot = load(form);
    ASSERT_EQ(snapshot.pods.size(), 1) << form;
    EXPECT_EQ(snapshot.pods[0]->full_name(), "default/web") << form;
    EXPECT_EQ(millicores(*snapshot.pods[0]), 250) << form;
  }
}

TEST(Reading, KeepsTheLinesOfObjectsAndFields) {
  const Snapshot yaml = load("# note\n---\n" + kPodYaml);
  EXPECT_EQ(yaml.pods[0]->source.cite("x"), "in.yaml:3: x");
  EXPECT_EQ(yaml.pods[0]->lines.find(PlacementField::requests), 10);
  const Snapshot json = load("\n" + kPodJson);
  EXPECT_EQ(json.pods[0]->source.line, 2);
  EXPECT_EQ(json.pods[0]->lines.find(PlacementField::requests), 4);
}

TEST(Reading, MergesAndScalarsFollowKubectl) {
  const Snapshot snapshot =
      load(pod("web", "010", "",
               "annotations: {x: &a {p: a, q: a, r: a}, z: &b {q: b, s: b}}, "
               "labels: {p: own, <<: [*a, *b], r: own, on: yEs, 1.10: '1:30', t: first, t: last}"));
  EXPECT_EQ(*snapshot.pods[0]->labels, (Labels{{"p", "a"},
                                               {"q", "a"},
                                               {"r", "own"},
                                               {"s", "b"},
                                               {"true", "yEs"},
                                               {"1.1", "1:30"},
                                               {"t", "last"}}));
  EXPECT_EQ(millicores(*snapshot.pods[0]), 8000);
}

TEST(Reading, AnAnchorInOneListItemServesALaterOne) {
  const Snapshot snapshot = load(R"(apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: &spec {containers: [{resources: {limits: {cpu: 2}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{name: other}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: c}, spec: *spec}
)");
  EXPECT_EQ(millicores(*snapshot.pods.at(2)), 2000);
}

TEST(Reading, BadInputNamesFileLineAndCause) {
  const std::string list = "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [\n" + kPodJson + ",\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {with_all_replaced(kPodYaml, "250m", "2 cores"), "in.yaml:10: cpu: expected a quantity"},
      {with_all_replaced(kPodJson, "250m", "-1"), "in.yaml:3: cpu: must not be negative"},
      {with_all_replaced(kPodYaml, "250m", "9E"), "in.yaml:10: cpu: larger than the limit"},
      {with_all_replaced(kPodYaml, "cpu", "cpus"), "in.yaml:10: cpus: not a resource"},
      {with_all_replaced(kPodYaml, "name: web", "name: 1.10"),
       "in.yaml:4: name: expected text, but 1.10 is read as a number"},
      {with_all_replaced(kPodYaml, "name: web", "name: {{ .Name }}"),
       "in.yaml:4: this looks like an unrendered Helm template"},
      {with_all_replaced(kPodYaml, "  name: web", "\tname: web"),
       "in.yaml:4: found character that cannot start any token; YAML is indented"},
      {with_all_replaced(kPodYaml, "web", "w\xE9\x62"),
       "in.yaml:4: invalid trailing UTF-8 octet; save the file as UTF-8"},
      {with_all_replaced(kPodYaml, "kind: Pod", "kind: pod"), "in.yaml:2: kind: expected Pod"},
      {with_all_replaced(kPodYaml, "kind: Pod", "kind: Deployment"),
       "in.yaml:1: apiVersion: expected apps/v1 for a Deployment"},
      {with_all_replaced(kPodYaml, "kind: Pod", "kind: Pod."),
       "in.yaml:2: kind: expected a name in plain letters"},
      {with_all_replaced(kPodYaml, "kind: Pod", "kind: Pdo"),
       "in.yaml:2: kind: expected a kind that Kubernetes has"},
      {kPodYaml + kPodYaml, "in.yaml:12: kind: given twice in one object; is a `---` missing above?"},
      {"replicaCount: 3\n", "in.yaml:1: not a Kubernetes object"},
      {"NAME   READY\nweb    1/1\n", "in.yaml:1: this is a table from `kubectl get`"},
      {list + "{\"kind\" \"Pod\"}]}", "in.yaml:5: invalid JSON"},
      {list + "{\"kind\": ", "in.yaml:"},
      {kPodJson + "\n{\"kind\": ", "in.yaml:3: invalid JSON"},
      {workload("Deployment", "web", "replicas: '3'", "1"),
       "in.yaml:1: replicas: expected a whole number, found the text \"3\""},
      {deployment("web", 2'000'000, "1"), "in.yaml:1: replicas: larger than the limit of 1000000"},
      {with_all_replaced(deployment("web", 1, "1"), "matchLabels: {app: web}", "matchLabels: {app: api}"),
       "in.yaml:1: selector: does not match"},
      {deployment("web", 1, "1", spread("web", kZoneKey, "maxSkew: 0")),
       "in.yaml:1: maxSkew: expected at least 1"},
      {"a: " + std::string(300, '[') + std::string(300, ']'), "in.yaml:1: nested more than 200 levels"},
      {"{\"a\": " + std::string(300, '[') + std::string(300, ']') + "}",
       "in.yaml:1: nested more than 200 levels"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(error_of(text), StartsWith(expected)) << text;
}

TEST(Reading, RefusesAnAliasBomb) {
  std::string text = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    text += with_all_replaced("aN: &aN [", "N", std::to_string(level))
                .append(below)
                .append(", ")
                .append(below)
                .append("]\n");
  }
  EXPECT_THAT(error_of(text), HasSubstr("aliases expand to more than"));
}

TEST(Reading, AliasesCannotGetPastTheLimitsByDepthTextOrDocuments) {
  const auto nested = [](const std::string& value) {
    return std::string(150, '[') + value + std::string(150, ']');
  };
  EXPECT_THAT(error_of("a: &a " + nested("x") + "\nb: " + nested("*a")),
              StartsWith("in.yaml:2: nested more than"));
  const auto repeating = [](std::size_t bytes, int times) {
    std::string list;
    for (; times > 0; --times) list += "*a, ";
    return object("v1", "ConfigMap", "name: c", "a: &a " + std::string(bytes, 'x') + ", b: [" + list + "]");
  };
  EXPECT_EQ(error_of(repeating(100'000, 400)), "");
  EXPECT_THAT(error_of(repeating(100'000, 800)), HasSubstr("aliases expand"));
  EXPECT_THAT(error_of(repeating(100'000, 400) + repeating(100'000, 400)), HasSubstr("aliases expand"));
}

TEST(Reading, WarnsOfWhatItDoesNotModel) {
  const std::string config = "kubescheduler.config.k8s.io/v1";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {pod("p", "1", "affinity: {podAntiAffinity: {prefered: []}}"),
       "in.yaml:1: unknown field \"prefered\" in podAntiAffinity"},
      {workload("Deployment", "web", "affinity: {}", "1"), "unknown field \"affinity\" in spec"},
      {pod("p", "1", "resourceClaims: [{name: gpu}]"),
       "Pod/default/p has a device claim that is not modelled"},
      {"# the export failed\n", "in.yaml holds no objects"},
      {pod("p", "1", "schedulerName: volcano"), "Pod/default/p is for the scheduler volcano"},
      {pod("p", "1", "priorityClassName: gone"), "PriorityClass gone is not in the input"},
      {pod("p", "1", "runtimeClassName: gone"), "RuntimeClass gone is not in the input"},
      {pod("p", "1", "nodeName: gone") + node("n1", "a"), "nodes that are not in the input"},
      {object(config, "KubeSchedulerConfiguration", "", "extenders: [{urlPrefix: 'x'}]"),
       "scheduler extenders are not modelled"},
      {object(config, "KubeSchedulerConfiguration", "",
              "profiles: [{plugins: {filter: {enabled: [{name: Coscheduling}]}}}]"),
       "the scheduler plugin Coscheduling is not modelled"},
      {object("example.com/v1", "Widget", "name: w", "spec: {pod: {containers: []}}"),
       "the pods that a Widget (example.com) creates"},
  };
  for (const auto& [text, expected] : cases)
    EXPECT_THAT(load(text).warnings.messages(), Contains(HasSubstr(expected)));
  EXPECT_THAT(load(node("n1", "a") + deployment("web", 2, "1", spread("web", kZoneKey))).warnings.messages(),
              ElementsAre());
}

TEST(Reading, ALaterObjectReplacesAnEarlierOneAsApplyWould) {
  const Snapshot resized = load(deployment("web", 3, "1") + workload("Deployment", "web", "", "2"));
  ASSERT_EQ(resized.pods.size(), 3);
  EXPECT_EQ(millicores(*resized.pods[0]), 2000);
  EXPECT_THAT(pending_names(load(node("n1", "a") + pod("p", "1", "nodeName: n1") + pod("p", "1"))),
              ElementsAre());
  const Snapshot tainted =
      load(node("n1", "a") + object("v1", "Node", "name: n1", "spec: {unschedulable: true}"));
  EXPECT_TRUE(tainted.nodes.at(0)->cordoned);
  EXPECT_EQ(tainted.nodes.at(0)->allocatable.value_or("cpu"), Quantity::units(4));
}

TEST(Reading, ALongJsonListKeepsItsOrderAndItsFirstFault) {
  const auto list = [](int faulty, const std::string& end) {
    std::string text = R"({"apiVersion": "v1", "items": [)";
    for (int index = 0; index < 20'000; ++index) {
      text += std::string(index > 0 ? "," : "") + "\n" +
              R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p)" + std::to_string(index) +
              R"("}, "spec": {"containers": )" + (index == faulty ? "5" : "[{}]") + "}}";
    }
    return text + end;
  };
  const std::string end = R"(], "kind": "List"})";
  const Snapshot snapshot = load(list(-1, end));
  ASSERT_EQ(snapshot.pods.size(), 20'000);
  for (std::size_t index = 0; index < snapshot.pods.size(); ++index)
    ASSERT_EQ(snapshot.pods[index]->name, "p" + std::to_string(index));
  EXPECT_THAT(error_of(list(7, end)), testing::HasSubstr(":9: containers"));
  EXPECT_THAT(error_of(list(19'999, ", tru" + end)), testing::HasSubstr(":20001: containers"));
}

TEST(Reading, AFaultFarIntoAYamlFileHasItsLineAndHint) {
  std::string filler;
  for (int line = 0; line < 100'000; ++line) filler += "# thirty bytes of mere comment\n";
  EXPECT_THAT(error_of(filler + "a:\n\tb: 1\n" + filler), testing::ContainsRegex(":100002: .*not tabs"));
  EXPECT_THAT(error_of(filler + "a: \xFF\n" + filler), testing::ContainsRegex(":100001: .*UTF-8"));
}

}  // namespace
}  // namespace kubestow::test
