#include "advise/fix/fix.h"

#include <gmock/gmock.h>

#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Goal = advise::FixOptions::Goal;

advise::Fixes fixes_for(const std::string& text, Goal goal = Goal::cure_findings) {
  manifest::Loader loader("default", manifest::Loader::Purpose::review);
  loader.load_text(text, "in.yaml");
  advise::EditedInput input(loader, loader.finish(), {});
  return advise::find_fixes(loader, input, {.goal = goal});
}

// Also checks that a second run changes nothing.
advise::Fix only_fix(const std::string& text, Goal goal = Goal::cure_findings) {
  const advise::Fixes first = fixes_for(text, goal);
  EXPECT_EQ(first.fixes.size(), 1) << (first.unfixed.empty() ? "" : first.unfixed[0].reason);
  EXPECT_EQ(first.fixes.at(0).blocker, "");
  EXPECT_TRUE(fixes_for(first.files.at("in.yaml").text, goal).fixes.empty());
  return first.fixes[0];
}

TEST(Fix, OffersOnlyWhatCanBeRolledOutPastTheOldPods) {
  // matchLabelKeys would cure later rollouts, but the old pods' rule still stops this one.
  const advise::Fix fix = only_fix(three_zones() + deployment("web", 3, "1", anti_affinity("web", kZoneKey)));
  EXPECT_EQ(fix.patch().dump(),
            R"([{"op":"add","path":"/spec/strategy","value":{"rollingUpdate":{"maxUnavailable":1}}}])");
  EXPECT_THAT(fix.codes, ElementsAre("rollout-deadlock"));
  EXPECT_THAT(fix.tradeoffs, ElementsAre(HasSubstr("one replica fewer")));
}

TEST(Fix, KeepsTheCommentsOfWhatItMovesOrReplaces) {
  const std::string head = R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: c, image: x}]
)";
  const std::string moved = fixes_for(head + R"(      # Only on the new nodes.
      nodeAffinity:  # see the runbook
        preferredDuringSchedulingIgnoredDuringExecution: []
)")
                                .files.at("in.yaml")
                                .text;
  EXPECT_EQ(moved, head + R"(      affinity:
        # Only on the new nodes.
        nodeAffinity:  # see the runbook
          preferredDuringSchedulingIgnoredDuringExecution: []
)");
  const std::string turned = fixes_for(head + R"(      affinity:
        podAntiAffinity:
          # One for each zone.
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone  # not the host
              labelSelector: {matchLabels: {app: web}}
)")
                                 .files.at("in.yaml")
                                 .text;
  EXPECT_THAT(turned,
              testing::AllOf(HasSubstr("topologySpreadConstraints"),
                             HasSubstr("      # One for each zone.\n"), HasSubstr("      # not the host\n")));
}

TEST(Fix, JudgesTheRolloutOfATemplateThatARolloutBorrows) {
  const advise::Fix fix = only_fix(three_zones() + deployment("web", 0, "1", anti_affinity("web", kZoneKey)) +
                                   object("argoproj.io/v1alpha1", "Rollout", "name: r",
                                          "spec: {replicas: 3, workloadRef: {kind: Deployment, name: web}, "
                                          "strategy: {canary: {maxSurge: 1}}}"));
  EXPECT_EQ(fix.summary(), "set maxUnavailable: 1");
}

std::string eks_group() { return three_zones({.labels = "eks.amazonaws.com/nodegroup: work"}); }

TEST(Fix, AddsABudgetThatKeepsAWorkloadUpDuringAnUpgrade) {
  const std::string text = eks_group() + deployment("web", 2, "1") + running("web", "aa");
  EXPECT_TRUE(fixes_for(text).fixes.empty());
  const advise::Fix fix = only_fix(text, Goal::upgrade);
  EXPECT_EQ(fix.object, "PodDisruptionBudget/default/web");
  EXPECT_THAT(fixes_for(text, Goal::upgrade).files.at("in.yaml").text, HasSubstr("maxUnavailable: 1"));
}

TEST(Fix, AddsTheReplicaThatLetsAnUpgradeComplete) {
  const advise::Fixes fixes = fixes_for(
      eks_group() + deployment("web", 1, "1") + running("web", "a") + budget("web", "minAvailable: 1"),
      Goal::upgrade);
  ASSERT_EQ(fixes.fixes.size(), 1);
  EXPECT_EQ(fixes.fixes[0].patch().dump(), R"([{"op":"replace","path":"/spec/replicas","value":2}])");
}

TEST(Fix, AddsWhatKeepsOtherVerdictsFromGettingWorse) {
  const advise::Fix fix = only_fix(three_zones() + deployment("web", 3, "1", spread("webb", kZoneKey)));
  EXPECT_THAT(fix.steps,
              ElementsAre("select app=web", "set nodeTaintsPolicy: Honor", HasSubstr("matchLabelKeys")));
  EXPECT_THAT(fix.tradeoffs, ElementsAre());
}

TEST(Fix, SaysWhatItMustTradeAway) {
  const advise::Fix fix =
      only_fix(three_zones() + workload("Deployment", "web", "replicas: 3, strategy: {type: Recreate}", "1",
                                        anti_affinity("webb", kZoneKey)));
  EXPECT_THAT(
      fix.tradeoffs,
      Contains(
          "Deployment/default/web at 3 replicas recovers from the loss of a: never, where it was always"));
}

TEST(Fix, PutsSpreadInPlaceOfAntiAffinityThatCannotBeMet) {
  const advise::Fix fix = only_fix(three_zones() + deployment("web", 4, "1", anti_affinity("web", kZoneKey)));
  const Json& spec = fix.after["spec"]["template"]["spec"];
  EXPECT_FALSE(spec.contains("affinity"));
  EXPECT_EQ(spec["topologySpreadConstraints"][0]["whenUnsatisfiable"], "DoNotSchedule");
}

TEST(Fix, LabelsThePodsUnlessThatWouldPutThemBehindAService) {
  const std::string text =
      replaced(deployment("web", 2, "1", replaced(anti_affinity("web", kHostKey), "app: web", "tier: front")),
               "name: web", "name: web, labels: {tier: front}");
  EXPECT_THAT(only_fix(text).steps, ElementsAre("give the pods the label tier=front"));
  EXPECT_THAT(
      only_fix(text + object("v1", "Service", "name: front", "spec: {selector: {tier: front}}")).steps,
      ElementsAre("select app=web"));
}

TEST(Fix, CorrectsFieldsKeysAndQuantities) {
  const advise::Fix moved = only_fix(workload("Deployment", "web", "nodeSelector: {a: b}", "1"));
  EXPECT_EQ(moved.after["spec"]["template"]["spec"]["nodeSelector"]["a"], "b");
  EXPECT_FALSE(moved.after["spec"].contains("nodeSelector"));
  EXPECT_THAT(only_fix(deployment("web", 1, "1", "nodeselector: {a: b}")).summary(),
              HasSubstr("write nodeSelector"));
  EXPECT_THAT(only_fix(three_zones() + deployment("web", 1, "1", spread("web", "zone"))).summary(),
              HasSubstr(kZoneKey));
  EXPECT_THAT(only_fix(deployment("web", 1, "1, memory: 500m")).steps, ElementsAre("write Mi for m"));
}

TEST(Fix, OpensABudget) {
  const advise::Fix fix = only_fix(deployment("web", 2, "1") + budget("web", "minAvailable: 2"));
  EXPECT_EQ(fix.object, "PodDisruptionBudget/default/web");
  EXPECT_EQ(fix.after["spec"]["maxUnavailable"], 1);
}

TEST(Fix, RespellsABudgetsLimitAndThenJudgesIt) {
  const advise::Fix fix = only_fix(deployment("web", 2, "1") + budget("web", "minAvaliable: 2"));
  EXPECT_THAT(fix.codes, ElementsAre("invalid-field", "budget-blocks-drain"));
  EXPECT_EQ(fix.after["spec"].size(), 2);
}

TEST(Fix, SelectsACronJobsPodsByTheLabelsThatEveryRunHas) {
  const std::string job = "template: {metadata: {labels: {app: j}}, spec: {containers: [{name: c}], " +
                          anti_affinity("jj", kHostKey) + "}}";
  EXPECT_THAT(
      only_fix(object("batch/v1", "CronJob", "name: j", "spec: {jobTemplate: {spec: {" + job + "}}}")).steps,
      ElementsAre("select app=j"));
}

TEST(Fix, SaysWhyNoEditWorks) {
  const advise::Fixes result = fixes_for(node("a", "a") + node("b", "b", {.cpu = "1"}) +
                                         deployment("web", 4, "1", spread("webb", kHostKey)));
  EXPECT_TRUE(result.fixes.empty());
  ASSERT_FALSE(result.unfixed.empty());
  EXPECT_THAT(result.unfixed[0].reason,
              HasSubstr("with \"select app=web\", the rollout from the present state can stall"));
}

TEST(Fix, TheDefaultSpreadRunsOnOneNodeAndTheStrictOneSurvivesAZone) {
  const advise::Fix soft = only_fix(node("a", "a") + deployment("dns", 2, "1"), Goal::spread);
  EXPECT_THAT(soft.tradeoffs, ElementsAre());
  EXPECT_EQ(soft.after["spec"]["template"]["spec"]["topologySpreadConstraints"].size(), 2);
  const advise::Fix strict = only_fix(three_zones() + deployment("dns", 3, "1"), Goal::spread_strictly);
  EXPECT_EQ(strict.after["spec"]["template"]["spec"]["topologySpreadConstraints"][0]["nodeTaintsPolicy"],
            "Honor");
  EXPECT_THROW(fixes_for(daemon_set("logs", "1"), Goal::spread), InputError);
}

TEST(Fix, IsTheSameAmongUnrelatedManifestsAsAlone) {
  const auto app = [](const std::string& name) {
    return deployment(name, 3, "1", anti_affinity(name, kZoneKey)) + budget(name, "maxUnavailable: 0");
  };
  const auto patches_of_web = [](const std::string& text) {
    std::vector<std::string> patches;
    for (const advise::Fix& fix : fixes_for(text).fixes) {
      if (fix.workload.ends_with("/web")) patches.push_back(fix.patch().dump());
    }
    return patches;
  };
  const std::string all = app("api") + app("web") + app("queue");
  EXPECT_EQ(patches_of_web(app("web")).size(), 2);
  EXPECT_EQ(patches_of_web(all), patches_of_web(app("web")));
  EXPECT_TRUE(fixes_for(fixes_for(all).files.at("in.yaml").text).fixes.empty());
}

}  // namespace
}  // namespace kubestow::test
