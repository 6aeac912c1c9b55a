#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/value.h"
#include "model/workload.h"

namespace kubestow::manifest {

// A description of how a custom resource turns into pods. docs/custom-resources.md explains the fields. Those
// that end in `_path` are dotted paths into the resource. Names and label values may hold {placeholders},
// which are such paths too.
struct WorkloadKind {
  // A pod label that is "true" if the list at `roles_path` is absent or has one of `words`, and else "false".
  struct RoleLabel {
    std::string label;
    std::vector<std::string> words;
  };
  // Containers and pod affinity terms that the operator adds to the pod spec. The addition is skipped if the
  // value at `unless_path` equals `unless_value`, or, when `unless_value` is empty, if it is set at all.
  struct Addition {
    std::string unless_path;
    std::string unless_value;
    PodSpec spec;
  };

  std::string group;
  std::string kind;
  Controller controller = Controller::deployment;
  std::string for_each_path;
  std::string shards_path;
  std::string replicas_path;
  int default_replicas = 1;
  std::string rolling_update_path;
  bool parallel = false;
  std::string template_path;
  std::string pod_metadata_path;  // set when the pod's fields are embedded at template_path
  std::string selector_path;
  std::string pod_name;
  std::string revision_label;
  Labels selector_labels;
  Labels labels;
  std::string roles_path;
  std::vector<RoleLabel> role_labels;
  std::string main_container;
  std::string resources_path;
  std::string claims_path;
  std::string claim_name;
  std::optional<VolumeClaim> default_claim;
  std::vector<Addition> additions;
  // For a kind that ships with kubestow, what its operator does beyond this description. It may be null.
  void (*amend)(Value object, Workload& workload, Warnings& warnings) = nullptr;
};

// The registry of custom workload kinds, with at most one WorkloadKind for each API group and kind.
class WorkloadKinds {
 public:
  // Starts with the kinds that ship with kubestow.
  WorkloadKinds();

  // Adds a WorkloadKind object, in place of an earlier one for the same group and kind.
  void add(Value object, Warnings& warnings);
  // Returns null if the kind is not registered. The pointer is valid until the next add().
  [[nodiscard]] const WorkloadKind* find(std::string_view group, std::string_view kind) const;
  [[nodiscard]] const std::vector<WorkloadKind>& all() const { return kinds_; }

 private:
  std::vector<WorkloadKind> kinds_;
};

}  // namespace kubestow::manifest
