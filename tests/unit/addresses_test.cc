#include <gmock/gmock.h>

#include "network/address_ledger.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const capacity::PlanOptions kPack = {.pack = true};

std::string aws_node(const std::string& env = "") {
  return daemon_set("aws-node", "0", "hostNetwork: true, containers: [{name: aws-node, env: [" + env + "]}]");
}
std::string set(const std::string& name, const std::string& value) {
  return "{name: " + name + ", value: '" + value + "'}, ";
}

std::string subnet(const std::string& name, const std::string& zone, const std::string& cidr,
                   const std::string& available = "", const std::string& labels = "") {
  return object(
      "kubestow.dev/v1", "Subnet", "name: " + name + ", labels: {" + labels + "}",
      "spec: {zone: " + zone + ", cidr: " + cidr + "}, status: {availableAddresses: " + available + " }");
}

std::string ec2_node(const std::string& name, const std::string& type, const std::string& pods = "110",
                     const std::string& labels = "") {
  return node(name, "a",
              {.pods = pods,
               .labels = "node.kubernetes.io/instance-type: " + type + ", " + labels,
               .status = "addresses: [{type: InternalIP, address: 10.0.1.11}]"});
}

std::string ec2_group(const std::string& name, const std::string& subnets,
                      const std::string& type = "t3.medium") {
  return object("kubestow.dev/v1", "NodeGroup", "name: " + name,
                "spec: {subnets: [" + subnets + "], instanceType: " + type + "}");
}

int taken_from(const Planned& planned, const std::string& name) {
  for (const capacity::SubnetUse& use : planned.plan.subnets) {
    if (use.name == name) return use.available_before - use.available_after;
  }
  throw std::out_of_range(name);
}

TEST(Addresses, ANodeTakesItsWarmPoolToo) {
  struct Case {
    const char* type;
    std::string env;
    std::array<int, 6> taken;  // with 0, 1, 5, 6, 10 and 15 pods
  };
  const std::vector<Case> cases = {
      {"t3.medium", "", {6, 12, 12, 18, 18, 18}},
      {"t3.large", "", {12, 24, 24, 24, 24, 36}},
      {"m5.2xlarge", "", {15, 30, 30, 30, 30, 45}},
      {"m5.2xlarge", set("WARM_ENI_TARGET", "0"), {15, 15, 15, 15, 15, 30}},
      {"m5.2xlarge", set("MAX_ENI", "2"), {15, 30, 30, 30, 30, 30}},
      {"m5.2xlarge", set("WARM_IP_TARGET", "2"), {3, 4, 8, 9, 13, 19}},
      {"m5.2xlarge", set("WARM_IP_TARGET", "2") + set("MINIMUM_IP_TARGET", "10"), {11, 11, 11, 11, 13, 19}},
      {"m5.2xlarge", set("ENABLE_PREFIX_DELEGATION", "true"), {17, 33, 33, 33, 33, 33}},
      {"m5.2xlarge", set("ENABLE_IPv6", "true"), {1, 1, 1, 1, 1, 1}},
  };
  const std::array<int, 6> pods = {0, 1, 5, 6, 10, 15};
  for (const Case& each : cases) {
    for (std::size_t column = 0; column < pods.size(); ++column) {
      const Planned planned(aws_node(each.env) + subnet("s", "a", "10.0.1.0/24") + ec2_node("n1", each.type) +
                            deployment("web", pods[column], "1m"));
      EXPECT_EQ(251 - planned.plan.subnets.at(0).available_after, each.taken[column])
          << each.type << each.env << pods[column];
    }
  }
}

TEST(Addresses, EachModeSetsHowManyPodsANodeCanStart) {
  const auto started = [](const std::string& type, const std::string& env) {
    return Planned(aws_node(env) + ec2_node("n1", type) + deployment("web", 100, "1m"))
        .zones_of("web")
        .at("a");
  };
  EXPECT_EQ(started("t3.medium", ""), 15);
  EXPECT_EQ(started("t3.medium", set("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", "true")), 10);
  EXPECT_EQ(started("t3.medium", set("MINIMUM_IP_TARGET", "7")), 7);
  EXPECT_EQ(started("t3.medium", set("ENABLE_PREFIX_DELEGATION", "true")), 100);
  EXPECT_EQ(started("t2.medium", set("ENABLE_PREFIX_DELEGATION", "true")), 15);
  EXPECT_EQ(started("t3.micro", set("ENABLE_IPv6", "true")), 100);
  EXPECT_EQ(started("m5.large", set("ENABLE_POD_ENI", "true")), 18);
}

TEST(Addresses, TheSchedulerBindsPodsThatThenStarve) {
  const std::string input = aws_node() + ec2_node("n1", "t3.medium") + deployment("web", 20, "1m") +
                            deployment("host", 3, "1m", "hostNetwork: true");
  for (const capacity::PlanOptions& options : {capacity::PlanOptions{}, kPack}) {
    const Planned planned(input, options);
    EXPECT_THAT(planned.plan.pending, SizeIs(5));
    EXPECT_THAT(planned.blockers(), ElementsAre("addresses"));
    EXPECT_EQ(planned.message(), "");
    EXPECT_EQ(planned.cluster->pods_on(NodeId{}).size(), options.pack ? 19 : 24);
  }
}

TEST(Addresses, OnOtherNetworksThePodCidrIsTheLimit) {
  const Planned planned(node("n1", "a", {.spec = "podCIDRs: ['fd00::/64', 10.244.0.0/28]"}) +
                        deployment("web", 20, "1m"));
  EXPECT_THAT(planned.plan.pending, SizeIs(7));
}

TEST(Addresses, ANodeWithoutAddressesLeadsToMoreNodes) {
  const Planned planned(aws_node() + ec2_node("n1", "t3.medium", "110", "eks.amazonaws.com/nodegroup: g") +
                        deployment("web", 40, "10m"));
  EXPECT_THAT(planned.plan.pending, IsEmpty());
  EXPECT_THAT(planned.plan.new_nodes, SizeIs(2));
}

TEST(Addresses, ADrySubnetSendsNodesElsewhereOrNowhere) {
  const std::string base =
      aws_node() + subnet("dry", "a", "10.0.1.0/24", "3") + ec2_group("pool", "dry, other");
  const Planned elsewhere(base + subnet("other", "b", "10.0.2.0/24", "200") + deployment("web", 30, "10m"));
  EXPECT_EQ(elsewhere.new_nodes_by_zone(), (Counts{{"b", 2}}));
  EXPECT_EQ(taken_from(elsewhere, "other"), 36);
  // Nine more nodes of 18 addresses, and a tenth with one for itself and one for a pod.
  EXPECT_EQ(elsewhere.plan.subnets.at(1).more_pods, 9 * 15 + 1);

  const Planned nowhere(aws_node() + subnet("dry", "a", "10.0.1.0/24", "1") +
                        subnet("other", "b", "10.0.2.0/24", "0") + ec2_group("pool", "dry, other") +
                        deployment("web", 30, "10m"));
  EXPECT_THAT(nowhere.plan.new_nodes, IsEmpty());
  EXPECT_THAT(nowhere.blockers(), ElementsAre("addresses"));
}

TEST(Addresses, AGroupWithoutSubnetsIsHeldToThoseOfItsZones) {
  const Planned planned(
      subnet("a1", "a", "10.0.1.0/24") + subnet("b1", "b", "10.0.2.0/24", "0") +
      subnet("b2", "b", "10.0.3.0/24", "0") +
      object("kubestow.dev/v1", "NodeGroup", "name: g", "spec: {zones: [a, b], instanceType: t3.medium}") +
      deployment("web", 30, "10m"));
  EXPECT_EQ(planned.new_nodes_by_zone(), (Counts{{"a", 2}}));
}

TEST(Addresses, ANewInterfaceGetsItsWholeBatchOrNothing) {
  const auto started = [](const std::string& available) {
    return Planned(aws_node() + subnet("s", "a", "10.0.1.0/24", available) + ec2_node("n1", "m5.2xlarge") +
                   deployment("web", 50, "1m"))
        .zones_of("web")
        .at("a");
  };
  EXPECT_EQ(started("14"), 14);
  EXPECT_EQ(started("15"), 28);
}

TEST(Addresses, PodsAreChargedToTheSubnetThatIsNamedForThem) {
  const std::string cluster =
      subnet("nodes", "a", "10.0.1.0/24", "1") + ec2_group("pool", "nodes") + deployment("web", 6, "10m");
  const std::string custom =
      aws_node(set("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", "true") + set("ENI_CONFIG_LABEL_DEF", kZoneKey));
  const Planned configured(
      cluster + custom + subnet("pods", "a", "100.64.0.0/20") +
      object("crd.k8s.amazonaws.com/v1alpha1", "ENIConfig", "name: a", "spec: {subnet: pods}"));
  EXPECT_EQ(taken_from(configured, "nodes"), 1);
  EXPECT_EQ(taken_from(configured, "pods"), 12);
  EXPECT_THAT(Planned(cluster + custom).plan.warnings.messages(),
              Contains(HasSubstr("ENIConfig a is not in the input")));

  const Planned discovered(cluster + aws_node() +
                           subnet("pods", "a", "100.64.0.0/20", "", "kubernetes.io/role/cni: '1'") +
                           subnet("far", "b", "100.65.0.0/16", "", "kubernetes.io/role/cni: '1'"));
  EXPECT_THAT(discovered.plan.pending, IsEmpty());
  EXPECT_EQ(taken_from(discovered, "pods"), 12);
  EXPECT_EQ(taken_from(discovered, "far"), 0);
}

TEST(Addresses, ReadsDescribeSubnetsAndDoubtsItsPrefixes) {
  const Planned planned(
      R"({"Subnets": [{"SubnetId": "subnet-0a", "AvailabilityZone": "us-east-1a", "CidrBlock": "10.0.1.0/24",
 "AvailableIpAddressCount": 90, "VpcId": "vpc-1", "Tags": [{"Key": "Name", "Value": "private"}]}]}
)" + aws_node(set("ENABLE_PREFIX_DELEGATION", "true")) +
      ec2_group("pool", "private") + deployment("web", 40, "10m"));
  ASSERT_THAT(planned.plan.new_nodes, SizeIs(1));
  EXPECT_EQ(planned.plan.new_nodes[0].subnet, "subnet-0a");
  EXPECT_EQ(taken_from(planned, "subnet-0a"), 65);
  EXPECT_THAT(planned.plan.warnings.messages(), Contains(HasSubstr("do not prove that any /28 is free")));
}

TEST(Addresses, StarvedPodsAreKnownByTheirEvents) {
  const auto pending_with = [](const std::string& status, const std::string& count,
                               const std::string& available, const std::string& uid = "first") {
    return Planned(aws_node() + subnet("s", "a", "10.0.1.0/24", available) + ec2_node("n1", "t3.medium") +
                   pod("p", "1m", "nodeName: n1", "uid: " + uid, status) +
                   object("v1", "Event", "name: e",
                          "reason: FailedCreatePodSandBox, count: " + count +
                              ", involvedObject: {name: p, uid: first}, "
                              "message: 'add cmd: failed to assign an IP address to container'"))
        .plan.pending.size();
  };
  EXPECT_EQ(pending_with("phase: Pending", "12", "200"), 1);
  EXPECT_EQ(pending_with("phase: Pending", "1", "0"), 1);
  EXPECT_EQ(pending_with("phase: Pending", "1", "200"), 0);
  EXPECT_EQ(pending_with("phase: Pending, podIP: 10.0.1.9", "12", "0"), 0);
  EXPECT_EQ(pending_with("phase: Running", "12", "0"), 0);
  EXPECT_EQ(pending_with("phase: Pending", "12", "0", "second"), 0);
}

TEST(Addresses, OnePodsOwnFailureDoesNotCloseItsNode) {
  const auto beside = [](const std::string& spec, const std::string& metadata,
                         const std::string& others = "") {
    const Planned planned(aws_node() + subnet("s", "a", "10.0.1.0/24", "200") + ec2_node("n1", "m5.large") +
                          others +
                          pod("p", "1m", "nodeName: n1, " + spec, metadata,
                              "phase: Pending, startTime: '2026-01-01T00:00:00Z'") +
                          pod("next", "1m") +
                          object("v1", "Event", "name: e",
                                 "reason: FailedCreatePodSandBox, count: 9, involvedObject: {name: p}, "
                                 "message: 'add cmd: failed to assign an IP address to container'"));
    return planned.plan.pending.size();
  };
  const auto started = [](const std::string& year) {
    return pod("other", "1m", "nodeName: n1", "",
               "phase: Running, startTime: '" + year + "-01-01T00:00:00Z'");
  };
  EXPECT_EQ(beside("", ""), 2);
  EXPECT_EQ(beside("", "", started("2025")), 2);
  EXPECT_EQ(beside("", "", started("2027")), 1);
  EXPECT_EQ(beside("", "annotations: {k8s.amazonaws.com/nicConfig: multi-nic-attachment}"), 1);
  EXPECT_EQ(beside("containers: [{name: c, resources: {requests: {vpc.amazonaws.com/pod-eni: 1}}}]", ""), 1);
}

TEST(Addresses, TheVpcLimitsApplyOnlyWhereAwsNodeRuns) {
  const auto left_out = [](const std::string& labels) {
    return Planned(daemon_set("aws-node", "0",
                              "hostNetwork: true, nodeSelector: {io.cilium/aws-node-enabled: 'true'}") +
                   ec2_node("n1", "m5.large", "110", labels) + deployment("web", 100, "1m"))
        .plan.pending.size();
  };
  EXPECT_EQ(left_out(""), 0);
  EXPECT_EQ(left_out("io.cilium/aws-node-enabled: 'true'"), 73);
}

TEST(Addresses, AValueThatTheCniCannotParseLeavesItsDefault) {
  const Snapshot snapshot =
      load(aws_node(set("WARM_ENI_TARGET", "two") + set("ENABLE_PREFIX_DELEGATION", "tRUE")));
  EXPECT_EQ(network::cni_settings(snapshot.network_plugins.at(0)).warm_interfaces, 1);
  EXPECT_FALSE(network::cni_settings(snapshot.network_plugins.at(0)).prefix_delegation);
  EXPECT_THAT(snapshot.warnings.messages(),
              Contains(HasSubstr("WARM_ENI_TARGET of aws-node is not a whole number")));
}

TEST(Addresses, AnAnnotationOfTheUsersChoiceNamesTheEniConfig) {
  const auto with_key = [](const std::string& key) {
    return Planned(
        aws_node(set("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", "true") + set("ENI_CONFIG_ANNOTATION_DEF", key)) +
        subnet("s", "a", "10.0.1.0/24") + subnet("pods", "a", "100.64.0.0/20") +
        object("crd.k8s.amazonaws.com/v1alpha1", "ENIConfig", "name: mine", "spec: {subnet: pods}") +
        replaced(ec2_node("n1", "m5.large"), "name: n1", "annotations: {" + key + ": mine}, name: n1") +
        deployment("web", 10, "1m"));
  };
  EXPECT_GT(taken_from(with_key("example.com/eni-config"), "pods"), 0);
  EXPECT_THAT(with_key("example.com/net").snapshot.warnings.messages(),
              Contains(HasSubstr("the node annotation example.com/net is not read")));
}

TEST(Addresses, DiscoveryStaysWithinAVpc) {
  const auto taken_in = [](const std::string& vpc) {
    const std::string other = subnet("pods", "a", "100.64.0.0/20", "", "kubernetes.io/role/cni: '1'");
    return taken_from(
        Planned(aws_node() + replaced(subnet("s", "a", "10.0.1.0/24"), "zone:", "vpc: one, zone:") +
                replaced(other, "zone:", "vpc: " + vpc + ", zone:") + ec2_group("pool", "s") +
                deployment("web", 10, "1m")),
        "pods");
  };
  EXPECT_GT(taken_in("one"), 0);
  EXPECT_EQ(taken_in("two"), 0);
}

}  // namespace
}  // namespace kubestow::test
