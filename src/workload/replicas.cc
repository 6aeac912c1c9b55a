#include "workload/replicas.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/limits.h"
#include "workload/daemons.h"

namespace kubestow::workload {
namespace {

bool same_template(const PodSet& deployment, const PodSet& replica_set) {
  Labels labels = replica_set.pod.labels;
  labels.erase(deployment.revision_label);
  return labels == deployment.pod.labels && replica_set.pod.spec == deployment.pod.spec;
}

bool has_wanted_ordinal(const Pod& pod, const PodSet& set) {
  const std::optional<int> ordinal = ordinal_of(pod, set.name);
  return ordinal && *ordinal >= set.ordinal_at(0) && !set.is_surplus(*ordinal, set.wanted());
}

}  // namespace

void ReplicaMaker::settle_templates() {
  // StatefulSets go first, because their pods cannot take another name.
  for (const bool stateful : {true, false}) {
    for (Workload& workload : snapshot_.workloads) {
      const bool makes_pods = workload.topmost || ownership_.topmost(workload).kind == "CronJob";
      if (!makes_pods || workload.deleting || workload.suspended) continue;
      for (PodSet& set : workload.sets) {
        if ((set.controller == Controller::stateful_set) != stateful) continue;
        set.outdated = has_new_template(workload, set);
        set.revision = revision(workload, set);
        set.missing = missing_count(workload, set);
        (set.controller == Controller::daemon_set ? daemon_sets_ : replicated_sets_)
            .emplace_back(&workload, &set);
      }
    }
  }
}

void ReplicaMaker::add_daemon_templates() {
  for (const auto& [workload, set] : daemon_sets_)
    snapshot_.daemons.push_back(factory_for(*workload, *set).daemon());
}

void ReplicaMaker::add_missing_replicas() {
  for (const auto& [workload, set] : replicated_sets_) {
    withdraw_unwanted_pods(*workload, *set);
    add_replicas(*workload, *set);
  }
}

int ReplicaMaker::missing_count(const Workload& workload, const PodSet& set) const {
  const std::vector<Pod*>& members = ownership_.members(set);
  const auto count = [&](auto predicate) { return static_cast<int>(absl::c_count_if(members, predicate)); };
  if (set.controller == Controller::stateful_set) {
    return set.wanted() -
           count([&](const Pod* pod) { return !pod->status.finished() && has_wanted_ordinal(*pod, set); });
  }
  int wanted = set.wanted();
  if (set.controller == Controller::job) {
    // A CronJob that a cluster has seen has pods only through its Jobs. A new CronJob is planned for one run.
    const bool idle =
        workload.kind == "CronJob" && (workload.status.reported || !ownership_.children(workload).empty());
    const int succeeded =
        std::max(workload.status.succeeded, count([](const Pod* pod) { return pod->status.succeeded; }));
    if (idle || workload.status.finished || (!set.completions && succeeded > 0)) return 0;
    if (set.completions) wanted = std::min(wanted, *set.completions - succeeded);
  }
  return wanted - count([](const Pod* pod) { return pod->active(); });
}

bool ReplicaMaker::has_new_template(const Workload& workload, const PodSet& set) const {
  std::vector<const Workload*> replica_sets = ownership_.children(workload);
  std::erase_if(replica_sets, [](const Workload* child) { return child->kind != "ReplicaSet"; });
  // An operator adds to the template, so its ReplicaSets never equal what the custom resource says.
  if (workload.custom || replica_sets.empty()) return set.earlier_pod.has_value();
  return absl::c_none_of(replica_sets,
                         [&](const Workload* child) { return same_template(set, child->sets[0]); });
}

// A controller deletes its unscheduled pods first when it has too many, or rolls to a new template.
// Later input overrides earlier, so a pod that is given after its workload stays.
void ReplicaMaker::withdraw_unwanted_pods(const Workload& workload, const PodSet& set) {
  if (set.controller == Controller::job) return;
  const std::vector<Pod*>& members = ownership_.members(set);

  int surplus = -missing_count(workload, set);
  for (auto pod = members.rbegin(); pod != members.rend(); ++pod) {
    if (!(*pod)->active() || ((*pod)->node_name.empty() && (*pod)->input_order > workload.input_order))
      continue;
    if (!(*pod)->node_name.empty()) {
      if (set.outdated)
        snapshot_.warnings.add(workload.source, workload.full_name() +
                                                    " has a new template; its running pods are left as they "
                                                    "are until a rollout replaces them");
    } else if (set.controller == Controller::stateful_set) {
      (*pod)->terminating = ordinal_of(**pod, set.name) && !has_wanted_ordinal(**pod, set);
    } else {
      (*pod)->terminating = set.outdated || surplus-- > 0;
    }
  }
}

// Returns the revision that new pods belong to. The result is empty if the set's pods have no revision label.
std::optional<std::string> ReplicaMaker::revision(const Workload& workload, const PodSet& set) const {
  if (set.revision_label.empty()) return std::nullopt;
  if (!set.outdated && !workload.status.update_revision.empty()) return workload.status.update_revision;
  const auto label_of = [&](const Labels& labels) {
    const std::string* value = labels.find(set.revision_label);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  };
  for (const Workload* child : ownership_.children(workload)) {
    if (child->kind == "ReplicaSet" && same_template(set, child->sets[0]))
      return label_of(child->sets[0].pod.labels);
  }
  const std::vector<Pod*>& members = ownership_.members(set);
  if (set.outdated || members.empty()) {
    return fmt::format("{:08x}", static_cast<std::uint32_t>(stable_hash(workload.full_name())));
  }
  const Pod* newest =
      *absl::c_max_element(members, [](const Pod* a, const Pod* b) { return a->created < b->created; });
  return label_of(*newest->labels);
}

void ReplicaMaker::add_replicas(const Workload& workload, const PodSet& set) {
  int missing = missing_count(workload, set);
  if (missing <= 0) return;
  if (!set.pod.node_name.empty()) {
    snapshot_.warnings.add(
        workload.source,
        workload.full_name() +
            " sets nodeName, which bypasses the scheduler; whether its pods fit is not checked");
  }
  const PodFactory factory = factory_for(workload, set);
  for (int index = 0; missing > 0; ++index) {
    std::shared_ptr<Pod> pod = factory.replica(set.ordinal_at(index));
    if (!reserve_name(*pod)) continue;
    append(std::move(pod));
    --missing;
  }
}

PodFactory ReplicaMaker::factory_for(const Workload& workload, const PodSet& set) const {
  return {admission_, workload, ownership_.topmost(workload), set, set.pod, set.revision};
}

void ReplicaMaker::add_missing_daemon_pods() {
  for (std::size_t index = 0; index < daemon_sets_.size(); ++index) {
    absl::flat_hash_set<std::string> covered;
    for (const Pod* pod : ownership_.members(*daemon_sets_[index].second)) {
      if (!pod->status.finished()) covered.insert(pod->node_name.empty() ? pod->pinned_node : pod->node_name);
    }
    const DaemonTemplate& daemon = snapshot_.daemons[index];
    for (const auto& node : snapshot_.nodes) {
      if (!covered.contains(node->name) && runs_on(daemon, *node)) append(daemon_pod(daemon, *node));
    }
  }
}

bool ReplicaMaker::reserve_name(const Pod& pod) {
  if (names_.empty()) {
    for (const auto& existing : snapshot_.pods) {
      if (!existing->status.finished()) names_.insert(existing->full_name());
    }
  }
  return names_.insert(pod.full_name()).second;
}

void ReplicaMaker::append(std::shared_ptr<Pod> pod) {
  if (++added_ > limit::kReplicas) {
    throw InputError(pod->source, fmt::format("more than {} replicas are missing in all", limit::kReplicas));
  }
  snapshot_.pods.push_back(std::move(pod));
}

}  // namespace kubestow::workload
