// Cases in which several commands ask the same question, and must get the same answer.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "advise/check.h"
#include "advise/rebalance/rebalance.h"
#include "manifest/pod_spec_json.h"
#include "simulate/forecast.h"
#include "support/random_model.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

std::string pool_node(const std::string& name, const std::string& zone) {
  return node(name, zone, {.labels = "kubestow.dev/node-group: pool"});
}

std::vector<std::string> reasons_to_keep(const std::string& input) {
  const Planned planned(input, {.scale_down = true});
  std::vector<std::string> all;
  all.reserve(planned.plan.scale_down.kept.size());
  for (const capacity::KeptNode& each : planned.plan.scale_down.kept)
    all.push_back(each.node->name + ": " + each.reason);
  return all;
}

TEST(Agreement, NoCommandGivesGoodNewsAboutAPodThatIsNotModelled) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"fromTheFuture: {name: x}", "a field that Kubernetes 1.34 does not have"},
      {"workloadRef: {name: gang}", "a gang"},
      {"resourceClaims: [{name: gpu}]", "that is not modelled"}};
  for (const auto& [field, words] : cases) {
    const auto stored = [&spec = field](const std::string& name, const std::string& place) {
      return pod(name, "1", place + spec,
                 "uid: " + name + ", creationTimestamp: '2025-01-01T00:00:00Z', labels: {app: web}");
    };
    const std::string input = pool_node("a", "a") + pool_node("b", "b") + deployment("web", 2, "1") +
                              stored("p", "nodeName: a, ") + stored("q", "nodeName: a, ");
    const simulate::Baseline baseline(load(input));
    const simulate::Verdict recovers = simulate::forecast_drain(baseline, {"a"}, {}).verdicts.at(1);
    EXPECT_EQ(recovers.holds, simulate::Holds::unknown) << field;
    EXPECT_THAT(recovers.basis, HasSubstr(words));
    EXPECT_THAT(advise::rebalance(baseline).left.at(0).reason, HasSubstr(words));
    EXPECT_THAT(reasons_to_keep(input), Contains(HasSubstr(words)));
    EXPECT_THAT(load(input + stored("r", "")).warnings.messages(),
                Contains(testing::AllOf(HasSubstr(words), HasSubstr("Deployment/default/web has"))));
  }
}

TEST(Agreement, ABudgetIsTakenAtItsStatus) {
  const auto with_status = [](int allowed) {
    return pool_node("a", "a") + node("b", "b") + deployment("web", 2, "1") + running("web", "aa") +
           object("policy/v1", "PodDisruptionBudget", "name: web",
                  "spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}, status: "
                  "{disruptionsAllowed: " +
                      std::to_string(allowed) + "}");
  };
  EXPECT_EQ(advise::rebalance(simulate::Baseline(load(with_status(1)))).moves.size(), 1);
  EXPECT_THAT(advise::rebalance(simulate::Baseline(load(with_status(0)))).moves, IsEmpty());
  EXPECT_THAT(reasons_to_keep(with_status(0)), Contains(HasSubstr("allows no disruption")));
}

TEST(Agreement, AProfilesAddedAffinityLimitsTheNodesForAll) {
  const auto only_on = [](const std::string& key, const std::string& value) {
    return object(
        "kubescheduler.config.k8s.io/v1", "KubeSchedulerConfiguration", "",
        "profiles: [{pluginConfig: [{name: NodeAffinity, args: {addedAffinity: "
        "{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: " +
            key + ", operator: In, values: [" + value + "]}]}]}}}}]}]");
  };
  // The replicas share the only node that they may use, which is no fault of their placement.
  const std::string together = three_zones() + deployment("web", 2, "1") + running("web", "aa");
  const auto is_colocated = [](const std::string& input) {
    const Snapshot snapshot = load(input);
    advise::CheckContext context(snapshot);
    return std::ranges::any_of(advise::check(context).findings, [](const advise::Finding& finding) {
      return finding.code == "replicas-colocated";
    });
  };
  EXPECT_TRUE(is_colocated(together));
  EXPECT_FALSE(is_colocated(together + only_on(kZoneKey, "a")));
  EXPECT_THAT(advise::rebalance(simulate::Baseline(load(together + only_on(kZoneKey, "a")))).left, IsEmpty());

  const Planned planned(group("cheap", "a", "4", "hourlyCost: 1") + group("dear", "a", "4", "hourlyCost: 3") +
                        deployment("web", 4, "1") + only_on("kubestow.dev/node-group", "dear"));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"dear", 1}}));
  EXPECT_EQ(planned.plan.lower_bound, planned.plan.cost);
}

TEST(Agreement, ScaleDownMeasuresSkewFromZeroBelowMinDomains) {
  const auto input = [](const std::string& fields) {
    const std::string rule = replaced(spread("web", kHostKey, fields), "maxSkew: 1", "maxSkew: 2");
    return node("a", "a") + node("b", "a") + pool_node("c", "a") + deployment("web", 5, "100m", rule) +
           running("web", "aaabc", "100m", rule);
  };
  EXPECT_EQ(Planned(input(""), {.scale_down = true}).plan.scale_down.removed.size(), 1);
  EXPECT_THAT(reasons_to_keep(input("minDomains: 3")),
              Contains(HasSubstr("c: Deployment/default/web would lose its spread")));
}

TEST(Agreement, ScaleDownCountsTheOwnPodsThatASelectorMisses) {
  const std::string rule = spread("wbe", kZoneKey);
  const std::string input = node("a", "a") + pool_node("b", "b") + deployment("web", 2, "1", rule) +
                            running("web", "ab", "1", rule);
  EXPECT_THAT(reasons_to_keep(input), Contains(HasSubstr("b: Deployment/default/web would lose its spread")));
}

TEST(Agreement, AnEditOfNothingLeavesASpecAsItWas) {
  EXPECT_TRUE(rc::check([] {
    RandomModel model(any_seed());
    const PodSpec spec = *model.pod()->spec;
    const PodSpec read = manifest::with_json_changed(spec, [](Json& /*spec*/) {});
    // Reading puts selectors and terms in its own order, so the two are compared as JSON.
    RC_ASSERT(manifest::same_json(manifest::pod_spec_json(read), manifest::pod_spec_json(spec)));
    RC_ASSERT(read.containers == spec.containers);
    RC_ASSERT(read.init_containers == spec.init_containers);
    RC_ASSERT(read.tolerations == spec.tolerations);
    RC_ASSERT(read.node_affinity == spec.node_affinity);
    RC_ASSERT(read.affinity.size() == spec.affinity.size());
    RC_ASSERT(read.spread.size() == spec.spread.size());
  }));
}

}  // namespace
}  // namespace kubestow::test
