#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

// The filter of kube-scheduler's NodeDeclaredFeatures plugin.
class DeclaredFeaturesPlugin final : public NodeOnlyPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    if (!incoming.spec.restarts_all_containers ||
        !incoming.cluster.snapshot().version.has(Feature::declared_node_features))
      return;
    NodeSet lacking = incoming.cluster.nodes().present();
    lacking.for_each([&](NodeId node) {
      lacking.set(node, incoming.cluster.nodes()[node].lacks_restart_of_all_containers);
    });
    filters.push_back(std::make_unique<FixedFilter>(std::move(lacking), ReasonCode::feature_not_declared));
  }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_declared_features_plugin() {
  return std::make_unique<DeclaredFeaturesPlugin>();
}

}  // namespace kubestow::schedule
