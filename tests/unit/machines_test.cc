#include <gmock/gmock.h>

#include "embedded/karpenter_allocatable.h"
#include "machines/karpenter_types.h"
#include "machines/node_sizes.h"
#include "machines/prices.h"
#include "machines/table.h"
#include "model/cron.h"

namespace kubestow::test {
namespace {

machines::InstanceType type_named(const std::string& name) {
  return machines::sized_instance_type(name).value();
}

// Millicores, whole MiB and pods.
std::array<std::int64_t, 3> figures_of(const machines::NodeSize& size) {
  return {size.allocatable.value_or("cpu").in_thousandths(),
          size.allocatable.value_or("memory").in_units() / kMebibyte,
          size.allocatable.value_or("pods").in_units()};
}

TEST(NodeSizes, EqualWhatKarpenterPublishesForEveryType) {
  std::size_t types = 0;
  machines::read_table(embedded::karpenter_allocatable, [&](const machines::TableRow& row) {
    const ResourceList allocatable = machines::eks_node_size(type_named(row.text("name"))).allocatable;
    for (const char* resource : {"cpu", "memory", "pods", "ephemeral-storage"})
      EXPECT_EQ(allocatable.value_or(resource), Quantity::parse(row.text(resource)))
          << row.text("name") << " " << resource;
    ++types;
  });
  EXPECT_GE(types, 1363U);
  EXPECT_EQ(types, machines::karpenter_types(NodeClassProvider::aws).types.size());
}

TEST(NodeSizes, FollowTheKubeletSettingsOfANodeClass) {
  const auto m5 = [](const std::string& family, const KubeletSettings& kubelet) {
    return machines::eks_node_size(type_named("m5.large"), {.image_family = family, .kubelet = kubelet});
  };
  using testing::ElementsAre;
  EXPECT_THAT(figures_of(m5("al2023", {.max_pods = 110})), ElementsAre(1930, 6903, 110));
  EXPECT_THAT(figures_of(m5("bottlerocket", {.max_pods = 110})), ElementsAre(1930, 6012, 110));
  EXPECT_THAT(figures_of(m5("al2023", {.pods_per_core = 8})), ElementsAre(1930, 6903, 16));
  EXPECT_THAT(figures_of(m5("bottlerocket", {.pods_per_core = 8})), ElementsAre(1930, 6903, 29));
  const machines::NodeSize tuned =
      m5("al2023",
         {.kube_reserved = {{"cpu", Quantity::thousandths(200)}, {"memory", Quantity::units(kGibibyte)}},
          .system_reserved = {{"memory", Quantity::units(100 * kMebibyte)}},
          .eviction_hard = {{"memory.available", {.percent = 5}}}});
  EXPECT_EQ(tuned.allocatable.value_or("cpu"), Quantity::thousandths(1800));
  EXPECT_EQ(tuned.allocatable.value_or("memory"), Quantity::units(6'369'207'910));
  EXPECT_EQ(figures_of(machines::eks_node_size(type_named("m5.4xlarge"),
                                               {.provider = NodeClassProvider::eks_auto_mode}))[2],
            110);
  EXPECT_EQ(machines::eks_node_size(type_named("m5d.large"), {.uses_local_disks = true})
                .capacity.value_or("ephemeral-storage"),
            Quantity::parse("75G"));
}

TEST(NodeSizes, OnGkeAreAtMostALittleBelowThoseOfRealNodes) {
  const std::vector<std::tuple<std::string, int, int>> real = {{"e2-medium", 940, 2800},
                                                               {"e2-standard-2", 1930, 6026},
                                                               {"e2-standard-4", 3920, 13273},
                                                               {"n2-standard-8", 7910, 28393},
                                                               {"n2-standard-16", 15890, 58633}};
  for (const auto& [name, millicores, mebibytes] : real) {
    const auto figures = figures_of(machines::gke_node_size(type_named(name), 110));
    EXPECT_EQ(figures[0], millicores) << name;
    EXPECT_THAT(mebibytes - figures[1], testing::AllOf(testing::Ge(0), testing::Le(15))) << name;
  }
  EXPECT_EQ(figures_of(machines::gke_node_size(type_named("n2-standard-8"), 256))[0], 7510);
}

TEST(NodeSizes, OnAksDependOnThePodLimit) {
  const machines::InstanceType d4 = type_named("Standard_D4s_v5");
  using testing::ElementsAre;
  EXPECT_THAT(figures_of(machines::aks_node_size(d4, 30)), ElementsAre(3860, 15155 - 650 - 100, 30));
  EXPECT_THAT(figures_of(machines::aks_node_size(d4, 250)), ElementsAre(3860, 15155 - 4096 - 100, 250));
  EXPECT_THAT(figures_of(machines::azure_karpenter_node_size(d4, {}, 250)), ElementsAre(3860, 11743, 250));
}

TEST(InstanceTypes, KnowCustomAndConstrainedSizesAndAttachLimits) {
  EXPECT_EQ(type_named("n2-custom-6-12288-ext").memory_mib, 12288);
  EXPECT_EQ(type_named("e2-custom-medium-5120").vcpus, 2);
  EXPECT_EQ(type_named("Standard_E8-4s_v5").vcpus, 4);
  EXPECT_FALSE(machines::sized_instance_type("n2-custom-many-1"));
  const auto limit_of = [](const char* name) {
    return machines::attach_limits(type_named(name)).begin()->second;
  };
  EXPECT_THAT(
      (std::array{limit_of("e2-medium"), limit_of("n2-standard-4"), limit_of("c4-standard-4"),
                  limit_of("c4-standard-96"), limit_of("Standard_D2s_v5"), limit_of("Standard_D4s_v6")}),
      testing::ElementsAre(15, 127, 15, 127, 4, 12));
}

TEST(InstanceTypes, HaveKarpentersLabels) {
  const auto label_of = [](NodeClassProvider provider, const std::string& name, const std::string& key) {
    for (const machines::OfferedType& each : machines::karpenter_types(provider).types) {
      if (each.type->name == name) return each.labels.value_or(key, "absent");
    }
    return std::string("not offered");
  };
  using enum NodeClassProvider;
  EXPECT_EQ(label_of(aws, "c7i-flex.large", "karpenter.k8s.aws/instance-capability-flex"), "true");
  EXPECT_EQ(label_of(aws, "m5.metal", "karpenter.k8s.aws/instance-hypervisor"), "");
  EXPECT_EQ(label_of(aws, "m5.large", "karpenter.k8s.aws/instance-gpu-count"), "absent");
  EXPECT_EQ(label_of(aws, "g6f.large", "karpenter.k8s.aws/instance-gpu-count"), "0");
  EXPECT_EQ(label_of(eks_auto_mode, "im4gn.large", "eks.amazonaws.com/instance-category"), "im");
  EXPECT_EQ(label_of(azure, "Standard_D4pls_v6", "karpenter.azure.com/sku-series"), "Dpls_v6");
  EXPECT_EQ(label_of(azure, "Standard_D4pls_v6", "karpenter.azure.com/sku-gpu-count"), "0");
  EXPECT_EQ(label_of(azure, "Standard_NC24ads_A100_v4", "karpenter.azure.com/sku-gpu-name"), "A100");
  EXPECT_EQ(label_of(azure, "Standard_E8-4s_v5", "karpenter.azure.com/sku-name"), "not offered");
}

TEST(Prices, AreDeclaredOrListedOrFollowTheSize) {
  const ResourceList size = {{"cpu", Quantity::units(4)}, {"memory", Quantity::units(16 * kGibibyte)}};
  const std::vector<DeclaredPrice> declared = {{"m5.large", "spot", "a", 0.01},
                                               {"m5.large", "spot", "", 0.02}};
  const auto price = [&](const std::string& type, std::string_view capacity_type,
                         const std::string& zone = "a") {
    const machines::Price found = machines::price_of({type, capacity_type, zone, size}, declared);
    return std::pair(std::llround(found.hourly * 1e6), found.basis);
  };
  EXPECT_EQ(price("m5.large", kSpot), std::pair(10'000LL, machines::PriceBasis::declared));
  EXPECT_EQ(price("m5.large", kSpot, "b").first, 20'000);
  EXPECT_EQ(price("m5.large", kOnDemand), std::pair(96'000LL, machines::PriceBasis::list));
  EXPECT_LT(price("m5.xlarge", kSpot).first, price("m5.xlarge", kOnDemand).first * 3 / 4);
  EXPECT_EQ(price("e2-medium", kSpot).first, 20'106);
  EXPECT_EQ(price("Standard_D4s_v5", kOnDemand).first, 192'000);
  EXPECT_EQ(price("cx41", kOnDemand), std::pair(196'000LL, machines::PriceBasis::size));
  EXPECT_EQ(price("", kOnDemand), std::pair(1'000'000LL, machines::PriceBasis::none));
}

TEST(CronSchedules, AreActiveForTheirDuration) {
  constexpr std::int64_t kHour = 3600;
  constexpr std::int64_t kMonday = 1'767'571'200;  // 2026-01-05T00:00:00Z
  const auto is_active = [](const std::string& text, std::int64_t hours, std::int64_t now) {
    return CronSchedule::parse(text).value().has_fired_within(hours * kHour, now);
  };
  EXPECT_TRUE(is_active("0 9 * * MON-fri", 8, kMonday + 9 * kHour));
  EXPECT_FALSE(is_active("0 9 * * mon-fri", 8, kMonday + 17 * kHour));
  EXPECT_FALSE(is_active("0 9 * * mon-fri", 8, kMonday - 12 * kHour));
  EXPECT_TRUE(is_active("0 0 * * sat", 49, kMonday));
  EXPECT_TRUE(is_active("0 */6 20 * 1", 1, kMonday + 12 * kHour));
  EXPECT_TRUE(is_active("@daily", 24, kMonday - 1));
  EXPECT_FALSE(is_active("0 0 30 feb *", 1'000'000, kMonday));
  for (const char* text : {"", "0 9 * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "@often"})
    EXPECT_FALSE(CronSchedule::parse(text)) << text;
}

}  // namespace
}  // namespace kubestow::test
