#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace kubestow::capacity {

// Returns the standard key that Karpenter reads in place of a beta key or a storage driver's zone key. Any
// other key is returned as it is.
std::string standard_key(const std::string& key);

// Everything by which the pods and templates of a snapshot can tell one node from another. Two of a
// NodePool's thousands of possible nodes that agree in these respects differ only in size and price.
class Demand {
 public:
  explicit Demand(const Snapshot& snapshot);

  // Returns the distinct requirements on the label, in node selectors and node affinity.
  [[nodiscard]] const std::vector<Requirement>& requirements_on(const std::string& key) const;
  // Whether the label's value decides a topology domain, of a pod's rule or of a volume.
  [[nodiscard]] bool is_topology_key(const std::string& key) const { return topology_keys_.contains(key); }
  [[nodiscard]] bool mentions(const std::string& key) const {
    return is_topology_key(key) || requirements_.contains(key);
  }
  // Returns a text that is equal for two sets of labels if no pod can tell them apart. `keys` are those that
  // may differ between the sets.
  [[nodiscard]] std::string signature(const Labels& labels, const std::vector<std::string>& keys) const;
  // Works as signature(), but only for the topology domains.
  [[nodiscard]] std::string domains(const Labels& labels) const;

  // The distinct results of PodSpec::required_nodes().
  [[nodiscard]] const absl::flat_hash_set<NodeSelector>& selectors() const { return selectors_; }
  // The resources that any pod requests, and `pods`.
  [[nodiscard]] const std::set<std::string>& resources() const { return resources_; }

 private:
  void add(const PodSpec& spec);
  void add(const NodeSelector& selector);
  void add(const NodeAffinity& affinity);
  void add_topology_of(const std::optional<NodeSelector>& selector);

  std::map<std::string, std::vector<Requirement>> requirements_;  // by standard key
  absl::flat_hash_set<Requirement> seen_;
  std::set<std::string> topology_keys_;
  absl::flat_hash_set<NodeSelector> selectors_;
  std::set<std::string> resources_ = {"pods"};
};

}  // namespace kubestow::capacity
