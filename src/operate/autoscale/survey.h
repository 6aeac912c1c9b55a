#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "operate/mirror.h"
#include "operate/settings.h"

namespace kubestow {

// Load balancers and kube-proxy know this taint of Cluster Autoscaler's, and stop sending traffic.
inline constexpr const char* kDeletionTaintKey = "ToBeDeletedByClusterAutoscaler";
inline constexpr const char* kCandidateTaintKey = "DeletionCandidateOfClusterAutoscaler";

bool has_taint(const Node& node, std::string_view key);

// A group, with its instances sorted by how far they have come. Those that are leaving are in no list.
struct SurveyedGroup : CloudGroup {
  GroupOptions settings;
  std::vector<Instance> unregistered;
  std::vector<std::string> starting_zones;  // of nodes that have registered and do not take pods yet
  int started = 0;

  // Negative while it has more instances than it should, as in a rollout.
  [[nodiscard]] int missing() const {
    return desired - started - static_cast<int>(unregistered.size() + starting_zones.size());
  }
};

// The cluster and the provider's groups at one moment, as far as an autoscaler may count on them.
struct Survey {
  Survey(Inventory inventory, const Mirror& mirror, const AutoscaleSettings& settings, std::int64_t time);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  struct Member {
    SurveyedGroup* group;
    Instance instance;
    std::shared_ptr<const Node> node;
  };

  std::int64_t now;
  // Without nodes that are starting or leaving, and without pods that neither order nor keep a node.
  Snapshot snapshot;
  std::map<std::string, SurveyedGroup> groups;
  std::map<std::string, Member> members;  // by node name; none that is leaving
  std::vector<PodPtr> unschedulable;
  std::vector<std::pair<PodPtr, std::string>> passed_over;  // unschedulable too, and why they order nothing
  std::int64_t newest_pending = 0;
  int registered_nodes = 0;
  int unready_nodes = 0;
  bool every_node_has_provider_id = true;
  std::vector<std::string> warnings;
};

}  // namespace kubestow
