#pragma once

#include <map>
#include <string>

#include "manifest/object_json.h"
#include "manifest/workload_kinds.h"

namespace kubestow::manifest {

// Which fields of a value are kept. See data/kept-fields.yaml.
struct KeptFields {
  bool whole = false;
  bool (*is_known)(std::string_view) = nullptr;  // if set, other fields keep their names
  std::map<std::string, KeptFields, std::less<>> fields;
};

// Cuts an object down to what placement reads. The result gives the same answers, and holds no secret.
class Trimmer {
 public:
  explicit Trimmer(const WorkloadKinds& custom_kinds);

  // The type is given apart, since the items of an API server's list do not state it.
  [[nodiscard]] Json trim(Value object, const std::string& api_version, const std::string& kind) const;

 private:
  KeptFields table_;
  std::map<std::pair<std::string, std::string>, KeptFields> custom_;  // by group and kind
};

}  // namespace kubestow::manifest
