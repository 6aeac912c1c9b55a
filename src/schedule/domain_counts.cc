#include "schedule/domain_counts.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {

DomainCounts::DomainCounts(const Cluster& cluster, const Topology& topology,
                           std::optional<NodeSet> counted_nodes)
    : cluster_(&cluster), topology_(&topology), counted_nodes_(std::move(counted_nodes)) {}

void DomainCounts::include(const CounterSum& sum, int weight) {
  for (const auto& [counter, sign] : sum) {
    auto* share = std::ranges::lower_bound(shares_, counter, {}, &Share::counter);
    if (share == shares_.end() || share->counter != counter) share = shares_.insert(share, {counter});
    share->pods += sign;
    share->amount += sign * weight;
    for (const auto& [node, pods] : cluster_->counters().by_node(counter))
      add(node, sign * pods, sign * pods * weight);
  }
}

DomainCounts::Share DomainCounts::share_of(PodId pod) const {
  Share total;
  for (const CounterId counter : cluster_->counters().touched_by(cluster_->state(pod).shape)) {
    const auto* share = std::ranges::lower_bound(shares_, counter, {}, &Share::counter);
    if (share == shares_.end() || share->counter != counter) continue;
    total.pods += share->pods;
    total.amount += share->amount;
  }
  return total;
}

std::vector<CounterId> DomainCounts::counters() const {
  std::vector<CounterId> included;
  included.reserve(shares_.size());
  for (const Share& share : shares_) included.push_back(share.counter);
  return included;
}

void DomainCounts::apply(const Change& change) {
  if (const Share share = share_of(change.pod); share.pods != 0)
    add(change.node, change.sign * share.pods, change.sign * share.amount);
}

bool DomainCounts::counts(PodId pod) const { return share_of(pod).pods != 0; }

void DomainCounts::add(NodeId node, int pods, int amount) {
  const Topology::Domain domain = topology_->domain_of(node);
  if (domain == Topology::kNoDomain || (counted_nodes_ && !counted_nodes_->contains(node))) return;
  if (counts_.empty()) counts_.resize(topology_->domain_count());
  if (!is_unfiled_.contains(NodeId{domain})) unfiled_.emplace_back(domain, counts_[domain]);
  is_unfiled_.insert(NodeId{domain});
  counts_[domain] += amount;
  pods_ += pods;
}

const std::vector<DomainCounts::Level>& DomainCounts::levels() {
  if (unfiled_.empty()) return levels_;
  for (const auto& [domain, filed_under] : unfiled_) {
    is_unfiled_.erase(NodeId{domain});
    if (counts_[domain] == filed_under) continue;
    file(domain, filed_under, -1);
    file(domain, counts_[domain], 1);
  }
  unfiled_.clear();
  std::erase_if(levels_, [](const Level& level) { return level.domains == 0; });
  return levels_;
}

void DomainCounts::file(Topology::Domain domain, int count, int sign) {
  if (count == 0) return;
  auto level = absl::c_find_if(levels_, [&](const Level& candidate) { return candidate.count == count; });
  if (level == levels_.end()) {
    constexpr std::size_t kUsualLevels = 3;
    levels_.reserve(kUsualLevels);
    level = levels_.insert(levels_.end(), {count, 0, NodeSet::with_room_for(cluster_->nodes().slot_count())});
  }
  level->domains += sign;
  if (sign > 0) {
    topology_->insert_members(domain, level->nodes);
  } else {
    topology_->erase_members(domain, level->nodes);
  }
}

void CountsByKey::include(const Topology& topology, const CounterSum& sum, int weight) {
  auto counts =
      absl::c_find_if(counts_, [&](const DomainCounts& known) { return &known.topology() == &topology; });
  if (counts == counts_.end()) counts = counts_.emplace(counts, cluster_, topology);
  counts->include(sum, weight);
}

bool CountsByKey::has_pods() const {
  return absl::c_any_of(counts_, [](const DomainCounts& counts) { return counts.has_pods(); });
}

void CountsByKey::apply(const Change& change) {
  for (DomainCounts& counts : counts_) counts.apply(change);
}

}  // namespace kubestow::schedule
