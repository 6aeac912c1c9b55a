#include "advise/json_edits.h"

namespace kubestow::advise {
namespace {

using Pointer = Json::json_pointer;

void find_holders(const Json& value, const Pointer& here, const std::string& key, const std::string& parent,
                  const std::string& field, std::vector<Pointer>& found) {
  if (value.is_object() && key == parent && value.contains(field)) found.push_back(here);
  if (!value.is_structured()) return;
  for (const auto& child : value.items())
    find_holders(child.value(), here / child.key(), value.is_array() ? "" : child.key(), parent, field,
                 found);
}

// Returns the pointers of the maps that contain `field` and whose own key is `parent`.
std::vector<Pointer> holders_of(const Json& root, const std::string& parent, const std::string& field) {
  std::vector<Pointer> found;
  find_holders(root, Pointer(), "", parent, field, found);
  return found;
}

}  // namespace

Json spread_constraint(const std::string& revision_label, std::string_view key, bool hard,
                       const Json& selector) {
  Json constraint = {{"maxSkew", 1},
                     {"topologyKey", key},
                     {"whenUnsatisfiable", hard ? "DoNotSchedule" : "ScheduleAnyway"},
                     {"labelSelector", selector}};
  if (!revision_label.empty()) constraint["matchLabelKeys"] = Json::array({revision_label});
  return constraint;
}

void put_constraint(Json& spec, const Json& constraint) {
  Json& list = spec["topologySpreadConstraints"];
  if (!list.is_array()) list = Json::array();
  Json kept = Json::array();
  bool placed = false;
  for (Json& each : list) {
    if (each["topologyKey"] != constraint["topologyKey"]) {
      kept.push_back(each);
    } else if (!std::exchange(placed, true)) {
      kept.push_back(constraint);
    }
  }
  if (!placed) kept.push_back(constraint);
  list = std::move(kept);
}

void erase_and_prune(Json& root, Pointer pointer) {
  if (!root.contains(pointer)) return;
  do {
    Json& parent = root[pointer.parent_pointer()];
    if (parent.is_array()) {
      parent.erase(std::stoul(pointer.back()));
    } else {
      parent.erase(pointer.back());
    }
    pointer = pointer.parent_pointer();
  } while (!pointer.empty() && root[pointer].empty());
}

void rename_field(Json& root, const std::string& parent, const std::string& from, const std::string& to) {
  for (const Pointer& holder : holders_of(root, parent, from)) {
    if (!root.contains(holder) || root[holder].contains(to)) continue;
    Json value = root[holder][from];
    root[holder].erase(from);
    root[holder][to] = std::move(value);
  }
}

void move_field(Json& root, const std::string& parent, const std::string& field, const Pointer& destination) {
  const std::vector<Pointer> holders = holders_of(root, parent, field);
  if (holders.size() != 1 || root.contains(destination / field)) return;
  Json value = root[holders[0]][field];
  root[destination][field] = std::move(value);
  erase_and_prune(root, holders[0] / field);
}

}  // namespace kubestow::advise
