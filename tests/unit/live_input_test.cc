#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "advise/rebalance/rebalance.h"
#include "kube/watch.h"
#include "manifest/trimmer.h"
#include "manifest/yaml_reader.h"
#include "report/json.h"
#include "support/random_scene.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string trimmed(const std::string& text) {
  static const manifest::Trimmer trimmer{manifest::WorkloadKinds()};
  std::string result;
  manifest::read_yaml(text, nullptr, [&](manifest::Value object) {
    if (object)
      result +=
          manifest::json_text(trimmer.trim(object, object["apiVersion"].string(), object["kind"].string()));
  });
  return result;
}

// All that a plan says, but for lines.
Json plan_of(const std::string& text) {
  const Planned planned(text, {.scale_down = true});
  Json plan = Json::parse(
      report::plan_as_json(planned.plan, advise::spread_after(planned.plan, planned.snapshot), {}, {}));
  for (Json& stuck : plan["pending"]) {
    for (Json& blocker : stuck["blockers"]) blocker.erase("line");
  }
  return plan;
}

TEST(Trimming, ChangesNoPlan) {
  EXPECT_TRUE(rc::check([] {
    Dice dice(any_seed());
    const std::string scene = random_scene(dice, {.replicas = 5, .nodes = 4, .beyond_the_twin = true});
    RC_ASSERT(plan_of(trimmed(scene)).dump() == plan_of(scene).dump());
  }));
}

TEST(Trimming, KeepsOfACustomResourceOnlyWhatItsKindReads) {
  const std::string search = object("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "name: logs", R"(
      spec: {version: 9.1.0, auth: hunter2, nodeSets: [
        {name: hot, count: 2, config: {node.roles: [master], password: hunter2}},
        {name: cold, count: 1, config: {node: {roles: [data_cold], password: hunter2}},
         podTemplate: {spec: {affinity: {}, containers: [{name: elasticsearch, args: [hunter2]}]}}}]})");
  EXPECT_THAT(trimmed(search), Not(HasSubstr("hunter2")));
  const Snapshot whole = load(search);
  const Snapshot cut = load(trimmed(search));
  ASSERT_EQ(cut.pods.size(), 3);
  for (std::size_t index = 0; index < cut.pods.size(); ++index) {
    EXPECT_EQ(*cut.pods[index]->labels, *whole.pods[index]->labels);
    EXPECT_EQ(*cut.pods[index]->spec, *whole.pods[index]->spec);
  }
}

TEST(Trimming, AFieldOfALaterKubernetesKeepsItsNameAndHoldsItsPod) {
  const std::string stored = "uid: u, creationTimestamp: '2026-01-01T00:00:00Z', labels: {app: web}";
  const auto scene = [&](const std::string& spec) {
    return trimmed(three_zones() + deployment("web", 2, "1") +
                   pod("web-0", "1", "nodeName: a, " + spec, stored) +
                   pod("web-1", "1", "nodeName: a, " + spec, stored));
  };
  EXPECT_EQ(advise::rebalance(simulate::Baseline(load(scene("")))).moves.size(), 1);
  const std::string later = scene("gang: {key: hunter2}");
  EXPECT_THAT(later, Not(HasSubstr("hunter2")));
  EXPECT_THAT(advise::rebalance(simulate::Baseline(load(later))).left.at(0).reason,
              HasSubstr("a field that Kubernetes 1.34 does not have"));
}

TEST(DefaultSpread, IsExpectedOfReplacementsInANamespaceThatOptsIn) {
  const std::string scene = node("a", "a") + node("x", "a") + node("b", "b") +
                            pod("other", "2", "nodeName: b") + deployment("web", 2, "100m") +
                            running("web", "aa", "100m");
  const std::string opted_in =
      object("v1", "Namespace", "name: default, labels: {kubestow.dev/spread: enabled}", "");
  EXPECT_EQ(advise::rebalance(simulate::Baseline(load(scene))).moves.at(0).to->name, "x");
  EXPECT_EQ(advise::rebalance(simulate::Baseline(load(scene + opted_in))).moves.at(0).to->name, "b");
}

struct Watched {
  std::string version;
  std::vector<std::string> changes;
  kube::WatchSink sink = [this](manifest::Value object, bool deleted) {
    changes.push_back((deleted ? "-" : "+") + object["metadata"]["name"].string());
  };
  kube::WatchStream stream{version, sink};
};

TEST(WatchStream, ReadsTheSameWhereverTheBytesAreCut) {
  const std::string_view bytes = R"({"type":"ADDED","object":{"metadata":{"name":"a","resourceVersion":"1"}}}
{"type":"DELETED","object":{"metadata":{"name":"a","resourceVersion":"2"}}}
{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"7"}}}
{"type":"ADDED","object":{"metadata":{"name":"cut short","resourceVersion":"8")";
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    Watched watched;
    watched.stream.feed(bytes.substr(0, cut));
    watched.stream.feed(bytes.substr(cut));
    EXPECT_THAT(watched.changes, ElementsAre("+a", "-a"));
    EXPECT_EQ(watched.version, "7");
  }
}

TEST(WatchStream, TellsExpiryFromOtherFaults) {
  Watched watched;
  watched.stream.feed("{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n");
  EXPECT_TRUE(watched.stream.expired());
  for (const char* line :
       {"{\"type\":\"ERROR\",\"object\":{\"code\":500}}\n", "<html>\n", "{\"type\":\"ADDED\"}\n"})
    EXPECT_THROW(Watched().stream.feed(line), kube::RemoteError) << line;
}

}  // namespace
}  // namespace kubestow::test
