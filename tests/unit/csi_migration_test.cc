#include <gmock/gmock.h>

#include "support/scene.h"

namespace kubestow::test {
namespace {

using testing::HasSubstr;

std::string csi_node_of(const std::string& name, const std::string& migrated) {
  return object(
      "storage.k8s.io/v1", "CSINode",
      "name: " + name + ", annotations: {storage.alpha.kubernetes.io/migrated-plugins: '" + migrated + "'}",
      "spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 2}}]}");
}

std::string bound_disk(const std::string& name, const std::string& source, const std::string& labels = "") {
  return object("v1", "PersistentVolume", "name: " + name + ", labels: {" + labels + "}",
                "spec: {" + source + "}") +
         object("v1", "PersistentVolumeClaim",
                "name: " + name + ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}",
                "spec: {volumeName: " + name + "}");
}

std::string mounting(const std::string& claim) {
  return "volumes: [{name: d, persistentVolumeClaim: {claimName: " + claim + "}}]";
}

TEST(CsiMigration, InTreeDisksCountWithTheDriversOwn) {
  const std::string full =
      node("a1", "a") + csi_node_of("a1", "") +
      bound_disk("old", "awsElasticBlockStore: {volumeID: 'aws://us-east-1a/vol-1'}") +
      bound_disk("new", "csi: {driver: ebs.csi.aws.com, volumeHandle: vol-2}") +
      pod("a", "1m", "nodeName: a1, " + mounting("old")) +
      pod("b", "1m", "nodeName: a1, " + mounting("new")) +
      object("storage.k8s.io/v1", "StorageClass", "name: gp2",
             "provisioner: kubernetes.io/aws-ebs, volumeBindingMode: WaitForFirstConsumer") +
      object("v1", "PersistentVolumeClaim", "name: more", "spec: {storageClassName: gp2}");
  const auto inline_disk = [](const std::string& id) {
    return pod("p", "1m", "volumes: [{name: d, awsElasticBlockStore: {volumeID: " + id + "}}]");
  };
  EXPECT_THAT(Planned(full + pod("p", "1m", mounting("more"))).message(),
              HasSubstr("exceed max volume count"));
  EXPECT_THAT(Planned(full + inline_disk("vol-3")).message(), HasSubstr("exceed max volume count"));
  EXPECT_EQ(Planned(full + inline_disk("vol-1")).node_of("p"), "a1");
  EXPECT_EQ(Planned(replaced(full, "count: 2", "count: 3") + pod("p", "1m", mounting("more"))).node_of("p"),
            "a1");
}

TEST(CsiMigration, AMigratedNodeNeedsTheDriversZoneLabel) {
  const auto stuck = [](const std::string& migrated, const std::string& labels) {
    return Planned(
               node("a1", "a", {.labels = labels}) + csi_node_of("a1", migrated) +
               bound_disk("old", "awsElasticBlockStore: {volumeID: vol-1}", std::string(kZoneKey) + ": a") +
               pod("p", "1m", mounting("old")))
        .plan.pending.size();
  };
  EXPECT_EQ(stuck("", ""), 0);
  EXPECT_EQ(stuck("kubernetes.io/aws-ebs,kubernetes.io/gce-pd", ""), 1);
  EXPECT_EQ(stuck("kubernetes.io/aws-ebs", "topology.ebs.csi.aws.com/zone: a"), 0);
}

}  // namespace
}  // namespace kubestow::test
