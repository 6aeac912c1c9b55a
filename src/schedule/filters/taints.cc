#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

// kube-scheduler's NodeUnschedulable plugin.
class CordonPlugin final : public NodeOnlyPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    const NodeSet& cordoned = incoming.cluster.nodes().cordoned();
    if (cordoned.empty() || workload::tolerates_cordons(incoming.spec)) return;
    filters.push_back(std::make_unique<FixedFilter>(cordoned, ReasonCode::cordoned));
  }
};

// The filter of kube-scheduler's TaintToleration plugin.
class TaintPlugin final : public NodeOnlyPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    NodeSet repelling = incoming.cluster.nodes().repelling(incoming.spec.tolerations);
    if (!repelling.empty())
      filters.push_back(std::make_unique<FixedFilter>(std::move(repelling), ReasonCode::taint));
  }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_cordon_plugin() { return std::make_unique<CordonPlugin>(); }

std::unique_ptr<FilterPlugin> make_taint_plugin() { return std::make_unique<TaintPlugin>(); }

}  // namespace kubestow::schedule
