#include "schedule/filters/filter.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {

void NodeLocalFilter::narrow(NodeSet& nodes) {
  if (!passing_) {
    passing_ = cluster_.nodes().present();
    narrow_afresh(*passing_);
  }
  nodes &= *passing_;
}

void NodeLocalFilter::narrow_afresh(NodeSet& nodes) {
  nodes.for_each([&](NodeId node) {
    if (!check(node).empty()) nodes.erase(node);
  });
}

void NodeLocalFilter::apply(const Change& change) {
  if (passing_) passing_->set(change.node, check(change.node).empty());
}

void NodeLocalFilter::suppose(const Change& change) {
  if (std::erase_if(supposed_, [&](const Change& earlier) { return earlier.pod == change.pod; }) == 0) {
    supposed_.push_back(change);
  }
}

const std::vector<PodId>& NodeLocalFilter::with_supposed(const std::vector<PodId>& bound) {
  if (supposed_.empty()) return bound;
  supposed_pods_ = bound;
  for (const Change& change : supposed_) {
    if (change.sign > 0) {
      supposed_pods_.push_back(change.pod);
    } else {
      std::erase(supposed_pods_, change.pod);
    }
  }
  return supposed_pods_;
}

void require_nodes(const IncomingPod& incoming, const NodeSet& nodes, ReasonCode reason, Filters& filters) {
  NodeSet rejected = incoming.cluster.nodes().present();
  rejected -= nodes;
  filters.push_back(std::make_unique<FixedFilter>(std::move(rejected), reason));
}

}  // namespace kubestow::schedule
