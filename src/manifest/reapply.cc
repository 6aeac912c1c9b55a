#include "manifest/reapply.h"

namespace kubestow::manifest {

void keep_server_state(const Pod& earlier, Pod& later) {
  if (!earlier.uid.empty()) later.uid = earlier.uid;
  if (later.node_name.empty()) later.node_name = earlier.node_name;
  if (earlier.status.reported) later.status = earlier.status;
  if (!later.owner) later.owner = earlier.owner;
  if (earlier.created) later.created = earlier.created;
  later.terminating = later.terminating || earlier.terminating;
}

void keep_server_state(const Node& earlier, Node& later) {
  if (earlier.allocatable.empty()) return;
  later.allocatable = earlier.allocatable;
  later.capacity = earlier.capacity;
  later.images = earlier.images;
  later.address = earlier.address;
  if (later.provider_id.empty()) later.provider_id = earlier.provider_id;
  if (!later.pod_cidr) later.pod_cidr = earlier.pod_cidr;
}

void keep_server_state(const Workload& earlier, Workload& later) {
  if (earlier.status.reported) later.status = earlier.status;
  if (!later.owner) later.owner = earlier.owner;
  later.stored = later.stored || earlier.stored;
  for (PodSet& set : later.sets) {
    for (const PodSet& old_set : earlier.sets) {
      if (old_set.name != set.name) continue;
      if (!set.replicas) set.replicas = old_set.replicas;
      // Existing pods are taken to come from the first template given, however often it is replaced.
      const PodTemplate& first = old_set.earlier_pod ? *old_set.earlier_pod : old_set.pod;
      if (first.spec != set.pod.spec || first.labels != set.pod.labels) set.earlier_pod = first;
      if (old_set.pod.spec == set.pod.spec && old_set.pod.labels == set.pod.labels)
        set.pod.dry_run = old_set.pod.dry_run;
    }
  }
}

void keep_server_state(const VolumeClaim& earlier, VolumeClaim& later) {
  if (later.volume_name.empty()) later.volume_name = earlier.volume_name;
  if (later.selected_node.empty()) later.selected_node = earlier.selected_node;
  if (!later.traits.storage_class) later.traits.storage_class = earlier.traits.storage_class;
  if (earlier.phase != ClaimPhase::unreported) later.phase = earlier.phase;
  later.bind_completed = later.bind_completed || earlier.bind_completed;
}

void keep_server_state(const Quota& earlier, Quota& later) { later.used.fill_gaps_from(earlier.used); }

void keep_server_state(const NodeGroup& earlier, NodeGroup& later) {
  if (later.provider_ids.empty()) later.provider_ids = earlier.provider_ids;
  later.estimated_allocatable.fill_gaps_from(earlier.estimated_allocatable);
  later.estimated_volume_limits.fill_gaps_from(earlier.estimated_volume_limits);
}

void keep_server_state(const NodeClass& earlier, NodeClass& later) {
  // The resolved subnets hold only for as long as the terms that select them are the same.
  if (later.subnets.empty() && later.subnet_terms == earlier.subnet_terms) later.subnets = earlier.subnets;
  if (later.reservations.empty()) later.reservations = earlier.reservations;
}

void keep_server_state(const Subnet& earlier, Subnet& later) {
  if (!later.available) later.available = earlier.available;
}

void keep_server_state(const Volume& earlier, Volume& later) {
  if (later.reserved_for.empty()) later.reserved_for = earlier.reserved_for;
  later.available = later.available && earlier.available;
}

void keep_server_state(const DisruptionBudget& earlier, DisruptionBudget& later) {
  // The status is kept only if the spec is unchanged. Otherwise the controller would soon recompute it.
  if (earlier.disruptions_allowed && earlier.selector == later.selector &&
      earlier.min_available == later.min_available && earlier.max_unavailable == later.max_unavailable) {
    later.disruptions_allowed = earlier.disruptions_allowed;
    later.desired_healthy = earlier.desired_healthy;
    later.disrupted_pods = earlier.disrupted_pods;
    later.sync_failure = earlier.sync_failure;
  }
}

}  // namespace kubestow::manifest
