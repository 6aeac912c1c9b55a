#include "capacity/node_removal.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/spread_guard.h"
#include "schedule/diagnosis.h"

namespace kubestow::capacity {

RemovalBlocker NodeRemover::remove(ClusterFork& fork, NodeId node, Record& record, bool reason_is_unused) {
  const GroupId group = fork.catalog().group_of(cluster_.nodes()[node]).value();
  if (const Group& limits = fork.catalog().groups[group]; fork.size_of(group) <= limits.min_size)
    return {KeptFor::group_setting,
            fmt::format("group {} is at its minSize of {}", limits.name, limits.min_size)};
  if (const CapacityLimit* limit = fork.limit_on_removing(node))
    return {KeptFor::group_setting,
            fmt::format("the cluster would fall below the minimum of {}", limit->name)};
  const std::vector<PodId> pods = displaced_from(cluster_, node);
  const SpreadGuard spread(scheduler_, pods);
  ClusterFork trial = fork.branch();
  // The node stays in the cluster while it is drained, and so still forms a spread domain.
  if (!pods.empty()) close(node);
  std::vector<Eviction> evictions;
  evictions.reserve(pods.size());
  for (const PodId pod : pods) evictions.push_back({pod, add_replacement(pod)});
  {
    // One run is far cheaper than the proof, and most nodes fail in it.
    ClusterFork rehearsal = trial.branch();
    EvictionLedger ledger = record.ledger;
    if (std::string reason = move_pods(rehearsal, node, evictions, ledger, reason_is_unused); !reason.empty())
      return {KeptFor::its_pods, std::move(reason)};
    rehearsal.remove(node, group);
    if (std::string reason = spread.broken_spread(); !reason.empty())
      return {KeptFor::its_pods, std::move(reason)};
  }
  if (const std::optional<std::size_t> unproved = find_unproved_landing(trial, evictions))
    return {KeptFor::its_pods,
            fmt::format("pod {} is not sure to get another node, as that depends on where the others land",
                        cluster_.pod(pods[*unproved]).full_name())};
  move_pods(trial, node, evictions, record.ledger, true);
  trial.remove(node, group);
  trial.addresses().release_node(index_of(node));
  fork.adopt(trial);
  for (const Eviction& each : evictions) record.placed.push_back(each.replacement);
  return {};
}

std::vector<Taint> NodeRemover::closing_taints() const {
  std::vector<Taint> taints;
  if (options_.cordons) taints.push_back({std::string(kCordonTaintKey)});
  if (options_.sets_deletion_taint) taints.push_back({kDeletionTaintKey});
  return taints;
}

void NodeRemover::close(NodeId node) {
  auto closed = std::make_shared<Node>(cluster_.nodes()[node]);
  closed->cordoned = closed->cordoned || options_.cordons;
  for (Taint& taint : closing_taints()) {
    // `cordoned` stands for its taint, so that a diagnosis does not list a taint that only the drain adds.
    if (taint.key != kCordonTaintKey && !closed->has_taint(taint.key))
      closed->taints.push_back(std::move(taint));
  }
  cluster_.retaint(node, std::move(closed));
}

// Adds the pod's replacement, under the pod's own name. A pod that only the plan has placed, or that has no
// controller and is marked as safe to evict, stands for itself.
PodId NodeRemover::add_replacement(PodId id) {
  const PodPtr& pod = cluster_.state(id).pod;
  if (pod->node_name.empty() || !pod->workload) return id;
  std::shared_ptr<Pod>& replacement = replacements_[pod];
  if (!replacement) {
    replacement = cluster_.next_pods().replacement_for(*pod);
    replacement->name = pod->name;
    replacement->node_name = pod->node_name;
  }
  return cluster_.add_pod(replacement);
}

// Evicts the pods in turn, and binds each replacement where the scheduler would. Returns why that fails, or
// "".
std::string NodeRemover::move_pods(ClusterFork& fork, NodeId from, const std::vector<Eviction>& evictions,
                                   EvictionLedger& ledger, bool reason_is_unused) {
  for (const auto& [pod, replacement] : evictions) {
    const auto because = [&, id = pod](const std::string& reason) {
      return fmt::format("pod {} {}", cluster_.pod(id).full_name(), reason);
    };
    const Pod& next = cluster_.pod(replacement);
    if (const std::string reason = replacement != pod ? ledger.book(cluster_, pod, next) : "";
        !reason.empty())
      return because(reason);
    if (next.pinned_node == cluster_.nodes()[from].name)
      return because("is tied to this node by its template");
    if (absl::c_none_of(closing_taints(),
                        [&](const Taint& taint) { return repels(taint, next.spec->tolerations); }))
      return because("tolerates the cordon, so its replacement could return to this node");
    cluster_.unbind(pod);
    const std::optional<NodeId> node = scheduler_.choose(replacement);
    if (!node) return no_place_for(replacement, reason_is_unused);
    if (fork.place(replacement, *node) != network::Shortage::none)
      return because("would get no address elsewhere");
  }
  return "";
}

// Says that the pod fits no other node. The diagnosis checks every node, so it is skipped if the caller
// will not use the text.
std::string NodeRemover::no_place_for(PodId pod, bool reason_is_unused) {
  std::vector<std::string_view> rules;
  for (const schedule::Blocker& blocker :
       reason_is_unused ? std::vector<schedule::Blocker>{} : schedule::diagnose(scheduler_, pod).blockers) {
    if (blocker.rule != schedule::BlockerRule::cordoned) rules.push_back(schedule::name_of(blocker.rule));
  }
  return fmt::format("pod {} fits no other node{}{}", cluster_.pod(pod).full_name(),
                     rules.empty() ? "" : ": ", fmt::join(rules, ", "));
}

}  // namespace kubestow::capacity
