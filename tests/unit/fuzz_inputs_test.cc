#include <gtest/gtest.h>

#include <filesystem>

#include "fuzz/targets.h"
#include "manifest/files.h"

namespace kubestow::test {
namespace {

TEST(Fuzzing, EverySeedAndFindPassesItsTarget) {
  for (const auto& [name, target] : fuzz::kTargets) {
    for (const auto& file :
         std::filesystem::directory_iterator(std::filesystem::path(KUBESTOW_FUZZ_INPUTS) / name))
      EXPECT_NO_THROW(target(manifest::read_file(file.path()))) << file.path();
  }
}

}  // namespace
}  // namespace kubestow::test
