#include "model/pod_spec.h"

namespace kubestow::inline model {

void NodeAffinity::require(const Requirement& requirement) {
  if (!required) required = NodeSelector{{NodeSelectorTerm{}}};
  for (NodeSelectorTerm& term : required->terms) term.labels.requirements.push_back(requirement);
}

bool PodSpec::has_hard_spread() const {
  return std::any_of(spread.begin(), spread.end(), [](const SpreadConstraint& rule) { return rule.hard; });
}

std::vector<HostPort> PodSpec::host_ports(bool with_sidecars) const {
  std::vector<HostPort> ports;
  for (const Container& container : init_containers) {
    if (container.sidecar && with_sidecars)
      ports.insert(ports.end(), container.ports.begin(), container.ports.end());
  }
  for (const Container& container : containers) {
    ports.insert(ports.end(), container.ports.begin(), container.ports.end());
  }
  return ports;
}

std::optional<NodeSelector> PodSpec::required_nodes() const {
  if (node_selector.empty()) return node_affinity.required;
  const Selector by_label = Selector::of(node_selector);
  if (!node_affinity.required) return NodeSelector::of(by_label);
  NodeSelector both = *node_affinity.required;
  for (NodeSelectorTerm& term : both.terms) {
    // An empty term matches nothing, and adding requirements to it would make it match.
    if (term != NodeSelectorTerm{}) term.labels.require_all(by_label);
  }
  return both;
}

}  // namespace kubestow::inline model
