#include "schedule/filter_chain.h"

#include "schedule/filters/node_affinity.h"
#include "schedule/filters/volume_binding.h"

namespace kubestow::schedule {

FilterChain::FilterChain(const IncomingPod& incoming) : cluster_(incoming.cluster), pod_(incoming.id) {
  if (const auto names = named_nodes(incoming.spec)) {
    if (names->empty()) {
      prefilter_reason_ = {BlockerRule::node_selector, "pod affinity terms conflict",
                           "its node affinity asks for a node with two names"};
      return;
    }
    named_.emplace();
    for (const std::string& name : *names) {
      if (const std::optional<NodeId> node = cluster_.nodes().find(name)) named_->insert(*node);
    }
  }
  prefilter_reason_ = prefilter_claims(cluster_, pod_);
  if (prefilter_reason_) return;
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
  if (prefilter_reason_) return feasible_;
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
  if (prefilter_reason_) return {};
  NodeSet nodes = cluster_.nodes().present();
  if (!cluster_.pod(pod_).pinned_node.empty())
    nodes.for_each([&](NodeId node) { nodes.set(node, is_named(node)); });
  for (const auto& filter : filters_) {
    std::vector<DomainRule> own;
    filter->list_domain_rules(own);
    if (own.empty() || (counts != nullptr && own.front().counts != counts)) filter->narrow(nodes);
  }
  return nodes;
}

std::vector<DomainRule> FilterChain::domain_rules() const {
  std::vector<DomainRule> all;
  for (const auto& filter : filters_) filter->list_domain_rules(all);
  return all;
}

Reasons FilterChain::check(NodeId node) { return check_beside_nominated(node, true); }

Reasons FilterChain::check_every_filter(NodeId node) { return check_beside_nominated(node, false); }

bool FilterChain::is_named(NodeId node) const {
  const std::string& pin = cluster_.pod(pod_).pinned_node;
  return pin.empty() ? !named_ || named_->contains(node) : cluster_.nodes()[node].name == pin;
}

Reasons FilterChain::run_filters(NodeId node, bool stop_at_first) {
  Reasons all;
  for (const auto& filter : filters_) {
    Reasons reasons = filter->check(node);
    if (reasons.empty()) continue;
    if (stop_at_first) return reasons;
    all.insert(all.end(), reasons.begin(), reasons.end());
  }
  return all;
}

// Room that was cleared for a pod of equal or higher priority is not on offer. That pod may still go
// elsewhere, so the node must also pass without it.
Reasons FilterChain::check_beside_nominated(NodeId node, bool stop_at_first) {
  if (!is_named(node)) return {{ReasonCode::not_named}};
  std::vector<PodId> ahead;
  for (const auto& [nominee, target] : cluster_.nominations()) {
    if (target == node && nominee != pod_ &&
        cluster_.state(nominee).priority >= cluster_.state(pod_).priority) {
      ahead.push_back(nominee);
    }
  }
  if (!ahead.empty()) {
    for (const PodId nominee : ahead) suppose({nominee, node, 1});
    Reasons reasons = run_filters(node, stop_at_first);
    for (const PodId nominee : ahead) suppose({nominee, node, -1});
    if (!reasons.empty()) return reasons;
  }
  return run_filters(node, stop_at_first);
}

}  // namespace kubestow::schedule
