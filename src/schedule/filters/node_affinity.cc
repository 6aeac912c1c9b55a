#include "schedule/filters/node_affinity.h"

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

// The filter of kube-scheduler's NodeAffinity plugin, which also checks `nodeSelector`.
class NodeAffinityPlugin final : public NodeOnlyPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    NodeIndex& nodes = incoming.cluster.nodes();
    const auto& eligibility = incoming.memo<NodeIndex::Eligibility>([&] {
      return nodes.resolve(workload::NodeEligibility::for_scheduler(incoming.spec, &incoming.profile));
    });
    if (eligibility.enforced != nullptr)
      require_nodes(incoming, nodes.matching(*eligibility.enforced), ReasonCode::enforced_node_affinity,
                    filters);
    if (eligibility.required != nullptr)
      require_nodes(incoming, nodes.matching(*eligibility.required), ReasonCode::node_affinity, filters);
  }
};

}  // namespace

std::optional<std::set<std::string>> named_nodes(const PodSpec& spec) {
  if (!spec.node_affinity.required) return std::nullopt;
  std::set<std::string> names;
  for (const NodeSelectorTerm& term : spec.node_affinity.required->terms) {
    std::set<std::string> in_term;
    for (const Requirement& requirement : term.name) {
      if (requirement.op == Operator::in) in_term.insert(requirement.values.front());
    }
    if (in_term.empty()) return std::nullopt;
    if (in_term.size() == 1) names.merge(in_term);  // No node has two names.
  }
  return names;
}

std::unique_ptr<FilterPlugin> make_node_affinity_plugin() { return std::make_unique<NodeAffinityPlugin>(); }

}  // namespace kubestow::schedule
