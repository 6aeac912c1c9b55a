#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

std::string regional_subnet(const std::string& name, const std::string& cidr) {
  return object("kubestow.dev/v1", "Subnet", "name: " + name, "spec: {cidr: " + cidr + "}");
}
// Pods that each need a node of their own.
std::string loners(int replicas) { return deployment("web", replicas, "3"); }

std::string gke_node(const std::string& name, const std::string& zone = "a",
                     const std::string& block = "10.8.0.0/24", const std::string& pods = "110") {
  return node(name, zone,
              {.pods = pods,
               .labels = "cloud.google.com/gke-nodepool: work",
               .spec = "podCIDR: " + block,
               .status = "addresses: [{type: InternalIP, address: 10.0.0.4}]"});
}
std::string aks_node(const std::string& pods, const std::string& labels = "", const std::string& zone = "a") {
  return node("aks-" + zone, zone,
              {.pods = pods,
               .labels = "kubernetes.azure.com/agentpool: work, " + labels,
               .status = "addresses: [{type: InternalIP, address: 10.0.0.4}]"});
}
std::size_t nodes_added(const std::string& input) {
  return Planned(input + loners(40)).plan.new_nodes.size();
}

TEST(ManagedNetworks, GkeNodesTakeABlockThatFollowsTheirPodLimit) {
  const std::string ranges = regional_subnet("nodes", "10.0.0.0/24") + regional_subnet("pods", "10.8.0.0/21");
  EXPECT_EQ(nodes_added(ranges + gke_node("k")), 7U);
  EXPECT_EQ(
      nodes_added(ranges + gke_node("k") +
                  object("kubestow.dev/v1", "NodeGroup", "name: work", "spec: {allocatable: {pods: 32}}")),
      28U);
  EXPECT_EQ(nodes_added(regional_subnet("nodes", "10.0.0.0/29") + gke_node("k")), 3U);
  EXPECT_THAT(Planned(ranges + gke_node("k") + loners(9)).details(),
              HasSubstr("needs 256 addresses of pods"));
}

TEST(ManagedNetworks, EachAzureModeTakesItsOwnShare) {
  const std::string nodes = regional_subnet("nodes", "10.0.0.0/24");
  EXPECT_EQ(nodes_added(nodes + aks_node("30")), 7U);
  EXPECT_EQ(nodes_added(nodes + aks_node("110")), 1U);
  const std::string overlay = nodes + aks_node("250", "kubernetes.azure.com/podnetwork-type: overlay");
  EXPECT_EQ(nodes_added(overlay), 39U);
  EXPECT_EQ(nodes_added(overlay + regional_subnet("range", "10.244.0.0/22") +
                        object("acn.azure.com/v1alpha", "NodeNetworkConfig", "name: aks-a",
                               "status: {networkContainers: [{type: overlay, primaryIP: 10.244.1.0/24}]}")),
            3U);
  const std::string both = nodes + regional_subnet("pods", "10.1.0.0/24");
  const std::string label = "kubernetes.azure.com/podnetwork-subnet: pods";
  EXPECT_EQ(nodes_added(both + aks_node("31", label + ", kubernetes.azure.com/podnetwork-type: vnetblock")),
            6U);
  EXPECT_EQ(nodes_added(both + aks_node("32", label + ", kubernetes.azure.com/podnetwork-type: vnetblock")),
            4U);
  const auto left_after = [&](int pods) {
    return Planned(both + aks_node("110", label) + deployment("web", pods, "1m"), kNoScale)
        .plan.subnets.at(1)
        .available_after;
  };
  EXPECT_THAT((std::array{left_after(8), left_after(9), left_after(24), left_after(25)}),
              testing::ElementsAre(251 - 16, 251 - 32, 251 - 32, 251 - 48));
}

TEST(ManagedNetworks, CiliumAndCalicoIgnoreThePodCidr) {
  const auto pending_with = [](const std::string& more, const std::string& status = "") {
    return Planned(node("k", "a", {.spec = "podCIDR: 10.8.0.0/28", .status = status}) + more +
                   deployment("web", 20, "1m"))
        .plan.pending;
  };
  EXPECT_THAT(pending_with(""), SizeIs(7));
  EXPECT_THAT(pending_with(daemon_set("cilium", "0", "hostNetwork: true")), IsEmpty());
  EXPECT_THAT(
      pending_with("", "conditions: [{type: NetworkUnavailable, status: 'False', reason: CalicoIsUp}]"),
      IsEmpty());
}

TEST(ManagedPools, AnEmptyGroupGetsItsPlatformsTaintsLabelsAndLimits) {
  const auto new_node = [](const std::string& spec) {
    return Planned(object("kubestow.dev/v1", "NodeGroup", "name: g", "spec: {" + spec + "}") +
                   pod("p", "1", "tolerations: [{operator: Exists}]"))
        .plan.new_nodes.at(0)
        .node;
  };
  const auto gpu = new_node("zones: [a], instanceType: g2-standard-4");
  EXPECT_TRUE(gpu->has_taint("nvidia.com/gpu"));
  EXPECT_EQ(gpu->labels.value_or("cloud.google.com/gke-accelerator"), "nvidia-l4");
  EXPECT_EQ(gpu->labels.value_or("topology.gke.io/zone"), "a");
  EXPECT_TRUE(new_node("zones: [a], instanceType: t2a-standard-4")->has_taint("kubernetes.io/arch"));
  EXPECT_THAT(new_node("zones: [a], instanceType: t2a-standard-4, taints: []")->taints, IsEmpty());
  const auto spot =
      new_node("zones: ['0'], instanceType: Standard_D2s_v5, labels: {kubernetes.azure.com/priority: spot}");
  EXPECT_TRUE(spot->has_taint("kubernetes.azure.com/scalesetpriority"));
  EXPECT_EQ(spot->csi.volume_limits.value_or("disk.csi.azure.com"), 4);
  EXPECT_EQ(spot->labels.value_or("topology.disk.csi.azure.com/zone", "absent"), "");
}

TEST(ManagedPools, AzurePicksTheZoneAndGkesSchedulerPacks) {
  EXPECT_THAT(Planned(aks_node("30") + aks_node("30", "", "b") + loners(3)).warnings(),
              HasSubstr("Azure picks the zone"));
  const Planned packed(three_zones() + running("old", "b") +
                       pod("p", "1", "schedulerName: gke.io/optimize-utilization-scheduler"));
  EXPECT_EQ(packed.node_of("p"), "b");
}

std::string status_of(const std::string& text) {
  return object("v1", "ConfigMap", "name: cluster-autoscaler-status, namespace: kube-system",
                "data: {status: \"" + text + "\"}");
}
std::string reported(const std::string& name, int target, int most) {
  return fmt::format("{{name: '{}', health: {{cloudProviderTarget: {}, maxSize: {}}}}}, ", name, target,
                     most);
}
std::string status_with(const std::string& groups) { return status_of("nodeGroups: [" + groups + "]"); }

TEST(AutoscalerStatus, GivesLimitsInBothFormats) {
  EXPECT_THAT(Planned(aks_node("30") + loners(2)).warnings(), HasSubstr("without limit is a guess"));
  const std::string yaml = aks_node("30") + status_with(reported("aks-work-123-vmss", 1, 3));
  EXPECT_EQ(nodes_added(yaml), 2U);
  EXPECT_THAT(Planned(yaml + loners(2)).warnings(), Not(HasSubstr("guess")));
  EXPECT_EQ(nodes_added(yaml + object("kubestow.dev/v1", "NodeGroup", "name: work", "spec: {maxSize: 6}")),
            5U);
  EXPECT_EQ(nodes_added(aks_node("30") + status_of("Cluster-autoscaler status at 2025:\\nCluster-wide:\\n  "
                                                   "Health: Healthy (ready=1)\\nNodeGroups:\\n"
                                                   "  Name: aks-work-123-vmss\\n  Health: Healthy (ready=1 "
                                                   "cloudProviderTarget=1 (minSize=1, maxSize=5))")),
            4U);
  const std::string eks = node("k", "a", {.labels = "eks.amazonaws.com/nodegroup: apps"});
  EXPECT_EQ(nodes_added(eks + status_with(reported("eks-apps-1a2b3c4d-1111-2222-3333-444455556666", 1, 2))),
            1U);
  EXPECT_THAT(Planned(eks + status_of("nodeGroups: [")).warnings(), HasSubstr("status cannot be read"));
}

TEST(AutoscalerStatus, AGroupThatItLacksDoesNotGrowUnlessItMayBeThereUnderAnotherName) {
  const Planned fixed(aks_node("30") + status_with(reported("aks-gpu-123-vmss", 0, 3)) + loners(2));
  EXPECT_THAT(fixed.details(), HasSubstr("the group is not autoscaled"));
  EXPECT_THAT(fixed.warnings(), HasSubstr("also has aks-gpu-123-vmss"));
  EXPECT_EQ(nodes_added(aks_node("30") + status_with(reported("mystery", 1, 3))), 39U);
}

TEST(AutoscalerStatus, GkesLimitsAreForEachZoneOrForAll) {
  const auto in_zone = [](const std::string& zone, int target, int most) {
    return reported(fmt::format("https://gce.test/zones/{0}/instanceGroups/gke-c-work-{0}{0}-grp", zone),
                    target, most);
  };
  const std::string nodes =
      gke_node("gke-c-work-aa-1") + gke_node("gke-c-work-aa-2") + gke_node("gke-c-work-bb-1", "b");
  EXPECT_EQ(
      Planned(nodes + status_with(in_zone("a", 2, 3) + in_zone("b", 1, 3)) + loners(20)).new_nodes_by_zone(),
      (Counts{{"a", 1}, {"b", 2}}));
  EXPECT_EQ(
      Planned(nodes + status_with(in_zone("a", 2, 2) + in_zone("b", 1, 1) + in_zone("c", 0, 2)) + loners(20))
          .new_nodes_by_zone(),
      (Counts{{"c", 2}}));
  EXPECT_EQ(nodes_added(nodes + status_with(in_zone("a", 2, 9) + in_zone("b", 1, 8))), 7U);
}

TEST(StartingNodes, AreCapacityOnItsWayUntilTheyAreOverdue) {
  const auto booting_since = [](const std::string& time) {
    return Planned(
        replaced(node("k", "a",
                      {.labels = "eks.amazonaws.com/nodegroup: g",
                       .spec = "taints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]"}),
                 "name: k", "name: k, creationTimestamp: '2026-01-05T" + time + "Z'") +
        pod("p", "1", "", "creationTimestamp: '2026-01-05T10:00:00Z'",
            "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]"));
  };
  const Planned young = booting_since("09:58:00");
  EXPECT_EQ(young.node_of("p"), "k");
  EXPECT_THAT(young.warnings(), HasSubstr("1 node is still starting"));
  EXPECT_THAT(booting_since("09:00:00").plan.new_nodes, SizeIs(1));
}

TEST(StartingNodes, IncludeThoseThatWaitForTheirGpuDriver) {
  const Planned planned(
      node("k", "a",
           {.labels = "cloud.google.com/gke-nodepool: g, cloud.google.com/gke-accelerator: nvidia-l4, "
                      "node.kubernetes.io/instance-type: g2-standard-4"}) +
      pod("p", "1}, limits: {nvidia.com/gpu: 1"));
  EXPECT_EQ(planned.node_of("p"), "k");
}

TEST(StartingNodes, IncludeNodeClaimsWhichCountTowardsTheLimit) {
  const auto with_claim = [](const std::string& status) {
    return Planned(
        node_pool("pool", requirement(kZoneKey, "a"), "limits: {cpu: 4}") + loners(2) +
            object("karpenter.sh/v1", "NodeClaim", "name: claim, labels: {karpenter.sh/nodepool: pool}",
                   "spec: {startupTaints: [{key: k, effect: NoSchedule}]}, status: {allocatable: {cpu: 4, "
                   "pods: 9}, " +
                       status + "}"),
        {.scale_down = true});
  };
  const Planned launched = with_claim("");
  EXPECT_THAT(launched.plan.new_nodes, IsEmpty());
  EXPECT_EQ(launched.plan.placements.at(0).node->name, "claim");
  EXPECT_EQ(launched.plan.scale_down.kept.at(0).reason, "it is still starting");
  const Planned failed =
      with_claim("conditions: [{type: Launched, status: Unknown, reason: InsufficientCapacityError}]");
  EXPECT_THAT(failed.plan.new_nodes, SizeIs(1));
  EXPECT_THAT(failed.warnings(), HasSubstr("its launch has failed"));
}

}  // namespace
}  // namespace kubestow::test
