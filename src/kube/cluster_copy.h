#pragma once

#include <string>
#include <vector>

#include "kube/api_client.h"
#include "kube/dry_run.h"
#include "manifest/loader.h"
#include "manifest/workload_kinds.h"

namespace kubestow::kube {

// The file name in the Source of an object that was read from a cluster.
inline constexpr const char* kClusterSource = "<cluster>";

// Builds the text of a Snapshot document from a live cluster: the trimmed objects, and a warning (a "gap")
// for whatever could not be read.
class ClusterCopy {
 public:
  enum class Format : std::uint8_t { json, yaml };
  explicit ClusterCopy(Format format) : format_(format) {}

  // Lists every kind that affects placement. A kind that may not be listed across the cluster is listed in
  // `own_namespace` if possible. `on_progress` gets the fraction done. Throws RemoteError if a request fails,
  // or if neither pods, nodes nor workloads may be listed.
  void read(ApiClient& client, const manifest::WorkloadKinds& custom_kinds, const std::string& own_namespace,
            const std::function<void(double)>& on_progress);
  // Makes read() add a DryRun object after each built-in workload that can have pods. `runner` must outlive
  // it.
  void ask_server(DryRunner& runner) { dry_runner_ = &runner; }
  // Asks the server about a workload, and adds its answer or a gap. ask_server() must have been called.
  void add_dry_run(const std::string& kind, const std::string& ns, const Json& workload);
  // Appends the object as it is, without trimming or checking it.
  void add(const Json& object);

  [[nodiscard]] const std::vector<std::string>& gaps() const { return gaps_; }
  void set_version(std::string version) { version_ = std::move(version); }
  void add_gap(std::string gap);
  // Returns the DaemonSets added so far, each as "namespace/name".
  [[nodiscard]] const std::vector<std::string>& daemon_sets() const { return daemon_sets_; }
  // Returns the whole Snapshot document, which a Loader can read.
  [[nodiscard]] std::string text() const;

 private:
  void add_if_readable(const Json& object, manifest::Loader& validator);

  Format format_;
  DryRunner* dry_runner_ = nullptr;
  std::size_t objects_tried_ = 0;
  std::string items_;
  std::string version_;  // the API server's, or empty
  std::vector<std::string> gaps_;
  std::vector<std::string> daemon_sets_;
};

// Returns the API server's version, such as "1.33.5", or an empty string if it does not say.
std::string server_version(ApiClient& client);

}  // namespace kubestow::kube
