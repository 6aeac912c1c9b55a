#include "schedule/preemption.h"

#include <absl/algorithm/container.h>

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
  // kube-scheduler's criteria for choosing among candidates, in order. The lowest tuple wins.
  std::tuple<int, std::int32_t, std::int64_t, std::size_t, std::int64_t> badness;
};

// A pod that might be preempted. Sorting puts the most important first.
struct PossibleVictim {
  std::int64_t negated_priority;
  std::int64_t started;
  PodId pod;
  bool is_protected = false;  // whether preempting it would violate a PodDisruptionBudget

  auto operator<=>(const PossibleVictim&) const = default;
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
    lower_.clear();
    if (has_victims_) {
      for (const PodId pod : cluster_.pods_on(node)) {
        const PodState& state = cluster_.state(pod);
        if (state.priority < priority_) lower_.push_back({-std::int64_t{state.priority}, 0, pod});
      }
    }
    if (lower_.empty()) {
      ++result.nodes_without_victims;
      return std::nullopt;
    }
    for (const PossibleVictim& each : lower_) filters_.suppose({each.pod, node, -1});
    Reasons reasons = filters_.check(node);
    if (!reasons.empty()) {
      for (const PossibleVictim& each : lower_) filters_.suppose({each.pod, node, 1});
      result.reasons_after_removing_victims.emplace_back(node, std::move(reasons));
      return std::nullopt;
    }
    return reprieve(node);
  }

 private:
  // Whether preempting this pod would violate a PodDisruptionBudget, after the pods that `disrupted_` lists.
  bool overdraws_budget(PodId id) {
    bool overdrawn = false;
    for (const DisruptionBudget* budget : cluster_.budgets_of(id)) {
      const Pod& pod = cluster_.pod(id);
      // kube-scheduler passes over a budget whose selector is empty, and over a pod without labels.
      if (budget->selector->empty() || pod.labels->empty() ||
          absl::c_linear_search(budget->disrupted_pods, pod.name))
        continue;
      if (budget->waits_for_cordon(pod)) {
        overdrawn = true;
        continue;
      }
      disrupted_.push_back(budget);
      overdrawn = overdrawn || absl::c_count(disrupted_, budget) > budget->disruptions_allowed.value_or(0);
    }
    return overdrawn;
  }

  // Puts the removed pods back one by one, starting with those that a budget protects. A pod stays if the
  // incoming pod still fits, and otherwise becomes a victim.
  RankedCandidate reprieve(NodeId node) {
    for (PossibleVictim& each : lower_) each.started = start_time(cluster_.pod(each.pod));
    absl::c_sort(lower_);
    disrupted_.clear();
    for (PossibleVictim& each : lower_) each.is_protected = overdraws_budget(each.pod);

    RankedCandidate candidate{{node, {}}};
    victims_.clear();
    for (const bool is_protected : {true, false}) {
      for (const PossibleVictim& each : lower_) {
        if (each.is_protected != is_protected) continue;
        filters_.suppose({each.pod, node, 1});
        if (filters_.check(node).empty()) continue;
        filters_.suppose({each.pod, node, -1});
        victims_.push_back(each);
        candidate.violations += is_protected ? 1 : 0;
      }
    }
    // Before 1.32, the first victim passes for the most important one, although it may only be protected.
    if (cluster_.snapshot().version.has(Feature::sorts_victims_again)) absl::c_sort(victims_);
    std::int64_t priority_sum = 0;
    for (const PossibleVictim& victim : victims_) {
      filters_.suppose({victim.pod, node, 1});
      candidate.eviction.victims.push_back(victim.pod);
      priority_sum += (std::int64_t{1} << 31) - victim.negated_priority;
    }
    candidate.badness = {candidate.violations, static_cast<std::int32_t>(-victims_.front().negated_priority),
                         priority_sum, victims_.size(), -absl::c_min_element(victims_)->started};
    return candidate;
  }

  const Cluster& cluster_;
  std::int32_t priority_;
  bool has_victims_ = cluster_.has_bound_pod_below(priority_);
  FilterChain& filters_;
  // These three are about the node that is being tried.
  std::vector<PossibleVictim> lower_;
  std::vector<PossibleVictim> victims_;
  std::vector<const DisruptionBudget*> disrupted_;  // a budget for each of its pods so far
};

}  // namespace

Ineligibility preemption_ineligibility(const Cluster& cluster, PodId pod, FilterChain& filters) {
  const PodSpec& spec = *cluster.pod(pod).spec;
  const Profile* profile = cluster.shape(pod).profile;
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
  const auto least = std::ranges::min_element(candidates, {}, &RankedCandidate::badness)->badness;
  for (RankedCandidate& candidate : candidates) {
    if (candidate.badness == least) result.choices.push_back(std::move(candidate.eviction));
  }
  return result;
}

}  // namespace kubestow::schedule
