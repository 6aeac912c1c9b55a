#include "report/picture.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "machines/platforms.h"
#include "model/requests.h"
#include "report/sentences.h"
#include "report/stuck_text.h"

namespace kubestow::report {
namespace {

// The distinct requests of the pods, each as a list of amounts in the order of `resources`.
class RequestTable {
 public:
  // Returns the index of the pod's requests in `rows`.
  std::size_t add(const Pod& pod) {
    const auto [known, is_new] = by_spec_.try_emplace(pod.spec.get());
    if (!is_new) return known->second;
    std::vector<std::int64_t> amounts = {0, 0, 1};
    for (const auto& [resource, quantity] : pod_requests(*pod.spec)) {
      const auto column = static_cast<std::size_t>(absl::c_find(resources, resource) - resources.begin());
      if (column == resources.size()) resources.push_back(resource);
      amounts.resize(std::max(amounts.size(), column + 1));
      amounts[column] = scheduler_amount(resource, quantity);
    }
    const auto [row, is_new_row] = by_amounts_.try_emplace(amounts, rows.size());
    if (is_new_row) rows.push_back(std::move(amounts));
    return known->second = row->second;
  }

  std::vector<std::string> resources = {"cpu", "memory", "pods"};
  std::vector<std::vector<std::int64_t>> rows;

 private:
  absl::flat_hash_map<const PodSpec*, std::size_t> by_spec_;
  absl::flat_hash_map<std::vector<std::int64_t>, std::size_t> by_amounts_;
};

// The nodes, pods and workloads of the cluster map.
class ClusterMap {
 public:
  ClusterMap(const Snapshot& snapshot, const capacity::Plan* plan) {
    for (const auto& node : snapshot.nodes) tile_of(*node).state = node->cordoned ? "cordoned" : "";
    for (const RetiredNode& retired : snapshot.retired_nodes) tile_of(*retired.node).state = "removed";
    if (plan != nullptr) {
      add_planned_nodes(*plan);
      add_planned_pods(snapshot, *plan);
      return;
    }
    for (const auto& pod : snapshot.pods) {
      if (pod->active() || !pod->node_name.empty())
        add_pod(*pod, pod->node_name, pod->active() ? "running" : "leaving");
    }
  }

  void write(Document& document) const {
    document.field("resources", requests_.resources);
    document.field("requests", requests_.rows);
    document.list("nodes", nodes_, [&](const MapNode& tile) {
      Json pods = Json::array();
      for (const MapPod& pip : tile.pods)
        pods.push_back(Json::array({pip.workload, pip.pod->name, pip.status, pip.requests}));
      Json allocatable = Json::array();
      for (const std::string& resource : requests_.resources)
        allocatable.push_back(scheduler_amount(resource, tile.node->allocatable.value_or(resource)));
      return Json{{"name", tile.node->name},
                  {"zone", tile.node->zone()},
                  {"state", tile.state},
                  {"notes", tile.notes},
                  {"allocatable", std::move(allocatable)},
                  {"pods", std::move(pods)}};
    });
    document.list("workloads", workloads_, [](const MapWorkload& workload) {
      return Json{{"name", workload.name}, {"pending", workload.pending}, {"requests", workload.requests}};
    });
  }

 private:
  // A pod on the map.
  struct MapPod {
    std::size_t workload;  // the index in `workloads_`
    const Pod* pod;
    const char* status;    // "running", "leaving" or "placed"
    std::size_t requests;  // the index in `requests_`
  };
  // A node on the map.
  struct MapNode {
    const Node* node;
    const char* state = "";  // "cordoned", "new", "removed" or ""
    std::vector<std::string> notes;
    std::vector<MapPod> pods;
  };
  // A workload, with the requests of its first pod.
  struct MapWorkload {
    std::string name;
    std::size_t requests = 0;
    int pending = 0;
  };

  // Adds the node if the map lacks it.
  MapNode& tile_of(const Node& node) {
    const auto [position, is_new] = node_positions_.try_emplace(node.name, nodes_.size());
    if (!is_new) return nodes_[position->second];
    MapNode& tile = nodes_.emplace_back(MapNode{&node});
    if (const std::string* type = node.labels.find(label::kInstanceType)) tile.notes.push_back(*type);
    if (const std::string_view bought = machines::capacity_type_of(node); bought != kOnDemand)
      tile.notes.emplace_back(bought);
    if (const std::string group = machines::group_name_of(node); !group.empty())
      tile.notes.push_back("group " + group);
    return tile;
  }

  void add_planned_nodes(const capacity::Plan& plan) {
    for (const capacity::NewNode& each : plan.new_nodes) {
      MapNode& tile = tile_of(*each.node);
      tile.state = "new";
      if (!each.subnet.empty()) tile.notes.push_back("subnet " + each.subnet);
      tile.notes.push_back(hourly(each.cost));
    }
    std::size_t order = 0;
    for (const capacity::RemovedNode& each : plan.scale_down.removed) {
      MapNode& tile = tile_of(*each.node);
      tile.state = "removed";
      tile.notes.push_back(fmt::format("removal {} of {}", ++order, plan.scale_down.removed.size()));
    }
    for (const capacity::KeptNode& each : plan.scale_down.kept)
      tile_of(*each.node).notes.push_back("it stays: " + each.reason);
  }

  // A pod without a node is drawn only if the plan places it or leaves it pending. Any other, such as the
  // missing daemon of a removed node, is no longer needed.
  void add_planned_pods(const Snapshot& snapshot, const capacity::Plan& plan) {
    const capacity::Departures departures(plan);
    for (const auto& pod : snapshot.pods) {
      if (!pod->node_name.empty())
        add_pod(*pod, pod->node_name, departures.includes(*pod) || !pod->active() ? "leaving" : "running");
    }
    for (const capacity::Placement& placement : plan.placements)
      add_pod(*placement.pod, placement.node->name, "placed");
    for (const capacity::StuckPod& stuck : plan.pending) add_pod(*stuck.pod, "", "");
  }

  // A pod without a node is pending. One that has finished takes no room, and is left out.
  void add_pod(const Pod& pod, const std::string& node, const char* status) {
    if (pod.status.finished()) return;
    const std::size_t requests = requests_.add(pod);
    const auto [workload, is_new] = workload_positions_.try_emplace(display_workload(pod), workloads_.size());
    if (is_new) workloads_.push_back({workload->first, requests});
    if (node.empty()) ++workloads_[workload->second].pending;
    if (const auto position = node_positions_.find(node); position != node_positions_.end())
      nodes_[position->second].pods.push_back({workload->second, &pod, status, requests});
  }

  RequestTable requests_;
  std::vector<MapNode> nodes_;
  std::vector<MapWorkload> workloads_;
  absl::flat_hash_map<std::string, std::size_t> node_positions_;
  absl::flat_hash_map<std::string, std::size_t> workload_positions_;
};

}  // namespace

void add_picture(Document& document, const Snapshot& snapshot, const capacity::Plan* plan) {
  ClusterMap(snapshot, plan).write(document);
}

}  // namespace kubestow::report
