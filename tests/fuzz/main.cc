// libFuzzer's entry. KUBESTOW_FUZZ names the target.

#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto kTarget = kubestow::fuzz::kTargets.at(std::getenv("KUBESTOW_FUZZ"));
  kTarget(std::string(bytes, bytes + size));
  return 0;
}
