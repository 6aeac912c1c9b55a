#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workload/pod_factory.h"

namespace kubestow::simulate {

// Which template a pod comes from.
enum class Revision : std::uint8_t {
  existing,  // none: it is in the input
  former,    // the one that a rollout starts from
  current,
  next,  // the current one as a new revision
};

// The pods that one controller keeps, or a pod that has none.
class ReplicaGroup {
 public:
  // For pods whose controller is not in the input, or is a Job. They are replaced by copies.
  explicit ReplicaGroup(std::vector<PodPtr> members);
  ReplicaGroup(const Snapshot& snapshot, const Workload& its_owner, PodSet its_set,
               std::vector<PodPtr> members);

  [[nodiscard]] const std::string& ns() const { return owner != nullptr ? owner->ns : pods.front()->ns; }
  [[nodiscard]] bool is_daemon() const { return set.controller == Controller::daemon_set; }
  [[nodiscard]] bool is_stateful() const { return set.controller == Controller::stateful_set; }
  [[nodiscard]] bool is_replaced() const { return owner != nullptr || pods.front()->workload; }
  [[nodiscard]] bool can_scale() const { return owner != nullptr && !is_daemon(); }
  [[nodiscard]] bool can_roll() const {
    return owner != nullptr && (set.controller == Controller::deployment || is_stateful() || is_daemon());
  }
  // Its pods are of several revisions, so there may be more of them than it wants.
  [[nodiscard]] bool is_mid_rollout() const;

  // Its controller may replace a pod from an earlier template.
  [[nodiscard]] bool keeps_an_old_revision() const;

  // An unbound pod. Needs is_replaced().
  [[nodiscard]] PodPtr make(Revision revision, int ordinal) const;
  // Null if the DaemonSet does not run on the node. Needs an owner.
  [[nodiscard]] PodPtr make_daemon(Revision revision, const Node& node) const;

  std::string workload;             // Kind/namespace/name
  const Workload* owner = nullptr;  // null if there is no template
  PodSet set;
  std::vector<PodPtr> pods;  // those that exist, bound or not
  std::vector<int> hpa_sizes;
  std::size_t index = 0;  // among the world's teams

 private:
  [[nodiscard]] const workload::PodFactory& factory(Revision revision) const;

  std::vector<workload::PodFactory> factories_;  // current, next, and perhaps former
};

// Those with a template come first, in the order of the input. They point into the snapshot.
std::vector<ReplicaGroup> replica_groups_of(const Snapshot& snapshot);

}  // namespace kubestow::simulate
