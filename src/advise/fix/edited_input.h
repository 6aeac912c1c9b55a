#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <string>

#include "manifest/loader.h"
#include "manifest/object_json.h"
#include "workload/assumed_cluster.h"

namespace kubestow::advise {

// The JSON of edited workloads and PodDisruptionBudgets, by Kind/namespace/name.
using EditedObjects = std::map<std::string, Json>;

// The input of `fix`. It builds the snapshot that the input would give if some of its objects were edited.
class EditedInput {
 public:
  // `written` is the result of `loader`, before workload::prepare(). The loader must have Purpose::review, so
  // that it keeps the files' text, and must outlive this object.
  EditedInput(const manifest::Loader& loader, Snapshot written, workload::AssumedClusterOptions assumed);

  // Returns the input with only the workloads that `is_kept` accepts. Its nodes are still those of
  // original(), which must be assumed ones.
  EditedInput part(absl::FunctionRef<bool(const Workload&)> is_kept);

  // Returns the prepared snapshot without any edit.
  [[nodiscard]] const Snapshot& original() const { return original_; }
  // Returns the workload or budget with this Kind/namespace/name as its file has it, or null if the file has
  // no object of that name.
  const Json* object(const std::string& name);
  // Returns the file and line of a workload or budget. The result has no file for any other name.
  [[nodiscard]] Source source_of(const std::string& name) const;
  // Returns whether the input itself lists pods of the workload. Synthetic pods do not count.
  [[nodiscard]] bool has_pods(const std::string& workload) const;

  // The stage of an edited workload's rollout that a snapshot shows.
  enum class RolloutStage : std::uint8_t {
    as_checked,  // The input is as `check` will see the edited files.
    applying,    // The workload's earlier template is deployed, even if the input has none of its pods.
    afterwards,  // Nothing is left of the workload's earlier template.
  };
  // Returns a prepared snapshot with `objects` in place of the originals. `stage` applies to the workload
  // whose Kind/namespace/name is in `workload`. Throws InputError if an edit makes its object unreadable.
  [[nodiscard]] Snapshot snapshot(const EditedObjects& objects, const std::string& workload = "",
                                  RolloutStage stage = RolloutStage::as_checked) const;
  // Returns the object that has the workload's pod template, which is usually the workload itself.
  [[nodiscard]] std::string template_holder_of(const std::string& workload) const;

 private:
  // Replaces an object as `kubectl apply` would. With `keeps_earlier_template`, the unedited pod template
  // remains as the one that a rollout starts from.
  void substitute(Snapshot& snapshot, const std::string& name, const Json& object,
                  bool keeps_earlier_template) const;

  const manifest::Loader& loader_;
  Snapshot written_;
  workload::AssumedClusterOptions assumed_;
  Snapshot original_;
  std::map<std::string, std::map<std::string, Json>> objects_by_file_;
};

}  // namespace kubestow::advise
