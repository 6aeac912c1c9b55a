#include "model/version.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace kubestow::inline model {
namespace {

constexpr int kLatestPatch = KubernetesVersion::kLatestPatch;

// The releases from `first` to `last`, each as a minor version and a patch.
struct ReleaseRange {
  std::pair<int, int> first;
  std::pair<int, int> last;
};

ReleaseRange since(int minor, int patch = 0) {
  return {{minor, patch}, {KubernetesVersion::kNewestMinor, kLatestPatch}};
}
ReleaseRange between(int minor, int first_patch, int last_patch) {
  return {{minor, first_patch}, {minor, last_patch}};
}

}  // namespace

KubernetesVersion::KubernetesVersion(int minor, int patch) : minor_(minor), patch_(patch) {
  static const std::vector<std::vector<ReleaseRange>> kRanges = {
#define FEATURE(name, ...) {__VA_ARGS__},
#include "model/features.def"
  };
  const std::pair release =
      std::clamp(std::pair(minor, patch), std::pair(kOldestMinor, 0), std::pair(kNewestMinor, kLatestPatch));
  for (std::size_t feature = 0; feature < kRanges.size(); ++feature) {
    if (std::ranges::any_of(kRanges[feature], [&](const ReleaseRange& range) {
          return range.first <= release && release <= range.last;
        }))
      features_ |= std::uint64_t{1} << feature;
  }
}

std::optional<KubernetesVersion> KubernetesVersion::parse(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const std::vector<std::string> parts =
      absl::StrSplit(std::string(text.substr(0, text.find_first_of("-+"))), '.');
  int minor = 0;
  int patch = kLatestPatch;
  const bool is_valid = (parts.size() == 2 || (parts.size() == 3 && absl::SimpleAtoi(parts[2], &patch))) &&
                        parts[0] == "1" && absl::SimpleAtoi(parts[1], &minor);
  return is_valid ? std::optional(KubernetesVersion(minor, std::min(patch, kLatestPatch))) : std::nullopt;
}

std::string KubernetesVersion::text() const {
  return patch_ == kLatestPatch ? fmt::format("1.{}", minor_) : fmt::format("1.{}.{}", minor_, patch_);
}

}  // namespace kubestow::inline model
