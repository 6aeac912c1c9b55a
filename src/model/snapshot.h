#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/karpenter.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/policies.h"
#include "model/profile.h"
#include "model/storage.h"
#include "model/version.h"
#include "model/workload.h"

namespace kubestow::inline model {

// What the input changes about the cluster that it was taken from, by giving an object twice or by adding one
// to a dump. The cluster's reports of failures are not believed once their cause may have been changed.
struct Overlays {
  // The admission policies: "ResourceQuota/NAMESPACE", "LimitRange/NAMESPACE", "Namespace/NAME",
  // "PriorityClass", "RuntimeClass" or "webhook".
  std::set<std::string> admission;
  bool scheduling = false;  // nodes, pods or storage
  bool node_groups = false;
};

// A node that --replace-nodes has taken out of the input, with the pods that had to leave it.
struct RetiredNode {
  std::shared_ptr<const Node> node;
  std::vector<PodPtr> pods;
};

// A finding that the user has accepted, with --ignore or --baseline.
struct AcceptedFinding {
  std::string code;
  std::string object;               // Kind/namespace/name; empty for every object
  std::optional<std::string> rule;  // unset for every rule
  std::string severity = "error";   // the highest that is accepted
};

// All the objects of the input that affect placement.
struct Snapshot {
  std::vector<std::shared_ptr<Node>> nodes;  // sorted by name
  std::vector<std::shared_ptr<Pod>> pods;
  std::map<std::string, Labels> namespace_labels;
  std::vector<Workload> workloads;
  std::vector<DaemonTemplate> daemons;
  std::vector<OwnerLink> owner_links;
  std::vector<Service> services;
  std::vector<Hpa> hpas;
  std::vector<DisruptionBudget> budgets;
  std::vector<Quota> quotas;
  std::vector<PriorityClass> priority_classes;
  std::vector<RuntimeClass> runtime_classes;
  std::vector<LimitRange> limit_ranges;
  std::map<std::string, Labels> namespace_node_selectors;
  std::set<std::string> terminating_namespaces;
  std::vector<VerticalAutoscaler> vertical_autoscalers;
  std::vector<WebhookConfiguration> webhook_configurations;
  AdmissionPlugins admission_plugins;
  std::vector<FailureEvent> failure_events;
  Overlays overlays;
  Storage storage;
  Devices devices;
  KubernetesVersion version;
  VersionSource version_source = VersionSource::assumed;
  std::vector<NodeGroup> groups;  // sorted by name
  // By group, the instance type that --replace-nodes gives to its new nodes.
  std::map<std::string, std::string> new_instance_types;
  std::vector<RetiredNode> retired_nodes;
  std::vector<NodePool> node_pools;
  std::vector<NodeClass> node_classes;
  std::vector<NodeClaim> node_claims;
  std::vector<ReportedGroup> reported_groups;
  std::vector<DeclaredPrice> prices;
  std::vector<Subnet> subnets;
  std::vector<PodSubnetConfig> pod_subnet_configs;
  std::vector<NetworkPlugin> network_plugins;
  std::vector<AddressFailure> address_failures;

  std::vector<Profile> profiles = {Profile{}};
  // The finding codes that each object's annotation silences, by Kind/namespace/name.
  std::map<std::string, std::vector<std::string>> silenced_codes;
  std::vector<AcceptedFinding> accepted_findings;
  // The workloads that could not be read, with harmless values in place of their faults. Only `check` looks
  // at them, for further faults.
  std::vector<Workload> rejected_workloads;
  Warnings warnings;

  // Whether workload::assume_cluster() made the nodes, because the input had no Node or node group.
  [[nodiscard]] bool has_assumed_nodes() const { return storage.provisions_any_claim; }
  [[nodiscard]] Labels labels_of_namespace(const std::string& ns) const {
    const auto found = namespace_labels.find(ns);
    Labels labels = found != namespace_labels.end() ? found->second : Labels{};
    labels.set(label::kNamespaceName, ns);
    return labels;
  }
  // Takes the version unless there is better evidence for another. Of equally good evidence, the newest
  // counts.
  void note_version(KubernetesVersion seen, VersionSource source) {
    if (std::tie(source, seen) > std::tie(version_source, version))
      std::tie(version_source, version) = std::pair(source, seen);
  }
  // Returns the ResourceClaim that this entry of the pod names, or that was made for it. It is null if there
  // is none.
  [[nodiscard]] const std::pair<const std::string, DeviceClaim>* device_claim_of(
      const Pod& pod, const DeviceClaimUse& use) const;
  // Returns what the entry asks for, from its claim or else its template. It is null if the input has
  // neither.
  [[nodiscard]] const DeviceClaimSpec* device_spec_of(const Pod& pod, const DeviceClaimUse& use) const;
  // Returns null if the input has no NodePool of this name.
  [[nodiscard]] const NodePool* find_node_pool(std::string_view name) const;
  // Returns the latest time that a node or pod records, which stands for the time at which the input was
  // taken. The result is in Unix seconds, and is 0 if there is none.
  [[nodiscard]] std::int64_t latest_time() const;
  // Returns the profile that schedules pods with this spec, or null if no profile describes their scheduler.
  // kubestow's own scheduler and those of GKE have built-in profiles.
  [[nodiscard]] const Profile* profile_for(const PodSpec& spec) const;
};

}  // namespace kubestow::inline model
