#pragma once

#include "manifest/object_json.h"
#include "model/labels.h"

namespace kubestow::advise {

// Returns a topology spread constraint with maxSkew 1. It counts each revision apart through matchLabelKeys,
// unless `revision_label` is empty.
Json spread_constraint(const std::string& revision_label, std::string_view key, bool hard,
                       const Json& selector);

// Adds the constraint to a pod spec, in place of any on the same topology key.
void put_constraint(Json& spec, const Json& constraint);

// Removes the value at `pointer`, if there is one, and then the lists and maps that this leaves empty.
void erase_and_prune(Json& root, Json::json_pointer pointer);

// These two look for the field in every map whose own key is `parent`; "" stands for the object itself and
// for items of lists. Neither overwrites an existing field. move_field() puts the field into the map at
// `destination`, and does nothing unless it finds the field exactly once.
void rename_field(Json& root, const std::string& parent, const std::string& from, const std::string& to);
void move_field(Json& root, const std::string& parent, const std::string& field,
                const Json::json_pointer& destination);

}  // namespace kubestow::advise
