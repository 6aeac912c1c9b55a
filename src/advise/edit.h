#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "manifest/object_json.h"
#include "schedule/cluster.h"

namespace kubestow::advise {

// How much an edit changes, from the least to the most. `explain` lists its remedies in this order.
enum class EditScope : std::uint8_t {
  corrects_a_rule,
  adjusts_a_number,
  changes_the_cluster,
  loosens_a_rule,
  drops_a_rule
};

// One change that might cure a finding or let a stuck pod in. It has not been tried. `fix` tries edits on the
// objects in the user's files, and `explain` tries them on the specs of the stuck pods.
struct Edit {
  std::string object;  // The object to change, as Kind/namespace/name.
  std::string summary;
  // Changes the object's JSON. It changes nothing where the object has no place for the edit.
  std::function<void(Json&)> apply;
  std::string tradeoff;  // What the edit gives up by its nature, if anything.

  // The remaining fields are for `explain`.
  EditScope scope{};
  // The edit helps only once the workload's running pods have been replaced too.
  bool replaces_running_pods = false;
  // Takes the place of `apply` for a step that is no change to a workload, such as uncordoning a node. It
  // gets copies of the stuck pods.
  std::function<void(schedule::Cluster&, std::span<Pod>)> act;
};

// Where a pod spec is. The JSON pointer is empty if the spec is all of the JSON that the edit gets.
struct PodSpecLocation {
  std::string object;
  std::string pointer;
};

// An edit whose `change` gets the JSON of the pod spec.
Edit edit_pod_spec(const PodSpecLocation& where, std::string summary, std::function<void(Json&)> change,
                   std::string tradeoff = "");

// An edit whose `change` gets each item of a list in the pod spec. `list` is a JSON pointer below the spec.
Edit edit_each(const PodSpecLocation& where, const std::string& list, std::string summary,
               std::function<void(Json&)> change);

}  // namespace kubestow::advise
