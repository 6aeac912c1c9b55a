#pragma once

#include "operate/informer_cache.h"
#include "operate/settings.h"

namespace kubestow::operate {

// A provider's node group, with its instances classified by how far they have started. Instances that are
// being terminated are in none of these lists, and do not count as started.
struct GroupStatus : cloud::CloudGroup {
  GroupOptions settings;                      // the flags, with the group's own overrides
  std::vector<cloud::Instance> unregistered;  // instances without a Node object
  std::vector<cloud::Instance> starting;      // instances whose new Node does not take pods yet
  // Instances whose Node takes no pods, is no longer waited for, and has no pod that would need another node.
  // They are included in `started`.
  std::vector<cloud::Instance> stalled;
  int started = 0;
  int unready = 0;  // the started nodes that take no pods, or lack their GPUs

  // How many of the desired instances do not exist yet. The result is negative while the group has more
  // instances than desired, as in a rolling update.
  [[nodiscard]] int missing() const {
    return desired - started - static_cast<int>(unregistered.size() + starting.size());
  }
};

// A healthy node that a group has had. It is the template for new nodes while the group is empty, because the
// group's tags may promise more than real nodes have.
struct RememberedNode {
  std::string description;  // the provider's description of the group then; a change discards the node
  std::shared_ptr<const Node> node;
};
using NodeMemory = std::map<std::string, RememberedNode>;  // by group name

// The input of one scan: the cluster and the provider's node groups at one moment, reduced to the nodes and
// pods that an autoscaler may count on.
struct AutoscalerSnapshot {
  // Reads and updates `memory`. `time` is in Unix seconds, as are all times here.
  AutoscalerSnapshot(cloud::Inventory inventory, const InformerCache& cache,
                     const AutoscaleSettings& settings, NodeMemory& memory, std::int64_t time);
  AutoscalerSnapshot(const AutoscalerSnapshot&) = delete;
  AutoscalerSnapshot& operator=(const AutoscalerSnapshot&) = delete;

  // A started node of one of the groups.
  struct Member {
    GroupStatus* group;
    cloud::Instance instance;
    std::shared_ptr<const Node> node;
  };

  std::int64_t now;
  // The snapshot leaves out nodes that are starting or being terminated, and pods that neither cause a
  // scale-up nor keep a node.
  Snapshot snapshot;
  std::map<std::string, GroupStatus> groups;
  std::map<std::string, Member> members;  // by node name; without nodes that are being terminated
  // The pods that a scheduler has marked unschedulable, and that may cause a scale-up.
  std::vector<PodPtr> unschedulable;
  // The unschedulable pods that cause no scale-up because they are not modelled, each with the reason.
  std::vector<std::pair<PodPtr, std::string>> passed_over;
  std::int64_t newest_pending = 0;  // the creation time of the newest pending pod that counts
  int registered_nodes = 0;
  int unready_nodes = 0;
  std::optional<std::int64_t> newest_without_provider_id;  // the creation time of the newest such Node
  std::vector<std::string> warnings;
};

// Whether a node with this taint is still starting, so that a new node is taken to lack it.
bool is_startup_taint(const Taint& taint, const AutoscaleSettings& settings);
// Whether so many of `total` nodes are unready that more would probably be no better.
bool has_too_many_unready(int unready, int total, const AutoscaleSettings& settings);

}  // namespace kubestow::operate
