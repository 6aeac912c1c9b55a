#include "simulate/related_groups.h"

#include <absl/container/flat_hash_set.h>

#include <numeric>
#include <variant>

#include "schedule/dependencies.h"

namespace kubestow::simulate {
namespace {

// A union-find structure over the groups, in which two groups are joined by naming the same thing.
class Components {
 public:
  // A counter, a budget, a namespace, or the monostate for whatever pods may conflict over.
  using Shared = std::variant<std::monostate, CounterId, const DisruptionBudget*, std::string_view>;

  explicit Components(std::size_t groups) : parents_(groups) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void share(std::size_t group, const Shared& thing) {
    const std::size_t root = root_of(first_users_.try_emplace(thing, group).first->second);
    parents_[root_of(group)] = root;
  }

  std::vector<std::size_t> roots() && {
    for (std::size_t group = 0; group < parents_.size(); ++group) parents_[group] = root_of(group);
    return std::move(parents_);
  }

 private:
  std::size_t root_of(std::size_t group) {
    while (parents_[group] != group) group = parents_[group] = parents_[parents_[group]];
    return group;
  }

  std::vector<std::size_t> parents_;
  std::map<Shared, std::size_t> first_users_;
};

// The group's pods, and one of each kind that it may get.
std::vector<PodPtr> pods_of_any_revision(const ReplicaGroup& group) {
  std::vector<PodPtr> pods = group.pods;
  // A selector may name the ordinal of a StatefulSet's pod.
  const int largest = std::max({1, group.set.wanted(), group.hpa_sizes.empty() ? 0 : group.hpa_sizes.back()});
  for (const Revision revision : {Revision::former, Revision::current, Revision::next}) {
    if (!group.is_replaced() || (revision == Revision::former && !group.set.earlier_pod)) continue;
    for (int index = 0; index < (group.is_stateful() ? largest : 1); ++index)
      pods.push_back(group.make(revision, group.set.ordinal_at(index)));
  }
  return pods;
}

}  // namespace

std::vector<std::size_t> components_of_related_groups(const Baseline& baseline) {
  const std::vector<ReplicaGroup>& groups = baseline.replica_groups();
  Baseline::ClusterLease lease(baseline);
  schedule::Cluster& cluster = lease.cluster();
  absl::flat_hash_set<std::string_view> with_quota;
  for (const Quota& quota : baseline.snapshot().quotas) with_quota.insert(quota.ns);
  Components components(groups.size());
  std::vector<std::pair<std::size_t, PodId>> examples;
  for (const ReplicaGroup& group : groups) {
    for (const PodPtr& pod : pods_of_any_revision(group))
      examples.emplace_back(group.index, cluster.add_pod(pod));
    for (const DisruptionBudget* budget : baseline.budgets_of(group)) components.share(group.index, budget);
    if (with_quota.contains(group.ns())) components.share(group.index, group.ns());
  }
  for (const auto& [group, pod] : examples) {
    if (!lease.scheduler().would_try(pod)) continue;
    const schedule::PodDependencies dependencies(cluster, pod);
    std::vector<schedule::DomainRule> rules = lease.scheduler().filters(pod).domain_rules();
    if (dependencies.reads_anything() || lease.scheduler().ranking(pod).reads_anything())
      return std::vector<std::size_t>(groups.size());
    if (dependencies.can_conflict()) components.share(group, std::monostate());
    lease.scheduler().ranking(pod).list_domain_rules(rules);
    for (const schedule::DomainRule& rule : rules) {
      for (const CounterId counter : rule.counts->counters()) components.share(group, counter);
    }
  }
  // Only now do all the counters exist.
  for (const auto& [group, pod] : examples) {
    for (const CounterId counter : cluster.counters().touched_by(cluster.state(pod).shape))
      components.share(group, counter);
  }
  return std::move(components).roots();
}

}  // namespace kubestow::simulate
