#include "workload/starting_nodes.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "machines/platforms.h"
#include "model/phrases.h"

namespace kubestow::workload {
namespace {

// Cluster Autoscaler and Karpenter both give up on a node after this many seconds.
constexpr std::int64_t kStartupPatience = std::int64_t{15} * 60;

bool is_readiness_taint(const Taint& taint) {
  return taint.key == "node.kubernetes.io/not-ready" || taint.key == "node.kubernetes.io/network-unavailable";
}

// Finds the starting nodes of one snapshot.
class StartingNodes {
 public:
  explicit StartingNodes(Snapshot& snapshot) : snapshot_(snapshot), now_(snapshot.latest_time()) {
    for (const NodeClaim& claim : snapshot.node_claims) {
      for (const std::string& key : {claim.node_name, claim.node.provider_id}) {
        if (!key.empty()) claims_[key] = &claim;
      }
    }
    for (const auto& node : snapshot.nodes) {
      if (machines::has_gpus(*node)) with_gpus_.try_emplace(kind_of(*node), node.get());
    }
  }

  void anticipate() {
    absl::flat_hash_set<const NodeClaim*> registered;
    for (const auto& node : snapshot_.nodes) {
      const NodeClaim* claim = claim_of(*node);
      registered.insert(claim);
      if (is_young(*node) && !node->deleting && !node->cordoned && !node->is_unreachable())
        finish_starting(*node, claim);
    }
    for (const NodeClaim& claim : snapshot_.node_claims) {
      if (!registered.contains(&claim) && claim.node_name.empty() && !claim.node.deleting) add_node_of(claim);
    }
    if (names_.empty()) return;
    absl::c_sort(snapshot_.nodes, [](const auto& a, const auto& b) { return a->name < b->name; });
    snapshot_.warnings.add(
        {}, fmt::format("{} still starting, and taken to become ready: {}",
                        names_.size() == 1 ? "1 node is" : counted(names_.size(), "node") + " are",
                        some_of(names_)));
  }

 private:
  static std::string kind_of(const Node& node) {
    return machines::group_name_of(node) + "/" + node.labels.value_or(label::kInstanceType);
  }
  [[nodiscard]] bool is_young(const Node& node) const {
    return node.created == 0 || now_ < node.created + kStartupPatience;
  }
  [[nodiscard]] const NodeClaim* claim_of(const Node& node) const {
    for (const std::string* key : {&node.name, &node.provider_id}) {
      if (const auto found = claims_.find(*key); found != claims_.end()) return found->second;
    }
    return nullptr;
  }

  // Returns the GPUs that the node's device plugin is yet to report.
  [[nodiscard]] ResourceList awaited_gpus(const Node& node, const NodeClaim* claim) const {
    if (machines::has_gpus(node)) return {};
    const auto sibling = with_gpus_.empty() ? with_gpus_.end() : with_gpus_.find(kind_of(node));
    const bool is_typed = node.labels.contains(label::kInstanceType);
    ResourceList gpus;
    if (claim != nullptr && claim->is_initialized == false) {
      gpus = claim->node.allocatable;
    } else if (sibling != with_gpus_.end() &&
               (machines::lacks_its_gpus(node) || (is_typed && machines::is_of_gpu_type(node)))) {
      gpus = sibling->second->allocatable;
    } else if (machines::lacks_its_gpus(node)) {
      const auto type = machines::sized_instance_type(node.labels.value_or(label::kInstanceType));
      if (type) gpus = type->gpu_resources();
      // GPUs that are attached to a type, as on GCE's n1, are at least one.
      if (gpus.empty()) gpus.set("nvidia.com/gpu", Quantity::units(1));
    }
    gpus.erase_if([](const ResourceList::Entry& each) {
      return !machines::is_gpu(each.first) || each.second == Quantity();
    });
    return gpus;
  }

  void finish_starting(Node& node, const NodeClaim* claim) {
    const bool is_initialized = node.labels.contains("karpenter.sh/initialized") ||
                                (claim != nullptr && claim->is_initialized == true);
    if (is_initialized) return;
    const NodePool* pool = snapshot_.find_node_pool(node.labels.value_or(label::kNodePool));
    const auto is_among = [](const Taint& taint, const std::vector<Taint>& taints) {
      return absl::c_any_of(taints, [&](const Taint& each) { return each.key == taint.key; });
    };
    const auto marks_startup = [&](const Taint& taint) {
      return (is_startup_taint(taint) && !is_readiness_taint(taint)) ||
             (pool != nullptr && is_among(taint, pool->startup_taints)) ||
             (claim != nullptr && is_among(taint, claim->startup_taints));
    };
    // A node that was ready and has failed is not starting. Its condition changed well after its creation.
    constexpr std::int64_t kSecondsToRegister = 60;
    const bool was_never_ready =
        !node.ready && node.created != 0 && node.ready_changed <= node.created + kSecondsToRegister;
    const bool boots = was_never_ready || (claim != nullptr && claim->is_initialized == false) ||
                       absl::c_any_of(node.taints, marks_startup);
    const ResourceList gpus = boots || node.ready ? awaited_gpus(node, claim) : ResourceList{};
    if (!boots && gpus.empty()) return;
    std::erase_if(node.taints,
                  [&](const Taint& taint) { return marks_startup(taint) || is_readiness_taint(taint); });
    node.allocatable.override_with(gpus);
    raise_to(node.capacity, gpus);
    mark(node);
  }

  void add_node_of(const NodeClaim& claim) {
    if (!claim.launch_failure.empty() || !is_young(claim.node) || !claim.node.allocatable.contains("pods")) {
      return snapshot_.warnings.add(
          claim.node.source,
          fmt::format("NodeClaim {} is not counted as a node, since {}", claim.node.name,
                      !claim.launch_failure.empty() ? "its launch has failed: " + claim.launch_failure
                      : !is_young(claim.node)       ? "none has registered for it in 15 minutes"
                                                    : "it does not say how large its node is"));
    }
    auto node = std::make_shared<Node>(claim.node);
    while (absl::c_any_of(snapshot_.nodes, [&](const auto& other) { return other->name == node->name; }))
      node->name += "x";
    node->labels.set(label::kHostname, node->name);
    // The kubelet and the storage drivers will give it what they give to the other nodes of its zone.
    const std::string zone = node->zone();
    for (const auto& other : snapshot_.nodes) {
      if (node->csi.migrated_plugins.empty()) node->csi.migrated_plugins = other->csi.migrated_plugins;
      if (node->device_slices.empty() && node->labels.contains(label::kInstanceType) &&
          node->labels.value_or(label::kInstanceType) == other->labels.value_or(label::kInstanceType))
        node->device_slices = other->device_slices;
      for (const auto& [key, value] : other->labels) {
        if (!zone.empty() && key.ends_with("/zone") && value == other->zone())
          node->labels.set_if_absent(key, zone);
      }
    }
    mark(*snapshot_.nodes.emplace_back(std::move(node)));
  }

  void mark(Node& node) {
    node.ready = node.is_starting = true;
    names_.push_back(node.name);
  }

  Snapshot& snapshot_;
  std::int64_t now_;
  absl::flat_hash_map<std::string, const NodeClaim*> claims_;  // by node name and by provider ID
  absl::flat_hash_map<std::string, const Node*> with_gpus_;    // a node of each group and type
  std::vector<std::string> names_;
};

}  // namespace

bool is_startup_taint(const Taint& taint) {
  return is_readiness_taint(taint) || taint.key == "karpenter.sh/unregistered" ||
         taint.key.ends_with("/uninitialized") || taint.key.ends_with("/agent-not-ready") ||
         taint.key.starts_with("startup-taint.cluster-autoscaler.kubernetes.io/") ||
         taint.key.starts_with("ignore-taint.cluster-autoscaler.kubernetes.io/");
}

void anticipate_starting_nodes(Snapshot& snapshot) { StartingNodes(snapshot).anticipate(); }

}  // namespace kubestow::workload
