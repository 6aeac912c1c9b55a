#include "manifest/csi_migration.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <array>

namespace kubestow::manifest {
namespace {

// An in-tree plugin whose disks count toward a CSI driver's attachment limit.
struct MigratedPlugin {
  std::string_view name;   // also the provisioner of its StorageClasses
  std::string_view field;  // the volume source
  std::string_view id_field;
  std::string_view driver;
  std::string_view zone_key;  // the driver's topology key; empty if volumes keep their keys
};

constexpr std::array<MigratedPlugin, 4> kMigratedPlugins = {{
    {"kubernetes.io/aws-ebs", "awsElasticBlockStore", "volumeID", "ebs.csi.aws.com",
     "topology.ebs.csi.aws.com/zone"},
    {"kubernetes.io/gce-pd", "gcePersistentDisk", "pdName", "pd.csi.storage.gke.io", "topology.gke.io/zone"},
    {"kubernetes.io/azure-disk", "azureDisk", "diskURI", "disk.csi.azure.com", ""},
    {"kubernetes.io/cinder", "cinder", "volumeID", "cinder.csi.openstack.org",
     "topology.cinder.csi.openstack.org/zone"},
}};

const MigratedPlugin* plugin_of(Value source) {
  const auto* const found = absl::c_find_if(kMigratedPlugins, [&](const MigratedPlugin& plugin) {
    return static_cast<bool>(source[plugin.field]);
  });
  return found != kMigratedPlugins.end() ? found : nullptr;
}

// `zones` is a PersistentVolume's zone label. Older snapshots lack the disk's id, and `name` stands in for
// it.
std::string handle_of(const MigratedPlugin& plugin, Value source, const std::string& name,
                      const std::string& zones) {
  std::string id = source[plugin.field][plugin.id_field].string();
  if (id.empty()) return name;
  if (id.starts_with("aws://")) return id.substr(id.rfind('/') + 1);
  if (plugin.field != "gcePersistentDisk") return id;
  const std::string first = zones.substr(0, zones.find("__"));
  return fmt::format("projects/UNSPECIFIED/{}/disks/{}",
                     first != zones ? "regions/" + first.substr(0, first.rfind('-'))
                                    : "zones/" + (zones.empty() ? "UNSPECIFIED" : zones),
                     id);
}

// Returns whether any requirement had the key.
bool rename_key(std::optional<NodeSelector>& selector, std::string_view from, std::string_view to) {
  bool is_found = false;
  if (!selector) return false;
  for (NodeSelectorTerm& term : selector->terms) {
    for (Requirement& requirement : term.labels.requirements) {
      if (requirement.key != from) continue;
      requirement.key = to;
      is_found = true;
    }
  }
  return is_found;
}

// The zone comes from the first of these that the volume has: the standard key in its affinity, the beta key
// there, and then the same two among its labels.
std::optional<NodeSelector> translated_affinity(const Volume& volume, std::string_view driver_key) {
  std::optional<NodeSelector> affinity = volume.node_affinity;
  if (driver_key.empty() || rename_key(affinity, label::kZone, driver_key)) return affinity;
  if (rename_key(affinity, label::kBetaZone, driver_key)) {
    rename_key(affinity, label::kBetaRegion, label::kRegion);
    return affinity;
  }
  const std::string zones = volume.labels.value_or(label::kZone, volume.labels.value_or(label::kBetaZone));
  if (zones.empty()) return affinity;
  if (!volume.labels.contains(label::kZone)) rename_key(affinity, label::kBetaRegion, label::kRegion);
  if (!affinity) affinity = NodeSelector::of({});
  for (NodeSelectorTerm& term : affinity->terms)
    term.labels.requirements.push_back({std::string(driver_key), Operator::in, absl::StrSplit(zones, "__")});
  return affinity;
}

}  // namespace

std::string driver_of_provisioner(const std::string& provisioner) {
  for (const MigratedPlugin& plugin : kMigratedPlugins) {
    if (plugin.name == provisioner) return std::string(plugin.driver);
  }
  return provisioner;
}

std::optional<CsiVolume> migrated_inline_disk(Value volume) {
  const MigratedPlugin* plugin = plugin_of(volume);
  if (plugin == nullptr) return std::nullopt;
  return CsiVolume{std::string(plugin->driver), handle_of(*plugin, volume, volume["name"].string(), "")};
}

void migrate_volume(Value spec, Volume& volume) {
  const MigratedPlugin* plugin = plugin_of(spec);
  if (plugin == nullptr) return;
  volume.driver = plugin->driver;
  volume.handle = handle_of(*plugin, spec, volume.name,
                            volume.labels.value_or(label::kBetaZone, volume.labels.value_or(label::kZone)));
  volume.migration = {std::string(plugin->name), translated_affinity(volume, plugin->zone_key)};
}

}  // namespace kubestow::manifest
