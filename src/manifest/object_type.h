#pragma once

#include <string_view>

#include "manifest/value.h"

namespace kubestow::manifest {

// An object's API group and kind, as views of the constructor's arguments. The core group is empty.
struct ObjectType {
  std::string_view group;
  std::string_view kind;

  ObjectType(std::string_view api_version, std::string_view kind_name) : kind(kind_name) {
    if (const std::size_t slash = api_version.find('/'); slash != std::string_view::npos) {
      group = api_version.substr(0, slash);
    }
  }
  // Whether the group's name marks it as part of Kubernetes: it has no dot, or ends in ".k8s.io".
  [[nodiscard]] bool built_in() const {
    return group.find('.') == std::string_view::npos || group.ends_with(".k8s.io");
  }
};

// Whether the kind is in the table of built-in kinds that affect placement. Event, VolumeAttachment and
// CSIStorageCapacity are read too, but are not in the table.
bool is_read_kind(std::string_view kind);

// Whether the object is a Helm hook that only `helm test` creates, and that no cluster has stored.
bool is_test_hook(Value object);

// The next four checks throw InputError for mistakes that would make the loader skip an object silently.
// check_characters() requires ASCII letters, digits or the characters of `also_allowed`.
void check_characters(Value name, std::string_view also_allowed);
// Rejects a known kind in the wrong letter case or API group, and an unknown kind that has pod fields but
// cannot be a custom resource.
void check_spelling(Value object, const ObjectType& type);
// Rejects what an API server sends in place of objects: an error, a Table, or metadata alone.
void check_is_no_other_response(Value document, const ObjectType& type);
// Rejects a map with two `kind` keys, which is the sign of a missing `---`.
void check_is_one_object(Value object);

}  // namespace kubestow::manifest
