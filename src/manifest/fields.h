#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "manifest/value.h"
#include "model/pod.h"
#include "model/workload.h"

// Readers for the small structures that many kinds share. They throw InputError on what the API
// server would reject.
namespace kubestow::manifest {

// The parts of an object's ObjectMeta that the readers need, and the object's place in the input.
struct Metadata {
  std::string ns;
  std::string name;
  std::string uid;
  OwnerRef owner;
  std::optional<std::int64_t> created;  // creationTimestamp, in Unix seconds
  bool deleting = false;                // whether deletionTimestamp is set
  // Whether the object comes from an API server, which is assumed if it has a uid and a creationTimestamp.
  bool stored = false;
  std::uint32_t input_order = 0;  // the object's position among the objects read
  Source source;
};

// Reads the object's metadata. An object with only a generateName is named by appending `input_order` to it.
Metadata metadata_of(Value object, const std::string& default_namespace, std::uint32_t input_order);
Labels read_labels(Value map);
// Returns the owner that has `controller: true`, or else the first owner that leaves the flag out. The result
// is empty if there is neither.
OwnerRef read_controller(Value owner_references);
// Parses an RFC 3339 time into Unix seconds. Returns nullopt if the value is absent.
std::optional<std::int64_t> read_time(Value time);
// Reads a quantity that is not negative. An absent value reads as zero.
Quantity read_quantity(Value quantity);
ResourceList read_resources(Value map);
// Reads an IntOrString such as maxSurge. Returns nullopt if the value is absent.
std::optional<CountOrPercent> read_count_or_percent(Value value);

// Reads one item of matchExpressions, whose key is in the field `key_field`. The operators Gt and Lt are
// allowed only if `on_nodes` is set.
Requirement read_requirement(Value expression, std::string_view key_field, bool on_nodes, Warnings& warnings);
// Reads a LabelSelector. Returns nullopt if it is absent, which in Kubernetes differs from an empty selector.
std::optional<Selector> read_selector(Value selector, Warnings& warnings);
NodeSelectorTerm read_node_selector_term(Value term, Warnings& warnings);
// Reads a NodeSelector, which needs at least one term. Returns nullopt if it is absent.
std::optional<NodeSelector> read_node_selector(Value selector, Warnings& warnings);
std::vector<Taint> read_taints(Value list, Warnings& warnings);
std::vector<Toleration> read_tolerations(Value list, Warnings& warnings);

// Returns the entry of status.conditions with this type, or nullopt if there is none.
std::optional<Value> find_condition(Value status, std::string_view type);
// Returns the entry of status.conditions with this type only if its status is "True".
std::optional<Value> true_condition(Value status, std::string_view type);

}  // namespace kubestow::manifest
