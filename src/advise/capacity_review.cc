#include "advise/capacity_review.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "capacity/construct.h"
#include "capacity/plan.h"
#include "capacity/replica_growth.h"
#include "capacity/shortlist.h"
#include "model/interruption.h"
#include "model/limits.h"
#include "simulate/scenario.h"
#include "workload/eviction.h"

namespace kubestow::advise {
namespace {

// The further replicas of one workload.
class NextReplicas {
 public:
  NextReplicas(const workload::Admission& admission, const Workload& workload)
      : set_(workload.sets[0]),
        factory_(admission, workload, workload, set_, set_.pod, set_.revision),
        first_(make(0)) {}

  // Pods without claims differ in nothing that the scheduler counts, so one stands for all.
  PodPtr operator()(int index) const {
    if (index == 0 || (first_->claims.empty() && set_.controller != Controller::stateful_set)) return first_;
    // Each new pod of a StatefulSet is a Shape that the cluster keeps, so as many as fill a node are reused.
    constexpr int kMostKept = 256;
    if (index > kMostKept) return make(index);
    PodPtr& kept = kept_[index];
    return kept ? kept : kept = make(index);
  }

 private:
  [[nodiscard]] PodPtr make(int index) const {
    std::shared_ptr<Pod> pod = set_.controller == Controller::stateful_set
                                   ? factory_.replica(set_.ordinal_at(set_.wanted() + index))
                                   : factory_.replica_named(set_.name + "-more-" + std::to_string(index));
    pod->pinned_node = std::exchange(pod->node_name, {});
    return pod;
  }

  const PodSet& set_;
  workload::PodFactory factory_;
  PodPtr first_;
  mutable absl::flat_hash_map<int, PodPtr> kept_;
};

// The most further pods that get as far as the scheduler, and what stops the next.
struct Admitted {
  std::int64_t pods = limit::kReplicas;
  schedule::Blocker limit;
};

Admitted admitted_like(const Pod& pod, const Snapshot& snapshot) {
  if (pod.blocker) return {0, {schedule::rule_of(pod.blocker->kind), pod.blocker->message}};
  if (pod.spec->gated) return {0, {schedule::BlockerRule::gated, "its pods wait for a scheduling gate"}};
  if (const workload::Unmodelled gap = workload::unmodelled(pod, snapshot);
      gap.scheduler || gap.has_requirement())
    return {0, {schedule::BlockerRule::unmodelled, "how its pods are placed is not modelled"}};
  Admitted admitted;
  for (const Quota& quota : snapshot.quotas) {
    if (quota.ns != pod.ns) continue;
    workload::QuotaUse used = workload::current_use(quota);
    for (const auto& other : snapshot.pods) {
      if (other->synthetic && !other->blocker && other->ns == pod.ns)
        workload::add_charge(used, workload::charge_of(*other, quota), 1);
    }
    const auto blocker_after = [&](std::int64_t pods) {
      workload::QuotaUse use = used;
      workload::add_charge(use, workload::charge_of(pod, quota), static_cast<int>(pods));
      return workload::quota_blocker(pod, quota, use);
    };
    std::int64_t refused = 0;
    while (refused < admitted.pods && !blocker_after(refused))
      refused = std::max<std::int64_t>(1, 2 * refused);
    for (std::int64_t least = refused / 2; least < refused;) {
      const std::int64_t middle = (least + refused) / 2;
      blocker_after(middle) ? refused = middle : least = middle + 1;
    }
    if (refused < admitted.pods)
      admitted = {refused, {schedule::BlockerRule::quota, blocker_after(refused)->message}};
  }
  return admitted;
}

// Measures the headroom of the workloads on one fork, in one what-if after another.
class HeadroomCounter {
 public:
  HeadroomCounter(capacity::ClusterFork& fork, const std::function<bool(const std::string&)>& is_asked)
      : fork_(fork), cluster_(fork.cluster()), admission_(cluster_.snapshot(), given_before_) {
    for (const Workload& workload : cluster_.snapshot().workloads) {
      const bool can_scale = workload.topmost && !workload.deleting && workload.sets.size() == 1 &&
                             workload.sets[0].controller != Controller::daemon_set &&
                             workload.sets[0].controller != Controller::job;
      if (!can_scale || (is_asked && !is_asked(workload.full_name()))) continue;
      const NextReplicas next(admission_, workload);
      entries_.push_back({{workload.full_name(), workload.sets[0].wanted()},
                          next,
                          admitted_like(*next(0), cluster_.snapshot())});
    }
  }

  void count_now(const std::vector<PodId>& pending) {
    const auto waiting = by_workload(pending);
    for (Entry& entry : entries_) {
      const capacity::ReplicaRoom& room = entry.room_now = room_for(fork_, entry);
      entry.result.pending = waiting.contains(entry.result.workload) ? waiting.at(entry.result.workload) : 0;
      entry.result.more = entry.result.pending > 0 ? 0 : std::min(room.replicas, entry.admitted.pods);
      entry.result.limit = entry.admitted.pods <= room.replicas ? entry.admitted.limit : room.limit;
    }
  }

  // The pending pods get their nodes first. Needs count_now().
  void count_with_growth(std::vector<PodId> pending) {
    capacity::ClusterFork grown = fork_.branch();
    std::vector<PodId> examples = pending;
    for (const Entry& entry : entries_) examples.push_back(cluster_.add_pod(entry.next(0)));
    capacity::Estimates estimates(grown, capacity::shortlist(grown, examples));
    capacity::Strategy strategy;
    strategy.allowed.assign(fork_.catalog().offerings.size(), 1);
    capacity::grow_for(pending, grown, estimates, strategy);
    std::erase_if(pending, [&](PodId pod) { return cluster_.state(pod).node.has_value(); });
    const auto waiting = by_workload(pending);
    for (Entry& entry : entries_) {
      std::optional<std::int64_t>& more = entry.result.more_with_growth = 0;
      if (entry.admitted.pods == 0 || is_interrupted() || waiting.contains(entry.result.workload)) continue;
      more = capacity::count_replicas_with_growth(
          grown, estimates, entry.next, grown.added().empty() ? entry.room_now : room_for(grown, entry));
      if (entry.admitted.pods < limit::kReplicas)
        more = std::min(more.value_or(entry.admitted.pods), entry.admitted.pods);
    }
  }

  void count_after_each_zone_loss(const std::vector<PodId>& pending) {
    std::map<std::string, std::vector<NodeId>> zones;
    cluster_.nodes().present().for_each(
        [&](NodeId node) { zones[cluster_.nodes()[node].zone()].push_back(node); });
    if (zones.size() > 1) zones.erase("");
    for (Entry& entry : entries_) entry.result.more_after_zone_loss = entry.result.more;
    for (const auto& [zone, nodes] : zones) {
      capacity::ClusterFork lost = fork_.branch();
      const auto short_of_replicas = by_workload(lose(lost, nodes, pending));
      for (Entry& entry : entries_) {
        std::int64_t& more = entry.result.more_after_zone_loss;
        if (more > 0)
          more = short_of_replicas.contains(entry.result.workload)
                     ? 0
                     : std::min(more, room_for(lost, entry).replicas);
      }
    }
  }

  std::vector<Headroom> results() && {
    std::vector<Headroom> all;
    all.reserve(entries_.size());
    for (Entry& entry : entries_) all.push_back(std::move(entry.result));
    return all;
  }

 private:
  struct Entry {
    Headroom result;
    capacity::ReplicaSource next;
    Admitted admitted;
    capacity::ReplicaRoom room_now;
  };

  static capacity::ReplicaRoom room_for(const capacity::ClusterFork& fork, const Entry& entry) {
    return entry.admitted.pods > 0 && !is_interrupted() ? capacity::count_replicas(fork, entry.next)
                                                        : capacity::ReplicaRoom{};
  }

  [[nodiscard]] absl::flat_hash_map<std::string, int> by_workload(const std::vector<PodId>& pods) const {
    absl::flat_hash_map<std::string, int> counts;
    for (const PodId pod : pods) ++counts[cluster_.pod(pod).workload_name()];
    return counts;
  }

  // Makes the nodes unreachable, and schedules the replacements of their pods. Returns the pods that then do
  // not run, which include those of a StatefulSet on these nodes.
  std::vector<PodId> lose(capacity::ClusterFork& fork, const std::vector<NodeId>& nodes,
                          const std::vector<PodId>& pending) {
    capacity::Outcome outcome;
    outcome.pending = pending;
    std::vector<PodId> not_replaced;
    for (const NodeId node : nodes) {
      cluster_.retaint(node, simulate::disrupted(cluster_.nodes()[node], simulate::Disruption::outage));
      for (const PodId id : std::vector(cluster_.pods_on(node))) {
        const PodPtr pod = cluster_.state(id).pod;
        if (workload::goes_with_node(*pod)) continue;
        cluster_.unbind(id);
        const bool is_replaced = simulate::is_evicted_from_lost_node(*pod) &&
                                 pod->workload.kind != "StatefulSet" && pod->owner.kind != "StatefulSet";
        const PodPtr replacement = is_replaced ? cluster_.next_pods().replacement_for(*pod) : nullptr;
        (replacement ? outcome.pending : not_replaced)
            .push_back(replacement ? cluster_.add_pod(replacement) : id);
      }
    }
    absl::c_stable_sort(outcome.pending, [&](PodId a, PodId b) {
      return cluster_.state(a).priority > cluster_.state(b).priority;
    });
    capacity::schedule_pending(fork, outcome, schedule::Preempt::yes);
    absl::c_copy(outcome.pending, std::back_inserter(not_replaced));
    return not_replaced;
  }

  capacity::ClusterFork& fork_;
  schedule::Cluster& cluster_;
  Warnings given_before_;
  workload::Admission admission_;
  std::vector<Entry> entries_;
};

capacity::Plan changes_of(const capacity::ClusterFork& fork, const capacity::Outcome& outcome) {
  const schedule::Cluster& cluster = fork.cluster();
  capacity::Plan plan;
  capacity::list_new_nodes(fork, plan);
  capacity::list_pods(cluster, outcome, plan);
  for (const PodId pod : outcome.pending) plan.pending.push_back({cluster.state(pod).pod});
  return plan;
}

}  // namespace

CapacityReview review_capacity(const Snapshot& snapshot,
                               const std::function<bool(const std::string&)>& is_asked, std::uint64_t seed) {
  CapacityReview review;
  schedule::Cluster cluster(snapshot);
  schedule::Scheduler scheduler(cluster, seed);
  const capacity::Catalog catalog = capacity::make_catalog(snapshot, review.warnings);
  catalog.warn_of_assumptions(catalog.group_ids(), review.warnings);
  for (const auto& node : snapshot.nodes) review.current_cost += catalog.cost_of(*node);
  for (const RetiredNode& retired : snapshot.retired_nodes)
    review.current_cost += catalog.cost_of(*retired.node);

  network::AddressLedger addresses(snapshot, review.warnings);
  const std::vector<capacity::Outcome::Starved> starved =
      capacity::find_starved_pods(cluster, addresses, review.warnings);
  capacity::ClusterFork fork(scheduler, catalog, std::move(addresses));
  IdVector<capacity::GroupId, char> closed;
  for (const capacity::Group& group : catalog.groups)
    closed.add(snapshot.new_instance_types.contains(group.name) ? 0 : 1);
  capacity::Outcome outcome;
  {
    capacity::ClusterFork placed = fork.branch();
    placed.close_groups(closed);
    outcome = capacity::place_pending_pods(
        placed, {.add_nodes = !snapshot.retired_nodes.empty(), .seed = seed}, review.warnings);
    fork.adopt(placed);
  }
  std::vector<PodId> not_running = outcome.pending;
  for (const auto* pods : {&starved, &std::as_const(outcome.starved)}) {
    for (const capacity::Outcome::Starved& each : *pods) not_running.push_back(each.pod);
  }
  review.pending_pods = not_running.size();
  review.usage = capacity::usage_of(cluster, catalog);
  review.measured = changes_of(fork, outcome);

  HeadroomCounter counter(fork, is_asked);
  counter.count_now(not_running);
  counter.count_with_growth(outcome.pending);
  counter.count_after_each_zone_loss(outcome.pending);
  if (!is_interrupted()) review.headroom = std::move(counter).results();
  return review;
}

}  // namespace kubestow::advise
