#include "schedule/scores/node_classes.h"

namespace kubestow::schedule {

void NodeClasses::reset(const NodeSet& feasible) {
  if (classes_.empty()) {
    constexpr std::size_t kUsualClasses = 8;
    classes_.reserve(kUsualClasses);
    classes_.emplace_back();
  }
  size_ = 1;
  classes_[0].nodes = feasible;
  classes_[0].raw = 0;
  classes_[0].scores = {};
}

NodeClass* NodeClasses::take(std::size_t index, const NodeSet& nodes) {
  const NodeSet::Overlap overlap = classes_[index].nodes.overlap(nodes);
  if (overlap == NodeSet::Overlap::none) return nullptr;
  if (overlap == NodeSet::Overlap::all) return &classes_[index];
  if (size_ == classes_.size()) classes_.emplace_back();
  NodeClass& inside = classes_[size_++];
  inside = classes_[index];
  inside.nodes &= nodes;
  classes_[index].nodes -= nodes;
  return &inside;
}

}  // namespace kubestow::schedule
