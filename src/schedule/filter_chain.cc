#include "schedule/filter_chain.h"

#include "schedule/filters/node_affinity.h"
#include "schedule/filters/volume_binding.h"

namespace kubestow::schedule {

FilterChain::FilterChain(const Incoming& incoming) : cluster_(incoming.cluster), pod_(incoming.id) {
  if (const auto names = named_nodes(incoming.spec)) {
    if (names->empty()) {
      refusal_ = {Rule::node_selector, "pod affinity terms conflict",
                  "its node affinity asks for a node with two names"};
      return;
    }
    named_.emplace();
    for (const std::string& name : *names) {
      if (const std::optional<NodeId> node = cluster_.nodes().find(name)) named_->insert(*node);
    }
  }
  refusal_ = refuse_for_claims(cluster_, pod_);
  if (refusal_) return;
#define FILTER(add) add(incoming, filters_);
#define REASON(...)
#include "schedule/filters/filters.def"
}

void FilterChain::set_pod(PodId pod) { pod_ = pod; }

void FilterChain::apply(const Change& change) {
  for (const auto& filter : filters_) filter->apply(change);
}

void FilterChain::suppose(const Change& change) {
  for (const auto& filter : filters_) filter->suppose(change);
}

const NodeSet& FilterChain::feasible() {
  feasible_.clear();
  if (refusal_) return feasible_;
  if (const std::string& pin = cluster_.pod(pod_).pinned_node; !pin.empty()) {
    const std::optional<NodeId> node = cluster_.nodes().find(pin);
    if (node && check(*node).empty()) feasible_.insert(*node);
    return feasible_;
  }
  feasible_ = cluster_.nodes().present();
  for (const auto& filter : filters_) filter->narrow(feasible_);
  for (const auto& [nominee, node] : cluster_.nominations()) {
    if (feasible_.contains(node) && !check(node).empty()) feasible_.erase(node);
  }
  return feasible_;
}

NodeSet FilterChain::feasible_without(const DomainCounts* counts) {
  if (refusal_) return {};
  NodeSet nodes = cluster_.nodes().present();
  if (!cluster_.pod(pod_).pinned_node.empty())
    nodes.for_each([&](NodeId node) { nodes.set(node, is_named(node)); });
  for (const auto& filter : filters_) {
    std::vector<Watch> own;
    filter->list_watches(own);
    if (own.empty() || (counts != nullptr && own.front().counts != counts)) filter->narrow(nodes);
  }
  return nodes;
}

std::vector<Watch> FilterChain::watches() const {
  std::vector<Watch> all;
  for (const auto& filter : filters_) filter->list_watches(all);
  return all;
}

Rejection FilterChain::check(NodeId node) { return check_beside_nominated(node, true); }

Rejection FilterChain::check_every_filter(NodeId node) { return check_beside_nominated(node, false); }

bool FilterChain::is_named(NodeId node) const {
  const std::string& pin = cluster_.pod(pod_).pinned_node;
  return pin.empty() ? !named_ || named_->contains(node) : cluster_.nodes()[node].name == pin;
}

Rejection FilterChain::run_filters(NodeId node, bool stop_at_first) {
  Rejection all;
  for (const auto& filter : filters_) {
    Rejection rejection = filter->check(node);
    if (rejection.empty()) continue;
    if (stop_at_first) return rejection;
    all.insert(all.end(), rejection.begin(), rejection.end());
  }
  return all;
}

// Room that was cleared for a pod of equal or higher priority is not on offer. That pod may still go
// elsewhere, so the node must also pass without it.
Rejection FilterChain::check_beside_nominated(NodeId node, bool stop_at_first) {
  if (!is_named(node)) return {{Reason::not_named}};
  std::vector<PodId> ahead;
  for (const auto& [nominee, target] : cluster_.nominations()) {
    if (target == node && nominee != pod_ &&
        cluster_.state(nominee).priority >= cluster_.state(pod_).priority) {
      ahead.push_back(nominee);
    }
  }
  if (!ahead.empty()) {
    for (const PodId nominee : ahead) suppose({nominee, node, 1});
    Rejection rejection = run_filters(node, stop_at_first);
    for (const PodId nominee : ahead) suppose({nominee, node, -1});
    if (!rejection.empty()) return rejection;
  }
  return run_filters(node, stop_at_first);
}

}  // namespace kubestow::schedule
