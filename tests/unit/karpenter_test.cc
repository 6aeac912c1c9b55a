#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "machines/karpenter_types.h"
#include "machines/node_sizes.h"
#include "machines/prices.h"
#include "support/random_model.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

const std::string kTypeKey(label::kInstanceType);
const std::string kOnDemandInA =
    requirement("karpenter.sh/capacity-type", "on-demand") + requirement(kZoneKey, "a");

std::string pool_of_types(const std::string& types, const std::string& spec = "",
                          const std::string& name = "pool") {
  return node_pool(name, kOnDemandInA + requirement(kTypeKey, types), spec);
}
std::string ec2_class(const std::string& fields) {
  return object("karpenter.k8s.aws/v1", "EC2NodeClass", "name: default", fields);
}
std::string pool_node(const std::string& name, const std::string& type = "m5.xlarge",
                      const std::string& capacity_type = "on-demand", const std::string& spec = "") {
  return node(name, "a",
              {.labels = fmt::format("karpenter.sh/nodepool: pool, karpenter.sh/capacity-type: {}, {}: {}",
                                     capacity_type, kTypeKey, type),
               .spec = spec});
}
std::string replica_on(const std::string& node_name, const std::string& cpu = "1",
                       const std::string& metadata = "", const std::string& spec = "",
                       const std::string& status = "") {
  return pod("on-" + node_name, cpu, "nodeName: " + node_name + ", " + spec,
             "ownerReferences: [{kind: ReplicaSet, name: web}], " + metadata, status);
}

TEST(NodePools, OfferSpotUnlessAPodOrThePoolSaysOtherwise) {
  const std::string pool = node_pool("pool", requirement(kZoneKey, "a"));
  const auto capacity_types = [&](const std::string& spec) {
    return Planned(pool + pod("p", "1", spec)).new_nodes_by_label(label::kCapacityType);
  };
  EXPECT_EQ(capacity_types(""), (Counts{{"spot", 1}}));
  EXPECT_EQ(capacity_types("nodeSelector: {karpenter.sh/capacity-type: on-demand}"),
            (Counts{{"on-demand", 1}}));
}

TEST(NodePools, HoldPodsMoreCheaplyThanOneLargeNode) {
  const std::string pool =
      node_pool("pool", kOnDemandInA + requirement("kubernetes.io/arch", "amd64") +
                            requirement("karpenter.k8s.aws/instance-category", "c, m, r") +
                            requirement("karpenter.k8s.aws/instance-generation", "'3'", "Gte"));
  EXPECT_EQ(Planned(pool + pod("p", "1")).new_nodes_by_label(kTypeKey), (Counts{{"c6a.large", 1}}));
  EXPECT_EQ(Planned(pool + deployment("web", 4, "1")).plan.cost, 229'500);
  EXPECT_EQ(Planned(pool + deployment("web", 9, "1")).plan.cost, 459'000);
}

TEST(NodePools, AUsersPriceChangesTheChoice) {
  const std::string input = pool_of_types("m5.large, r5.large") + pod("p", "1");
  EXPECT_TRUE(Planned(input).plan.has_list_prices);
  const Planned priced(input + object("kubestow.dev/v1", "PriceList", "name: ours",
                                      "spec: {prices: [{instanceType: r5.large, hourlyCost: 0.05}]}"));
  EXPECT_EQ(priced.plan.cost, 50'000);
  EXPECT_FALSE(priced.plan.has_list_prices);
}

TEST(NodePools, GiveOnlyTheCustomLabelsThatTheyName) {
  const auto team_of = [](const std::string& requirements) {
    return Planned(node_pool("pool", kOnDemandInA + requirements) +
                   pod("p", "1", "nodeSelector: {team: red}"))
        .new_nodes_by_label("team");
  };
  EXPECT_EQ(team_of(requirement("team", "", "Exists")), (Counts{{"red", 1}}));
  EXPECT_EQ(team_of(requirement("team", "blue, red")), (Counts{{"red", 1}}));
  EXPECT_THAT(team_of(requirement("team", "red", "NotIn")), IsEmpty());
  EXPECT_THAT(team_of(""), IsEmpty());
  const Planned split(node_pool("pool", kOnDemandInA + requirement("part", "'1', '2', '3'")) +
                      deployment("web", 3, "100m", spread("web", "part", "minDomains: 3")));
  EXPECT_EQ(split.new_nodes_by_label("part"), (Counts{{"1", 1}, {"2", 1}, {"3", 1}}));
}

TEST(NodePools, MinValuesKeepsTheLargestTypeOutOfReach) {
  const std::string pool = node_pool(
      "pool", kOnDemandInA + requirement(kTypeKey, "m5.large, m5.xlarge, m5.2xlarge", "In", "minValues: 2"));
  EXPECT_THAT(Planned(pool + deployment("web", 4, "1")).plan.new_nodes, SizeIs(2));
  EXPECT_THAT(Planned(pool + pod("p", "5")).plan.pending, SizeIs(1));
  EXPECT_THAT(Planned(pool + pod("p", "1", "nodeSelector: {" + kTypeKey + ": m5.large}")).details(),
              HasSubstr("minValues"));
}

TEST(NodePools, GoByWeightAndThenByTheLaterNameUntilTheirLimits) {
  const std::string pods = deployment("web", 3, "3");
  const auto groups_of = [&](const std::string& of_first) {
    return Planned(pool_of_types("m5.xlarge", of_first, "first") + pool_of_types("r5.xlarge", "", "second") +
                   pods)
        .new_nodes_by_group();
  };
  EXPECT_EQ(groups_of(""), (Counts{{"second", 3}}));
  EXPECT_EQ(groups_of("weight: 1"), (Counts{{"first", 3}}));
  EXPECT_EQ(groups_of("weight: 1, limits: {cpu: 11}"), (Counts{{"first", 2}, {"second", 1}}));
  EXPECT_EQ(groups_of("weight: 1, limits: {nodes: 1}"), (Counts{{"first", 1}, {"second", 2}}));
  const Planned full(pool_of_types("m5.large, m5.xlarge", "limits: {cpu: 8}") + pool_node("k") + pods);
  EXPECT_THAT(full.details(),
              HasSubstr("a new node of pool would take it, but its limit of 8 cpu is reached"));
  EXPECT_THAT(full.details(), Not(HasSubstr("a new node of pool: Insufficient")));
}

TEST(NodePools, RepelWithTaintsButNotWithStartupTaints) {
  const auto pending = [](const std::string& field) {
    return Planned(node_pool("pool", kOnDemandInA, "", field + ": [{key: k, effect: NoSchedule}]") +
                   pod("p", "1"))
        .plan.pending;
  };
  EXPECT_THAT(pending("taints"), SizeIs(1));
  EXPECT_THAT(pending("startupTaints"), IsEmpty());
}

TEST(NodePools, TakeZonesSubnetsAndSizeFromTheirClass) {
  const std::string pool =
      node_pool("pool", requirement(kTypeKey, "m5.large") + requirement(kZoneKey, "a, b, c"));
  const std::string subnets =
      object("kubestow.dev/v1", "Subnet", "name: one", "spec: {zone: a}, status: {availableAddresses: 0}") +
      object("kubestow.dev/v1", "Subnet", "name: two, labels: {use: nodes}",
             "spec: {zone: b, cidr: 10.0.0.0/24}") +
      object("kubestow.dev/v1", "Subnet", "name: public", "spec: {zone: b, cidr: 10.1.0.0/16}");
  const Planned resolved(
      pool + subnets + pod("p", "1") +
      ec2_class("spec: {kubelet: {maxPods: 20}, amiSelectorTerms: [{alias: bottlerocket@latest}], "
                "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 4Gi}}, {deviceName: "
                "/dev/xvdb, ebs: {volumeSize: 100Gi}}]}, status: {subnets: [{id: one, zone: a}, {id: "
                "two, zone: b, zoneID: az2}]}"));
  const capacity::NewNode& added = resolved.plan.new_nodes.at(0);
  EXPECT_EQ(added.subnet, "two");
  EXPECT_EQ(added.node->labels.value_or("topology.k8s.aws/zone-id"), "az2");
  EXPECT_EQ(added.node->allocatable.value_or("pods"), Quantity::units(20));
  EXPECT_EQ(added.node->allocatable.value_or("ephemeral-storage"), Quantity::parse("89Gi"));
  const Planned selected(pool + subnets + pod("p", "1", fmt::format("nodeSelector: {{{}: b}}", kZoneKey)) +
                         ec2_class("spec: {subnetSelectorTerms: [{tags: {use: '*'}}]}"));
  EXPECT_EQ(selected.plan.new_nodes.at(0).subnet, "two");
}

TEST(NodePools, LaunchNothingWhileTheyOrTheirClassAreNotReady) {
  const std::string unready =
      "status: {conditions: [{type: Ready, status: 'False', reason: SubnetsNotFound}]}";
  const Planned planned(pool_of_types("m5.large") + ec2_class(unready) + pod("p", "1"));
  EXPECT_THAT(planned.plan.new_nodes, IsEmpty());
  EXPECT_THAT(planned.warnings(),
              HasSubstr("launches nothing: it has a node class that is not ready (SubnetsNotFound)"));
  EXPECT_THAT(Planned(pool_of_types("m5.large", "replicas: 2") + pod("p", "1")).plan.new_nodes, IsEmpty());
}

TEST(NodePools, WorkInAutoModeAndOnAzure) {
  const auto type_for = [](const std::string& node_class, const std::string& requirements) {
    const std::string pool =
        node_pool("pool", kOnDemandInA + requirement("kubernetes.io/arch", "amd64") + requirements);
    return Planned(replaced(pool, "group: karpenter.k8s.aws, kind: EC2NodeClass", node_class) + pod("p", "3"))
        .new_nodes_by_label(kTypeKey);
  };
  EXPECT_EQ(type_for("group: eks.amazonaws.com, kind: NodeClass",
                     requirement("eks.amazonaws.com/instance-family", "m6i")),
            (Counts{{"m6i.xlarge", 1}}));
  EXPECT_EQ(type_for("group: karpenter.azure.com, kind: AKSNodeClass",
                     requirement("karpenter.azure.com/sku-series", "Ds_v5")),
            (Counts{{"Standard_D4s_v5", 1}}));
}

TEST(NodePools, StayOnBesideNodeGroups) {
  const Planned planned(group("fixed", "a", "8", "maxSize: 0") + pool_of_types("m5.2xlarge") + pod("p", "5") +
                        node("other", "a", {.labels = "eks.amazonaws.com/nodegroup: forgotten"}));
  EXPECT_EQ(planned.new_nodes_by_group(), (Counts{{"pool", 1}}));
  EXPECT_THAT(planned.warnings(), HasSubstr("no NodeGroup describes forgotten"));
}

TEST(NodePools, AreApartFromACloudsGroupOfTheSameName) {
  const Planned planned(pool_of_types("m5.xlarge", "limits: {cpu: 0}") + pod("p", "3") +
                        pod("full", "3", "nodeName: k") +
                        node("k", "a", {.labels = "eks.amazonaws.com/nodegroup: pool"}));
  ASSERT_THAT(planned.plan.new_nodes, SizeIs(1));
  EXPECT_FALSE(planned.plan.new_nodes[0].node->labels.contains(label::kNodePool));
}

TEST(NodePools, DoNotCountANodeThatIsGoingAgainstTheirLimits) {
  const auto nodes_added = [](const std::string& key) {
    return Planned(
               pool_of_types("m5.xlarge", "limits: {cpu: 4}") + pod("p", "3") +
               pool_node("k", "m5.xlarge", "on-demand", "taints: [{key: " + key + ", effect: NoSchedule}]"))
        .plan.new_nodes.size();
  };
  EXPECT_EQ(nodes_added("other"), 0U);
  EXPECT_EQ(nodes_added(kDisruptedTaintKey), 1U);
}

TEST(NodePools, OpenEveryZoneThatAHardSpreadCounts) {
  const Planned planned(
      node_pool("pool", requirement(kZoneKey, "a, b, c")) +
      deployment("web", 3, "100m",
                 "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, "
                 "whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"));
  EXPECT_EQ(planned.new_nodes_by_zone(), (Counts{{"a", 1}, {"b", 1}, {"c", 1}}));
}

TEST(NodePools, WarnOfLabelsAndLimitsThatNoKnownTypeHas) {
  const Planned planned(node_pool("pool",
                                  kOnDemandInA + requirement("karpenter.k8s.aws/instance-colour", "red"),
                                  "limits: {cpus: 1}") +
                        pod("p", "1"));
  EXPECT_THAT(planned.warnings(), HasSubstr("instance-colour is not known"));
  EXPECT_THAT(planned.warnings(), HasSubstr("has a limit on cpus, which none of its types has"));
}

TEST(NodePools, ThatCannotBeReadGetFileLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {node_pool("p", requirement("a", "b", "Is")), "operator: expected one of In, NotIn"},
      {node_pool("p", requirement("a", "many", "Gt")), "exactly one whole number"},
      {node_pool("p", requirement("a", "b", "In", "minValues: 2")), "minValues: is more than"},
      {node_pool("p", "", "weight: 101"), "weight: expected"},
      {node_pool("p", "", "limits: {cpu: lots}"), "expected a quantity"},
      {node_pool("p", "", "disruption: {consolidateAfter: 5}"), "a duration such as 5m"},
      {node_pool("p", "", "disruption: {budgets: [{schedule: daily, duration: 1h}]}"), "a cron schedule"},
      {object("karpenter.sh/v1", "NodePool", "name: p", "spec: {}"), "nodeClassRef"}};
  for (const auto& [text, cause] : faults)
    EXPECT_THAT(error_of("\n" + text), testing::AllOf(HasSubstr(":2: "), HasSubstr(cause)));
  EXPECT_THAT(Planned(node_pool("p", "", "limit: {cpu: 1}")).warnings(),
              HasSubstr("did you mean \"limits\""));
}

// The slow twin of the pruning and the shortlist: it prices every type that holds the pod.
std::optional<capacity::Cost> cheapest_of_all_types(const Selector& wanted, const ResourceList& requests,
                                                    int most_cores) {
  std::optional<std::pair<bool, capacity::Cost>> best;
  for (const machines::OfferedType& each : machines::karpenter_types(NodeClassProvider::aws).types) {
    if (!wanted.matches(each.labels) || each.type->vcpus > most_cores) continue;
    const machines::NodeSize size = machines::eks_node_size(*each.type);
    if (size.allocatable.value_or("cpu") < requests.value_or("cpu") ||
        size.allocatable.value_or("memory") < requests.value_or("memory"))
      continue;
    const machines::Price price = machines::price_of({each.type->name, kOnDemand, "a", size.capacity}, {});
    const std::pair rank(each.is_exotic || price.basis != machines::PriceBasis::list,
                         capacity::as_cost(price));
    best = std::min(rank, best.value_or(rank));
  }
  return best ? std::optional(best->second) : std::nullopt;
}

TEST(NodePools, APodGetsANodeIfAnyTypeHoldsItAndPaysNoMoreThanTheCheapest) {
  EXPECT_TRUE(rc::check([] {
    Dice dice(any_seed());
    const std::string prefix = "karpenter.k8s.aws/instance-";
    const Requirement of_pool{prefix + "category", Operator::in, {dice.pick({"c", "m", "r", "t", "g"})}};
    const auto of_pod =
        dice.pick<Requirement>({{prefix + "generation", Operator::in, {std::to_string(dice.between(4, 8))}},
                                {prefix + "cpu-manufacturer", Operator::in, {"amd"}},
                                {"kubernetes.io/arch", Operator::in, {"arm64"}}});
    const int cores = dice.between(1, 70);
    const int gibibytes = dice.between(1, 400);
    const int most_cores = dice.pick({16, 64, 1000});
    const Planned planned(node_pool("pool", kOnDemandInA + requirement(of_pool.key, of_pool.values[0]),
                                    fmt::format("limits: {{cpu: {}}}", most_cores)) +
                          pod("p", fmt::format("{}, memory: {}Gi", cores, gibibytes),
                              fmt::format("nodeSelector: {{{}: '{}'}}", of_pod.key, of_pod.values[0])));
    const std::optional<capacity::Cost> cheapest = cheapest_of_all_types(
        {{of_pool, of_pod}},
        {{"cpu", Quantity::units(cores)}, {"memory", Quantity::units(gibibytes * kGibibyte)}}, most_cores);
    RC_ASSERT(planned.plan.pending.empty() == cheapest.has_value());
    RC_ASSERT(planned.plan.cost <= cheapest.value_or(0));
    RC_ASSERT(planned.plan.lower_bound <= planned.plan.cost);
  }));
}

TEST(NodePools, ALongQueueStaysWithinTheLimitsAndNearTheBound) {
  std::string pods;
  for (int index = 0; index < 30; ++index) {
    const std::string name = fmt::format("app-{}", index);
    pods += deployment(name, 70, fmt::format("{}m, memory: {}Mi", 200 + 50 * index, 3000 - 90 * index),
                       spread(name, kZoneKey) + ", " + anti_affinity(name, kHostKey));
  }
  const std::string requirements = requirement(kZoneKey, "a, b, c") +
                                   requirement("karpenter.sh/capacity-type", "on-demand") +
                                   requirement("karpenter.k8s.aws/instance-family", "c6a, m6a, r6a");
  const Planned free(node_pool("pool", requirements) + pods);
  EXPECT_THAT(free.plan.pending, IsEmpty());
  EXPECT_LT(free.plan.cost, free.plan.lower_bound * 115 / 100);
  const Planned limited(node_pool("pool", requirements, "limits: {cpu: 100}") + deployment("web", 700, "1"),
                        {.pack = true});
  Quantity cores;
  for (const capacity::NewNode& added : limited.plan.new_nodes) cores += added.node->capacity_of("cpu");
  EXPECT_THAT(cores.in_units(), testing::AllOf(testing::Ge(96), testing::Le(100)));
}

// Returns what holds each node, in the order of their names.
std::vector<std::string> held_by(const std::string& input, const std::string& disruption = "") {
  const Planned planned(pool_of_types("m5.xlarge", "disruption: {" + disruption + "}") + input,
                        {.add_nodes = false, .scale_down = true});
  std::vector<std::string> reasons;
  for (const capacity::KeptNode& each : planned.plan.scale_down.kept) reasons.push_back(each.reason);
  return reasons;
}

TEST(Consolidation, ObeysOnlyKarpentersBlockers) {
  const auto with_pods = [](const std::string& metadata, const std::string& spec = "",
                            const std::string& status = "") {
    return held_by(pool_node("m") + pool_node("k") + replica_on("m", "1", metadata, spec, status) +
                   replica_on("k", "1", metadata, spec, status));
  };
  EXPECT_THAT(with_pods("namespace: kube-system", "volumes: [{name: v, emptyDir: {}}]"), SizeIs(1));
  EXPECT_THAT(with_pods("annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}"), SizeIs(1));
  EXPECT_THAT(with_pods("annotations: {karpenter.sh/do-not-disrupt: 'true'}"),
              ElementsAre("pod default/on-k is annotated do-not-disrupt", HasSubstr("on-m")));
  const auto started_an_hour_ago = [&](const std::string& duration) {
    return with_pods(
        "creationTimestamp: '2026-01-05T10:00:00Z', annotations: {karpenter.sh/do-not-disrupt: " + duration +
            "}",
        "", "startTime: '2026-01-05T09:00:00Z'");
  };
  EXPECT_THAT(started_an_hour_ago("30m"), SizeIs(1));
  EXPECT_THAT(started_an_hour_ago("2h"), SizeIs(2));
  EXPECT_THAT(held_by(pool_node("k") + pod("agent", "1", "nodeName: k",
                                           "ownerReferences: [{kind: DaemonSet, name: d}], annotations: "
                                           "{karpenter.sh/do-not-disrupt: 'true'}")),
              ElementsAre(HasSubstr("agent is annotated")));
  const Planned bare(pool_of_types("m5.xlarge") + pool_node("m") + pool_node("k") + running("lone", "mk"),
                     {.scale_down = true});
  EXPECT_THAT(bare.warnings(), HasSubstr("nothing replaces it"));
}

TEST(Consolidation, FollowsThePoolsPolicyAndBudgets) {
  const std::string monday_at_ten = "creationTimestamp: '2026-01-05T10:00:00Z'";
  const std::string nodes = pool_node("empty") + pool_node("m") + pool_node("k") +
                            replica_on("m", "1", monday_at_ten) + replica_on("k");
  EXPECT_THAT(held_by(nodes), SizeIs(1));
  EXPECT_THAT(held_by(nodes, "consolidationPolicy: WhenEmpty"),
              ElementsAre(HasSubstr("WhenEmpty"), HasSubstr("WhenEmpty")));
  EXPECT_THAT(held_by(nodes, "consolidateAfter: Never"), SizeIs(3));
  EXPECT_THAT(held_by(nodes, "budgets: [{nodes: '0'}]"), SizeIs(3));
  EXPECT_THAT(held_by(nodes, "budgets: [{nodes: '0', reasons: [Underutilized]}]"), SizeIs(2));
  EXPECT_THAT(held_by(nodes, "budgets: [{nodes: '0', schedule: '0 9 * * mon', duration: 8h}]"), SizeIs(3));
  EXPECT_THAT(held_by(nodes, "budgets: [{nodes: '0', schedule: '0 9 * * tue', duration: 8h}]"), SizeIs(1));
  const std::string going =
      pool_node("x", "m5.xlarge", "on-demand", "taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]");
  EXPECT_THAT(held_by(nodes + going),
              testing::Contains(HasSubstr("allows 1 node to be disrupted, and 1 is already")));
}

TEST(Consolidation, ReplacesOnDemandNodesIfTheSavingIsWorthIt) {
  const auto saving = [](const std::string& capacity_type, const std::string& types,
                         const std::string& policy) {
    const Planned planned(
        node_pool("pool",
                  requirement(kZoneKey, "a") + requirement("karpenter.sh/capacity-type", capacity_type) +
                      requirement(kTypeKey, types),
                  "disruption: {consolidationPolicy: " + policy + "}") +
            pool_node("k", "m5.xlarge", capacity_type) + replica_on("k"),
        {.scale_down = true});
    return planned.plan.saving() - planned.plan.cost;
  };
  EXPECT_EQ(saving("on-demand", "m5a.xlarge", "WhenEmptyOrUnderutilized"), 20'000);
  EXPECT_EQ(saving("on-demand", "m5a.xlarge", "Balanced"), 0);
  EXPECT_EQ(saving("on-demand", "c5.large", "Balanced"), 107'000);
  EXPECT_EQ(saving("spot", "c5.large", "WhenEmptyOrUnderutilized"), 0);
}

}  // namespace
}  // namespace kubestow::test
