#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kube/api_client.h"
#include "model/snapshot.h"

namespace kubestow::cloud {

// The file name that sources have for what a provider has described.
inline constexpr const char* kProviderSource = "<provider>";

struct Instance {
  std::string id;
  std::string provider_id;  // as its Node will state it; empty until it is known
  std::string node_name;    // if the provider knows it
  std::string zone;
  bool is_leaving = false;
  bool is_protected = false;  // from scale-down
  std::string failure;        // why it will never start
};

struct CloudGroup {
  std::string name;
  int min_size = 0;
  int max_size = 0;
  int desired = 0;
  std::vector<Instance> instances;
  Json spec = Json::object();  // the rest of a NodeGroup's; null if the cluster has that object
  Json estimated_allocatable = Json::object();
  std::map<std::string, std::string> options;  // such as scaledownunneededtime, which override flags
  bool mixes_types = false;
  bool picks_zone = true;
};

struct Inventory {
  std::vector<CloudGroup> groups;
  std::vector<Json> subnets;
  std::vector<std::string> warnings;

  // Subnets and NodeGroups. `daemon_sets`, as namespace/name, tell whether pods draw on the subnets at all.
  [[nodiscard]] std::vector<Json> objects(const std::vector<std::string>& daemon_sets) const;
};

// The provider has understood a change and will not make it.
class Refused : public kube::RemoteError {
 public:
  using kube::RemoteError::RemoteError;
};

// What a provider's requests are bound by.
struct WriteDeadline {
  std::function<Duration()> time_allowed;  // for a write that begins now
  std::stop_token stop;
};

// Node groups that can be resized. For one thread. Each method throws RemoteError.
class Provider {
 public:
  virtual ~Provider() = default;

  virtual Inventory describe() = 0;
  // `wanted` are the further nodes as they were planned, for a provider that can follow that.
  virtual void resize(const CloudGroup& group, int size,
                      const std::vector<std::shared_ptr<const Node>>& wanted) = 0;
  // This very instance, and the group shrinks by one.
  virtual void terminate(const CloudGroup& group, const Instance& instance) = 0;
  // Undoes what a terminate() that was cut short has left on an instance that stays.
  virtual void spare(const CloudGroup& /*group*/, const Instance& /*instance*/) {}
  // Why a launch has failed since then, in Unix seconds; empty if none has.
  virtual std::string launch_failure(const CloudGroup& /*group*/, std::int64_t /*since*/) { return ""; }
};

struct ProviderSettings {
  std::string name;                    // aws, cluster-api or simulated
  std::vector<std::string> discovery;  // as Cluster Autoscaler's --node-group-auto-discovery
  std::vector<std::string> listed;     // as its --nodes
  std::string management_kubeconfig;   // as its --cloud-config
};

struct ProviderContext {
  const ProviderSettings& settings;
  kube::ApiClient& cluster;
  WriteDeadline deadline;
  std::function<Snapshot()> declared;  // the NodeGroups and Subnets of the cluster and the files
};

// These send nothing yet. They throw InputError for settings that cannot work.
std::unique_ptr<Provider> make_provider(const ProviderContext& context);
#define PROVIDER(name, make) std::unique_ptr<Provider> make(const ProviderContext& context);
#include "cloud/providers.def"

std::vector<std::string> provider_names();

// For the providers.
// The "key=value" or "key" parts of a discovery spec that begins with `prefix`. Throws InputError.
std::vector<std::pair<std::string, std::string>> discovery_terms(const std::string& spec,
                                                                 const std::string& prefix);
// From "value:Effect"; null if it is not that.
Json taint_object(const std::string& key, const std::string& value_and_effect);
Json resources_object(const ResourceList& resources);
// Throws Refused or RemoteError unless it succeeds.
void write_or_throw(kube::ApiClient& client, const WriteDeadline& deadline, kube::ApiCall call);

}  // namespace kubestow::cloud
