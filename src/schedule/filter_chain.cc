#include "schedule/filter_chain.h"

#include <absl/algorithm/container.h>

#include "schedule/filters/devices.h"
#include "schedule/filters/node_affinity.h"
#include "schedule/filters/volume_binding.h"

namespace kubestow::schedule {

FilterChain::FilterChain(const IncomingPod& incoming) : cluster_(incoming.cluster), pod_(incoming.id) {
  const bool claims_devices =
      !cluster_.device_claims_of(pod_).empty() && incoming.profile.runs_filter("DynamicResources");
  const std::optional<PreFilterReason> about_devices =
      claims_devices ? prefilter_device_claims(cluster_, pod_) : std::nullopt;
  if (about_devices && about_devices->stage == PreFilterReason::Stage::before_queue) {
    prefilter_reason_ = about_devices;
    return;
  }
  if (const auto names = named_nodes(incoming.spec); names && incoming.profile.runs_filter("NodeAffinity")) {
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
  if (!prefilter_reason_) prefilter_reason_ = about_devices;
  if (prefilter_reason_) return;
  filters_.reserve(plugin_of_.capacity());
  for (const FilterPlugin* plugin : filter_plugins_of(&incoming.profile)) {
    plugin->add_filters(incoming, filters_);
    while (plugin_of_.size() < filters_.size()) plugin_of_.push_back(plugin);
    reads_anything_ = reads_anything_ || plugin->reads(cluster_, pod_) == Reads::anything;
  }
  if (!claims_devices) return;
  const auto device_filter = absl::c_find_if(
      plugin_of_, [](const FilterPlugin* plugin) { return plugin->name == "DynamicResources"; });
  NodeSet reached =
      passing([&](std::size_t index) { return std::cmp_less(index, device_filter - plugin_of_.begin()); });
  // A nominated pod can make an earlier filter reject the node.
  for (const auto& [nominee, node] : cluster_.nominations()) {
    if (reached.contains(node) && check(node) != Reasons{{ReasonCode::no_devices}}) reached.erase(node);
  }
  prefilter_reason_ = device_error_among(cluster_, pod_, reached);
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
  // narrow() does not see nominated pods, so each node that has one is checked individually.
  for (const auto& [nominee, node] : cluster_.nominations()) {
    if (feasible_.contains(node) && !check(node).empty()) feasible_.erase(node);
  }
  return feasible_;
}

template <typename Predicate>
NodeSet FilterChain::passing(Predicate is_applied) {
  if (prefilter_reason_) return {};
  NodeSet nodes = cluster_.nodes().present();
  if (!cluster_.pod(pod_).pinned_node.empty())
    nodes.for_each([&](NodeId node) { nodes.set(node, is_named(node)); });
  for (std::size_t index = 0; index < filters_.size(); ++index) {
    if (is_applied(index)) filters_[index]->narrow(nodes);
  }
  return nodes;
}

NodeSet FilterChain::feasible_without(const DomainCounts& counts) {
  return passing([&](std::size_t index) {
    std::vector<DomainRule> own;
    filters_[index]->list_domain_rules(own);
    return own.empty() || own.front().counts != &counts;
  });
}

NodeSet FilterChain::candidate_nodes() {
  return passing([&](std::size_t index) {
    std::vector<DomainRule> own;
    filters_[index]->list_domain_rules(own);
    return own.empty() && plugin_of_[index]->reads(cluster_, pod_) != Reads::anything;
  });
}

std::vector<DomainRule> FilterChain::domain_rules() const {
  std::vector<DomainRule> all;
  for (const auto& filter : filters_) filter->list_domain_rules(all);
  return all;
}

Reasons FilterChain::check(NodeId node) { return check_beside_nominated(node, Report::first); }

Reasons FilterChain::check_every_filter(NodeId node) { return check_beside_nominated(node, Report::all); }

bool FilterChain::rejects_finally(NodeId node) {
  return is_named(node) && !check_beside_nominated(node, Report::only_final).empty();
}

bool FilterChain::is_named(NodeId node) const {
  const std::string& pin = cluster_.pod(pod_).pinned_node;
  return pin.empty() ? !named_ || named_->contains(node) : cluster_.nodes()[node].name == pin;
}

Reasons FilterChain::run_filters(NodeId node, Report report) {
  Reasons all;
  for (std::size_t index = 0; index < filters_.size(); ++index) {
    Reasons reasons = filters_[index]->check(node);
    if (reasons.empty()) continue;
    if (report == Report::first) return reasons;
    for (const Reason& reason : reasons) {
      if (report == Report::all || plugin_of_[index]->is_final(reason.code)) all.push_back(reason);
    }
  }
  return all;
}

// Checks the node twice, as kube-scheduler does. The first pass adds the nominated pods of equal or higher
// priority, whose room is reserved. Those pods may still go elsewhere, so the node must also pass without
// them.
Reasons FilterChain::check_beside_nominated(NodeId node, Report report) {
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
    Reasons reasons = run_filters(node, report);
    for (const PodId nominee : ahead) suppose({nominee, node, -1});
    if (!reasons.empty()) return reasons;
  }
  return run_filters(node, report);
}

}  // namespace kubestow::schedule
