#include "simulate/replica_group.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "workload/daemons.h"

namespace kubestow::simulate {
namespace {

// Returns a stable synthetic revision hash, for a revision whose real hash is not known.
std::string made_up_revision(const std::string& workload, Revision revision) {
  return fmt::format("{:08x}",
                     static_cast<std::uint32_t>(stable_hash(workload, static_cast<unsigned>(revision))));
}

// Whether the workload gets groups that make new pods from its templates.
bool has_live_template(const Workload& workload) {
  return workload.topmost && !workload.deleting &&
         absl::c_none_of(workload.sets, [](const PodSet& set) { return set.controller == Controller::job; });
}

// Picks the set's pods from those of its workload. Missing replicas that are not bound are left out, since
// the simulation makes them from the template.
std::vector<PodPtr> existing_members(const std::vector<PodPtr>& pods, const Workload& workload,
                                     const PodSet& set) {
  std::vector<PodPtr> members;
  absl::c_copy_if(pods, std::back_inserter(members), [&](const PodPtr& pod) {
    return (!pod->synthetic || !pod->node_name.empty()) &&
           (workload.sets.size() == 1 || set.selector.matches(*pod->labels));
  });
  return members;
}

}  // namespace

ReplicaGroup::ReplicaGroup(std::vector<PodPtr> members, workload::NextPods& next_pods)
    : workload(members.front()->workload_name()), pods(std::move(members)) {
  const Pod& first = *pods.front();
  set.name = first.owner ? first.owner.name : first.name;
  set.replicas = static_cast<int>(absl::c_count_if(pods, [](const PodPtr& pod) { return pod->active(); }));
  set.controller = first.is_daemon() ? Controller::daemon_set : Controller::replica_set;
  if (first.owner.kind == "StatefulSet") set.controller = Controller::stateful_set;
  set.ordered = false;
  const workload::NextPods::Maker maker = next_pods.maker_of(first);
  if (maker.set != nullptr && maker.set->controller == Controller::job) job = maker.workload;
  find_replacements(next_pods);
}

void ReplicaGroup::find_replacements(workload::NextPods& next_pods) {
  for (const PodPtr& pod : pods) {
    Pod model = *pod;
    model.terminating = false;
    replacements_.push_back(next_pods.replacement_for(model));
  }
}

ReplicaGroup::ReplicaGroup(const Snapshot& snapshot, const Workload& its_owner, PodSet its_set,
                           std::vector<PodPtr> members, workload::NextPods& next_pods)
    : workload(its_owner.full_name()), owner(&its_owner), set(std::move(its_set)), pods(std::move(members)) {
  Warnings given_before;
  const workload::Admission admission(snapshot, given_before);
  factories_.emplace_back(admission, *owner, *owner, set, set.pod, set.revision);
  factories_.emplace_back(admission, *owner, *owner, set, set.pod,
                          made_up_revision(workload, Revision::next));
  if (set.earlier_pod) {
    const std::string* running = pods.empty() ? nullptr : pods.back()->labels->find(set.revision_label);
    factories_.emplace_back(admission, *owner, *owner, set, *set.earlier_pod,
                            running != nullptr ? *running : made_up_revision(workload, Revision::former));
  }
  if (keeps_an_old_revision()) find_replacements(next_pods);
}

PodPtr ReplicaGroup::replacement_in_revision(const PodPtr& pod) const {
  const PodPtr& replacement = replacements_[static_cast<std::size_t>(absl::c_find(pods, pod) - pods.begin())];
  return replacement ? replacement
                     : make(Revision::current, workload::ordinal_of(*pod, set.name).value_or(0));
}

bool ReplicaGroup::is_mid_rollout() const {
  return set.controller == Controller::deployment && absl::c_any_of(pods, [&](const PodPtr& pod) {
           return pod->labels->value_or(set.revision_label) !=
                  pods.front()->labels->value_or(set.revision_label);
         });
}

bool ReplicaGroup::keeps_an_old_revision() const {
  const bool has_old_pods =
      set.outdated || absl::c_any_of(pods, [&](const PodPtr& pod) {
        const std::string* revision_hash = pod->labels->find(set.revision_label);
        return revision_hash != nullptr && set.revision && *revision_hash != *set.revision;
      });
  return is_mid_rollout() ||
         (has_old_pods && !pods.empty() && (set.update.paused || set.update.partition > 0));
}

const workload::PodFactory& ReplicaGroup::factory(Revision revision) const {
  if (revision == Revision::former && set.earlier_pod) return factories_[2];
  return factories_[revision == Revision::next ? 1 : 0];
}

PodPtr ReplicaGroup::make(Revision revision, int ordinal) const {
  if (owner == nullptr) return replacements_[static_cast<std::size_t>(ordinal) % pods.size()];
  std::shared_ptr<Pod> pod = factory(revision).replica(ordinal);
  if (!is_stateful()) {
    // The pod gets a name of its own, since under an existing pod's name it would also take that pod's
    // ephemeral volumes.
    const std::string stem = pod->name;
    pod->name = fmt::format("{}-{}{}", set.name,
                            revision == Revision::next ? "next-"
                            : pods.empty()             ? ""
                                                       : "new-",
                            ordinal);
    for (ClaimUse& use : pod->claims) {
      if (use.created_from) use.name.replace(0, stem.size(), pod->name);
    }
  }
  // A nodeName in the template becomes required affinity, so that the pod starts unbound like any other.
  pod->pinned_node = std::exchange(pod->node_name, {});
  return pod;
}

std::vector<PodPtr> ReplicaGroup::make_many(Revision revision, int count) const {
  if (!is_replaced() || count <= 0) return {};
  const std::scoped_lock lock(made_->mutex);
  std::vector<PodPtr>& made = made_->by_revision.at(static_cast<std::size_t>(revision));
  while (std::ssize(made) < count) made.push_back(make(revision, static_cast<int>(made.size())));
  return {made.begin(), made.begin() + count};
}

PodPtr ReplicaGroup::make_daemon(Revision revision, const Node& node) const {
  DaemonTemplate daemon = factory(revision).daemon();
  if (!workload::runs_on(daemon, node)) return nullptr;
  if (revision == Revision::next) daemon.prototype.name += "-next";
  daemon.prototype.node_name.clear();
  return workload::daemon_pod(daemon, node);
}

std::vector<ReplicaGroup> replica_groups_of(const Snapshot& snapshot) {
  absl::flat_hash_map<std::string, std::vector<PodPtr>> by_workload;
  std::vector<std::string> names;
  for (const auto& pod : snapshot.pods) {
    if (pod->owner.kind == "Node") continue;  // A static pod is part of its node.
    const auto [entry, is_new] = by_workload.try_emplace(pod->workload_name());
    if (is_new) names.push_back(entry->first);
    entry->second.push_back(pod);
  }
  absl::flat_hash_map<std::string, std::vector<int>> sizes;
  for (const Hpa& autoscaler : snapshot.hpas)
    sizes[autoscaler.workload] = {autoscaler.min_replicas, autoscaler.max_replicas};

  workload::NextPods next_pods(snapshot);
  std::vector<ReplicaGroup> replica_groups;
  for (const Workload& workload : snapshot.workloads) {
    if (!has_live_template(workload) || workload.sets.empty()) continue;
    const std::vector<PodPtr> pods = std::exchange(by_workload[workload.full_name()], {});
    for (const PodSet& set : workload.sets) {
      replica_groups.emplace_back(snapshot, workload, set, existing_members(pods, workload, set), next_pods);
      if (workload.sets.size() == 1) replica_groups.back().hpa_sizes = sizes[workload.full_name()];
    }
  }
  for (const std::string& name : names) {
    std::vector<PodPtr>& pods = by_workload[name];
    // Pods that have yet to be created, such as those of a Job that has not started, are not simulated.
    std::erase_if(pods, [](const PodPtr& pod) { return pod->synthetic && pod->node_name.empty(); });
    if (!pods.empty()) replica_groups.emplace_back(std::move(pods), next_pods);
  }
  for (std::size_t index = 0; index < replica_groups.size(); ++index) replica_groups[index].index = index;
  return replica_groups;
}

}  // namespace kubestow::simulate
