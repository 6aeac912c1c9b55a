#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/value.h"
#include "model/workload.h"

namespace kubestow::manifest {

// How a custom resource turns into pods: one row of the table in docs/custom-resources.md. Strings
// may hold {placeholders}, which are paths into the resource.
struct WorkloadKind {
  // A label that is "true" when a list names any of `words`, or is absent.
  struct RoleLabel {
    std::string label;
    std::vector<std::string> words;
  };
  // Parts of a pod spec that the operator supplies.
  struct Addition {
    std::string unless_path;   // skipped if this is set...
    std::string unless_value;  // ...to this, or to anything if this is empty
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
};

class WorkloadKinds {
 public:
  // Starts with the kinds that ship with kubestow.
  WorkloadKinds();

  // Adds a WorkloadKind object, in place of an earlier one for the same group and kind.
  void add(Value object, Warnings& warnings);
  [[nodiscard]] const WorkloadKind* find(std::string_view group, std::string_view kind) const;
  [[nodiscard]] const std::vector<WorkloadKind>& all() const { return kinds_; }

 private:
  std::vector<WorkloadKind> kinds_;
};

}  // namespace kubestow::manifest
