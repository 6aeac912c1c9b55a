#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "manifest/operators/operators.h"
#include "manifest/placement_rules.h"
#include "manifest/pods.h"
#include "manifest/storage.h"
#include "manifest/unknown_fields.h"

namespace kubestow::manifest {
namespace {

// The `affinity` of a Cluster is the operator's own structure, and not that of a pod.
void read_instance_rules(Value spec, PodSet& set, Warnings& warnings) {
  const Value affinity = spec["affinity"];
  affinity.warn_of_unknown_fields(
      {"enablePodAntiAffinity", "topologyKey", "podAntiAffinityType", "nodeSelector", "nodeAffinity",
       "tolerations", "additionalPodAffinity", "additionalPodAntiAffinity"},
      warnings);
  PodSpec& pod = set.pod.spec;
  FieldLines& lines = set.pod.lines;
  pod.node_selector = read_labels(affinity["nodeSelector"]);
  pod.node_affinity = read_node_affinity(affinity["nodeAffinity"], warnings);
  pod.tolerations = read_tolerations(affinity["tolerations"], warnings);
  lines.add(PlacementField::node_selector, affinity["nodeSelector"].line());
  lines.add(PlacementField::node_affinity, affinity["nodeAffinity"].line());
  pod.spread = read_spread(spec["topologySpreadConstraints"], lines, warnings);
  pod.affinity = read_pod_affinity(affinity["additionalPodAffinity"], affinity["additionalPodAntiAffinity"],
                                   lines, warnings);
  pod.priority_class = spec["priorityClassName"].string();
  if (spec["schedulerName"].text() != kDefaultScheduler) pod.scheduler_name = spec["schedulerName"].string();
  if (affinity["enablePodAntiAffinity"] && !affinity["enablePodAntiAffinity"].boolean()) return;
  const Value type = affinity["podAntiAffinityType"];
  pod.affinity.push_back({.anti = true,
                          .weight = type.choice<int>({{"", 100}, {"preferred", 100}, {"required", 0}}),
                          .topology_key = affinity["topologyKey"].text().empty()
                                              ? std::string(label::kHostname)
                                              : affinity["topologyKey"].string(),
                          .selector = set.selector});
  lines.add(PlacementField::affinity_term, affinity["topologyKey"].line());
  lines.add(PlacementField::affinity_selector, type.line());
}

void add_instance_claim(Value storage, const std::string& suffix, PodSet& set, Warnings& warnings) {
  if (!storage) return;
  VolumeClaim claim = read_claim_spec(storage["pvcTemplate"], kPodNamePlaceholder + suffix, warnings);
  if (storage["storageClass"]) claim.traits.storage_class = storage["storageClass"].string();
  if (storage["size"]) claim.traits.size = read_quantity(storage["size"]);
  if (claim.traits.access_modes == 0) claim.traits.access_modes = access::kReadWriteOnce;
  claim.source = storage.source();
  set.claim_templates.push_back(std::move(claim));
}

// Only the primary's budget is made, as workload::apply_operators() joins that of the replicas to it anyway.
void add_primary_budget(Value spec, Workload& workload) {
  const Value window = spec["nodeMaintenanceWindow"];
  const bool is_in_maintenance =
      window["inProgress"].boolean() && (!window["reusePVC"] || window["reusePVC"].boolean());
  if ((spec["enablePDB"] && !spec["enablePDB"].boolean()) ||
      (is_in_maintenance && workload.sets[0].wanted() == 1))
    return;
  Selector primary;
  primary.require(label::kPostgresCluster, Operator::in, workload.name);
  primary.require(label::kPostgresRole, Operator::in, "primary");
  workload.budgets.push_back({.ns = workload.ns,
                              .name = workload.name + "-primary",
                              .selector = std::move(primary),
                              .min_available = CountOrPercent{1},
                              .source = spec["instances"].source()});
}

}  // namespace

void amend_postgres_cluster(Value object, Workload& workload, Warnings& warnings) {
  const Value spec = object["spec"];
  PodSet& set = workload.sets.emplace_back(operator_kept_set(workload.name, spec["instances"], 1));
  if (object["metadata"]["annotations"]["cnpg.io/hibernation"].text() == "on") set.replicas = 0;
  warn_of_misspelt_fields(
      spec, {"instances", "affinity", "topologySpreadConstraints", "priorityClassName", "resources"},
      warnings);
  set.first_ordinal = 1;
  set.paths = {"/spec/inheritedMetadata", "/spec", ""};
  set.selector.require(label::kPostgresCluster, Operator::in, workload.name);
  set.selector.requirements.push_back({std::string(label::kPostgresRole), Operator::exists, {}});
  set.pod.labels = read_labels(spec["inheritedMetadata"]["labels"]);
  set.pod.labels.override_with({{std::string(label::kPostgresCluster), workload.name},
                                {std::string(label::kPostgresRole), "replica"},
                                {"cnpg.io/podRole", "instance"},
                                {"app.kubernetes.io/name", "postgresql"},
                                {"app.kubernetes.io/instance", workload.name},
                                {"app.kubernetes.io/component", "database"},
                                {"app.kubernetes.io/managed-by", "cloudnative-pg"}});
  set.pod.spec.containers = {container_with("postgres", spec["resources"], set.pod.lines)};
  read_instance_rules(spec, set, warnings);
  add_instance_claim(spec["storage"], "", set, warnings);
  add_instance_claim(spec["walStorage"], "-wal", set, warnings);
  for (const Value tablespace : spec["tablespaces"].items()) {
    std::string name = absl::AsciiStrToLower(tablespace["name"].required_string());
    if (name.starts_with('_')) name[0] = '1';
    add_instance_claim(tablespace["storage"], "-tbs-" + absl::StrReplaceAll(name, {{"_", "-"}, {"$", "-"}}),
                       set, warnings);
  }
  add_primary_budget(spec, workload);
}

}  // namespace kubestow::manifest
