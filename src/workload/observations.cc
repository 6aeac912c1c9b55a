#include "workload/observations.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "workload/daemons.h"
#include "workload/injection.h"
#include "workload/pod_factory.h"
#include "workload/quotas.h"

namespace kubestow::workload {
namespace {

// The template that made a pod. It is certain if the cluster says so, and not merely assumed.
struct Origin {
  const PodSpec* spec = nullptr;
  bool is_certain = false;
};

Origin origin_of(const Pod& pod, const Workload& workload, const PodSet& set, const Ownership& ownership) {
  for (const Workload* child : ownership.children(workload)) {
    if (child->kind == pod.owner.kind && child->name == pod.owner.name && !child->custom && !workload.custom)
      return {&child->sets[0].pod.spec, pod.stored};
  }
  const std::string revision = pod.labels->value_or(set.revision_label);
  const std::string& latest = workload.status.update_revision;
  if (!revision.empty() && !latest.empty() && revision != latest) return {};
  const bool is_certain =
      pod.stored && workload.stored && !workload.custom && (set.revision_label.empty() || !latest.empty());
  if (set.earlier_pod) return {&set.earlier_pod->spec, is_certain};
  return {set.outdated ? nullptr : &set.pod.spec, is_certain};
}

std::shared_ptr<const Injection> injection_of(const Workload& workload, const PodSet& set,
                                              const Ownership& ownership, const Admission& admission) {
  std::vector<Pod*> newest_first = ownership.members(set);
  absl::c_reverse(newest_first);
  absl::c_stable_sort(newest_first, [](const Pod* a, const Pod* b) { return a->created > b->created; });
  for (const Pod* pod : newest_first) {
    const Origin origin = origin_of(*pod, workload, set, ownership);
    if (origin.spec == nullptr || pod->is_only_written()) continue;
    PodSpec written = *origin.spec;
    if (set.controller == Controller::daemon_set) add_daemon_tolerations(written);
    const PodSpec admitted = admission.admit(written, Pod{.ns = pod->ns, .labels = pod->labels});
    return infer_injection(*pod, written, admitted, origin.is_certain);
  }
  return nullptr;
}

using EventsByObject = absl::flat_hash_map<std::string, const FailureEvent*>;

// Returns the latest Event with this reason for each object.
EventsByObject latest_events(const Snapshot& snapshot, FailureEvent::Reason reason) {
  EventsByObject latest;
  for (const FailureEvent& event : snapshot.failure_events) {
    if (event.reason != reason) continue;
    const FailureEvent*& known = latest[event.object];
    if (known == nullptr || known->time <= event.time) known = &event;
  }
  return latest;
}

// Returns the message with which the set's controller last failed to create a pod, or "" if it has succeeded
// since. A condition is kept up to date, while an Event outlives its cause by an hour.
std::string creation_failure(const Workload& workload, const PodSet& set, const Ownership& ownership,
                             const EventsByObject& events) {
  std::vector<const Workload*> reporters = {&workload};
  if (workload.sets.size() == 1 && workload.kind != "CronJob")
    absl::c_copy(ownership.children(workload), std::back_inserter(reporters));
  for (const Workload* reporter : reporters) {
    if (!reporter->status.replica_failure.empty()) return reporter->status.replica_failure;
    const auto found = events.find(reporter->full_name());
    if (found == events.end() || (set.missing <= 0 && set.controller != Controller::daemon_set)) continue;
    const FailureEvent& event = *found->second;
    if (!event.time ||
        absl::c_none_of(ownership.members(set), [&](const Pod* pod) { return pod->created > event.time; }))
      return event.message.empty() ? "FailedCreate" : event.message;
  }
  return "";
}

}  // namespace

void observe_webhooks(Snapshot& snapshot, const Ownership& ownership, const Admission& admission) {
  absl::flat_hash_map<std::string, const VerticalAutoscaler*> autoscalers;
  for (const VerticalAutoscaler& each : snapshot.vertical_autoscalers) {
    if (!each.recommendations.empty()) autoscalers.try_emplace(each.workload, &each);
  }
  for (Workload& workload : snapshot.workloads) {
    const auto autoscaler =
        autoscalers.empty() ? autoscalers.end() : autoscalers.find(ownership.topmost(workload).full_name());
    for (PodSet& set : workload.sets) {
      set.injection = injection_of(workload, set, ownership, admission);
      if (autoscaler != autoscalers.end()) set.recommendations = autoscaler->second->recommendations;
    }
  }
  // The pods of a ReplicaSet or StatefulSet count as members of its topmost owner.
  for (Workload& workload : snapshot.workloads) {
    const Workload& top = ownership.topmost(workload);
    if (workload.topmost || workload.custom || top.kind == "CronJob") continue;
    PodSet& set = workload.sets[0];
    for (const PodSet& owning : top.sets) {
      if (top.sets.size() == 1 || owning.selector.matches(set.pod.labels)) set.injection = owning.injection;
    }
  }
}

void observe_creation_failures(Snapshot& snapshot, const Ownership& ownership, const Admission& admission) {
  const EventsByObject events = latest_events(snapshot, FailureEvent::Reason::failed_create);
  for (Workload& workload : snapshot.workloads) {
    for (PodSet& set : workload.sets) {
      // The report is about the template that the cluster has, and a dry run is more recent.
      if (set.outdated || set.pod.dry_run) continue;
      const std::string message = creation_failure(workload, set, ownership, events);
      if (message.empty() || may_have_cured(snapshot.overlays, workload.ns, message)) continue;
      const PodPtr pod = PodFactory(admission, workload, workload, set, set.pod, set.revision)
                             .replica(set.ordinal_at(std::max(set.wanted() - 1, 0)));
      if (pod->blocker || quota_blocker(*pod, snapshot)) continue;
      const bool names_quota = message.find("quota: ") != std::string::npos ||
                               message.find("insufficient quota") != std::string::npos;
      set.reported_blocker = make_blocker(names_quota ? PodBlocker::Kind::quota : PodBlocker::Kind::admission,
                                          "its controller reports: " + message);
    }
  }
  for (Workload& workload : snapshot.workloads) {
    const Workload& top = ownership.topmost(workload);
    if (workload.kind == "ReplicaSet" && top.sets.size() == 1 && !workload.sets[0].reported_blocker)
      workload.sets[0].reported_blocker = top.sets[0].reported_blocker;
  }
}

void observe_pod_events(Snapshot& snapshot) {
  if (snapshot.failure_events.empty()) return;
  const EventsByObject no_volume = latest_events(snapshot, FailureEvent::Reason::failed_attach_volume);
  const EventsByObject no_node = latest_events(snapshot, FailureEvent::Reason::not_trigger_scale_up);
  for (const auto& pod : snapshot.pods) {
    // A pod gets its sandbox only after its volumes.
    const bool is_unbound = pod->node_name.empty();
    if (!pod->active() || (is_unbound ? snapshot.overlays.node_groups : !pod->status.without_sandbox))
      continue;
    const EventsByObject& events = is_unbound ? no_node : no_volume;
    const auto found = events.find("Pod/" + pod->full_name());
    if (found != events.end() &&
        (found->second->uid.empty() || pod->uid.empty() || found->second->uid == pod->uid))
      pod->status.event = std::make_shared<const FailureEvent>(*found->second);
  }
}

}  // namespace kubestow::workload
