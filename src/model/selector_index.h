#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <utility>
#include <vector>

#include "model/labels.h"

namespace kubestow::inline model {

// An index that finds the few selectors that could match a set of labels, without trying them all. Each
// selector is filed under one of its `In` requirements, or else under an `Exists` requirement. No match is
// missed, because matching labels must meet that requirement too. A selector that has neither kind is a
// candidate for all labels.
template <typename Id>
class SelectorIndex {
 public:
  void add(const Selector& selector, Id id) {
    const Requirement* rarest = nullptr;
    std::size_t fewest = 0;
    for (const Requirement& requirement : selector.requirements) {
      if (requirement.op != Operator::in) continue;
      const std::size_t filed = by_label_[requirement.key][requirement.values.front()].size();
      if (rarest == nullptr || filed < fewest) {
        rarest = &requirement;
        fewest = filed;
      }
    }
    if (rarest == nullptr) return file_by_key(selector).push_back(id);
    for (const std::string& value : rarest->values) {
      std::vector<Id>& ids = by_label_[rarest->key][value];
      if (ids.empty() || ids.back() != id) ids.push_back(id);
    }
  }

  // Calls `visit` once with the id of each candidate. The caller must still test whether the selector
  // matches.
  template <typename Visit>
  void for_each_candidate(const Labels& labels, Visit visit) const {
    for (const Id& id : unfiled_) visit(id);
    for (const auto& [key, value] : labels) {
      if (const auto ids = by_key_.empty() ? by_key_.end() : by_key_.find(key); ids != by_key_.end()) {
        for (const Id& id : ids->second) visit(id);
      }
      const auto by_value = by_label_.find(key);
      if (by_value == by_label_.end()) continue;
      const auto ids = by_value->second.find(value);
      if (ids == by_value->second.end()) continue;
      for (const Id& id : ids->second) visit(id);
    }
  }

 private:
  std::vector<Id>& file_by_key(const Selector& selector) {
    const std::string* rarest = nullptr;
    std::size_t fewest = 0;
    for (const Requirement& requirement : selector.requirements) {
      if (requirement.op != Operator::exists) continue;
      const std::size_t filed = by_key_[requirement.key].size();
      if (rarest == nullptr || filed < fewest) {
        rarest = &requirement.key;
        fewest = filed;
      }
    }
    return rarest != nullptr ? by_key_[*rarest] : unfiled_;
  }

  absl::flat_hash_map<std::string, std::vector<Id>> by_key_;
  absl::flat_hash_map<std::string, absl::flat_hash_map<std::string, std::vector<Id>>> by_label_;
  std::vector<Id> unfiled_;
};

}  // namespace kubestow::inline model
