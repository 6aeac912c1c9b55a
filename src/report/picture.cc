#include "report/picture.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "report/sentences.h"
#include "report/stuck_text.h"

namespace kubestow::report {
namespace {

// The nodes, pods and workloads of the cluster map.
class ClusterMap {
 public:
  ClusterMap(const Snapshot& snapshot, const capacity::Plan& plan) {
    for (const auto& node : snapshot.nodes)
      add_node(*node, node->cordoned ? "cordoned" : "", node->labels.value_or(label::kInstanceType));
    for (const capacity::NewNode& each : plan.new_nodes)
      add_node(*each.node, "new", fmt::format("group {}, {}", each.group, hourly(each.cost)));
    for (const capacity::RemovedNode& each : plan.scale_down.removed)
      nodes_[node_positions_.at(each.node->name)].state = "removed";
    for (const capacity::KeptNode& each : plan.scale_down.kept)
      nodes_[node_positions_.at(each.node->name)].note = each.reason;
    const capacity::Departures departures(plan);
    for (const auto& pod : snapshot.pods) {
      const bool departs = departures.includes(*pod);
      if (!pod->node_name.empty() || !departs)
        add_pod(*pod, pod->node_name, departs || !pod->active() ? "leaving" : "running");
    }
    for (const capacity::Placement& placement : plan.placements)
      add_pod(*placement.pod, placement.node->name, "placed");
    for (const capacity::StuckPod& stuck : plan.pending) add_pod(*stuck.pod, "", "");
  }

  void write(Document& document) const {
    document.list("nodes", nodes_, [](const MapNode& tile) {
      Json pods = Json::array();
      for (const MapPod& pip : tile.pods)
        pods.push_back(Json::array({pip.workload, pip.pod->name, pip.status}));
      return Json{{"name", tile.node->name},
                  {"zone", tile.node->zone()},
                  {"state", tile.state},
                  {"note", tile.note},
                  {"pods", std::move(pods)}};
    });
    document.list("workloads", workloads_, [](const MapWorkload& workload) {
      return Json{{"name", workload.name}, {"unplaced", workload.unplaced}};
    });
  }

 private:
  // A pod on the map.
  struct MapPod {
    std::size_t workload;  // the index in `workloads_`
    const Pod* pod;
    const char* status;  // "running", "leaving" or "placed"
  };
  // A node on the map.
  struct MapNode {
    const Node* node;
    const char* state;  // "cordoned", "new", "removed" or ""
    std::string note;
    std::vector<MapPod> pods;
  };
  // A workload, with the number of its pods that are on no node of the map.
  struct MapWorkload {
    std::string name;
    int unplaced = 0;
  };

  void add_node(const Node& node, const char* state, std::string note) {
    node_positions_[node.name] = nodes_.size();
    nodes_.push_back({&node, state, std::move(note)});
  }

  void add_pod(const Pod& pod, const std::string& node, const char* status) {
    const auto [workload, is_new] = workload_positions_.try_emplace(display_workload(pod), workloads_.size());
    if (is_new) workloads_.push_back({workload->first});
    if (const auto position = node_positions_.find(node); position != node_positions_.end()) {
      nodes_[position->second].pods.push_back({workload->second, &pod, status});
    } else {
      ++workloads_[workload->second].unplaced;
    }
  }

  std::vector<MapNode> nodes_;
  std::vector<MapWorkload> workloads_;
  absl::flat_hash_map<std::string, std::size_t> node_positions_;
  absl::flat_hash_map<std::string, std::size_t> workload_positions_;
};

}  // namespace

void add_picture(Document& document, const Snapshot& snapshot, const capacity::Plan& plan) {
  ClusterMap(snapshot, plan).write(document);
}

}  // namespace kubestow::report
