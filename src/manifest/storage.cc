#include "manifest/storage.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "manifest/csi_migration.h"

namespace kubestow::manifest {
namespace {

void apply_legacy_class(Value object, VolumeTraits& traits) {
  if (const Value name = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"])
    traits.storage_class = name.string();
}

VolumeTraits read_traits(Value spec, Value size) {
  VolumeTraits traits;
  if (const Value name = spec["storageClassName"]) traits.storage_class = name.string();
  traits.attributes_class = spec["volumeAttributesClassName"].string();
  traits.size = read_quantity(size);
  traits.block = spec["volumeMode"].choice<bool>({{"", false}, {"Filesystem", false}, {"Block", true}});
  for (const Value mode : spec["accessModes"].items()) {
    traits.access_modes |= mode.choice<unsigned>({{"ReadWriteOnce", access::kReadWriteOnce},
                                                  {"ReadOnlyMany", access::kReadOnlyMany},
                                                  {"ReadWriteMany", access::kReadWriteMany},
                                                  {"ReadWriteOncePod", access::kReadWriteOncePod}});
  }
  return traits;
}

// The scheduler tests a volume's affinity on labels alone, so matchFields always passes.
void drop_name_requirements(NodeSelector& selector) {
  for (NodeSelectorTerm& term : selector.terms) {
    if (term.name.empty()) continue;
    term.name.clear();
    term.labels.requirements.push_back({"", Operator::does_not_exist, {}});  // keeps the term non-empty
  }
}

}  // namespace

VolumeClaim read_claim_spec(Value spec, std::string name, Warnings& warnings) {
  spec.warn_of_unknown_fields({"accessModes", "resources", "storageClassName", "volumeMode", "volumeName",
                               "selector", "dataSource", "dataSourceRef", "volumeAttributesClassName"},
                              warnings);
  VolumeClaim claim;
  claim.name = std::move(name);
  claim.traits = read_traits(spec, spec["resources"]["requests"]["storage"]);
  claim.volume_selector = read_selector(spec["selector"], warnings).value_or(Selector{});
  claim.volume_name = spec["volumeName"].string();
  return claim;
}

VolumeClaim read_claim_template(Value object, std::string name, Warnings& warnings) {
  VolumeClaim claim = read_claim_spec(object["spec"], std::move(name), warnings);
  apply_legacy_class(object, claim.traits);
  claim.source = object.source();
  return claim;
}

VolumeClaim read_claim(Value object, const Metadata& metadata, Warnings& warnings) {
  VolumeClaim claim = read_claim_template(object, metadata.name, warnings);
  const Value annotations = object["metadata"]["annotations"];
  claim.ns = metadata.ns;
  claim.deleting = metadata.deleting;
  claim.bind_completed = static_cast<bool>(annotations["pv.kubernetes.io/bind-completed"]);
  claim.selected_node = annotations["volume.kubernetes.io/selected-node"].string();
  claim.phase = object["status"]["phase"].choice<ClaimPhase>({{"", ClaimPhase::unreported},
                                                              {"Pending", ClaimPhase::pending},
                                                              {"Bound", ClaimPhase::bound},
                                                              {"Lost", ClaimPhase::lost}});
  return claim;
}

Volume read_volume(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  Volume volume;
  volume.name = metadata.name;
  volume.labels = read_labels(object["metadata"]["labels"]);
  volume.traits = read_traits(spec, spec["capacity"]["storage"]);
  apply_legacy_class(object, volume.traits);
  spec["nodeAffinity"].warn_of_unknown_fields({"required"}, warnings);
  volume.node_affinity = read_node_selector(spec["nodeAffinity"]["required"], warnings);
  if (volume.node_affinity) drop_name_requirements(*volume.node_affinity);
  volume.driver = spec["csi"]["driver"].string();
  volume.handle = spec["csi"]["volumeHandle"].string();
  if (const Value claim = spec["claimRef"]) {
    volume.reserved_for = claim["namespace"].string() + "/" + claim["name"].string();
  }
  const std::string_view phase = object["status"]["phase"].text();
  volume.available = phase.empty() || phase == "Available";
  volume.deleting = metadata.deleting;
  migrate_volume(spec, volume);
  return volume;
}

StorageClass read_storage_class(Value object, const Metadata& metadata) {
  const Value annotations = object["metadata"]["annotations"];
  StorageClass result;
  result.name = metadata.name;
  result.provisioner = object["provisioner"].required_string();
  result.driver = driver_of_provisioner(result.provisioner);
  result.waits_for_consumer = object["volumeBindingMode"].choice<bool>(
      {{"", false}, {"Immediate", false}, {"WaitForFirstConsumer", true}});
  result.is_default = annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
                      annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
  for (const Value parameter : object["parameters"].fields()) {
    if (absl::AsciiStrToLower(std::string(parameter.key())) == "skuname")
      result.is_zone_redundant = parameter.scalar().ends_with("_ZRS");
  }
  result.created = metadata.created.value_or(0);
  NodeSelector allowed{object["allowedTopologies"].map_items([](Value term) {
    return NodeSelectorTerm{{term["matchLabelExpressions"].map_items([](Value expression) {
                              return Requirement{expression["key"].required_string(), Operator::in,
                                                 expression["values"].strings()};
                            })},
                            {}};
  })};
  if (!allowed.terms.empty()) result.allowed_topologies = std::move(allowed);
  return result;
}

StorageCapacity read_storage_capacity(Value object, Warnings& warnings) {
  const Value largest = object["maximumVolumeSize"];
  return {object["storageClassName"].required_string(), read_selector(object["nodeTopology"], warnings),
          read_quantity(largest ? largest : object["capacity"])};
}

CsiNode read_csi_node(Value object) {
  CsiNode node;
  node.drivers = object["spec"]["drivers"].map_items([](Value driver) { return driver["name"].string(); });
  for (const Value driver : object["spec"]["drivers"].items()) {
    if (const auto count = driver["allocatable"]["count"].integer())
      node.volume_limits.set(driver["name"].text(), *count);
    if (absl::c_any_of(driver["topologyKeys"].strings(),
                       [](const std::string& key) { return key.ends_with("/zone"); }))
      node.zonal_drivers.push_back(driver["name"].string());
  }
  node.migrated_plugins = absl::StrSplit(
      object["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"].string(), ',',
      absl::SkipEmpty());
  return node;
}

}  // namespace kubestow::manifest
