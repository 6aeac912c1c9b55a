#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/devices.h"
#include "model/labels.h"
#include "model/quantity.h"
#include "model/storage.h"
#include "model/taint.h"

namespace kubestow::inline model {

// A port that a container reserves on its node.
struct HostPort {
  int port = 0;
  std::string protocol = "TCP";
  std::string ip;  // empty for every address of the node

  bool operator==(const HostPort&) const = default;
};

// The fields of a container that placement reads.
struct Container {
  std::string name;
  std::string image;
  ResourceList requests;
  ResourceList limits;
  std::vector<HostPort> ports;
  bool sidecar = false;  // an init container with restartPolicy: Always

  bool operator==(const Container&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Container& container) {
    return H::combine(std::move(hash), container.name, container.image, container.requests, container.limits);
  }
};

// One weighted term of preferred node affinity.
struct PreferredNodes {
  int weight = 0;
  NodeSelector nodes;

  bool operator==(const PreferredNodes&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PreferredNodes& preferred) {
    return H::combine(std::move(hash), preferred.weight, preferred.nodes);
  }
};

// A pod's `nodeAffinity`, or the `addedAffinity` of a scheduler profile.
struct NodeAffinity {
  std::optional<NodeSelector> required;
  std::vector<PreferredNodes> preferred;

  // Adds the requirement to every required term, or makes it the only one.
  void require(const Requirement& requirement);
  bool operator==(const NodeAffinity&) const = default;
};

// One entry of `topologySpreadConstraints`.
struct SpreadConstraint {
  std::string topology_key;
  int max_skew = 1;
  bool hard = true;  // true for DoNotSchedule, false for ScheduleAnyway
  std::optional<Selector> selector;
  std::vector<std::string> match_label_keys;
  int min_domains = 1;
  bool honor_node_affinity = true;
  bool honor_taints = false;

  bool operator==(const SpreadConstraint&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const SpreadConstraint& constraint) {
    return H::combine(std::move(hash), constraint.topology_key, hashed(constraint.selector));
  }
};

// One term of pod affinity or anti-affinity.
struct AffinityTerm {
  bool anti = false;
  int weight = 0;  // 0 for a required term
  std::string topology_key;
  std::optional<Selector> selector;
  std::vector<std::string> namespaces;
  std::optional<Selector> namespace_selector;
  std::vector<std::string> match_label_keys;
  std::vector<std::string> mismatch_label_keys;
  bool is_from_operator =
      false;  // whether it stands for a term that an operator writes out for each revision

  [[nodiscard]] bool required() const { return weight == 0; }

  bool operator==(const AffinityTerm&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const AffinityTerm& term) {
    return H::combine(std::move(hash), term.anti, term.weight, term.topology_key, hashed(term.selector),
                      term.namespaces);
  }
};

// A disk that the pod's spec names directly, without a claim. Two pods on a node may share it only if both
// mounts are shareable.
struct InlineDisk {
  std::string identity;
  bool shareable = false;

  bool operator==(const InlineDisk&) const = default;
};

// The requests with which a container runs, and those that its node has set aside for it. They differ from
// the spec's while the container is being resized.
struct ReportedRequests {
  std::string container;  // empty for the pod as a whole
  ResourceList running;
  ResourceList allocated;

  bool operator==(const ReportedRequests&) const = default;
};

inline constexpr std::string_view kDefaultScheduler = "default-scheduler";
inline constexpr std::string_view kOwnScheduler = "kubestow";

// The parts of a pod's spec that placement reads and that replicas have in common. The hash leaves some
// fields out, which is safe because equality compares them all.
struct PodSpec {
  std::vector<Container> containers;
  std::vector<Container> init_containers;
  ResourceList pod_requests;  // pod-level `resources.requests`
  ResourceList pod_limits;
  ResourceList overhead;
  Labels node_selector;
  NodeAffinity node_affinity;
  std::vector<Toleration> tolerations;
  std::vector<SpreadConstraint> spread;
  std::vector<AffinityTerm> affinity;
  std::vector<InlineDisk> disks;
  std::vector<CsiVolume> migrated_disks;      // the inline disks that count toward a CSI driver's limit
  std::vector<DeviceClaimUse> device_claims;  // `resourceClaims`
  std::vector<std::string> image_volumes;
  // What the status says of a bound pod's requests. Admission folds it into the requests, and empties it.
  std::vector<ReportedRequests> reported_requests;
  bool is_resize_infeasible = false;
  std::string scheduler_name;  // empty for the default scheduler
  std::string runtime_class;
  std::string os;  // `os.name`, which the scheduler does not read
  std::string priority_class;
  std::optional<std::int32_t> priority;
  std::optional<bool> may_preempt;
  bool host_network = false;
  bool gated = false;                    // whether it has `schedulingGates`
  bool is_in_gang = false;               // whether it refers to a PodGroup or a Workload
  bool restarts_all_containers = false;  // whether a container has such a rule, which not every node supports
  bool has_deadline = false;             // whether it has `activeDeadlineSeconds`

  template <typename Visit>
  void for_each_container(Visit visit) {
    for (Container& container : init_containers) visit(container);
    for (Container& container : containers) visit(container);
  }
  [[nodiscard]] bool has_hard_spread() const;
  // Returns the host ports that the pod holds while it runs, which excludes those of ordinary init
  // containers. Before Kubernetes 1.34, the scheduler does not see those of sidecars either.
  [[nodiscard]] std::vector<HostPort> host_ports(bool with_sidecars = true) const;
  // Combines `nodeSelector` and required node affinity into one selector. The result is empty if the pod has
  // neither.
  [[nodiscard]] std::optional<NodeSelector> required_nodes() const;

  bool operator==(const PodSpec&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodSpec& spec) {
    return H::combine(std::move(hash), spec.containers, spec.init_containers, spec.pod_requests,
                      spec.node_selector, hashed(spec.node_affinity.required), spec.node_affinity.preferred,
                      spec.tolerations, spec.spread, spec.affinity, hashed(spec.priority));
  }
};

}  // namespace kubestow::inline model
