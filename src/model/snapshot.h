#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/pod.h"
#include "model/profile.h"
#include "model/storage.h"
#include "model/workload.h"

namespace kubestow::inline model {

// The fields of a PriorityClass that admission copies into pods.
struct PriorityClass {
  std::string name;
  std::int32_t value = 0;
  bool global_default = false;
  bool may_preempt = true;
};

// The overhead and scheduling rules that a RuntimeClass adds to its pods at admission.
struct RuntimeClass {
  std::string name;
  ResourceList overhead;
  Labels node_selector;
  std::vector<Toleration> tolerations;
};

// The default requests and limits that a LimitRange gives to containers that leave a resource out.
struct LimitRange {
  std::string ns;
  ResourceList requests;
  ResourceList limits;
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
