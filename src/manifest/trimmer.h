#pragma once

#include <map>
#include <string>

#include "manifest/object_json.h"
#include "manifest/workload_kinds.h"

namespace kubestow::manifest {

// A tree of rules that says which fields of a value are kept. See data/kept-fields.yaml.
struct KeptFields {
  bool whole = false;  // whether everything below the value is kept
  // If this is set, a field for which it returns false is kept as a name with an empty value, so that the
  // warning about the unknown field is not lost.
  bool (*is_known)(std::string_view) = nullptr;
  bool (*is_kept)(std::string_view) = nullptr;  // If this is set, it selects further fields to keep whole.
  std::map<std::string, KeptFields, std::less<>> fields;
};

// Cuts an object down to the fields that placement depends on. The trimmed object gives the same answers as
// the original, and holds no secret.
class Trimmer {
 public:
  explicit Trimmer(const WorkloadKinds& custom_kinds);

  // Returns the trimmed object. The type is passed separately, since the items of an API server's list do not
  // state it. The kind must be in data/kept-fields.yaml or be one of the custom kinds.
  [[nodiscard]] Json trim(Value object, const std::string& api_version, const std::string& kind) const;

 private:
  KeptFields table_;                                                  // data/kept-fields.yaml, keyed by kind
  std::map<std::pair<std::string, std::string>, KeptFields> custom_;  // by group and kind
};

}  // namespace kubestow::manifest
