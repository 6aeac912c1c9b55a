#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "schedule/filters/filter.h"

namespace kubestow::schedule {

// How widely a bound pod, which may be terminating, can block an incoming pod. The values are ordered from
// the narrowest to the widest.
enum class Conflict : std::uint8_t {
  none,
  same_node,  // The bound pod can make its own node infeasible, and no other.
  any_node,   // The bound pod can make any node infeasible.
};

// A node holds at most one copy of a pod for each of these topology keys that it has as a label. The empty
// key applies to every node.
using OnePerNodeKeys = absl::InlinedVector<std::string_view, 2>;

// One of kube-scheduler's filter plugins: it makes the Filters for a pod, and declares what they depend on.
//
// The explorer and the planner take shortcuts, which are sound only for filters of certain forms. They learn
// those forms from the declarations below and from nowhere else. Every default assumes the worst, so a plugin
// that overrides only add_filters() makes answers slower, or `unknown`, but never wrong.
//
// A plugin may read the incoming pod's namespace, labels, spec, controller selector and claims. Pods that
// agree on those are assumed to get the same answers.
class FilterPlugin {
 public:
  virtual ~FilterPlugin() = default;

  std::string_view name;  // as in a KubeSchedulerConfiguration; filter_plugins() sets it

  // Appends the pod's filters, or none if there is nothing to check. This is kube-scheduler's PreFilter.
  virtual void add_filters(const IncomingPod& incoming, Filters& filters) const = 0;

  // Declares what the filters read for this pod. The answer must not depend on which pods are bound.
  [[nodiscard]] virtual Reads reads(const Cluster& /*cluster*/, PodId /*pod*/) const {
    return Reads::anything;
  }

  // Declares how widely `other` could block `pod` once `other` is bound. If both ids are the same, `other`
  // stands for a second replica. This is called only under Reads::conflicting_pods.
  [[nodiscard]] virtual Conflict conflict(const Cluster& /*cluster*/, PodId /*pod*/, PodId /*other*/) const {
    return Conflict::any_node;
  }

  // Declares which nodes are equivalent. Two nodes that both pass and have equal keys must still agree after
  // the same further pods are bound to each. An empty result means that the node is equivalent to no other.
  // This is called only under Reads::conflicting_pods.
  [[nodiscard]] virtual std::optional<std::uint64_t> node_key(const Cluster& /*cluster*/, PodId /*pod*/,
                                                              NodeId /*node*/) const {
    return std::nullopt;
  }

  // Appends the topology keys under which two copies of the pod can never share a node. Callers use them for
  // upper bounds, so leaving one out is safe. A key must live as long as the pod's spec.
  virtual void add_one_per_node_keys(const Cluster& /*cluster*/, PodId /*pod*/,
                                     OnePerNodeKeys& /*keys*/) const {}

  // Whether requests, node labels, taints and the one-per-node keys are enough to estimate how many copies of
  // the pod a new node takes. The packer plans such pods in bulk. This is only a heuristic, and the filters
  // still check each placement.
  [[nodiscard]] virtual bool is_decided_by_arithmetic(const Cluster& cluster, PodId pod) const {
    return reads(cluster, pod) <= Reads::free_resources;
  }

  // Whether a node that is rejected for this reason stays rejected for every pod of the same spec and
  // namespace, however many more pods and nodes are added. The lower bound on cost leaves out only such
  // nodes.
  [[nodiscard]] virtual bool is_final(ReasonCode /*code*/) const { return false; }
};

// The base of a plugin that compares the pod's spec with the node's own labels, taints or other fields.
class NodeOnlyPlugin : public FilterPlugin {
 public:
  [[nodiscard]] Reads reads(const Cluster& /*cluster*/, PodId /*pod*/) const final { return Reads::node; }
  [[nodiscard]] bool is_final(ReasonCode /*code*/) const final { return true; }
};

#define FILTER(make, name) std::unique_ptr<FilterPlugin> make();
#define REASON(...)
#include "schedule/filters/filters.def"

// Returns the plugins of filters.def, in the order in which they run. A test may append a plugin while no
// Scheduler exists.
std::vector<std::unique_ptr<FilterPlugin>>& filter_plugins();

// Returns the plugins that the profile runs, in its order. All run for a scheduler that is not modelled.
absl::InlinedVector<const FilterPlugin*, 16> filter_plugins_of(const Profile* profile);

}  // namespace kubestow::schedule
