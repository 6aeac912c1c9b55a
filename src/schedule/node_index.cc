#include "schedule/node_index.h"

namespace kubestow::schedule {

NodeId NodeIndex::push(std::shared_ptr<const Node> node) {
  const Node& added = *node;
  const NodeId id = slots_.add({std::move(node), ++last_serial_});
  set_present(id, true);
  cordoned_.set(id, added.cordoned);
  if (!added.csi.volume_limits.empty()) ++nodes_with_volume_limits_;
  for (const Taint& taint : added.taints) by_taint_[taint].insert(id);
  for (const NodeImage& image : added.images) {
    std::vector<ImageHolder>& holders = by_image_[image.name];
    if (holders.empty() || holders.back().node != id) holders.push_back({id, image.bytes});
  }
  for (auto& [key, topology] : topologies_) topology.push(added);
  return id;
}

void NodeIndex::pop() {
  const auto id = static_cast<NodeId>(slots_.size() - 1);
  const Node& node = (*this)[id];
  set_present(id, false);
  if (!node.csi.volume_limits.empty()) --nodes_with_volume_limits_;
  for (const Taint& taint : node.taints) by_taint_[taint].erase(id);
  for (const NodeImage& image : node.images) {
    std::vector<ImageHolder>& holders = by_image_[image.name];
    if (!holders.empty() && holders.back().node == id) holders.pop_back();
  }
  for (auto& [key, topology] : topologies_) topology.pop();
  slots_.pop_back();
}

void NodeIndex::set_present(NodeId node, bool present) {
  present_.set(node, present);
  if (present) {
    by_name_[(*this)[node].name] = node;
  } else {
    by_name_.erase((*this)[node].name);
  }
}

std::shared_ptr<const Node> NodeIndex::retaint(NodeId node, std::shared_ptr<const Node> changed) {
  for (const Taint& taint : (*this)[node].taints) by_taint_[taint].erase(node);
  for (const Taint& taint : changed->taints) by_taint_[taint].insert(node);
  cordoned_.set(node, changed->cordoned);
  return std::exchange(slots_[node].node, std::move(changed));
}

std::optional<NodeId> NodeIndex::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? std::optional(found->second) : std::nullopt;
}

const NodeSet& NodeIndex::matching(CachedSelector& selector) {
  Matches& matches = selector.second;
  for (std::size_t index = slots_.size(); index-- > 0;) {
    const auto id = static_cast<NodeId>(index);
    if (slots_[id].serial <= matches.up_to_serial) break;
    matches.nodes.set(id, selector.first.matches((*this)[id].name, (*this)[id].labels));
  }
  matches.up_to_serial = last_serial_;
  return matches.nodes;
}

const Topology& NodeIndex::topology(const std::string& key, Grouping grouping) {
  const auto [entry, is_new] = topologies_.try_emplace(std::pair(key, grouping), key, grouping);
  if (is_new) {
    for (const Slot& slot : slots_) entry->second.push(*slot.node);
  }
  return entry->second;
}

NodeIndex::Eligibility NodeIndex::resolve(const workload::NodeEligibility& eligibility) {
  return {eligibility.required ? &cached(*eligibility.required) : nullptr,
          eligibility.enforced != nullptr ? &cached(*eligibility.enforced) : nullptr, eligibility.tolerations,
          eligibility.avoids_cordons};
}

void NodeIndex::keep_admitted(const Eligibility& eligibility, NodeSet& nodes) {
  if (eligibility.required != nullptr) nodes &= matching(*eligibility.required);
  if (eligibility.enforced != nullptr) nodes &= matching(*eligibility.enforced);
  if (eligibility.tolerations) nodes -= repelling(*eligibility.tolerations);
  if (eligibility.avoids_cordons) nodes -= cordoned_;
}

NodeSet NodeIndex::repelling(std::span<const Toleration> tolerations) const {
  NodeSet nodes;
  for (const auto& [taint, tainted] : by_taint_) {
    if (repels(taint, tolerations)) nodes |= tainted;
  }
  return nodes;
}

std::span<const NodeIndex::ImageHolder> NodeIndex::holders_of(const std::string& image) const {
  const auto found = by_image_.find(image);
  return found != by_image_.end() ? std::span(found->second) : std::span<const ImageHolder>();
}

}  // namespace kubestow::schedule
