#include "model/quantity.h"

#include <gtest/gtest.h>

#include <limits>

namespace kubestow {
namespace {

TEST(Quantity, ReadsEverySpelling) {
  const std::vector<std::pair<const char*, std::int64_t>> thousandths = {
      {"0", 0},
      {"2", 2000},
      {"+2", 2000},
      {"2.", 2000},
      {".5", 500},
      {"250m", 250},
      {"0.3333", 334},
      {"1n", 1},
      {"1500u", 2},
      {"1k", 1'000'000},
      {"1Ki", 1'024'000},
      {"1.5Mi", 1'572'864'000},
      {"129e6", 129'000'000'000},
      {"1E3", 1'000'000},
      {"1e-3", 1},
      {"1e-900", 1},
      {"0e999", 0},
      {"-1", -1000},
      {" 1 ", 1000},
      {"1.0000000000000000000000001", 1001}};
  for (const auto& [text, expected] : thousandths)
    EXPECT_EQ(Quantity::parse(text), Quantity::thousandths(expected)) << text;
  EXPECT_EQ(Quantity::parse("1" + std::string(1500, '0') + "e-1500"), Quantity::units(1));
}

TEST(Quantity, RefusesWhatKubernetesRefuses) {
  for (const char* text :
       {"", "m", "1K", "1gi", "1GB", "1 Gi", "1,5", "1.2.3", "1e", "1e1.5", "0x10", "1mi", "6e\r5"}) {
    EXPECT_EQ(Quantity::parse(text), std::nullopt) << text;
  }
}

TEST(Quantity, SaturatesInsteadOfOverflowing) {
  for (const char* text : {"8Ei", "99999999999999999999999999Ei", "1e999", "10E"}) {
    EXPECT_EQ(Quantity::parse(text), Quantity::units(std::numeric_limits<std::int64_t>::max())) << text;
  }
}

TEST(Quantity, RoundsUpForTheScheduler) {
  EXPECT_EQ(scheduler_amount("memory", Quantity::thousandths(500)), 1);
  EXPECT_EQ(scheduler_amount("cpu", Quantity::thousandths(500)), 500);
}

}  // namespace
}  // namespace kubestow
