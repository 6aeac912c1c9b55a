#pragma once

#include <string_view>

#include "manifest/value.h"

namespace kubestow::manifest {

struct ObjectType {
  std::string_view group;
  std::string_view kind;

  ObjectType(std::string_view api_version, std::string_view kind_name) : kind(kind_name) {
    if (const std::size_t slash = api_version.find('/'); slash != std::string_view::npos) {
      group = api_version.substr(0, slash);
    }
  }
  [[nodiscard]] bool built_in() const {
    return group.find('.') == std::string_view::npos || group.ends_with(".k8s.io");
  }
};

// Whether it is a built-in kind that bears on placement.
bool is_read_kind(std::string_view kind);

// These throw InputError for a slip that would hide an object.
void check_characters(Value name, std::string_view also_allowed);
void check_spelling(Value object, const ObjectType& type);
void check_is_one_object(Value object);

}  // namespace kubestow::manifest
