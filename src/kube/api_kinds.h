#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/api_client.h"
#include "manifest/workload_kinds.h"

namespace kubestow::kube {

// The part of the live scheduler's state that a change to an object of some kind affects. `controllers`
// supply the selectors for default spreading, and `scope` means Namespaces and Services. The scheduler does
// not use the kinds marked `none`, and no mode of `run` uses those marked `commands`.
enum class Affects : std::uint8_t {
  pods,
  nodes,
  controllers,
  scope,
  network,
  budgets,
  storage,
  none,
  commands
};

// A kind that is read from an API server, with what is needed to list and watch it.
struct ApiKind {
  std::string kind;
  std::string group;
  // For a custom resource, `version` and `plural` are empty until discover() fills them in.
  std::string version;
  std::string plural;
  bool namespaced = true;
  Affects affects = Affects::none;
  std::string impact_if_missing;  // for warnings: how the answers suffer if the kind cannot be listed
  std::string field_selector;
  std::string label_selector;
  // Whether `run` acts even if the kind may not be listed. Roles from an earlier release lack some kinds.
  bool is_optional = false;

  [[nodiscard]] std::string api_version() const { return group.empty() ? version : group + "/" + version; }
  [[nodiscard]] std::string full_name() const { return group.empty() ? kind : kind + "." + group; }
};

// Returns every kind that affects placement. Pods come before their workloads, as in `kubectl get all`.
std::vector<ApiKind> placement_kinds(const manifest::WorkloadKinds& custom_kinds);

// Fills in a custom resource's version, plural and scope from the discovery API. Returns nullopt if the
// resource is not installed. A kind that has a plural is returned as it is. Throws RemoteError.
std::optional<ApiKind> discover(ApiClient& client, ApiKind kind, const std::stop_token& stop);

}  // namespace kubestow::kube
