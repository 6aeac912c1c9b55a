#pragma once

#include "operate/informer_cache.h"
#include "operate/settings.h"

namespace kubestow::operate {

// A group, with its instances sorted by how far they have come. Those that are leaving are in no list.
struct GroupStatus : cloud::CloudGroup {
  GroupOptions settings;
  std::vector<cloud::Instance> unregistered;
  std::vector<cloud::Instance> starting;  // registered, and not taking pods yet
  std::vector<cloud::Instance> stalled;   // the same, but past hope and without pods; these count as started
  int started = 0;

  // Negative while it has more instances than it should, as in a rollout.
  [[nodiscard]] int missing() const {
    return desired - started - static_cast<int>(unregistered.size() + starting.size());
  }
};

// A node that each group has had, for when it has none and its tags promise more than its nodes keep.
struct RememberedNode {
  std::string description;  // the provider's, at the time
  std::shared_ptr<const Node> node;
};
using NodeMemory = std::map<std::string, RememberedNode>;

// The cluster and the provider's groups at one moment, as far as an autoscaler may count on them.
struct AutoscalerSnapshot {
  AutoscalerSnapshot(cloud::Inventory inventory, const InformerCache& cache,
                     const AutoscaleSettings& settings, NodeMemory& memory, std::int64_t time);
  AutoscalerSnapshot(const AutoscalerSnapshot&) = delete;
  AutoscalerSnapshot& operator=(const AutoscalerSnapshot&) = delete;

  struct Member {
    GroupStatus* group;
    cloud::Instance instance;
    std::shared_ptr<const Node> node;
  };

  std::int64_t now;
  // Without nodes that are starting or leaving, and without pods that neither order nor keep a node.
  Snapshot snapshot;
  std::map<std::string, GroupStatus> groups;
  std::map<std::string, Member> members;  // by node name; none that is leaving
  std::vector<PodPtr> unschedulable;
  std::vector<std::pair<PodPtr, std::string>> passed_over;  // unschedulable too, and why they order nothing
  std::int64_t newest_pending = 0;
  int registered_nodes = 0;
  int unready_nodes = 0;
  std::optional<std::int64_t> newest_without_provider_id;  // when that node was made
  std::vector<std::string> warnings;
};

}  // namespace kubestow::operate
