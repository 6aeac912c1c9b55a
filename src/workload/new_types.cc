#include "workload/new_types.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <set>

#include "machines/platforms.h"

namespace kubestow::workload {
namespace {

bool follows_from_type(const PoolRequirement& requirement) {
  return requirement.key.ends_with("/arch") || absl::StrContains(requirement.key, "/instance-") ||
         absl::StrContains(requirement.key, "/sku-");
}

}  // namespace

void change_instance_types(Snapshot& snapshot, const std::map<std::string, std::string>& types_by_group) {
  for (const auto& entry : types_by_group) {
    const std::string& group = entry.first;
    const std::optional<machines::InstanceType> type = machines::sized_instance_type(entry.second);
    if (!type) throw InputError(fmt::format("the size of the instance type {} is not known", entry.second));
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

}  // namespace kubestow::workload
