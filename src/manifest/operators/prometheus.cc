#include "manifest/operators/operators.h"

namespace kubestow::manifest {
namespace {

// `additionalLabelSelectors` makes a constraint select the pods of the resource, or of one shard.
void complete_spread_selectors(Value constraints, PodSet& set) {
  auto constraint = set.pod.spec.spread.begin();
  for (const Value item : constraints.items()) {
    std::optional<Selector>& selector = (constraint++)->selector;
    const Value scope = item["additionalLabelSelectors"];
    if (!scope) continue;
    const bool by_shard = scope.choice<bool>({{"OnResource", false}, {"OnShard", true}});
    if (!selector) selector.emplace();
    for (const Requirement& own : set.selector.requirements) {
      if (!by_shard && own.key == "operator.prometheus.io/shard") continue;
      std::erase_if(selector->requirements, [&](const Requirement& other) { return other.key == own.key; });
      selector->requirements.push_back(own);
    }
  }
}

}  // namespace

void amend_monitoring(Value object, Workload& workload, Warnings& /*warnings*/) {
  const Value spec = object["spec"];
  const Value sharding = spec["shardingStrategy"];
  const std::vector<std::string> zones = sharding["mode"].text() == "Topology"
                                             ? sharding["topology"]["values"].strings()
                                             : std::vector<std::string>{};
  for (std::size_t shard = 0; shard < workload.sets.size(); ++shard) {
    PodSet& set = workload.sets[shard];
    set.ordered = spec["podManagementPolicy"].text() == "OrderedReady";
    if (spec["updateStrategy"]["type"].text() == "OnDelete")
      set.update = {.type = UpdateStrategy::Type::on_delete, .line = spec["updateStrategy"].line()};
    if (!zones.empty()) set.pod.spec.node_selector.set(label::kZone, zones[shard % zones.size()]);
    complete_spread_selectors(spec["topologySpreadConstraints"], set);
    // The default request applies even beside a limit.
    for (Container& container : set.pod.spec.containers) {
      if (container.name == "alertmanager" || container.name == "thanos-ruler")
        container.requests.set_if_absent("memory", Quantity::parse("200Mi").value_or(Quantity()));
    }
  }
}

}  // namespace kubestow::manifest
