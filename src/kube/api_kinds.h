#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/api_client.h"
#include "manifest/workload_kinds.h"

namespace kubestow::kube {

// The part of the scheduler's state that a kind feeds.
enum class Affects : std::uint8_t { pods, nodes, controllers, scope, network, budgets, storage, none };

// A kind that is read from an API server.
struct ApiKind {
  std::string kind;
  std::string group;
  std::string version;  // empty, with the plural, for a custom resource: the server knows them
  std::string plural;
  bool namespaced = true;
  Affects affects = Affects::none;
  std::string weakens;  // what is lost without it
  std::string field_selector;
  std::string label_selector;

  [[nodiscard]] std::string api_version() const { return group.empty() ? version : group + "/" + version; }
  [[nodiscard]] std::string full_name() const { return group.empty() ? kind : kind + "." + group; }
};

// All that bear on placement. Pods come before their workloads, as in `kubectl get all`.
std::vector<ApiKind> placement_kinds(const manifest::WorkloadKinds& custom_kinds);

// Fills in a custom resource's version and plural; empty if it is not installed. Throws RemoteError.
std::optional<ApiKind> discover(ApiClient& client, ApiKind kind, const std::stop_token& stop);

}  // namespace kubestow::kube
