#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "capacity/catalog.h"

// Predicts the labels, taints and size of a node that does not exist yet.
namespace kubestow::capacity {

// The existing nodes of a node group.
using Members = std::vector<const Node*>;

// Whether the taint marks a passing state of one node, such as starting or draining, so that a new node will
// not have it for long.
bool is_transient(const Taint& taint);

// The labels with which AWS, Cluster API, GKE and AKS name a node's type of GPU.
inline constexpr std::array<std::string_view, 4> kGpuTypeLabels = {
    "k8s.amazonaws.com/accelerator", "cluster-api/accelerator", "cloud.google.com/gke-accelerator",
    "kubernetes.azure.com/accelerator"};

// Whether the resource is a GPU, or a share of one.
bool is_gpu(std::string_view resource);
bool has_gpus(const Node& node);
bool is_of_gpu_type(const Node& node);
// Whether the node offers no GPU although it is meant to: it is labelled with a type of GPU, or its hardware
// has one and a device plugin reports none. A node without either sign may simply be used for its CPUs.
bool lacks_its_gpus(const Node& node);
// Whether new nodes may be modelled on this one. A node that is not ready, is cordoned or is being removed
// may have taints and resources that a new one will not.
bool is_healthy_example(const Node& node);

// Returns an offering with only its prototype and hostname keys set. They come from the group's spec and,
// where the spec is silent, from what the existing nodes have in common. Throws InputError if nothing tells
// the node's size.
Offering offering_for(const NodeGroup& group, const Members& members, const CniSettings& cni);

// The topology labels that nodes of this cluster carry: the zone under every key in use, including those of
// storage drivers, and the region and AWS zone id.
class ZoneLabels {
 public:
  explicit ZoneLabels(const Snapshot& snapshot);

  // Sets the labels of a node in `zone`. Does nothing if `zone` is empty.
  void label_for(const std::string& zone, Labels& labels) const;

 private:
  std::set<std::string> zone_keys_;
  std::map<std::string, const Node*> example_in_zone_;
};

}  // namespace kubestow::capacity
