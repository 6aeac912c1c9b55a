#include "workload/new_types.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <set>

#include "machines/platforms.h"
#include "model/spelling.h"
#include "workload/eviction.h"
#include "workload/next_pods.h"

namespace kubestow::workload {
namespace {

bool follows_from_type(const PoolRequirement& requirement) {
  return requirement.key.ends_with("/arch") || absl::StrContains(requirement.key, "/instance-") ||
         absl::StrContains(requirement.key, "/sku-");
}

std::vector<std::string> sized_types() {
  std::vector<std::string> names;
  for (const machines::Cloud cloud : {machines::Cloud::aws, machines::Cloud::gcp, machines::Cloud::azure}) {
    for (const machines::InstanceType& type : machines::instance_types(cloud)) {
      if (type.vcpus > 0) names.push_back(type.name);
    }
  }
  return names;
}

}  // namespace

void change_instance_types(Snapshot& snapshot, const std::map<std::string, std::string>& types_by_group) {
  for (const auto& entry : types_by_group) {
    const std::string& group = entry.first;
    const std::optional<machines::InstanceType> type = machines::sized_instance_type(entry.second);
    if (!type)
      throw InputError(fmt::format("the size of the instance type {} is not known{}", entry.second,
                                   hint_at_nearest(entry.second, sized_types())));
    std::set<std::string> known;
    for (const auto& node : snapshot.nodes) {
      const std::string name = *known.insert(machines::group_name_of(*node)).first;
      if (name == group && node->labels.value_or(label::kArch, type->architecture) != type->architecture)
        snapshot.warnings.add(
            {}, fmt::format("{} is {}; the images of the pods of {} are taken to be built for that too",
                            entry.second, type->architecture, group));
    }
    known.erase("");
    if (!known.contains(group))
      throw InputError(fmt::format("the input has no node of a group {}; it has {}", group,
                                   known.empty() ? "no group" : fmt::format("{}", fmt::join(known, ", "))));
    snapshot.new_instance_types.insert(entry);
    for (NodePool& pool : snapshot.node_pools) {
      if (pool.name != group) continue;
      std::erase_if(pool.requirements, follows_from_type);
      pool.requirements.push_back(
          {{std::string(label::kInstanceType), Operator::in, {entry.second}}, 0, pool.source});
    }
  }
}

void retire_old_nodes(Snapshot& snapshot) {
  if (snapshot.new_instance_types.empty()) return;
  std::map<std::string, RetiredNode> retired;
  for (const auto& node : snapshot.nodes) {
    if (snapshot.new_instance_types.contains(machines::group_name_of(*node))) retired[node->name].node = node;
  }
  std::vector<std::shared_ptr<Pod>> pods;
  NextPods next_pods(snapshot);
  for (const auto& pod : snapshot.pods) {
    const auto home =
        retired.find(pod->node_name.empty() && pod->is_daemon() ? pod->pinned_node : pod->node_name);
    if (home == retired.end()) {
      pods.push_back(pod);
    } else if (!goes_with_node(*pod)) {
      home->second.pods.push_back(pod);
      if (std::shared_ptr<Pod> replacement = next_pods.replacement_for(*pod)) {
        pods.push_back(std::move(replacement));
      } else {
        snapshot.warnings.add(
            pod->source,
            fmt::format("pod {} has no controller, so it is lost with its node", pod->full_name()));
      }
    }
  }
  snapshot.pods = std::move(pods);
  std::erase_if(snapshot.nodes, [&](const auto& node) { return retired.contains(node->name); });
  for (auto& [name, node] : retired) snapshot.retired_nodes.push_back(std::move(node));
}

}  // namespace kubestow::workload
