#include "operate/autoscale/exchange_watch.h"

namespace kubestow::operate {

std::int64_t ExchangeWatch::time_allowed(std::size_t nodes) const {
  constexpr std::int64_t kSecondsForEachNode = 15 * std::int64_t{60};
  return (settings_.delay_after_add + settings_.groups.unneeded_time).count() +
         kSecondsForEachNode * static_cast<std::int64_t>(nodes + 1);
}

void ExchangeWatch::describe(const AutoscalerSnapshot& scan, bool is_calm, ScalingState& scaling) {
  std::erase_if(outgoing_, [&](const std::string& name) { return !scan.members.contains(name); });
  if (!outgoing_.empty() && scan.now > deadline_)
    next_look_ = scan.now + time_allowed(std::exchange(outgoing_, {}).size());
  scaling.outgoing = outgoing_;
  scaling.may_replace = settings_.replaces_nodes && outgoing_.empty() && is_calm && scan.now >= next_look_;
  // The search costs more than the rest of a scan, and a node must be unneeded for this long in any case.
  if (scaling.may_replace) next_look_ = scan.now + settings_.groups.unneeded_time.count();
}

void ExchangeWatch::follow(const ScalingDecision& decision, std::int64_t now) {
  if (decision.outgoing.empty()) return;
  outgoing_ = decision.outgoing;
  deadline_ = now + time_allowed(outgoing_.size());
}

}  // namespace kubestow::operate
