#include "workload/daemons.h"

#include "workload/node_eligibility.h"

namespace kubestow::workload {

void add_daemon_tolerations(PodSpec& spec) {
  const auto tolerate = [&](const char* condition, TaintEffect effect) {
    spec.tolerations.push_back({std::string("node.kubernetes.io/") + condition, std::nullopt, effect});
  };
  for (const char* condition : {"not-ready", "unreachable"}) tolerate(condition, TaintEffect::no_execute);
  for (const char* condition : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    tolerate(condition, TaintEffect::no_schedule);
  }
  if (spec.host_network) tolerate("network-unavailable", TaintEffect::no_schedule);
}

bool runs_on(const DaemonTemplate& daemon, const Node& node) {
  return NodeEligibility::for_daemon(daemon).admits(node);
}

std::shared_ptr<Pod> daemon_pod(const DaemonTemplate& daemon, const Node& node) {
  auto pod = std::make_shared<Pod>(daemon.prototype);
  pod->name += "-" + node.name;
  pod->pinned_node = node.name;
  for (ClaimUse& use : claim_uses(pod->name, {}, daemon.ephemeral_claims))
    pod->claims.push_back(std::move(use));
  // The eligible domains of a hard spread constraint depend on node affinity, so the pin must be in the spec.
  if (pod->spec->has_hard_spread()) {
    auto spec = std::make_shared<PodSpec>(*pod->spec);
    spec->node_affinity.required = NodeSelector::named(node.name);
    pod->spec = std::move(spec);
  }
  return pod;
}

DaemonTemplate daemon_like(const Pod& running) {
  Pod prototype = running;
  prototype.name = running.is_daemon() ? running.owner.name : running.name;
  prototype.node_name.clear();
  prototype.claims.clear();
  prototype.status = {};
  prototype.owner.kind = "DaemonSet";
  return {std::move(prototype), {}, std::nullopt};
}

}  // namespace kubestow::workload
