#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "advise/findings/kinds.h"
#include "schedule/admitting_nodes.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_replicas_colocated(CheckContext& context) {
  std::vector<Finding> findings;
  const simulate::Baseline& baseline = context.baseline();
  simulate::Baseline::ClusterLease lease(baseline);
  for (const PodTemplateRef& pod_template : context.templates()) {
    const auto is_attracted = [](const StatedRule& rule) { return rule.hard && !rule.separates(); };
    if (!pod_template.is_replicated() || absl::c_any_of(pod_template.rules, is_attracted)) continue;
    std::set<NodeId> nodes;
    std::set<std::size_t> zones;
    int running = 0;
    for (const PodPtr& pod : pod_template.group->pods) {
      const std::optional<NodeId> node = baseline.find_node(pod->node_name);
      if (!node || !pod->active()) continue;
      ++running;
      nodes.insert(*node);
      zones.insert(baseline.zone_of(*node));
    }
    if (running < 2 || zones.size() > 1 || baseline.snapshot().has_assumed_nodes()) continue;
    const schedule::NodeSet others = admitting_nodes(lease.cluster(), *pod_template.example->spec);
    const bool one_node =
        nodes.size() == 1 && others.find_first([&](NodeId node) { return !nodes.contains(node); });
    const std::string& zone = baseline.zones()[*zones.begin()];
    const auto is_in_another_zone = [&](NodeId node) {
      return !zones.contains(baseline.zone_of(node)) && !baseline.node(node).zone().empty();
    };
    if (!one_node && (zone.empty() || !others.find_first(is_in_another_zone))) continue;
    findings.push_back({pod_template.workload, pod_template.source_of_spreading(),
                        fmt::format("all {} running replicas are {}", running,
                                    one_node ? "on " + baseline.node(*nodes.begin()).name : "in " + zone),
                        fmt::format("Losing that {} takes them all, and nothing will move them.",
                                    one_node ? "node" : "zone"),
                        "kubestow rebalance finds the evictions that separate them, and kubestow fix "
                        "--spread keeps them apart."});
  }
  return findings;
}

}  // namespace

const FindingKind kReplicasColocated = {.code = "replicas-colocated",
                                        .severity = Severity::warning,
                                        .summary = "All running replicas share a node or a zone",
                                        .find = find_replicas_colocated,
                                        .why_no_edit = "no edit moves running pods",
                                        .is_about_running_pods = true};

}  // namespace kubestow::advise
