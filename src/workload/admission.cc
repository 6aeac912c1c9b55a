#include "workload/admission.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/requests.h"
#include "workload/default_spread.h"
#include "workload/injection.h"
#include "workload/limit_ranges.h"
#include "workload/version_rules.h"
#include "workload/webhooks.h"

namespace kubestow::workload {
namespace {

void default_requests(PodSpec& spec) {
  spec.for_each_container([](Container& container) { container.requests.fill_gaps_from(container.limits); });
  if (spec.pod_limits.empty()) return;
  for (const auto& [name, quantity] : container_requests(spec)) {
    if (name == "cpu" || name == "memory") spec.pod_requests.set_if_absent(name, quantity);
  }
  spec.pod_requests.fill_gaps_from(spec.pod_limits);
}

void add_default_tolerations(PodSpec& spec) {
  for (const char* key : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    const bool covered = absl::c_any_of(spec.tolerations, [&](const Toleration& toleration) {
      return (toleration.key.empty() || toleration.key == key) &&
             toleration.effect.value_or(TaintEffect::no_execute) == TaintEffect::no_execute;
    });
    if (!covered) spec.tolerations.push_back({key, std::nullopt, TaintEffect::no_execute, true});
  }
}

void tolerate_extended_resources(PodSpec& spec) {
  for (const auto& [name, amount] : container_requests(spec)) {
    const Toleration toleration{name, std::nullopt, TaintEffect::no_schedule};
    if (is_extended_resource(name) && !absl::c_linear_search(spec.tolerations, toleration))
      spec.tolerations.push_back(toleration);
  }
}

bool is_of_managed_cluster(const Labels& node_labels) {
  return absl::c_any_of(node_labels, [](const Labels::Entry& entry) {
    return entry.first.starts_with("cloud.google.com/gke-") ||
           entry.first.starts_with("eks.amazonaws.com/") || entry.first.starts_with("alpha.eksctl.io/") ||
           entry.first.starts_with("kubernetes.azure.com/");
  });
}

// Returns the first entry of `required` to which the pod's nodeSelector gives another value, or null.
const Labels::Entry* conflicting_entry(const PodSpec& spec, const Labels& required) {
  const auto found = absl::c_find_if(required, [&](const Labels::Entry& entry) {
    return spec.node_selector.value_or(entry.first) != entry.second;
  });
  return found != required.end() ? &*found : nullptr;
}

void merge_label_keys(std::optional<Selector>& selector, const std::vector<std::string>& keys, Operator op,
                      const Labels& labels) {
  if (!selector) return;
  for (const std::string& key : keys) {
    if (const std::string* value = labels.find(key)) selector->require_all({{{key, op, {*value}}}});
  }
}

// Returns the class of this name, or the global default if `name` is empty. Returns null if there is none.
const PriorityClass* find_priority_class(const Snapshot& snapshot, const std::string& name) {
  static const std::array<PriorityClass, 2> kSystemClasses = {
      {{"system-cluster-critical", 2'000'000'000}, {"system-node-critical", 2'000'001'000}}};
  for (const PriorityClass& system : kSystemClasses) {
    if (system.name == name) return &system;
  }
  const PriorityClass* found = nullptr;
  for (const PriorityClass& candidate : snapshot.priority_classes) {
    // If several classes are the global default, the one with the lowest value applies.
    const bool applies = name.empty() ? candidate.global_default : candidate.name == name;
    if (applies && (found == nullptr || candidate.value < found->value)) found = &candidate;
  }
  return found;
}

// Returns the volume that the claim binds to without waiting for a pod, or null. A volume that the claim
// names or that is reserved for it comes first, and otherwise the smallest one that suits it.
Volume* volume_bound_at_once(Storage& storage, const VolumeClaim& claim) {
  const StorageClass* storage_class = storage.class_of(claim);
  const bool waits = storage_class != nullptr && storage_class->waits_for_consumer;
  Volume* best = nullptr;
  for (Volume& volume : storage.volumes) {
    if (!claim.volume_name.empty() && volume.name != claim.volume_name) continue;
    if (!volume.suits(claim)) continue;
    if (!claim.volume_name.empty() || !volume.reserved_for.empty()) return &volume;
    if (!waits && (best == nullptr || volume.traits.size < best->traits.size)) best = &volume;
  }
  return best;
}

}  // namespace

void apply_label_keys(PodSpec& spec, const Labels& labels) {
  for (AffinityTerm& term : spec.affinity) {
    merge_label_keys(term.selector, term.match_label_keys, Operator::in, labels);
    merge_label_keys(term.selector, term.mismatch_label_keys, Operator::not_in, labels);
  }
  for (SpreadConstraint& constraint : spec.spread) {
    merge_label_keys(constraint.selector, constraint.match_label_keys, Operator::in, labels);
  }
}

AdmissionPlugins admission_plugins_of(const Snapshot& snapshot) {
  return {
      absl::c_any_of(snapshot.nodes, [](const auto& node) { return is_of_managed_cluster(node->labels); }) ||
          absl::c_any_of(snapshot.groups,
                         [](const NodeGroup& group) { return is_of_managed_cluster(group.labels); }),
      absl::c_any_of(
          snapshot.quotas,
          [](const Quota& quota) { return quota.ns == "kube-system" && quota.name == "gcp-critical-pods"; }),
      // Every cluster has the system classes, and nobody writes them into a manifest.
      absl::c_any_of(snapshot.priority_classes,
                     [](const PriorityClass& each) { return each.name.starts_with("system-"); })};
}

bool may_have_cured(const Overlays& overlays, const std::string& ns, std::string_view refusal) {
  const auto concerns = [&](const std::string& policy, std::initializer_list<std::string_view> words) {
    return overlays.admission.contains(policy) && absl::c_any_of(words, [&](std::string_view word) {
             return refusal.find(word) != std::string_view::npos;
           });
  };
  return overlays.admission.contains("Namespace/" + ns) || concerns("ResourceQuota/" + ns, {"quota"}) ||
         concerns("LimitRange/" + ns, {"quota", "limit", "request is"}) ||
         concerns("PriorityClass", {"PriorityClass"}) || concerns("RuntimeClass", {"RuntimeClass"}) ||
         concerns("webhook", {"webhook"});
}

PodSpec Admission::admit(PodSpec spec, const Pod& pod, const PodSet* set) const {
  if (!pod.stored) drop_later_fields(spec, snapshot_);
  default_requests(spec);
  apply_reported_requests(spec, snapshot_.version);
  resolve_priority(spec, pod);
  if (!pod.stored) {
    apply_limit_defaults(spec, pod.ns, snapshot_);
    if (const auto found = snapshot_.namespace_node_selectors.find(pod.ns);
        found != snapshot_.namespace_node_selectors.end())
      spec.node_selector.fill_gaps_from(found->second);
    apply_runtime_class(spec, pod);
    if (set != nullptr) {
      if (set->injection) inject(spec, *set->injection);
      apply_recommendations(spec, set->recommendations, pod.ns, snapshot_);
      // The API server runs its own plugins again after a webhook has changed the pod.
      apply_limit_defaults(spec, pod.ns, snapshot_);
    }
    add_default_tolerations(spec);
    if (snapshot_.admission_plugins.tolerates_extended_resources) tolerate_extended_resources(spec);
  }
  apply_label_keys(spec, *pod.labels);
  return spec;
}

PodBlockerPtr Admission::blocker_of(const Pod& pod) const {
  if (snapshot_.terminating_namespaces.contains(pod.ns))
    return make_blocker(
        PodBlocker::Kind::admission,
        fmt::format("unable to create new content in namespace {} because it is being terminated", pod.ns));
  if (PodBlockerPtr blocker = priority_blocker(pod)) return blocker;
  if (PodBlockerPtr blocker = node_selector_blocker(pod)) return blocker;
  if (PodBlockerPtr blocker = limit_blocker(pod, snapshot_)) return blocker;
  for (const Webhook* webhook : webhooks_for(pod.ns, *pod.labels, snapshot_)) {
    if (webhook->is_down && !webhook->has_conditions) return webhook_blocker(*webhook);
  }
  return nullptr;
}

PodBlockerPtr Admission::priority_blocker(const Pod& pod) const {
  const std::string& name = pod.spec->priority_class;
  const AdmissionPlugins& plugins = snapshot_.admission_plugins;
  if (name.empty()) return nullptr;
  if (plugins.lists_priority_classes && find_priority_class(snapshot_, name) == nullptr) {
    return make_blocker(PodBlocker::Kind::admission,
                        fmt::format("no PriorityClass with name {} was found", name),
                        fmt::format("create PriorityClass {}, or correct its priorityClassName", name));
  }
  const auto is_for_the_class = [&](const Quota& quota) {
    return quota.ns == pod.ns && absl::c_any_of(quota.scopes.requirements, [&](const Requirement& scope) {
             return scope.key == "PriorityClass" && scope.accepts(&name);
           });
  };
  if (!plugins.limits_critical_pods || !name.starts_with("system-") ||
      absl::c_any_of(snapshot_.quotas, is_for_the_class))
    return nullptr;
  return make_blocker(
      PodBlocker::Kind::quota,
      "insufficient quota to match these scopes: [{PriorityClass In [system-node-critical "
      "system-cluster-critical]}]",
      fmt::format("create a ResourceQuota in {} whose scopeSelector names the PriorityClass {}", pod.ns,
                  name));
}

PodBlockerPtr Admission::node_selector_blocker(const Pod& pod) const {
  const auto conflict_with = [&](const Labels& required, const std::string& object) -> PodBlockerPtr {
    const Labels::Entry* entry = conflicting_entry(*pod.spec, required);
    if (entry == nullptr) return nullptr;
    return make_blocker(
        PodBlocker::Kind::admission,
        fmt::format("its nodeSelector conflicts with {}={} of {}", entry->first, entry->second, object),
        fmt::format("drop {} from its nodeSelector", entry->first));
  };
  const std::string& name = pod.spec->runtime_class;
  const std::vector<RuntimeClass>& classes = snapshot_.runtime_classes;
  const auto runtime = absl::c_find_if(classes, [&](const RuntimeClass& each) { return each.name == name; });
  if (runtime != classes.end()) {
    if (PodBlockerPtr blocker = conflict_with(runtime->node_selector, "RuntimeClass " + name)) return blocker;
  } else if (!name.empty() && !classes.empty() && snapshot_.admission_plugins.lists_priority_classes) {
    // A dump that lists the classes of one kind is taken to list all those of the other, if it has any.
    return make_blocker(PodBlocker::Kind::admission, fmt::format("RuntimeClass \"{}\" not found", name),
                        fmt::format("create RuntimeClass {}, or correct its runtimeClassName", name));
  }
  const auto home = snapshot_.namespace_node_selectors.find(pod.ns);
  return home != snapshot_.namespace_node_selectors.end() ? conflict_with(home->second, "Namespace " + pod.ns)
                                                          : nullptr;
}

void Admission::add_default_spread(PodSpec& spec, const Pod& pod, const std::string& revision_label) const {
  const auto home = snapshot_.namespace_labels.find(pod.ns);
  if (home == snapshot_.namespace_labels.end() || !opts_into_default_spread(home->second) ||
      !pod.controller_selector || !pod.node_name.empty())
    return;
  const bool has_zones = snapshot_.nodes.empty() || absl::c_any_of(snapshot_.nodes, [](const auto& node) {
                           return node->labels.contains(label::kZone);
                         });
  for (SpreadConstraint& constraint :
       default_spread(spec, *pod.labels, *pod.controller_selector, revision_label, has_zones))
    spec.spread.push_back(std::move(constraint));
}

void Admission::resolve_priority(PodSpec& spec, const Pod& pod) const {
  if (pod.stored && (spec.priority || spec.priority_class.empty())) return;
  if (const PriorityClass* found = find_priority_class(snapshot_, spec.priority_class)) {
    spec.priority = spec.priority.value_or(found->value);
    spec.may_preempt = spec.may_preempt.value_or(found->may_preempt);
    spec.priority_class = found->name;
  } else if (!spec.priority_class.empty() && !spec.priority &&
             !snapshot_.admission_plugins.lists_priority_classes) {
    warnings_.add({pod.source.file, pod.lines.find(PlacementField::priority)},
                  fmt::format("PriorityClass {} is not in the input, so priority 0 is assumed; a cluster "
                              "without it refuses the pod",
                              spec.priority_class));
  }
}

void Admission::apply_runtime_class(PodSpec& spec, const Pod& pod) const {
  if (spec.runtime_class.empty()) return;
  for (const RuntimeClass& runtime : snapshot_.runtime_classes) {
    if (runtime.name != spec.runtime_class) continue;
    spec.overhead.fill_gaps_from(runtime.overhead);
    spec.node_selector.fill_gaps_from(runtime.node_selector);
    spec.tolerations.insert(spec.tolerations.end(), runtime.tolerations.begin(), runtime.tolerations.end());
    return;
  }
  warnings_.add(pod.source, fmt::format("RuntimeClass {} is not in the input, so its overhead and node "
                                        "selector are left out",
                                        spec.runtime_class));
}

void Admission::apply_default_class(VolumeClaim& claim) const {
  if (claim.traits.storage_class) return;
  const StorageClass* newest = nullptr;
  for (const StorageClass& candidate : snapshot_.storage.classes) {
    if (!candidate.is_default) continue;
    if (newest == nullptr ||
        std::tie(newest->created, candidate.name) < std::tie(candidate.created, newest->name)) {
      newest = &candidate;
    }
  }
  if (newest != nullptr) claim.traits.storage_class = newest->name;
}

VolumeClaim Admission::admit_future_claim(VolumeClaim claim) const {
  apply_default_class(claim);
  const StorageClass* storage_class = snapshot_.storage.class_of(claim);
  if (storage_class != nullptr && !storage_class->waits_for_consumer && storage_class->can_provision()) {
    claim.assumed_to_follow_pod = true;
  }
  return claim;
}

void Admission::settle_claims(Storage& storage) const {
  for (VolumeClaim& claim : storage.claims) {
    if (claim.phase == ClaimPhase::bound) claim.bind_completed = true;
    if (claim.bind_completed) continue;
    if (claim.volume_name.empty()) apply_default_class(claim);
    // A claim with a status has been seen by the volume controller, which left it as it is.
    if (claim.phase != ClaimPhase::unreported) continue;
    if (Volume* volume = volume_bound_at_once(storage, claim)) {
      volume->reserved_for = claim.ns + "/" + claim.name;
      claim.volume_name = volume->name;
      claim.bind_completed = true;
    }
  }
}

}  // namespace kubestow::workload
