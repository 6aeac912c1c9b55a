#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/pod.h"
#include "model/policies.h"
#include "model/profile.h"
#include "model/storage.h"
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
  std::vector<NodeGroup> groups;  // sorted by name
  std::vector<Subnet> subnets;
  std::vector<EniConfig> eni_configs;
  std::optional<CniSettings> cni;
  std::vector<AddressFailure> address_failures;

  std::vector<Profile> profiles = {Profile{}};
  // The finding codes that each object's annotation silences, by Kind/namespace/name.
  std::map<std::string, std::vector<std::string>> silenced_codes;
  Warnings warnings;

  // Whether workload::assume_cluster() made the nodes, because the input had no Node or NodeGroup.
  [[nodiscard]] bool has_assumed_nodes() const { return storage.provisions_any_claim; }
  [[nodiscard]] Labels labels_of_namespace(const std::string& ns) const {
    const auto found = namespace_labels.find(ns);
    Labels labels = found != namespace_labels.end() ? found->second : Labels{};
    labels.set(label::kNamespaceName, ns);
    return labels;
  }
  // Returns the profile that schedules pods with this spec, or null if no profile describes their scheduler.
  // kubestow's own scheduler has a built-in profile, which scores every node.
  [[nodiscard]] const Profile* profile_for(const PodSpec& spec) const {
    const std::string_view name = spec.scheduler_name.empty() ? kDefaultScheduler : spec.scheduler_name;
    for (const Profile& profile : profiles) {
      if (profile.scheduler_name == name) return &profile;
    }
    static const Profile kOwn = {.scheduler_name = std::string(kOwnScheduler),
                                 .percent_of_nodes_to_score = 100};
    return name == kOwnScheduler ? &kOwn : nullptr;
  }
};

}  // namespace kubestow::inline model
