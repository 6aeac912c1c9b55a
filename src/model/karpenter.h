#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/cron.h"
#include "model/node.h"
#include "model/workload.h"

// Karpenter's objects, as far as they decide which nodes it launches and removes.
namespace kubestow::inline model {

// The taint of a node that Karpenter is removing.
inline constexpr const char* kDisruptedTaintKey = "karpenter.sh/disrupted";

// One entry of a NodePool's `requirements`. `Gte` and `Lte` are held as `Gt` and `Lt`.
struct PoolRequirement : Requirement {
  std::size_t min_values = 0;
  Source source;
};

// One entry of a NodePool's `disruption.budgets`.
struct PoolBudget {
  CountOrPercent nodes{10, true};
  std::vector<std::string> reasons;  // empty for all
  std::optional<CronSchedule> schedule;
  std::string schedule_text;
  std::int64_t duration = 0;  // seconds
};

enum class ConsolidationPolicy : std::uint8_t { when_empty, when_empty_or_underutilized, balanced };

// Which kind of node class a pool refers to, and so whose instance types and labels it has.
enum class NodeClassProvider : std::uint8_t { aws, eks_auto_mode, azure, other };

struct NodePool {
  std::string name;
  Labels labels;
  std::vector<PoolRequirement> requirements;
  std::vector<Taint> taints;
  std::vector<Taint> startup_taints;
  NodeClassProvider provider = NodeClassProvider::aws;
  std::string class_kind;
  std::string class_name;
  std::string class_label;  // the key under which nodes name their class
  int weight = 0;
  ResourceList limits;
  ConsolidationPolicy consolidation = ConsolidationPolicy::when_empty_or_underutilized;
  bool never_consolidates = false;  // whether `consolidateAfter` is `Never`
  std::vector<PoolBudget> budgets;
  bool has_termination_grace = false;  // whether `terminationGracePeriod` bounds the drain of its nodes
  bool is_static = false;              // whether it has `replicas`
  std::string trouble;                 // why it launches nothing, such as "is being deleted"; or empty
  Source source;
};

// A hard eviction threshold of the kubelet. At most one of the two amounts is not zero.
struct EvictionThreshold {
  std::int64_t bytes = 0;
  double percent = 0;
};

// The settings of the kubelet that decide a node's allocatable resources.
struct KubeletSettings {
  std::optional<int> max_pods;
  int pods_per_core = 0;
  ResourceList kube_reserved;
  ResourceList system_reserved;
  SortedMap<EvictionThreshold> eviction_hard;  // by signal
};

// An EC2NodeClass, an AKSNodeClass, or the NodeClass of EKS Auto Mode.
struct NodeClass {
  // One entry of `status.subnets`.
  struct ResolvedSubnet {
    std::string id;
    std::string zone;
    std::string zone_id;
  };
  // One entry of `subnetSelectorTerms`, which has a name or asks for tags.
  struct SubnetTerm {
    std::string name;
    Selector tags;

    bool operator==(const SubnetTerm&) const = default;
  };
  // One entry of `status.capacityReservations`.
  struct Reservation {
    std::string instance_type;
    std::string zone;
  };

  std::string name;
  NodeClassProvider provider = NodeClassProvider::aws;
  std::string image_family;  // in lower case
  KubeletSettings kubelet;
  std::optional<Quantity> disk;   // the size of the volume that holds ephemeral storage, if it is stated
  bool uses_local_disks = false;  // whether `instanceStorePolicy` is RAID0
  std::vector<SubnetTerm> subnet_terms;
  std::vector<ResolvedSubnet> subnets;
  std::vector<std::string> architectures;  // those of the images in `status.amis`; empty if it lists none
  std::vector<Reservation> reservations;
  std::string trouble;  // as for a NodePool

  [[nodiscard]] bool is_windows() const { return image_family.starts_with("windows"); }
};

// A request for one node, which Karpenter keeps for as long as the node lives.
struct NodeClaim {
  Node node;              // the node as the claim describes it, under the claim's name
  std::string node_name;  // empty until the node has registered
  std::vector<Taint> startup_taints;
  std::optional<bool> is_initialized;  // not set if the claim has no such condition
  std::string launch_failure;          // the reason, if the cloud has refused it
};

}  // namespace kubestow::inline model
