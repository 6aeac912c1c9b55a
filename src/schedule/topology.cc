#include "schedule/topology.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {

void Topology::push(const Node& node) {
  const NodeId id = domain_of_.add(kNoDomain);
  const std::string* value = node.labels.find(key_);
  labelled_.set(id, value != nullptr);
  if (value == nullptr && grouping_ == Grouping::by_value) return;
  auto domain = static_cast<Domain>(id);
  if (grouping_ != Grouping::each_node_its_own) {
    domain = by_value_.try_emplace(value != nullptr ? *value : "", static_cast<Domain>(domains_.size()))
                 .first->second;
  }
  if (domain == domains_.size()) domains_.emplace_back();
  domain_of_[id] = domain;
  Members& members = domains_[domain];
  const bool was_large = members.large();
  members.list.push_back(id);
  if (members.list.size() == 2) ++shared_domains_;
  if (was_large) {
    members.set.insert(id);
  } else if (members.large()) {
    for (const NodeId member : members.list) members.set.insert(member);
  }
}

void Topology::pop() {
  const auto id = static_cast<NodeId>(domain_of_.size() - 1);
  labelled_.erase(id);
  if (domain_of_[id] != kNoDomain) {
    Members& members = domains_[domain_of_[id]];
    members.list.pop_back();
    members.set.erase(id);
    if (members.list.size() == 1) --shared_domains_;
    if (!members.large()) members.set.clear();
  }
  domain_of_.pop_back();
}

void Topology::insert_members(Domain domain, NodeSet& nodes) const {
  const Members& members = domains_[domain];
  if (members.large()) {
    nodes |= members.set;
  } else {
    for (const NodeId member : members.list) nodes.insert(member);
  }
}

void Topology::erase_members(Domain domain, NodeSet& nodes) const {
  const Members& members = domains_[domain];
  if (members.large()) {
    nodes -= members.set;
  } else {
    for (const NodeId member : members.list) nodes.erase(member);
  }
}

int Topology::domains_among(const NodeSet& nodes) const {
  if (shared_domains_ == 0) return nodes.size();
  return static_cast<int>(absl::c_count_if(domains_, [&](const Members& members) {
    if (members.large()) return members.set.intersects(nodes);
    return absl::c_any_of(members.list, [&](NodeId member) { return nodes.contains(member); });
  }));
}

}  // namespace kubestow::schedule
