#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kube/api_client.h"
#include "model/snapshot.h"

namespace kubestow::cloud {

// The file name in the source locations of the objects that a provider has described.
inline constexpr const char* kProviderSource = "<provider>";

// One machine of a node group, which may not have registered as a Node yet.
struct Instance {
  std::string id;
  std::string provider_id;  // the spec.providerID of its Node; empty until it is known
  std::string node_name;    // empty unless the provider knows the Node's name
  std::string zone;
  bool is_leaving = false;    // whether the instance is being terminated
  bool is_protected = false;  // whether the instance must never be terminated
  std::string failure;        // why the instance will never start; empty if it has not failed
};

// A node group as its provider describes it, such as an Auto Scaling group or a MachineDeployment.
struct CloudGroup {
  std::string name;
  int min_size = 0;
  int max_size = 0;
  int desired = 0;
  std::vector<Instance> instances;
  // The spec of the equivalent NodeGroup object, without its sizes. It is null if that object already exists
  // in the cluster or in a file.
  Json spec = Json::object();
  // The resources of a new node, which are used while no live node shows them.
  Json estimated_allocatable = Json::object();
  SortedMap<int> estimated_volume_limits;  // likewise, by CSI driver
  // The group's overrides of autoscaling flags, by Cluster Autoscaler's names, such as scaledownunneededtime.
  std::map<std::string, std::string> options;
  bool mixes_types = false;  // whether a new node may be of any of several instance types
  bool picks_zone = true;    // whether the provider, and not kubestow, picks the zone of a new node
  // Whether the provider is replacing the group's instances, and may remove another than the one asked for.
  bool is_rolling_out = false;
  // Whether the flags single the group out as this cluster's, by its name or by that of the cluster.
  bool is_claimed = false;
};

// Everything that a provider reports at one moment.
struct Inventory {
  std::vector<CloudGroup> groups;
  std::vector<Json> subnets;  // Subnet objects
  std::vector<std::string> warnings;

  // The inventory as Subnet and NodeGroup objects. `daemon_sets` are the cluster's DaemonSets, as
  // namespace/name. If kube-system has some and none is aws-node, pods do not take their addresses from the
  // subnets, which are then left out.
  [[nodiscard]] std::vector<Json> objects(const std::vector<std::string>& daemon_sets) const;
};

// The error for a request that the provider has understood and will not carry out. After a plain RemoteError,
// a write may or may not have taken effect.
class Refused : public kube::RemoteError {
 public:
  using kube::RemoteError::RemoteError;
};

// The limits on a provider's requests, which keep a replica from writing after it has lost its Lease.
struct WriteDeadline {
  // Returns how long a write that begins now may take, or zero if none may begin. It may be left unset for a
  // provider that only reads.
  std::function<Duration()> time_allowed;
  std::stop_token stop;  // interrupts reads, but no write that has been sent
};

// The interface to node groups that can be resized, like Cluster Autoscaler's CloudProvider. It is not
// thread-safe. Each method can throw RemoteError.
class Provider {
 public:
  virtual ~Provider() = default;

  // Reads the current groups, instances and subnets. The other methods take their arguments from its result.
  virtual Inventory describe() = 0;
  // Reads only the subnets, in fewer requests than describe() if the provider can.
  virtual std::vector<Json> describe_subnets() { return describe().subnets; }
  // Sets the group's desired size. `wanted` are the additional nodes as they were planned, for a provider
  // that can create exactly those.
  virtual void resize(const CloudGroup& group, int size,
                      const std::vector<std::shared_ptr<const Node>>& wanted) = 0;
  // Terminates this particular instance, and lowers the group's desired size by one.
  virtual void terminate(const CloudGroup& group, const Instance& instance) = 0;
  // Undoes whatever an interrupted terminate() has left on an instance that is to stay.
  virtual void cancel_termination(const CloudGroup& /*group*/, const Instance& /*instance*/) {}
  // Why a launch in the group has failed at or after `since`, which is in Unix seconds. The result is empty
  // if none has, or the provider cannot tell.
  virtual std::string launch_failure(const CloudGroup& /*group*/, std::int64_t /*since*/) { return ""; }
};

// The flags that select and configure a provider.
struct ProviderSettings {
  std::string name;                    // aws, cluster-api or simulated
  std::vector<std::string> discovery;  // Cluster Autoscaler's --node-group-auto-discovery
  std::vector<std::string> listed;     // Cluster Autoscaler's --nodes
  std::string management_kubeconfig;   // Cluster Autoscaler's --cloud-config
  // Whether, without that file, the management cluster is the one that this pod runs in.
  bool is_managed_from_own_cluster = false;
};

// What a provider is constructed from. The referenced objects must outlive the provider.
struct ProviderContext {
  const ProviderSettings& settings;
  kube::ApiClient& cluster;
  WriteDeadline deadline;
  // Returns the NodeGroups and Subnets that the cluster and the files declare. Only the simulated provider
  // needs it.
  std::function<Snapshot()> declared;
};

// Makes the provider that the settings name, with its factory function from providers.def. No request is sent
// yet. Throws InputError for settings that cannot work.
std::unique_ptr<Provider> make_provider(const ProviderContext& context);
#define PROVIDER(name, make) std::unique_ptr<Provider> make(const ProviderContext& context);
#include "cloud/providers.def"

// The values that --provider accepts.
std::vector<std::string> provider_names();

// The remaining functions are shared by the implementations of Provider.
//
// Splits the comma-separated "key=value" or "key" terms that follow `prefix` in a discovery spec. Throws
// InputError if the spec does not begin with `prefix`.
std::vector<std::pair<std::string, std::string>> discovery_terms(const std::string& spec,
                                                                 const std::string& prefix);
// Makes a Kubernetes taint from a key and "value:Effect" or "Effect". Returns null if the key is empty or the
// effect is unknown.
Json taint_object(const std::string& key, const std::string& value_and_effect);
// Converts resources to a JSON object of quantity strings, as in a Node's status.
Json resources_object(const ResourceList& resources);
// Sends a write to a Kubernetes API server within the deadline. Throws Refused if the server rejects it as
// invalid or forbidden, Conflict if the object has changed, and RemoteError for any other failure.
void write_or_throw(kube::ApiClient& client, const WriteDeadline& deadline, kube::ApiCall call);
class Conflict : public kube::RemoteError {
 public:
  using kube::RemoteError::RemoteError;
};

}  // namespace kubestow::cloud
