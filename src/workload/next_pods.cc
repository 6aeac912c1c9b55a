#include "workload/next_pods.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

namespace kubestow::workload {
namespace {

// Returns the name of the pod's StatefulSet, if it has one.
std::string set_name_of(const Pod& pod) { return pod.name.substr(0, pod.name.rfind('-')); }

// Whether the set's template is the one from which the pod's replacement is made. It is not if an operator
// adds to the template, or if a partition or an unfinished rollout keeps the pod at an earlier revision.
bool is_made_from_template(const Pod& pod, const NextPods::Maker& maker) {
  if (maker.set == nullptr || maker.workload->custom || pod.is_daemon()) return false;
  const PodSet& set = *maker.set;
  const std::string* revision = pod.labels->find(set.revision_label);
  const bool is_old = set.outdated || (revision != nullptr && set.revision && *revision != *set.revision);
  if (set.controller != Controller::stateful_set) return !is_old || (set.outdated && !set.update.paused);
  const std::optional<int> ordinal = ordinal_of(pod, set.name);
  return ordinal && (!is_old || *ordinal - set.first_ordinal >= set.update.partition);
}

}  // namespace

PodBlockerPtr waits_for(const std::string& earlier_pod, const char* its_state) {
  return make_blocker(PodBlocker::Kind::order, fmt::format("its StatefulSet creates pods in order, and {} {}",
                                                           earlier_pod, its_state));
}

NextPods::NextPods(const Snapshot& snapshot) : snapshot_(snapshot) {
  for (const Workload& workload : snapshot.workloads) workloads_[workload.full_name()] = &workload;
  for (const auto& pod : snapshot.pods) {
    if (pod->status.event && !pod->node_name.empty())
      reports_[pod->workload_name()] = pod->status.event->message;
    if (pod->status.unschedulable && pod->node_name.empty() && pod->active() && !snapshot.overlays.scheduling)
      reports_.try_emplace(pod->workload_name(), pod->status.scheduler_message.empty()
                                                     ? "Unschedulable"
                                                     : pod->status.scheduler_message);
    const bool has_set = pod->owner.kind == "StatefulSet" || pod->workload.kind == "StatefulSet";
    if (!has_set && (!pod->workload || !pod->labels->contains(label::kStatefulPodName))) continue;
    // A StatefulSet that is not in the input is taken to have the default policy, which is OrderedReady.
    const Maker maker = maker_of(*pod);
    const std::string name = set_name_of(*pod);
    if (const std::optional<int> ordinal = ordinal_of(*pod, name);
        ordinal && (maker.set == nullptr || (maker.set->ordered && !maker.workload->custom)))
      ordered_sets_[pod->ns + "/" + name][*ordinal] = pod;
  }
}

NextPods::Maker NextPods::maker_of(const Pod& pod) const {
  for (const OwnerRef* owner : {&pod.owner, &pod.workload}) {
    const auto found = workloads_.find(owner->kind + "/" + pod.ns + "/" + owner->name);
    if (found == workloads_.end()) continue;
    for (const PodSet& set : found->second->sets) {
      if (found->second->sets.size() == 1 || set.selector.matches(*pod.labels)) return {found->second, &set};
    }
  }
  return {};
}

const PodFactory& NextPods::factory_of(const Maker& maker, const std::optional<std::string>& revision) {
  return factories_
      .try_emplace({maker.set, revision}, admission_, *maker.workload, *maker.workload, *maker.set,
                   maker.set->pod, revision)
      .first->second;
}

void NextPods::admit_again(Pod& copy) {
  const bool was_stored = std::exchange(copy.stored, false);
  std::shared_ptr<const PodSpec>& admitted = admitted_[{copy.spec, copy.ns}];
  if (!admitted) {
    PodSpec spec = *copy.spec;
    // The priority is looked up again, unless the input does not have the pod's class.
    const bool is_known = absl::c_any_of(snapshot_.priority_classes, [&](const PriorityClass& each) {
      return spec.priority_class.empty() ? each.global_default : each.name == spec.priority_class;
    });
    if (is_known && was_stored) {
      spec.priority.reset();
      spec.may_preempt.reset();
    }
    spec = admission_.admit(std::move(spec), copy);
    admitted = spec == *copy.spec ? copy.spec : std::make_shared<const PodSpec>(std::move(spec));
  }
  copy.spec = admitted;
  copy.blocker = admission_.blocker_of(copy);
  copy.stored = was_stored;
}

std::shared_ptr<Pod> NextPods::replacement_for(const Pod& deleted) {
  std::shared_ptr<Pod> copy = unbound_copy(deleted);
  if (!copy) return nullptr;
  const Maker maker = maker_of(deleted);
  if (!is_made_from_template(deleted, maker)) {
    admit_again(*copy);
    if (!copy->blocker && maker.set != nullptr) copy->blocker = maker.set->reported_blocker;
    return copy;
  }
  // A set that another workload owns has no revision of its own.
  std::optional<std::string> revision = maker.set->revision;
  if (const std::string* label = deleted.labels->find(maker.set->revision_label);
      label != nullptr && !revision)
    revision = *label;
  const PodFactory& factory = factory_of(maker, revision);
  std::shared_ptr<Pod> pod = maker.set->controller == Controller::stateful_set
                                 ? factory.replica(ordinal_of(deleted, maker.set->name).value_or(0))
                                 : factory.replica_named(copy->name);
  pod->owner = deleted.owner;
  pod->workload = deleted.workload;
  pod->pinned_node = std::exchange(pod->node_name, {});
  // A template does not show these.
  pod->stored = deleted.stored;
  pod->has_unknown_field = deleted.has_unknown_field;
  // A StatefulSet's pod keeps its name, but not its generic ephemeral volumes.
  for (ClaimUse& use : pod->claims) {
    if (use.created_from && use.name.starts_with(deleted.name + "-") && pod->name == deleted.name)
      use.name += "-replacement";
  }
  return pod;
}

PodBlockerPtr NextPods::order_blocker(const Pod& pod) const {
  const std::string name = set_name_of(pod);
  const auto set = ordered_sets_.find(pod.ns + "/" + name);
  const std::optional<int> ordinal = ordinal_of(pod, name);
  if (set == ordered_sets_.end() || !ordinal) return nullptr;
  const Maker maker = maker_of(pod);
  for (int earlier = maker.set != nullptr ? maker.set->first_ordinal : set->second.begin()->first;
       earlier < *ordinal; ++earlier) {
    const auto found = set->second.find(earlier);
    if (found == set->second.end()) return waits_for(fmt::format("{}-{}", name, earlier), "is missing");
    const Pod& other = *found->second;
    if (!other.active() || other.node_name.empty() || !other.status.ready)
      return waits_for(other.name, "is not ready");
  }
  return nullptr;
}

const std::string* NextPods::report_on_sibling(const Pod& pod) const {
  const auto found = reports_.empty() ? reports_.end() : reports_.find(pod.workload_name());
  return found != reports_.end() ? &found->second : nullptr;
}

const QuotaUse& NextPods::use_with_missing_replicas(const Quota& quota) {
  const auto [entry, is_new] = uses_.try_emplace(&quota, current_use(quota));
  if (!is_new) return entry->second;
  for (const Workload& workload : snapshot_.workloads) {
    for (const PodSet& set : workload.sets) {
      if (workload.ns != quota.ns || set.missing <= 0 || set.controller == Controller::daemon_set) continue;
      const PodPtr pod =
          factory_of({&workload, &set}, set.revision).replica(set.ordinal_at(set.wanted() - 1));
      // A pod that is refused whatever the quota has left takes none of it.
      if (!lasting_blocker(*pod, snapshot_)) add_charge(entry->second, charge_of(*pod, quota), set.missing);
    }
  }
  return entry->second;
}

PodBlockerPtr NextPods::charge_replacement(const Pod& deleted, const Pod& replacement, QuotaGrowth& growth) {
  QuotaGrowth grown;
  for (const Quota& quota : snapshot_.quotas) {
    if (quota.ns != deleted.ns) continue;
    QuotaUse used = use_with_missing_replicas(quota);
    QuotaUse& more = grown[&quota] = growth.contains(&quota) ? growth[&quota] : QuotaUse(used.size());
    add_charge(more, charge_of(deleted, quota), -1);
    add_charge(used, more, 1);
    if (PodBlockerPtr blocker = quota_blocker(replacement, quota, used)) return blocker;
    add_charge(more, charge_of(replacement, quota), 1);
  }
  for (auto& [quota, more] : grown) growth[quota] = std::move(more);
  return nullptr;
}

}  // namespace kubestow::workload
