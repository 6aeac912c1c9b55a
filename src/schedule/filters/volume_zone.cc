#include <absl/strings/str_split.h>

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

// A zone or region label that a PersistentVolume may carry.
struct ZoneKey {
  std::string_view key;
  std::string_view successor;  // the label that is read from a node that lacks the beta key
};

constexpr std::array<ZoneKey, 4> kZoneKeys = {{{label::kBetaZone, label::kZone},
                                               {label::kBetaRegion, label::kRegion},
                                               {label::kZone, label::kZone},
                                               {label::kRegion, label::kRegion}}};

// Selects the nodes in one of the zones, which are joined by "__". As in kube-scheduler, a node without any
// zone or region label matches too.
NodeSelector nodes_in(const ZoneKey& zone_key, const std::string& joined_zones) {
  const std::vector<std::string> zones = absl::StrSplit(joined_zones, "__");
  const std::string key(zone_key.key);
  Selector without_any_zone;
  for (const ZoneKey& other : kZoneKeys) {
    without_any_zone.requirements.push_back({std::string(other.key), Operator::does_not_exist, {}});
  }
  const Selector by_key{{{key, Operator::in, zones}}};
  const Selector by_successor{
      {{key, Operator::does_not_exist, {}}, {std::string(zone_key.successor), Operator::in, zones}}};
  return {{{without_any_zone, {}}, {by_key, {}}, {by_successor, {}}}};
}

// kube-scheduler's VolumeZone plugin, for the zone and region labels of bound PersistentVolumes.
class VolumeZonePlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    for (const ClaimId claim : incoming.cluster.state(incoming.id).claims) {
      const Volume* volume = incoming.cluster.volumes()[claim].binding.volume;
      if (volume == nullptr) continue;
      for (const ZoneKey& zone_key : kZoneKeys) {
        if (const std::string* zones = volume->labels.find(zone_key.key)) {
          require_nodes(incoming, incoming.cluster.nodes().matching(nodes_in(zone_key, *zones)),
                        ReasonCode::volume_zone, filters);
        }
      }
    }
  }

  [[nodiscard]] Reads reads(const Cluster& /*cluster*/, PodId /*pod*/) const override { return Reads::node; }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_volume_zone_plugin() { return std::make_unique<VolumeZonePlugin>(); }

}  // namespace kubestow::schedule
