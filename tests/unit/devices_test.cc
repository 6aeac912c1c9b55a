#include <fmt/format.h>
#include <gmock/gmock.h>

#include "manifest/cel/selector.h"
#include "schedule/diagnosis.h"
#include "simulate/forecast.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::string device_object(const std::string& kind, const std::string& name, const std::string& spec) {
  return object("resource.k8s.io/v1", kind, "name: " + name, "spec: {" + spec + "}");
}

std::string device_slice(const std::string& node_name, const std::string& devices, int slices_in_pool = 1) {
  return device_object(
      "ResourceSlice", node_name,
      fmt::format("driver: d, nodeName: {0}, pool: {{name: {0}, resourceSliceCount: {1}}}, devices: [{2}]",
                  node_name, slices_in_pool, devices));
}

std::string claim_template(const std::string& name, const std::string& devices) {
  return device_object("DeviceClass", "gpu", "") +
         device_object("ResourceClaimTemplate", name, "spec: {devices: {" + devices + "}}");
}

std::string claiming(const std::string& name) {
  return "resourceClaims: [{name: c, resourceClaimTemplateName: " + name + "}]";
}

std::string gpu_request(const std::string& name, const std::string& fields = "") {
  return "{name: " + name + ", exactly: {deviceClassName: gpu, " + fields + "}}";
}

const std::string kOneGpu = claim_template("one", "requests: [" + gpu_request("r") + "]");
const std::string kLarge =
    "selectors: [{cel: {expression: \"device.capacity.d.memory == quantity('80Gi')\"}}]";
const std::string kThreeGpus =
    "{name: g0, attributes: {root: {string: A}}, capacity: {memory: {value: 40Gi}}}, "
    "{name: g1, attributes: {root: {string: B}}, capacity: {memory: {value: 80Gi}}}, "
    "{name: g2, attributes: {root: {string: B}}, capacity: {memory: {value: 40Gi}}}";

// The devices of the last pod that was placed, such as "r=g0 ".
std::string allocation_of_last_pod(const std::string& text) {
  const Planned planned(text, kNoScale);
  std::string shown;
  if (!planned.plan.pending.empty()) return "pending";
  const schedule::Cluster& cluster = *planned.cluster;
  for (const schedule::DeviceClaimId claim :
       cluster.device_claims_of(static_cast<PodId>(cluster.pod_count() - 1))) {
    for (const AllocatedDevice& each : cluster.devices()[claim].allocation->status.devices)
      shown += each.request + "=" + each.name + " ";
  }
  return shown;
}

std::string at_version(const std::string& version) {
  return node("z", "z", {.cpu = "0", .status = "nodeInfo: {kubeletVersion: v" + version + ".0}"});
}

TEST(Devices, TheFirstWholeSolutionWins) {
  const auto allocated = [](const std::string& devices, bool first_is_taken) {
    return allocation_of_last_pod(
        node("a", "a") + device_slice("a", kThreeGpus) + kOneGpu + claim_template("t", devices) +
        (first_is_taken ? pod("earlier", "1", "nodeName: a, " + claiming("one")) : "") +
        pod("p", "1", claiming("t")));
  };
  const std::string two = "requests: [" + gpu_request("r", "count: 2") + "]";
  EXPECT_EQ(allocated(two, false), "r=g0 r=g1 ");
  EXPECT_EQ(allocated(two + ", constraints: [{matchAttribute: d/root}]", false), "r=g1 r=g2 ");
  EXPECT_EQ(allocated("requests: [{name: r, firstAvailable: [{name: big, deviceClassName: gpu, count: 2, " +
                          kLarge + "}, {name: small, deviceClassName: gpu}]}]",
                      false),
            "r/small=g0 ");
  EXPECT_EQ(allocated("requests: [" + gpu_request("a") + ", " + gpu_request("b", kLarge) + "]", true),
            "a=g2 b=g1 ");
  EXPECT_EQ(allocated("requests: [" + gpu_request("r", "allocationMode: All") + "]", true), "pending");
  EXPECT_EQ(allocated("requests: [" + gpu_request("r", "allocationMode: All, adminAccess: true") + "]", true),
            "r=g0 r=g1 r=g2 ");
}

TEST(Devices, LaterVersionsPreferTheFirstChoiceAndObeyTaintsAndWholePools) {
  const std::string either =
      claim_template("t", "requests: [{name: r, firstAvailable: [{name: big, deviceClassName: gpu, " +
                              kLarge + "}, {name: any, deviceClassName: gpu}]}]") +
      pod("p", "1", claiming("t"));
  const std::string nodes = node("a", "a") + node("b", "b", {.cpu = "3"}) +
                            device_slice("a", "{name: g, capacity: {memory: {value: 1}}}") +
                            device_slice("b", kThreeGpus);
  EXPECT_EQ(allocation_of_last_pod(at_version("1.34") + nodes + either), "r/any=g ");
  EXPECT_EQ(allocation_of_last_pod(at_version("1.35") + nodes + either), "r/big=g1 ");
  const auto on = [](const std::string& version, const std::string& slice) {
    return allocation_of_last_pod(at_version(version) + node("a", "a") + slice + kOneGpu +
                                  pod("p", "1", claiming("one")));
  };
  EXPECT_EQ(on("1.34", device_slice("a", "{name: g}", 2)), "r=g ");
  EXPECT_EQ(on("1.35", device_slice("a", "{name: g}", 2)), "pending");
  const std::string tainted = device_slice("a", "{name: g, taints: [{key: k, effect: NoSchedule}]}");
  EXPECT_EQ(on("1.35", tainted), "r=g ");
  EXPECT_EQ(on("1.36", tainted), "pending");
}

TEST(Devices, ALaterSubrequestForAllDevicesIsModelledFrom136) {
  const std::string text =
      node("a", "a") + device_slice("a", kThreeGpus) + pod("p", "1", claiming("t")) +
      claim_template("t",
                     "requests: [{name: r, firstAvailable: [{name: any, deviceClassName: gpu}, "
                     "{name: all, deviceClassName: gpu, allocationMode: All, " +
                         kLarge + "}]}]");
  EXPECT_EQ(allocation_of_last_pod(at_version("1.35") + text), "pending");
  EXPECT_EQ(allocation_of_last_pod(at_version("1.36") + text), "r/any=g0 ");
}

TEST(Devices, ANewNodeGetsTheDevicesOfItsGroup) {
  const Planned planned(group("gpus", "a", "4") +
                        node("a", "a", {.labels = "kubestow.dev/node-group: gpus"}) +
                        device_slice("a", "{name: g0}, {name: g1}") + kOneGpu +
                        deployment("model", 7, "100m", claiming("one")));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_THAT(planned.plan.new_nodes, SizeIs(3));
}

TEST(Devices, ScaleDownMovesAPodOnlyToAFreeDevice) {
  const auto removed = [](const std::string& devices_of_b) {
    const NodeSpec member = {.labels = "kubestow.dev/node-group: gpus"};
    return Planned(group("gpus", "a", "4", "hourlyCost: 1") + node("a", "a", member) +
                       node("b", "a", member) + device_slice("a", "{name: g}") +
                       device_slice("b", devices_of_b) + kOneGpu +
                       running("model", "ab", "1", claiming("one")) +
                       deployment("model", 2, "1", claiming("one")),
                   {.scale_down = true})
        .plan.scale_down.removed.size();
  };
  EXPECT_EQ(removed("{name: g}"), 0);
  EXPECT_EQ(removed("{name: g}, {name: h}"), 1);
}

TEST(Devices, ARolloutNeedsADeviceForItsSurge) {
  const auto verdict = [](const std::string& devices, const std::string& others = "") {
    const Snapshot snapshot = load(node("a", "a") + device_slice("a", devices) + kOneGpu + others +
                                   deployment("model", 2, "1", claiming("one")));
    const simulate::Baseline baseline(snapshot);
    return simulate::forecast_rollouts(baseline, {}).verdicts.at(0).holds;
  };
  EXPECT_EQ(verdict("{name: g}, {name: h}"), simulate::Holds::never);
  EXPECT_EQ(verdict(kThreeGpus), simulate::Holds::always);
  EXPECT_EQ(verdict(kThreeGpus, claim_template("large", "requests: [" + gpu_request("r", kLarge) + "]")),
            simulate::Holds::unknown);
}

TEST(Devices, PodsThatShareAClaimGoToItsNode) {
  const Planned planned(
      three_zones() + device_slice("a", "{name: g}") + device_slice("b", "{name: g}") + kOneGpu +
      device_object("ResourceClaim", "shared", "devices: {requests: [" + gpu_request("r") + "]}") +
      deployment("web", 3, "1", "resourceClaims: [{name: c, resourceClaimName: shared}]"));
  EXPECT_THAT(planned.zones_of("web"), ElementsAre(testing::Pair(testing::_, 3)));
}

TEST(Devices, ASelectorThatFailsEndsTheAttemptOrThePreemptionThatMeetsIt) {
  const auto message = [](const std::string& others) {
    const Snapshot snapshot = load(
        node("a", "a") + device_slice("a", kThreeGpus) + others +
        claim_template(
            "t", "requests: [" +
                     gpu_request("r", "selectors: [{cel: {expression: device.attributes.d.absent == 1}}]") +
                     "]") +
        pod("p", "1", "priorityClassName: system-node-critical, " + claiming("t")));
    schedule::Cluster cluster(snapshot);
    const PodId id = cluster.add_pod(cluster.unplaced().at(0));
    schedule::Scheduler scheduler(cluster, 0);
    return schedule::diagnose(scheduler, id).message;
  };
  const std::string failure = "running \"DynamicResources\" filter plugin: claim ";
  EXPECT_THAT(message(""), testing::StartsWith(failure));
  EXPECT_THAT(message(pod("old", "4", "nodeName: a")),
              HasSubstr("1 Insufficient cpu. preemption: " + failure));
}

TEST(Devices, WhatIsNotModelledIsNamed) {
  const std::string cluster = node("a", "a") + device_slice("a", "{name: g}");
  const Planned arithmetic(
      cluster +
      claim_template("t",
                     "requests: [" + gpu_request("r", "selectors: [{cel: {expression: 1 + 1 == 2}}]") + "]") +
      pod("p", "1", claiming("t")));
  EXPECT_THAT(arithmetic.warnings(),
              testing::ContainsRegex(R"(in.yaml:[0-9]+: this device selector cannot be evaluated: "\+")"));
  EXPECT_THAT(arithmetic.details(), HasSubstr("is unknown"));
  EXPECT_THAT(Planned(cluster + pod("p", "1", "schedulingGroup: {podGroupName: g}")).details(),
              HasSubstr("a gang"));
  EXPECT_THAT(Planned(at_version("1.36") + node("a", "a") +
                      device_slice("a", "{name: g, allowMultipleAllocations: true}") + kOneGpu +
                      pod("p", "1", claiming("one")))
                  .details(),
              HasSubstr("is unknown"));
}

TEST(Devices, AnExpressionHasLimitsOfSizeAndDepth) {
  std::string many = "true";
  for (int count = 0; count < 1000; ++count) many += " || false";
  EXPECT_EQ(manifest::cel::compile_selector(many)->evaluate({}), DeviceSelector::Result(true));
  std::string chained = "device";
  for (int count = 0; count < 100; ++count) chained += ".x";
  for (const std::string& text :
       {many + many, std::string(5000, '('), std::string(5000, '!') + "true", chained})
    EXPECT_THROW(manifest::cel::compile_selector(text), manifest::cel::UnsupportedExpression);
}

}  // namespace
}  // namespace kubestow::test
