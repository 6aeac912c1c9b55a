#pragma once

#include <map>
#include <string>

#include "manifest/loader.h"
#include "manifest/object_json.h"
#include "workload/assumed_cluster.h"

namespace kubestow::advise {

// Edited workloads and budgets, by Kind/namespace/name.
using EditedObjects = std::map<std::string, Json>;

// The input, and what it would be with some of its objects edited.
class EditedInput {
 public:
  // `written` is what the loader, made for a review, has finished with.
  EditedInput(const manifest::Loader& loader, Snapshot written, workload::AssumedClusterOptions assumed);

  [[nodiscard]] const Snapshot& original() const { return original_; }
  // As its file has it; null if it is not there under that name.
  const Json* object(const std::string& name);
  [[nodiscard]] Source source_of(const std::string& name) const;
  [[nodiscard]] bool has_pods(const std::string& workload) const;

  enum class Moment : std::uint8_t {
    as_checked,  // as `check` will see the files
    applying,    // the subject's earlier template is deployed, even if the input has none of its pods
    afterwards,  // nothing is left of the subject's earlier template
  };
  // Throws InputError if an edit makes its object unreadable.
  [[nodiscard]] Snapshot snapshot(const EditedObjects& objects, const std::string& pod_template = "",
                                  Moment moment = Moment::as_checked) const;

 private:
  void substitute(Snapshot& snapshot, const std::string& name, const Json& object,
                  bool keeps_earlier_template) const;
  void forget_past(Snapshot& snapshot, const std::string& workload) const;

  const manifest::Loader& loader_;
  Snapshot written_;
  workload::AssumedClusterOptions assumed_;
  Snapshot original_;
  std::map<std::string, std::map<std::string, Json>> objects_by_file_;
};

}  // namespace kubestow::advise
