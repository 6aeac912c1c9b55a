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

// One change, not yet tried, that might cure a finding or let a pending pod be scheduled. `fix` tries edits
// on the objects in the user's files, and `explain` tries them on the specs of the stuck pods.
struct Edit {
  std::string object;  // The object to change, as Kind/namespace/name.
  std::string summary;
  // Changes the object's JSON. It changes nothing where the object has no place for the edit.
  std::function<void(Json&)> apply;
  std::string tradeoff;  // What the user gives up by making the edit; empty if nothing.

  // The remaining fields are for `explain`.
  EditScope scope{};
  // True if the edit helps only once the workload's running pods have been replaced too.
  bool replaces_running_pods = false;
  // Takes the place of `apply` for a step that is no change to a workload, such as uncordoning a node. The
  // function gets the cluster and copies of the stuck pods, and may change both.
  std::function<void(schedule::Cluster&, std::span<Pod>)> apply_to_cluster;
};

// The place of a pod spec: an object, as Kind/namespace/name, and a JSON pointer into it. The pointer is
// empty if the JSON that the edit gets is the pod spec itself.
struct PodSpecLocation {
  std::string object;
  std::string pointer;
};

// Makes an edit that calls `change` on the JSON of the pod spec.
Edit edit_pod_spec(const PodSpecLocation& where, std::string summary, std::function<void(Json&)> change,
                   std::string tradeoff = "");

// Makes an edit that calls `change` on each item of a list in the pod spec. `list` is a JSON pointer below
// the spec.
Edit edit_each(const PodSpecLocation& where, const std::string& list, std::string summary,
               std::function<void(Json&)> change);

}  // namespace kubestow::advise
