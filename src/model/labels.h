#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/sorted_map.h"

namespace kubestow::inline model {

using Labels = SortedMap<std::string>;

namespace label {
inline constexpr std::string_view kHostname = "kubernetes.io/hostname";
inline constexpr std::string_view kZone = "topology.kubernetes.io/zone";
inline constexpr std::string_view kRegion = "topology.kubernetes.io/region";
inline constexpr std::string_view kBetaZone = "failure-domain.beta.kubernetes.io/zone";
inline constexpr std::string_view kBetaRegion = "failure-domain.beta.kubernetes.io/region";
inline constexpr std::string_view kOs = "kubernetes.io/os";
inline constexpr std::string_view kArch = "kubernetes.io/arch";
inline constexpr std::string_view kInstanceType = "node.kubernetes.io/instance-type";
inline constexpr std::string_view kNamespaceName = "kubernetes.io/metadata.name";
inline constexpr std::string_view kPostgresCluster = "cnpg.io/cluster";
inline constexpr std::string_view kPostgresRole = "cnpg.io/instanceRole";
inline constexpr std::string_view kStatefulPodName = "statefulset.kubernetes.io/pod-name";
inline constexpr std::string_view kNodeGroup = "kubestow.dev/node-group";
inline constexpr std::string_view kNodePool = "karpenter.sh/nodepool";
inline constexpr std::string_view kCapacityType = "karpenter.sh/capacity-type";
}  // namespace label

// The operator of a selector requirement. Only node selectors have the last two, `Gt` and `Lt`.
enum class Operator : std::uint8_t { in, not_in, exists, does_not_exist, greater_than, less_than };

// One condition on one label, as in an entry of `matchExpressions`.
struct Requirement {
  std::string key;
  Operator op = Operator::in;
  std::vector<std::string> values;

  // `value` is null when the label is absent.
  [[nodiscard]] bool accepts(const std::string* value) const;

  bool operator==(const Requirement&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Requirement& requirement) {
    return H::combine(std::move(hash), requirement.key, requirement.op, requirement.values);
  }
};

// A label selector, which matches if all its requirements do, so the empty selector matches everything. A
// missing selector, which matches nothing, is represented by an empty std::optional.
struct Selector {
  std::vector<Requirement> requirements;

  static Selector of(const Labels& labels);
  [[nodiscard]] bool matches(const Labels& labels) const;
  [[nodiscard]] bool empty() const { return requirements.empty(); }
  void require(std::string_view key, Operator op, const std::string& value);
  // Adds the requirements of `other` that this selector does not have yet.
  void require_all(const Selector& other);

  bool operator==(const Selector&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Selector& selector) {
    return H::combine(std::move(hash), selector.requirements);
  }
};

// One entry of `nodeSelectorTerms`. A node must meet the requirements on both its labels and its name.
struct NodeSelectorTerm {
  Selector labels;
  std::vector<Requirement> name;  // `matchFields`, whose only possible field is metadata.name

  bool operator==(const NodeSelectorTerm&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const NodeSelectorTerm& term) {
    return H::combine(std::move(hash), term.labels, term.name);
  }
};

// A node selector, which matches if any of its terms does. An empty term matches nothing.
struct NodeSelector {
  std::vector<NodeSelectorTerm> terms;

  static NodeSelector of(Selector labels) { return {{{std::move(labels), {}}}}; }
  static NodeSelector named(const std::string& node_name);
  [[nodiscard]] bool matches(const std::string& node_name, const Labels& labels) const;

  bool operator==(const NodeSelector&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const NodeSelector& selector) {
    return H::combine(std::move(hash), selector.terms);
  }
};

}  // namespace kubestow::inline model
