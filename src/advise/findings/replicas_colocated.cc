#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "advise/eligibility.h"
#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_replicas_colocated(Inspection& inspection) {
  std::vector<Finding> findings;
  const simulate::World& world = inspection.world();
  simulate::World::Loan loan(world);
  for (const Subject& subject : inspection.subjects()) {
    const auto is_attracted = [](const StatedRule& rule) { return rule.hard && !rule.separates(); };
    if (!subject.is_replicated() || absl::c_any_of(subject.rules, is_attracted)) continue;
    std::set<NodeId> nodes;
    std::set<std::size_t> zones;
    int running = 0;
    for (const PodPtr& pod : subject.team->pods) {
      const std::optional<NodeId> node = world.find_node(pod->node_name);
      if (!node || !pod->active()) continue;
      ++running;
      nodes.insert(*node);
      zones.insert(world.zone_of(*node));
    }
    if (running < 2 || zones.size() > 1 || world.snapshot().has_assumed_nodes()) continue;
    const schedule::NodeSet others = admitting_nodes(loan.cluster(), *subject.example->spec);
    const bool one_node =
        nodes.size() == 1 && others.find_first([&](NodeId node) { return !nodes.contains(node); });
    const std::string& zone = world.zones()[*zones.begin()];
    const auto is_in_another_zone = [&](NodeId node) {
      return !zones.contains(world.zone_of(node)) && !world.node(node).zone().empty();
    };
    if (!one_node && (zone.empty() || !others.find_first(is_in_another_zone))) continue;
    findings.push_back({subject.workload, subject.example->source,
                        fmt::format("all {} running replicas are {}", running,
                                    one_node ? "on " + world.node(*nodes.begin()).name : "in " + zone),
                        fmt::format("Losing that {} takes them all, and nothing will move them.",
                                    one_node ? "node" : "zone"),
                        "kubestow rebalance finds the evictions that separate them, and kubestow fix "
                        "--spread keeps them apart."});
  }
  return findings;
}

}  // namespace

const FindingKind kReplicasColocated = {"replicas-colocated", Severity::warning,
                                        "All running replicas share a node or a zone",
                                        find_replicas_colocated};

}  // namespace kubestow::advise
