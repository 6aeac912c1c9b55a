#pragma once

#include <string>
#include <vector>

#include "kube/api_client.h"
#include "manifest/loader.h"
#include "manifest/workload_kinds.h"

namespace kubestow::kube {

// The file name that sources have for what was read from a cluster.
inline constexpr const char* kClusterSource = "<cluster>";

// A snapshot in the making: trimmed objects, and what could not be read.
class ClusterCopy {
 public:
  enum class Format : std::uint8_t { json, yaml };
  explicit ClusterCopy(Format format) : format_(format) {}

  // Where a kind is forbidden in the cluster as a whole, it is read in `own_namespace`. Throws RemoteError.
  void read(ApiClient& client, const manifest::WorkloadKinds& custom_kinds, const std::string& own_namespace,
            const std::function<void(double)>& on_progress);
  void add(const Json& object);

  [[nodiscard]] const std::vector<std::string>& gaps() const { return gaps_; }
  void add_gap(std::string gap) { gaps_.push_back(std::move(gap)); }
  // As namespace/name.
  [[nodiscard]] const std::vector<std::string>& daemon_sets() const { return daemon_sets_; }
  [[nodiscard]] std::string text() const;

 private:
  void add_if_readable(const Json& object, manifest::Loader& trial);

  Format format_;
  std::size_t objects_tried_ = 0;
  std::string items_;
  std::vector<std::string> gaps_;
  std::vector<std::string> daemon_sets_;
};

}  // namespace kubestow::kube
