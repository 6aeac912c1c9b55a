#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kubestow::inline model {

// A behaviour that only some Kubernetes versions have. features.def describes each.
enum class Feature : std::uint8_t {
#define FEATURE(name, ...) name,
#include "model/features.def"
};

// A release of Kubernetes 1.x. The default is the version that is modelled when nothing shows another.
class KubernetesVersion {
 public:
  static constexpr int kOldestMinor = 30;
  static constexpr int kNewestMinor = 37;
  // Stands for the patch of a version that names none, which behaves as the latest of its minor version.
  static constexpr int kLatestPatch = 9999;

  explicit KubernetesVersion(int minor = 34, int patch = kLatestPatch);
  // Reads forms such as "1.33", "v1.33.5" and "v1.33.5-eks-113cf36". Returns nothing for any other text.
  static std::optional<KubernetesVersion> parse(std::string_view text);

  // A version outside the range that is modelled behaves as the nearest one in it.
  [[nodiscard]] bool has(Feature feature) const {
    return (features_ >> static_cast<unsigned>(feature) & 1U) != 0;
  }
  [[nodiscard]] bool is_modelled() const { return minor_ >= kOldestMinor && minor_ <= kNewestMinor; }
  [[nodiscard]] std::string text() const;

  auto operator<=>(const KubernetesVersion&) const = default;

 private:
  int minor_;
  int patch_;
  std::uint64_t features_ = 0;
};

// How the version of a snapshot is known, from the weakest evidence to the strongest.
enum class VersionSource : std::uint8_t { assumed, kubelet, server, flag };

}  // namespace kubestow::inline model
