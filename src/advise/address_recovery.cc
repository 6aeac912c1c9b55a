#include "advise/address_recovery.h"

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>

#include "capacity/eviction_ledger.h"
#include "machines/platforms.h"
#include "schedule/possible_nodes.h"

namespace kubestow::advise {
namespace {

// The taint has this value if the model knows why the node has no address, and so will notice when addresses
// return. Otherwise the value is the time of tainting, and the taint stays for at least kSecondsClosed.
constexpr const char* kKnownExhausted = "dry";
constexpr std::int64_t kSecondsClosed = 600;

const Taint* closing_taint(const Node& node) {
  const auto found = absl::c_find_if(node.taints, [](const Taint& taint) {
    return taint.key == kNoAddressesTaintKey && taint.effect == TaintEffect::no_schedule;
  });
  return found != node.taints.end() ? &*found : nullptr;
}

// Builds an AddressRecovery, and applies each step to the cluster so that later steps see it.
class RecoveryPlanner {
 public:
  RecoveryPlanner(capacity::ClusterFork& fork, std::int64_t now)
      : fork_(fork), cluster_(fork.cluster()), now_(now) {}

  AddressRecovery run() && {
    Warnings unused;
    std::vector<capacity::Outcome::Starved> starved =
        capacity::find_starved_pods(cluster_, fork_.addresses(), unused);
    // A pod that fails by itself would fail on the next node too.
    std::erase_if(starved, [&](const auto& each) {
      return each.shortage == network::Shortage::for_pod ||
             is_karpenters(cluster_.state(each.pod).node.value());
    });
    cluster_.nodes().present().for_each([&](NodeId node) { open_if_supplied(node); });
    for (const capacity::Outcome::Starved& each : starved)
      close(cluster_.state(each.pod).node.value(), each.shortage);
    for (const capacity::Outcome::Starved& each : starved) move(each.pod);
    return std::move(recovery_);
  }

 private:
  // Karpenter's nodes are never tainted, and their pods never evicted.
  [[nodiscard]] bool is_karpenters(NodeId node) const {
    return machines::is_karpenter_node(cluster_.nodes()[node]);
  }

  void open_if_supplied(NodeId id) {
    const Taint* taint = closing_taint(cluster_.nodes()[id]);
    if (taint == nullptr) return;
    const network::AddressLedger& addresses = fork_.addresses();
    std::int64_t since = 0;
    if (addresses.is_exhausted(index_of(id)) ||
        addresses.shortage(index_of(id), network::AddressNeed::from_pool) != network::Shortage::none ||
        (absl::SimpleAtoi(taint->value, &since) && now_ < since + kSecondsClosed))
      return;
    auto opened = std::make_shared<Node>(cluster_.nodes()[id]);
    std::erase(opened->taints, *taint);
    recovery_.to_untaint.push_back(opened);
    cluster_.retaint(id, std::move(opened));
  }

  void close(NodeId id, network::Shortage shortage) {
    if (closing_taint(cluster_.nodes()[id]) != nullptr) return;
    auto closed = std::make_shared<Node>(cluster_.nodes()[id]);
    closed->taints.push_back({std::string(kNoAddressesTaintKey), fork_.addresses().is_exhausted(index_of(id))
                                                                     ? kKnownExhausted
                                                                     : std::to_string(now_)});
    recovery_.to_taint.push_back(
        {closed, closed->taints.back(), capacity::describe_shortage(fork_, id, shortage)});
    cluster_.retaint(id, std::move(closed));
  }

  // Plans the eviction of a pod that has no address. The pod stays if it may not be evicted or would not be
  // replaced, or if it tolerates the taint, as its replacement could then return to the same node.
  void move(PodId id) {
    const Pod& pod = cluster_.pod(id);
    schedule::Scheduler& scheduler = fork_.scheduler();
    const auto would_return = [](const Toleration& each) {
      return each.key.empty() || each.key == kNoAddressesTaintKey;
    };
    if (workload::goes_with_node(pod) ||
        workload::eviction_blocker(pod, cluster_.unmodelled(id), cluster_.budgets_of(id),
                                   workload::kAddressRecoveryPolicy) != workload::EvictionBlocker::none ||
        absl::c_any_of(pod.spec->tolerations, would_return) ||
        !ledger_.book(cluster_, id, *cluster_.next_pods().replacement_for(pod)).empty())
      return;
    const NodeId from = cluster_.state(id).node.value();
    cluster_.unbind(id);
    // kube-scheduler knows nothing of addresses, so each node that it could pick must have one or be tainted
    // too. Each new taint changes what it could pick, hence the loop.
    schedule::NodeSet destinations;
    const auto is_short = [&](NodeId node) { return fork_.shortage(id, node) != network::Shortage::none; };
    while ((destinations = schedule::possible_nodes(scheduler, id)).find_first(is_short)) {
      if (destinations.find_first([&](NodeId node) { return is_short(node) && is_karpenters(node); }))
        return cluster_.bind(id, from);
      destinations.for_each([&](NodeId node) {
        if (is_short(node)) close(node, fork_.shortage(id, node));
      });
    }
    if (destinations.empty()) return recovery_.stranded.push_back(id);
    const NodeId destination = scheduler.best_of(id, destinations);
    fork_.place(id, destination);
    recovery_.evictions.push_back({cluster_.state(id).pod, cluster_.nodes().share(destination)});
  }

  capacity::ClusterFork& fork_;
  schedule::Cluster& cluster_;
  std::int64_t now_;
  capacity::EvictionLedger ledger_;
  AddressRecovery recovery_;
};

}  // namespace

AddressRecovery plan_address_recovery(capacity::ClusterFork& fork, std::int64_t now) {
  return RecoveryPlanner(fork, now).run();
}

}  // namespace kubestow::advise
