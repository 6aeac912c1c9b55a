// What a new node of a provider's group is modelled on.

#include <gmock/gmock.h>

#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::IsEmpty;

std::string provided_group(const std::string& spec, const std::string& status = "") {
  return object("kubestow.dev/v1", "NodeGroup", "name: g",
                "spec: {zones: [a], " + spec + "}, status: {providerIDs: [], " + status + "}");
}

std::string typed_member(const std::string& name, const std::string& type, const std::string& allocatable,
                         const std::string& spec = "", const std::string& labels = "") {
  return object("v1", "Node",
                "name: " + name + ", labels: {kubestow.dev/node-group: g, " + kZoneKey +
                    ": a, node.kubernetes.io/instance-type: " + type + ", " + labels + "}",
                "spec: {" + spec + "}, status: {allocatable: {" + allocatable + "}}");
}

Node next_node(const std::string& text) {
  Warnings unused;
  return capacity::make_catalog(load(text), unused).offerings[capacity::OfferingId{}].prototype;
}

std::string amount_of(const Node& node, const char* resource) {
  return to_text(node.allocatable.value_or(resource));
}

TEST(NodeTemplate, ALiveNodeOfAnyOfTheGroupsTypesCounts) {
  const std::string mixed = provided_group("instanceType: m5.xlarge", "mixesTypes: true");
  const Node alike = next_node(
      mixed +
      typed_member("a1", "m6i.xlarge",
                   "cpu: 3920m, memory: 14Gi, pods: 110, ephemeral-storage: 90Gi, hugepages-2Mi: 1Gi"));
  EXPECT_EQ(amount_of(alike, "ephemeral-storage"), "90Gi");
  EXPECT_EQ(amount_of(alike, "hugepages-2Mi"), "1Gi");
  EXPECT_EQ(amount_of(alike, "pods"), "110");

  const Node smaller = next_node(
      mixed +
      typed_member("a1", "g5.4xlarge",
                   "cpu: 15890m, memory: 58Gi, pods: 234, ephemeral-storage: 90Gi, nvidia.com/gpu: 1"));
  EXPECT_EQ(amount_of(smaller, "cpu"), "3920m");
  EXPECT_EQ(amount_of(smaller, "pods"), "58");
  EXPECT_EQ(amount_of(smaller, "nvidia.com/gpu"), "0");
  EXPECT_EQ(amount_of(smaller, "ephemeral-storage"), "90Gi");

  EXPECT_EQ(next_node(mixed + typed_member("a1", "m7g.xlarge", "cpu: 4, memory: 14Gi", "",
                                           "kubernetes.io/arch: arm64"))
                .labels.value_or(label::kArch),
            "arm64");
}

TEST(NodeTemplate, OnlyHealthyNodesAreExamples) {
  const std::string gpus = provided_group("instanceType: g5.xlarge");
  const std::string size = "cpu: 3, memory: 14Gi, nvidia.com/gpu: ";
  const std::string cordoned = typed_member(
      "m", "g5.xlarge", size + "1", "unschedulable: true, taints: [{key: repair, effect: NoSchedule}]");
  EXPECT_THAT(next_node(gpus + cordoned).taints, IsEmpty());
  EXPECT_EQ(amount_of(next_node(gpus + cordoned), "cpu"), "3920m");
  EXPECT_EQ(amount_of(next_node(gpus + cordoned + typed_member("a1", "g5.xlarge", size + "1")), "cpu"), "3");
  const std::string without_gpus = typed_member("a1", "g5.xlarge", size + "0");
  const std::string warned = typed_member(
      "a1", "g5.xlarge", size + "1",
      "taints: [{key: aws-node-termination-handler/rebalance-recommendation, effect: NoSchedule}, "
      "{key: NodeWithImpairedVolumes, effect: NoSchedule}]");
  for (const std::string& described : {gpus, std::string()}) {
    EXPECT_EQ(amount_of(next_node(described + without_gpus), "nvidia.com/gpu"), "1");
    EXPECT_THAT(next_node(described + warned).taints, IsEmpty());
  }
  // Without a device plugin, a new node would offer no GPU either.
  EXPECT_EQ(
      amount_of(next_node(gpus + typed_member("a1", "g5.xlarge", "cpu: 3, memory: 14Gi")), "nvidia.com/gpu"),
      "0");
}

TEST(NodeTemplate, AManagedGroupCapsItsPodLimit) {
  const auto pods_on = [](const std::string& type, const std::string& labels) {
    return amount_of(next_node(provided_group("instanceType: " + type + ", labels: {" + labels + "}")),
                     "pods");
  };
  EXPECT_EQ(pods_on("m5.4xlarge", ""), "234");
  EXPECT_EQ(pods_on("m5.4xlarge", "eks.amazonaws.com/nodegroup: g"), "110");
  EXPECT_EQ(pods_on("m5.16xlarge", "eks.amazonaws.com/nodegroup: g"), "250");
  EXPECT_EQ(pods_on("m5.large", "eks.amazonaws.com/nodegroup: g"), "29");
}

TEST(NodeTemplate, LiveNodesTellTheZoneOfAFailureDomain) {
  const std::string group = replaced(provided_group(""), "zones: [a]", "zones: [deployment-zone-1]");
  EXPECT_EQ(next_node(group + typed_member("a1", "vm", "cpu: 3, memory: 14Gi")).zone(), "a");
}

}  // namespace
}  // namespace kubestow::test
