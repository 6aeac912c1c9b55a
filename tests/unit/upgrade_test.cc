#include <fmt/format.h>
#include <gmock/gmock.h>

#include "advise/upgrade_remedies.h"
#include "support/scene.h"
#include "workload/new_types.h"

namespace kubestow::test {
namespace {

using simulate::Property;
using testing::HasSubstr;

constexpr const char* kOnEks = "eks.amazonaws.com/nodegroup: work";
constexpr const char* kOnGke = "cloud.google.com/gke-nodepool: work";
constexpr const char* kOnAks = "kubernetes.azure.com/agentpool: work";
constexpr const char* kOnKarpenter =
    "karpenter.sh/nodepool: work, karpenter.sh/capacity-type: on-demand, node.kubernetes.io/instance-type: "
    "m6i.xlarge";

struct Rehearsal {
  explicit Rehearsal(const Snapshot& snapshot, const simulate::UpgradeSettings& its_settings = {})
      : baseline(snapshot, advise::kUpgradeCatalog),
        settings(its_settings),
        forecast(simulate::forecast_upgrades(baseline, {"work"}, settings, {})) {}
  explicit Rehearsal(const std::string& text, const simulate::UpgradeSettings& its_settings = {})
      : Rehearsal(load(text), its_settings) {}

  [[nodiscard]] const simulate::Verdict& verdict(Property property, const std::string& name = "web") const {
    for (const simulate::Verdict& each : forecast.verdicts) {
      if (each.property == property && each.workload.ends_with("/" + name)) return each;
    }
    throw std::out_of_range("no such verdict");
  }
  [[nodiscard]] std::string_view holds(Property property, const std::string& name = "web") const {
    return name_of(verdict(property, name).holds);
  }
  [[nodiscard]] std::string trace(Property property) const {
    std::string text;
    for (const simulate::TraceStep& step : verdict(property).trace)
      text += step.text + " " + step.message + "\n";
    return text;
  }
  [[nodiscard]] const simulate::UpgradeMeasures& measures() const { return forecast.upgrades.at(0).measures; }
  [[nodiscard]] std::string remedy() const {
    return advise::advise_on_upgrade(baseline, forecast, settings, {}, 1).remedies.at(0).summary;
  }

  simulate::Baseline baseline;
  simulate::UpgradeSettings settings;
  simulate::Forecast forecast;
};

std::string many_nodes(int count, int zones, const std::string& labels) {
  std::string text;
  for (int index = 0; index < count; ++index)
    text += node(fmt::format("n{}", index), fmt::format("z{}", index % zones), {.labels = labels});
  return text;
}

std::string web_on(const std::string& nodes, const std::string& cpu = "1", const std::string& spec = "") {
  return deployment("web", static_cast<int>(nodes.size()), cpu, spec) + running("web", nodes, cpu, spec);
}

TEST(Upgrade, EachProviderHasItsOwnPeakOfNodes) {
  EXPECT_EQ(Rehearsal(many_nodes(9, 3, kOnEks)).measures().peak_nodes, 15);
  EXPECT_EQ(Rehearsal(many_nodes(9, 3, kOnGke)).measures().peak_nodes, 10);
  EXPECT_EQ(Rehearsal(many_nodes(9, 3, kOnAks)).measures().peak_nodes, 10);
  EXPECT_EQ(Rehearsal(many_nodes(9, 3, kOnAks), {.max_surge = {{33, true}}}).measures().peak_nodes, 12);
  EXPECT_EQ(Rehearsal(many_nodes(30, 1, kOnGke), {.max_surge = {{2}}, .max_unavailable = {{1}}})
                .measures()
                .peak_nodes,
            32);
  EXPECT_EQ(Rehearsal(many_nodes(9, 3, kOnEks), {simulate::UpgradeStrategy::in_place}).measures().peak_nodes,
            9);
}

TEST(Upgrade, ABudgetThatNeverOpensStopsEksAndIsOverriddenByGke) {
  const std::string legacy = web_on("a") + budget("web", "minAvailable: 1");
  const Rehearsal eks(three_zones({.labels = kOnEks}) + legacy);
  EXPECT_EQ(eks.holds(Property::completes), "never");
  EXPECT_EQ(eks.holds(Property::stays_up), "always");
  EXPECT_THAT(eks.trace(Property::completes), HasSubstr("PodEvictionFailure"));
  EXPECT_EQ(eks.remedy(), "run 2 replicas");
  const Rehearsal gke(three_zones({.labels = kOnGke}) + legacy);
  EXPECT_EQ(gke.holds(Property::completes), "never");
  EXPECT_EQ(gke.holds(Property::recovers), "always");
  EXPECT_EQ(gke.holds(Property::stays_up), "never");
  EXPECT_THAT(gke.trace(Property::stays_up), HasSubstr("by force"));
}

TEST(Upgrade, WithoutABudgetAllReplicasCanBeDownAtOnce) {
  const Rehearsal together(three_zones({.labels = kOnAks}) + web_on("aa"));
  EXPECT_EQ(together.holds(Property::stays_up), "sometimes");
  EXPECT_EQ(together.verdict(Property::stays_up).runs.held, 0);
  EXPECT_EQ(together.remedy(), "add a PodDisruptionBudget with maxUnavailable: 1");
  EXPECT_EQ(
      Rehearsal(three_zones({.labels = kOnAks}) + node("d", "a") + web_on("ad")).holds(Property::stays_up),
      "always");
}

TEST(Upgrade, AReplacementThatABudgetWaitsForNeedsASurgeNode) {
  const std::string text =
      node("a", "z", {.labels = kOnGke}) + web_on("aa", "2") + budget("web", "maxUnavailable: 1");
  EXPECT_EQ(Rehearsal(text).holds(Property::completes), "always");
  const Rehearsal without(text, {.max_surge = {{0}}, .max_unavailable = {{1}}});
  EXPECT_EQ(without.holds(Property::completes), "never");
}

TEST(Upgrade, TheSurgeNodeOfAksMayBeInAnotherZoneThanThePodNeeds) {
  const auto on = [](const char* platform) {
    return Rehearsal(three_zones({.labels = platform}) +
                     web_on("aa", "1", fmt::format("nodeSelector: {{{}: a}}", kZoneKey)) +
                     budget("web", "maxUnavailable: 1"));
  };
  EXPECT_EQ(on(kOnAks).holds(Property::completes), "sometimes");
  EXPECT_EQ(on(kOnGke).holds(Property::completes), "always");
  EXPECT_EQ(on(kOnEks).holds(Property::completes), "always");
}

TEST(Upgrade, ADrainMayTimeOutWhileItsBatchHoldsTheNodeThatAReplacementNeeds) {
  // Each replica can run only on its own node, and the budget lets one go at a time.
  const std::string rule = anti_affinity("web", kHostKey);
  const std::string text = three_zones({.labels = kOnEks}) + deployment("web", 3, "1", rule) +
                           running("web", "abc", "1", rule) + budget("web", "maxUnavailable: 1");
  const auto completes_with = [&](int unavailable) {
    simulate::UpgradeSettings settings{simulate::UpgradeStrategy::in_place};
    settings.max_unavailable = {unavailable};
    return std::string(Rehearsal(text, settings).holds(Property::completes));
  };
  EXPECT_EQ(completes_with(1), "always");
  EXPECT_EQ(completes_with(2), "sometimes");
}

TEST(Upgrade, KarpentersNewNodesMayBeInAnyZoneThatTheirPodsAllow) {
  const std::string pool = node_pool(
      "work", requirement("node.kubernetes.io/instance-type", "m6i.xlarge") + requirement(kZoneKey, "a, b"));
  const std::string nodes =
      node("a", "a", {.labels = kOnKarpenter}) + node("b", "b", {.labels = kOnKarpenter});
  EXPECT_EQ(Rehearsal(pool + nodes + deployment("web", 2, "3") + running("web", "ab", "3"))
                .holds(Property::keeps_spread),
            "sometimes");
}

TEST(Upgrade, AReplicaThatWaitsDoesNotKeepKarpenterFromMovingOneThatRuns) {
  const std::string rule = anti_affinity("web", kZoneKey);
  const std::string text =
      node_pool("work", requirement(kZoneKey, "a")) + node("a", "a", {.labels = kOnKarpenter}) +
      workload("StatefulSet", "web", "replicas: 2", "1", rule) + running("web", "a", "1", rule);
  EXPECT_EQ(Rehearsal(text).holds(Property::completes), "always");
}

TEST(Upgrade, APodThatToleratesTheCordonCanFailAnEksUpdate) {
  const Rehearsal eks(three_zones({.labels = kOnEks}) +
                      web_on("a", "1", "tolerations: [{operator: Exists}]"));
  EXPECT_EQ(eks.holds(Property::completes), "sometimes");
  EXPECT_THAT(eks.trace(Property::completes), HasSubstr("has returned to the node"));
}

TEST(Upgrade, AGkePoolThatFillsItsPodRangeCannotSurge) {
  const auto with = [](int nodes, const simulate::UpgradeSettings& settings) {
    std::string text = object("kubestow.dev/v1", "Subnet", "name: pods", "spec: {cidr: 10.8.0.0/20}") +
                       deployment("web", 1, "1") + pod("web-0", "1", "nodeName: n0", "labels: {app: web}");
    for (int index = 0; index < nodes; ++index)
      text += node(fmt::format("n{}", index), "z",
                   {.labels = kOnGke, .spec = fmt::format("podCIDR: 10.8.{}.0/24", index)});
    return Rehearsal(text, settings);
  };
  const Rehearsal full = with(16, {});
  EXPECT_EQ(full.holds(Property::completes), "never");
  EXPECT_THAT(full.trace(Property::completes), HasSubstr("needs 256 addresses of subnet pods"));
  EXPECT_EQ(with(16, {.max_unavailable = {{1}}}).holds(Property::completes), "always");
  const Rehearsal with_room = with(15, {});
  EXPECT_EQ(with_room.holds(Property::completes), "always");
  EXPECT_EQ(with_room.measures().subnets.at(0).fewest_available, 0);
}

TEST(Upgrade, KarpenterObeysItsBudgetsLimitsAndAnnotation) {
  const auto with = [](const std::string& pool_spec, const std::string& workloads,
                       const std::string& node_spec = "") {
    return Rehearsal(node("a", "us-east-1a", {.labels = kOnKarpenter}) +
                     node_pool("work", requirement("node.kubernetes.io/instance-type", "m6i.xlarge"),
                               pool_spec, node_spec) +
                     workloads);
  };
  EXPECT_EQ(with("", web_on("a")).holds(Property::completes), "always");
  EXPECT_THAT(with("disruption: {budgets: [{nodes: '0', reasons: [Drifted]}]}", web_on("a"))
                  .trace(Property::completes),
              HasSubstr("allows no node to be disrupted"));
  EXPECT_EQ(
      with("disruption: {budgets: [{nodes: '0', reasons: [Empty]}]}", web_on("a")).holds(Property::completes),
      "always");
  EXPECT_THAT(with("limits: {cpu: 2}", web_on("a")).trace(Property::completes),
              HasSubstr("finds no node for the replacement"));
  const std::string protected_pod =
      deployment("web", 1, "1") +
      pod("web-0", "1", "nodeName: a",
          "labels: {app: web}, annotations: {karpenter.sh/do-not-disrupt: 'true'}");
  EXPECT_EQ(with("", protected_pod).holds(Property::completes), "never");
  EXPECT_EQ(with("", protected_pod).holds(Property::stays_up), "always");
  EXPECT_EQ(with("", protected_pod, "terminationGracePeriod: 1h").holds(Property::stays_up), "never");
}

TEST(Upgrade, NewNodesOfAnotherArchitectureStrandThePodsThatNameTheOldOne) {
  const std::string labels =
      fmt::format("{}, kubernetes.io/arch: amd64, node.kubernetes.io/instance-type: m6i.xlarge", kOnEks);
  const auto moved_to = [&](const std::string& type) {
    Snapshot snapshot = load(node("a", "z", {.labels = labels}) +
                             web_on("a", "1", "nodeSelector: {kubernetes.io/arch: amd64}"));
    workload::change_instance_types(snapshot, {{"work", type}});
    return Rehearsal(snapshot);
  };
  EXPECT_EQ(moved_to("m7i.xlarge").holds(Property::recovers), "always");
  EXPECT_EQ(moved_to("m7g.xlarge").holds(Property::recovers), "never");
  EXPECT_THROW(moved_to("huge"), InputError);
}

TEST(Upgrade, AHardZoneSpreadIsKeptAndPodsMoveLeastWhereAllOldNodesAreCordoned) {
  const std::string web = web_on("abc", "1", spread("web", kZoneKey));
  EXPECT_EQ(Rehearsal(three_zones({.labels = kOnGke}) + web).holds(Property::keeps_spread), "always");
  EXPECT_EQ(
      Rehearsal(three_zones({.labels = kOnEks}) + web_on("a"), {.max_surge = {{0}}}).measures().most_moves,
      1);
  EXPECT_GT(Rehearsal(three_zones({.labels = kOnEks}) + web_on("a"), {simulate::UpgradeStrategy::in_place})
                .measures()
                .most_moves,
            1);
}

TEST(Upgrade, AsksForWhatTheInputDoesNotTell) {
  using testing::ThrowsMessage;
  EXPECT_THAT([] { Rehearsal(three_zones({.labels = "eks.amazonaws.com/nodegroup: other"})); },
              ThrowsMessage<InputError>(HasSubstr("it has other")));
  EXPECT_THAT([] { Rehearsal(three_zones({.labels = "kops.k8s.io/instancegroup: work"})); },
              ThrowsMessage<InputError>(HasSubstr("--strategy")));
  EXPECT_THAT([] { Rehearsal(three_zones({.labels = kOnGke}), {.max_surge = {{0}}}); },
              ThrowsMessage<InputError>(HasSubstr("--max-unavailable")));
}

}  // namespace
}  // namespace kubestow::test
