#include <absl/algorithm/container.h>

#include "manifest/operators/operators.h"

namespace kubestow::manifest {
namespace {

// Before `node.roles`, each role had a setting of its own. The data tiers and transforms follow `node.data`.
void apply_role_settings(Value config, Labels& labels) {
  if (config.at_path("node.roles")) return;
  const auto has = [&](const std::string& role, bool by_default) {
    const Value setting = config.at_path("node." + role);
    return setting ? setting.scalar() == "true" : by_default;
  };
  const auto set = [&](const std::string& role, bool held) {
    labels.set("elasticsearch.k8s.elastic.co/node-" + role, held ? "true" : "false");
  };
  for (const char* role : {"master", "data", "ingest", "ml", "remote_cluster_client"})
    set(role, has(role, true));
  for (const char* role : {"data_content", "data_hot", "data_warm", "data_cold", "data_frozen", "transform"})
    set(role, has(role, has("data", true)));
}

std::string zone_key_of(Value awareness) {
  return awareness["topologyKey"] ? awareness["topologyKey"].string() : std::string(label::kZone);
}

// A constraint of the user's on the same key takes the place of the operator's, and gets its selector if it
// has none.
void spread_over_zones(Value awareness, PodSet& set) {
  PodSpec& spec = set.pod.spec;
  const std::string key = zone_key_of(awareness);
  auto constraint =
      absl::c_find_if(spec.spread, [&](const SpreadConstraint& each) { return each.topology_key == key; });
  if (constraint == spec.spread.end()) {
    constraint = spec.spread.insert(constraint, {.topology_key = key});
    for (const PlacementField field : {PlacementField::spread, PlacementField::spread_selector})
      set.pod.lines.add(field, awareness.line());
  }
  if (!constraint->selector || constraint->selector->empty()) constraint->selector = set.selector;
  const std::vector<std::string> zones = awareness["zones"].strings();
  spec.node_affinity.require({key, zones.empty() ? Operator::exists : Operator::in, zones});
  set.pod.lines.add(PlacementField::node_affinity, awareness.line());
}

}  // namespace

void amend_elasticsearch(Value object, Workload& workload, Warnings& /*warnings*/) {
  const std::vector<Value> items = object["spec"]["nodeSets"].map_items([](Value item) { return item; });
  const auto aware =
      absl::c_find_if(items, [](Value item) { return static_cast<bool>(item["zoneAwareness"]); });
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Value item = items[index];
    PodSet& set = workload.sets.at(index);
    apply_role_settings(item["config"], set.pod.labels);
    for (const Value volume : item["podTemplate"]["spec"]["volumes"].items()) {
      if (volume["name"].text() == "elasticsearch-data" && item["volumeClaimTemplates"].items().empty())
        set.claim_templates.clear();
    }
    if (item["zoneAwareness"]) {
      spread_over_zones(item["zoneAwareness"], set);
    } else if (aware != items.end()) {
      set.pod.spec.node_affinity.require({zone_key_of((*aware)["zoneAwareness"]), Operator::exists, {}});
    }
  }
}

}  // namespace kubestow::manifest
