#include "schedule/filters/filter.h"

namespace kubestow::schedule {

void add_cordon_filter(const IncomingPod& incoming, Filters& filters) {
  const NodeSet& cordoned = incoming.cluster.nodes().cordoned();
  if (cordoned.empty() ||
      tolerates(incoming.spec.tolerations, {std::string(kCordonTaintKey), "", TaintEffect::no_schedule})) {
    return;
  }
  filters.push_back(std::make_unique<FixedFilter>(cordoned, ReasonCode::cordoned));
}

void add_taint_filter(const IncomingPod& incoming, Filters& filters) {
  NodeSet repelling = incoming.cluster.nodes().repelling(incoming.spec.tolerations);
  if (!repelling.empty())
    filters.push_back(std::make_unique<FixedFilter>(std::move(repelling), ReasonCode::taint));
}

}  // namespace kubestow::schedule
