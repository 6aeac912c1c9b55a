#include "schedule/preemption.h"

#include <absl/algorithm/container.h>

#include "model/selector_index.h"

namespace kubestow::schedule {
namespace {

// kube-scheduler gives a pod that has not started the current time, which is later than every real start.
std::int64_t start_time(const Pod& pod) {
  return pod.status.started.value_or(std::numeric_limits<std::int64_t>::max());
}

// A candidate, and the number of its victims whose preemption violates a PodDisruptionBudget.
struct RankedCandidate {
  PreemptionCandidate eviction;
  int violations = 0;
};

// kube-scheduler's selection of victims for one pod, node by node. It only supposes changes in the filters,
// and undoes them before it returns.
class VictimSearch {
 public:
  VictimSearch(const Cluster& cluster, PodId pod, FilterChain& filters)
      : cluster_(cluster), priority_(cluster.state(pod).priority), filters_(filters) {}

  // Selects the victims on one node. If the node is not a candidate, this records the reason in `result` and
  // returns nothing.
  std::optional<RankedCandidate> try_node(NodeId node, Preemption& result) {
    std::vector<PodId> lower;
    if (cluster_.has_bound_pod_below(priority_)) {
      absl::c_copy_if(cluster_.pods_on(node), std::back_inserter(lower),
                      [&](PodId pod) { return cluster_.state(pod).priority < priority_; });
    }
    if (lower.empty()) {
      ++result.nodes_without_victims;
      return std::nullopt;
    }
    for (const PodId pod : lower) filters_.suppose({pod, node, -1});
    Reasons reasons = filters_.check(node);
    if (!reasons.empty()) {
      for (const PodId pod : lower) filters_.suppose({pod, node, 1});
      result.reasons_after_removing_victims.emplace_back(node, std::move(reasons));
      return std::nullopt;
    }
    return reprieve(node, std::move(lower));
  }

  // Returns kube-scheduler's criteria for choosing among candidates, in order. The lowest tuple wins.
  [[nodiscard]] auto badness(const RankedCandidate& candidate) const {
    const std::vector<PodId>& victims = candidate.eviction.victims;
    std::int64_t priority_sum = 0;
    for (const PodId victim : victims)
      priority_sum += cluster_.state(victim).priority + (std::int64_t{1} << 31);
    // Before 1.32, the first victim passes for the most important one, although it may only be protected.
    std::vector<PodId> sorted = victims;
    sort_by_importance(sorted);
    return std::tuple(candidate.violations, cluster_.pod(victims.front()).priority(), priority_sum,
                      victims.size(), -start_time(cluster_.pod(sorted.front())));
  }

 private:
  void sort_by_importance(std::vector<PodId>& pods) const {
    const auto rank = [&](PodId pod) {
      return std::tuple(-std::int64_t{cluster_.state(pod).priority}, start_time(cluster_.pod(pod)), pod);
    };
    absl::c_sort(pods, [&](PodId a, PodId b) { return rank(a) < rank(b); });
  }

  // Whether preempting this pod would violate a PodDisruptionBudget. `spent` counts the disruptions of the
  // pods before it, and is updated.
  bool overdraws_budget(const Pod& pod, absl::flat_hash_map<const DisruptionBudget*, int>& spent) {
    if (pod.labels->empty()) return false;
    bool overdrawn = false;
    budgets().for_each_candidate(*pod.labels, [&](const DisruptionBudget* budget) {
      if (budget->covers(pod) && !absl::c_linear_search(budget->disrupted_pods, pod.name))
        overdrawn = budget->waits_for_cordon(pod) ||
                    ++spent[budget] > budget->disruptions_allowed.value_or(0) || overdrawn;
    });
    return overdrawn;
  }

  // kube-scheduler passes over a budget whose selector is empty.
  const SelectorIndex<const DisruptionBudget*>& budgets() {
    if (budgets_) return *budgets_;
    SelectorIndex<const DisruptionBudget*>& index = budgets_.emplace();
    for (const DisruptionBudget& budget : cluster_.snapshot().budgets) {
      if (budget.selector && !budget.selector->empty()) index.add(*budget.selector, &budget);
    }
    return index;
  }

  // Puts the removed pods back one by one, starting with those that a budget protects. A pod stays if the
  // incoming pod still fits, and otherwise becomes a victim.
  RankedCandidate reprieve(NodeId node, std::vector<PodId> removed) {
    sort_by_importance(removed);
    absl::flat_hash_map<const DisruptionBudget*, int> spent;
    std::vector<PodId> protected_pods;
    std::vector<PodId> others;
    for (const PodId pod : removed)
      (overdraws_budget(cluster_.pod(pod), spent) ? protected_pods : others).push_back(pod);

    RankedCandidate candidate{{node, {}}};
    std::vector<PodId>& victims = candidate.eviction.victims;
    const auto put_back = [&](PodId pod) {
      filters_.suppose({pod, node, 1});
      if (filters_.check(node).empty()) return;
      filters_.suppose({pod, node, -1});
      victims.push_back(pod);
    };
    absl::c_for_each(protected_pods, put_back);
    candidate.violations = static_cast<int>(victims.size());
    absl::c_for_each(others, put_back);
    for (const PodId victim : victims) filters_.suppose({victim, node, 1});
    if (cluster_.snapshot().version.has(Feature::sorts_victims_again)) sort_by_importance(victims);
    return candidate;
  }

  const Cluster& cluster_;
  std::int32_t priority_;
  FilterChain& filters_;
  std::optional<SelectorIndex<const DisruptionBudget*>> budgets_;
};

}  // namespace

Ineligibility preemption_ineligibility(const Cluster& cluster, PodId pod, FilterChain& filters) {
  const PodSpec& spec = *cluster.pod(pod).spec;
  const Profile* profile = cluster.snapshot().profile_for(spec);
  if (!spec.may_preempt.value_or(true) || (profile != nullptr && !profile->preempts))
    return Ineligibility::policy_never;
  const auto nomination = cluster.nominations().find(pod);
  if (nomination == cluster.nominations().end() || !preemption_may_help(filters.check(nomination->second))) {
    return Ineligibility::none;
  }
  const bool waiting = absl::c_any_of(cluster.pods_on(nomination->second), [&](PodId resident) {
    const Pod& other = cluster.pod(resident);
    return other.terminating && other.status.preempted && other.priority() < cluster.state(pod).priority;
  });
  return waiting ? Ineligibility::victims_still_terminating : Ineligibility::none;
}

Preemption find_preemption(const Cluster& cluster, PodId pod, FilterChain& filters, std::uint64_t start,
                           const CandidateTest& is_allowed) {
  Preemption result;
  result.ineligible = preemption_ineligibility(cluster, pod, filters);
  if (result.ineligible != Ineligibility::none) return result;

  std::vector<NodeId> hopeful;
  cluster.nodes().present().for_each([&](NodeId node) {
    if (preemption_may_help(filters.check(node))) {
      hopeful.push_back(node);
    } else {
      ++result.nodes_beyond_help;
    }
  });
  const std::size_t enough = std::max<std::size_t>(100, hopeful.size() / 10);
  VictimSearch search(cluster, pod, filters);
  std::vector<RankedCandidate> candidates;
  bool any_within_budgets = false;
  for (std::size_t step = 0; step < hopeful.size() && !(any_within_budgets && candidates.size() >= enough);
       ++step) {
    std::optional<RankedCandidate> candidate =
        search.try_node(hopeful[(start % hopeful.size() + step) % hopeful.size()], result);
    if (!candidate) continue;
    if (is_allowed && !is_allowed(candidate->eviction)) {
      ++result.nodes_beyond_help;
      continue;
    }
    any_within_budgets = any_within_budgets || candidate->violations == 0;
    candidates.push_back(std::move(*candidate));
  }
  if (candidates.empty()) return result;
  const auto least = search.badness(
      *absl::c_min_element(candidates, [&](const RankedCandidate& a, const RankedCandidate& b) {
        return search.badness(a) < search.badness(b);
      }));
  for (RankedCandidate& candidate : candidates) {
    if (search.badness(candidate) == least) result.choices.push_back(std::move(candidate.eviction));
  }
  return result;
}

}  // namespace kubestow::schedule
