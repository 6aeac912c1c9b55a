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

struct Metadata {
  std::string ns;
  std::string name;
  std::string uid;
  OwnerRef owner;
  std::optional<std::int64_t> created;
  bool deleting = false;
  bool stored = false;  // an API server wrote it
  std::uint32_t input_order = 0;
  Source source;
};

Metadata metadata_of(Value object, const std::string& default_namespace, std::uint32_t input_order);
Labels read_labels(Value map);
OwnerRef read_controller(Value owner_references);
std::optional<std::int64_t> read_time(Value time);
Quantity read_quantity(Value quantity);
ResourceList read_resources(Value map);
std::optional<CountOrPercent> read_count_or_percent(Value value);

Requirement read_requirement(Value expression, std::string_view key_field, bool on_nodes, Warnings& warnings);
std::optional<Selector> read_selector(Value selector, Warnings& warnings);
NodeSelectorTerm read_node_selector_term(Value term, Warnings& warnings);
std::optional<NodeSelector> read_node_selector(Value selector, Warnings& warnings);
std::vector<Taint> read_taints(Value list, Warnings& warnings);
std::vector<Toleration> read_tolerations(Value list, Warnings& warnings);

// The entry of status.conditions with this type.
std::optional<Value> find_condition(Value status, std::string_view type);
// The same, if its status is "True".
std::optional<Value> true_condition(Value status, std::string_view type);

}  // namespace kubestow::manifest
