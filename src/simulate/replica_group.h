#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "workload/next_pods.h"

namespace kubestow::simulate {

// The pod template that a simulated pod is made from.
enum class Revision : std::uint8_t {
  existing,  // no template: the pod is in the input
  former,    // the template that a rollout starts from
  current,   // the workload's latest template in the input
  next,      // the current template under a new revision hash, which a rollout moves to
};

// The pods that one controller maintains, with the means to make more of them. A pod without a controller is
// a group of its own, and a custom resource with several sets of pods has a group for each set.
class ReplicaGroup {
 public:
  // Makes a group without a template, for pods whose controller is a Job, is being deleted or is not in the
  // input. Each such pod is replaced by what `next_pods` makes for it. `members` must not be empty.
  ReplicaGroup(std::vector<PodPtr> members, workload::NextPods& next_pods);
  // Makes a group whose new pods come from the template of `its_set`. `its_owner` must outlive the group.
  ReplicaGroup(const Snapshot& snapshot, const Workload& its_owner, PodSet its_set,
               std::vector<PodPtr> members, workload::NextPods& next_pods);

  [[nodiscard]] const std::string& ns() const { return owner != nullptr ? owner->ns : pods.front()->ns; }
  [[nodiscard]] bool is_daemon() const { return set.controller == Controller::daemon_set; }
  [[nodiscard]] bool is_stateful() const { return set.controller == Controller::stateful_set; }
  // Whether a controller replaces a pod of the group that is deleted.
  [[nodiscard]] bool is_replaced() const { return owner != nullptr || pods.front()->workload; }
  [[nodiscard]] bool can_scale() const { return owner != nullptr && !is_daemon(); }
  [[nodiscard]] bool can_roll() const {
    return owner != nullptr && (set.controller == Controller::deployment || is_stateful() || is_daemon());
  }
  // Whether the group is a Deployment with pods of several revisions, which may have more pods than it wants.
  [[nodiscard]] bool is_mid_rollout() const;

  // Whether the controller may make a replacement pod from an earlier template, because a rollout is under
  // way, paused or held by a partition.
  [[nodiscard]] bool keeps_an_old_revision() const;

  // Returns what the pod's own ReplicaSet or revision makes in its place. The pod must be one of `pods`, and
  // keeps_an_old_revision() must be true.
  [[nodiscard]] PodPtr replacement_in_revision(const PodPtr& pod) const;
  // Whether the pods belong to a Job that runs out of retries when this many of them are evicted.
  [[nodiscard]] bool fails_on_losing(int lost) const {
    return job != nullptr && job->backoff_limit && job->status.failed + lost > *job->backoff_limit;
  }

  // Makes an unbound pod. It needs is_replaced(). A group without a template ignores `revision`, and replaces
  // one of its pods.
  [[nodiscard]] PodPtr make(Revision revision, int ordinal) const;
  // Returns what make() gives for each ordinal below `count`, or nothing for a group whose pods are not
  // replaced. The pods are kept for later calls, from any thread.
  [[nodiscard]] std::vector<PodPtr> make_many(Revision revision, int count) const;
  // Makes the DaemonSet's unbound pod for the node, or returns null if the DaemonSet does not run there. It
  // needs an owner.
  [[nodiscard]] PodPtr make_daemon(Revision revision, const Node& node) const;

  std::string workload;             // Kind/namespace/name
  const Workload* owner = nullptr;  // null if there is no template
  const Workload* job = nullptr;    // the Job that the pods belong to, if it is in the input
  PodSet set;
  std::vector<PodPtr> pods;    // the pods that exist, bound or not
  std::vector<int> hpa_sizes;  // minReplicas and maxReplicas of its HorizontalPodAutoscaler, if any
  std::string contradiction;   // what the cluster reports of a pod of it, against the model; usually empty
  std::size_t index = 0;       // in Baseline::replica_groups()

 private:
  struct MadePods {
    std::mutex mutex;
    std::array<std::vector<PodPtr>, 4> by_revision;
  };

  void find_replacements(workload::NextPods& next_pods);
  [[nodiscard]] const workload::PodFactory& factory(Revision revision) const;

  std::vector<PodPtr> replacements_;             // parallel to `pods`, unless one template makes them all
  std::vector<workload::PodFactory> factories_;  // for Revision::current, next and, if it differs, former
  std::shared_ptr<MadePods> made_ = std::make_shared<MadePods>();
};

// Divides the snapshot's pods among groups, leaving out static pods. Groups with a template come first, in
// the order of the input. The groups point into the snapshot, which must outlive them.
std::vector<ReplicaGroup> replica_groups_of(const Snapshot& snapshot);

}  // namespace kubestow::simulate
