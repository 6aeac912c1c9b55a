#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <map>

#include "advise/eligibility.h"
#include "advise/findings/kinds.h"
#include "network/models/model.h"

namespace kubestow::advise {
namespace {

// The nodes and node groups that share a pod limit and a too small number of addresses. They get one finding,
// and every field but `names` describes the first of them.
struct Excess {
  std::string object;
  Source source;
  std::vector<std::string> names;
  int host_network_pods;
};

std::vector<Finding> find_max_pods_exceeds_addresses(CheckContext& context) {
  const simulate::Baseline& baseline = context.baseline();
  const Snapshot& snapshot = baseline.snapshot();
  absl::flat_hash_map<std::string_view, int> host_network_pods;
  absl::flat_hash_set<std::string_view> listed;
  for (const auto& pod : snapshot.pods) {
    host_network_pods[pod->node_name] += pod->spec->host_network ? 1 : 0;
    if (!pod->synthetic) listed.insert(pod->node_name);
  }
  const network::AddressModel& model = network::usual_address_model(snapshot);
  // So many hostNetwork pods are assumed on a node if the input lists none of its pods.
  const int usual = model.host_network_pods;
  std::map<std::pair<int, int>, Excess> by_limits;
  const auto judge = [&](const network::NodeNetwork& network, Excess excess) {
    if (network.pod_slots - excess.host_network_pods <= network.capacity) return;
    const auto [entry, is_new] = by_limits.try_emplace({network.pod_slots, network.capacity}, excess);
    if (!is_new && entry->second.names.back() != excess.names[0])
      entry->second.names.push_back(excess.names[0]);
  };
  for (std::size_t index = 0; index < snapshot.nodes.size(); ++index) {
    const Node& node = *snapshot.nodes[index];
    judge(baseline.addresses().network(index),
          {"Node/" + node.name,
           node.source,
           {node.name},
           std::max(host_network_pods[node.name], listed.contains(node.name) ? 0 : usual)});
  }
  const auto daemons = static_cast<int>(absl::c_count_if(
      snapshot.daemons, [](const DaemonTemplate& daemon) { return daemon.prototype.spec->host_network; }));
  for (const NodeGroup& group : snapshot.groups) {
    for (const capacity::Offering& offering : baseline.catalog().offerings) {
      if (baseline.catalog().groups[offering.group].name == group.name)
        judge(*offering.network, {"NodeGroup/" + group.name,
                                  group.source,
                                  {"a new node of " + group.name},
                                  std::max(daemons, usual)});
    }
  }
  // A NodePool's many types would each give a finding, so only the one with the fewest addresses is judged.
  std::map<std::string, const capacity::Offering*> tightest;
  for (const capacity::Offering& offering : baseline.catalog().offerings) {
    const NodePool* pool = baseline.catalog().groups[offering.group].pool;
    if (pool == nullptr ||
        offering.network->pod_slots - std::max(daemons, usual) <= offering.network->capacity)
      continue;
    const capacity::Offering*& known = tightest[pool->name];
    if (known == nullptr || offering.network->capacity < known->network->capacity) known = &offering;
  }
  for (const auto& [name, offering] : tightest)
    judge(*offering->network,
          {"NodePool/" + name,
           offering->prototype.source,
           {fmt::format("a new {} of {}", offering->prototype.labels.value_or(label::kInstanceType), name)},
           std::max(daemons, usual)});
  std::vector<Finding> findings;
  findings.reserve(by_limits.size());
  for (const auto& [limits, excess] : by_limits) {
    findings.push_back(
        {excess.object, excess.source,
         fmt::format("{} may take {} pods, {} of them on the host's network, with only {} pod addresses",
                     some_of(excess.names), limits.first, excess.host_network_pods, limits.second),
         "The scheduler binds pods that then stay in ContainerCreating, and no autoscaler reacts to them.",
         fmt::format("Set maxPods to {}, or {}.", limits.second + excess.host_network_pods,
                     model.way_to_more_pods)});
  }
  return findings;
}

}  // namespace

const FindingKind kMaxPodsExceedsAddresses = {"max-pods-exceeds-addresses", Severity::error,
                                              "A node takes more pods than it has addresses for",
                                              find_max_pods_exceeds_addresses};

}  // namespace kubestow::advise
