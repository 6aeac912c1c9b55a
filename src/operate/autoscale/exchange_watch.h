#pragma once

#include "operate/autoscale/decision.h"

namespace kubestow::operate {

// Follows the one exchange of nodes for cheaper ones that may be under way. Once the new nodes are ordered,
// the old ones go as any unneeded node does, with the same proofs and delays. If they have not gone in time,
// the exchange is dropped, and no other begins for as long again. Nothing of this outlives a leader: the next
// one removes whichever nodes are then unneeded.
class ExchangeWatch {
 public:
  explicit ExchangeWatch(const AutoscaleSettings& settings) : settings_(settings) {}

  // Fills in the members of `scaling` that concern exchanges. `is_calm` says that nodes may be removed now,
  // and none is.
  void describe(const AutoscalerSnapshot& scan, bool is_calm, ScalingState& scaling);
  void follow(const ScalingDecision& decision, std::int64_t now);

 private:
  [[nodiscard]] std::int64_t time_allowed(std::size_t nodes) const;

  const AutoscaleSettings& settings_;
  std::set<std::string> outgoing_;
  std::int64_t deadline_ = 0;
  std::int64_t next_look_ = 0;
};

}  // namespace kubestow::operate
