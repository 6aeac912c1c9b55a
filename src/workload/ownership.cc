#include "workload/ownership.h"

#include <absl/algorithm/container.h>

#include "workload/pod_factory.h"

namespace kubestow::workload {
namespace {

// This is longer than any real chain of owners. It only stops a cycle of owner references.
constexpr int kLongestChain = 16;

std::string object_key(const std::string& ns, const OwnerRef& object) {
  return object.kind + "/" + ns + "/" + object.name;
}

template <typename Map>
const typename Map::mapped_type& find_or_empty(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type kEmpty{};
  const auto found = map.find(key);
  return found != map.end() ? found->second : kEmpty;
}

// Whether the workload may be matched by selector to an object with this owner reference. An owner that is
// missing from the input is no obstacle if the workload could own it, as a Deployment owns a ReplicaSet.
bool could_own(const Workload& workload, const PodSet& set, const OwnerRef& owner) {
  if (!owner) return true;
  return owner.name.starts_with(set.name) &&
         (workload.custom || (workload.kind == "Deployment" && owner.kind == "ReplicaSet"));
}

// Whether the workload's pods come from the controllers that it owns. If not, those are workloads of their
// own, as the Jobs of a database are.
bool works_through_controllers(const Workload& workload) {
  return absl::c_any_of(workload.sets, [](const PodSet& set) { return !set.kept_by_operator; });
}

// Gives the set the numbers of its pods. If none of them mounts a claim, neither will the next.
void follow_existing_pods(PodSet& set, const std::vector<Pod*>& pods) {
  set.ordinals.clear();
  for (const Pod* pod : pods) {
    if (const std::optional<int> ordinal = ordinal_of(*pod, set.name)) set.ordinals.push_back(*ordinal);
  }
  absl::c_sort(set.ordinals);
  if (!pods.empty() && absl::c_all_of(pods, [](const Pod* pod) { return pod->claims.empty(); }))
    set.claim_templates.clear();
}

}  // namespace

Ownership::Ownership(Snapshot& snapshot) {
  for (const OwnerLink& link : snapshot.owner_links) links_[object_key(link.ns, link.object)] = link.owner;
  for (const Workload& workload : snapshot.workloads) {
    workloads_[workload.full_name()] = &workload;
    for (const PodSet& set : workload.sets) {
      if (!set.selector.empty()) selectors_by_namespace_[workload.ns].add(set.selector, {&workload, &set});
    }
  }
  link_workloads(snapshot);
  for (const auto& pod : snapshot.pods) assign(*pod);
  for (Workload& workload : snapshot.workloads) {
    for (PodSet& set : workload.sets) {
      if (set.kept_by_operator) follow_existing_pods(set, members(set));
    }
  }
}

void Ownership::link_workloads(const Snapshot& snapshot) {
  for (const Workload& workload : snapshot.workloads) {
    const Workload* parent = nearest_known(workload.ns, workload.owner);
    if (!workload.owner && workload.kind == "ReplicaSet") {
      const OwnerRef itself{workload.kind, workload.name};
      parent = find_by_selector(workload.ns, workload.name, workload.sets[0].pod.labels, itself).workload;
    }
    if (parent == nullptr || !works_through_controllers(*parent) || &topmost(*parent) == &workload) continue;
    parents_[&workload] = parent;
    children_[parent].push_back(&workload);
  }
}

const Workload* Ownership::nearest_known(const std::string& ns, OwnerRef owner) const {
  for (int step = 0; owner && step < kLongestChain; ++step) {
    const std::string key = object_key(ns, owner);
    if (const auto found = workloads_.find(key); found != workloads_.end()) return found->second;
    owner = find_or_empty(links_, key);
  }
  return nullptr;
}

Ownership::OwningSet Ownership::find_by_selector(const std::string& ns, const std::string& name,
                                                 const Labels& labels, const OwnerRef& owner) const {
  // Where selectors overlap, the pod's name decides, then the narrower selector, then the input's order.
  const auto closeness = [&](const OwningSet& owning) {
    return std::tuple(name.starts_with(owning.set->name) ? owning.set->name.size() : 0,
                      owning.set->selector.requirements.size(), -std::int64_t{owning.workload->input_order});
  };
  OwningSet best;
  find_or_empty(selectors_by_namespace_, ns).for_each_candidate(labels, [&](const OwningSet& owning) {
    if (!could_own(*owning.workload, *owning.set, owner) || !owning.set->selector.matches(labels)) return;
    if (best.set == nullptr || closeness(best) < closeness(owning)) best = owning;
  });
  return best;
}

void Ownership::assign(Pod& pod) {
  const Workload* nearest = nearest_known(pod.ns, pod.owner);
  const bool by_reference = nearest != nullptr;
  if (!by_reference) nearest = find_by_selector(pod.ns, pod.name, *pod.labels, pod.owner).workload;
  if (nearest == nullptr) {
    // A static pod names its node as its owner, but nothing would replace it.
    if (pod.owner.kind != "Node") pod.workload = pod.owner;
    return;
  }
  const Workload& top = topmost(*nearest);
  pod.workload = {top.kind, top.name};
  // A CronJob has no replicas of its own; each of its Jobs has.
  const Workload& counter = top.kind == "CronJob" ? *nearest : top;
  for (const PodSet& set : counter.sets) {
    if (counter.sets.size() > 1 && !set.selector.matches(*pod.labels)) continue;
    members_[&set].push_back(&pod);
    const bool direct = by_reference && !nearest->custom;
    if (pod.owner)
      pod.controller_selector = controller_selector(direct ? nearest->sets[0] : set, *pod.labels);
    if (!pod.owner && set.controller == Controller::daemon_set) pod.owner = {"DaemonSet", set.name};
    break;
  }
}

const Workload& Ownership::topmost(const Workload& workload) const {
  const Workload* top = &workload;
  while (const Workload* parent = find_or_empty(parents_, top)) top = parent;
  return *top;
}

const std::vector<const Workload*>& Ownership::children(const Workload& workload) const {
  return find_or_empty(children_, &workload);
}

const std::vector<Pod*>& Ownership::members(const PodSet& set) const { return find_or_empty(members_, &set); }

std::shared_ptr<const Selector> Ownership::controller_selector(const PodSet& set, const Labels& labels) {
  std::optional<Selector> selector = controller_selector_of(set, labels);
  return selector ? selectors_.intern(std::move(*selector)) : nullptr;
}

}  // namespace kubestow::workload
