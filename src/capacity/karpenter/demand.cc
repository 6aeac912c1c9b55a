#include "capacity/karpenter/demand.h"

#include "model/requests.h"

namespace kubestow::capacity {

std::string standard_key(const std::string& key) {
  static const SortedMap<std::string_view> kStandard = {
      {"beta.kubernetes.io/arch", label::kArch},
      {"beta.kubernetes.io/os", label::kOs},
      {"beta.kubernetes.io/instance-type", label::kInstanceType},
      {std::string(label::kBetaRegion), label::kRegion},
      {std::string(label::kBetaZone), label::kZone},
      {"topology.ebs.csi.aws.com/zone", label::kZone},
      {"topology.ebs.csi.eks.amazonaws.com/zone", label::kZone},
      {"topology.disk.csi.azure.com/zone", label::kZone}};
  return std::string(kStandard.value_or(key, key));
}

Demand::Demand(const Snapshot& snapshot) {
  absl::flat_hash_set<const PodSpec*> specs;
  for (const auto& pod : snapshot.pods) {
    if (specs.insert(pod->spec.get()).second) add(*pod->spec);
  }
  for (const DaemonTemplate& daemon : snapshot.daemons) {
    add(*daemon.prototype.spec);
    if (daemon.nodes) add(*daemon.nodes);
  }
  // The pods that are yet to be made get their templates, and whatever admission adds to those.
  for (const Workload& workload : snapshot.workloads) {
    for (const PodSet& set : workload.sets) {
      add(set.pod.spec);
      if (set.pod.dry_run) add(set.pod.dry_run->spec);
    }
  }
  for (const RuntimeClass& each : snapshot.runtime_classes)
    add(NodeSelector::of(Selector::of(each.node_selector)));
  for (const auto& [ns, labels] : snapshot.namespace_node_selectors)
    add(NodeSelector::of(Selector::of(labels)));
  for (const Profile& profile : snapshot.profiles) {
    add(profile.added_affinity);
    for (const SpreadConstraint& each : profile.default_spread.value_or(std::vector<SpreadConstraint>{}))
      topology_keys_.insert(standard_key(each.topology_key));
  }
  for (const Volume& volume : snapshot.storage.volumes) add_topology_of(volume.node_affinity);
  for (const StorageClass& each : snapshot.storage.classes) add_topology_of(each.allowed_topologies);
  resources_.insert({"cpu", "memory"});
}

void Demand::add(const PodSpec& spec) {
  if (const std::optional<NodeSelector> required = spec.required_nodes();
      required && selectors_.insert(*required).second)
    add(*required);
  add(spec.node_affinity);
  for (const SpreadConstraint& each : spec.spread) topology_keys_.insert(standard_key(each.topology_key));
  for (const AffinityTerm& each : spec.affinity) topology_keys_.insert(standard_key(each.topology_key));
  // A limit without a request becomes the request.
  for (const ResourceList& amounts : {pod_requests(spec), pod_limits(spec)}) {
    for (const auto& [resource, amount] : amounts) resources_.insert(resource);
  }
}

void Demand::add(const NodeAffinity& affinity) {
  if (affinity.required) add(*affinity.required);
  for (const PreferredNodes& preferred : affinity.preferred) add(preferred.nodes);
}

void Demand::add(const NodeSelector& selector) {
  for (const NodeSelectorTerm& term : selector.terms) {
    for (const Requirement& each : term.labels.requirements) {
      if (seen_.insert(each).second) requirements_[standard_key(each.key)].push_back(each);
    }
  }
}

void Demand::add_topology_of(const std::optional<NodeSelector>& selector) {
  if (!selector) return;
  for (const NodeSelectorTerm& term : selector->terms) {
    for (const Requirement& each : term.labels.requirements) topology_keys_.insert(standard_key(each.key));
  }
}

const std::vector<Requirement>& Demand::requirements_on(const std::string& key) const {
  static const std::vector<Requirement> kNone;
  const auto found = requirements_.find(key);
  return found != requirements_.end() ? found->second : kNone;
}

std::string Demand::signature(const Labels& labels, const std::vector<std::string>& keys) const {
  std::string text;
  for (const std::string& key : keys) {
    const std::string* value = labels.find(key);
    if (is_topology_key(key)) text += value != nullptr ? "=" + *value + "\n" : "\n";
    for (const Requirement& each : requirements_on(key)) text += each.accepts(value) ? '1' : '0';
  }
  return text;
}

std::string Demand::domains(const Labels& labels) const {
  std::string text;
  for (const std::string& key : topology_keys_)
    text += (labels.contains(key) ? "=" + labels.value_or(key) : "") + "\n";
  return text;
}

}  // namespace kubestow::capacity
