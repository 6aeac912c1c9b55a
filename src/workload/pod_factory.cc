#include "workload/pod_factory.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "workload/daemons.h"
#include "workload/limit_ranges.h"

namespace kubestow::workload {

std::optional<Selector> controller_selector_of(const PodSet& set, const Labels& labels) {
  if (set.kept_by_operator ||
      (set.controller != Controller::deployment && set.controller != Controller::replica_set &&
       set.controller != Controller::stateful_set)) {
    return std::nullopt;
  }
  Selector selector = set.selector;
  // A Deployment's pods belong to the ReplicaSet of their revision.
  const std::string* revision = labels.find(set.revision_label);
  if (set.controller == Controller::deployment && revision != nullptr) {
    selector.require(set.revision_label, Operator::in, *revision);
  }
  return selector;
}

std::optional<int> ordinal_of(const Pod& pod, const std::string& set_name) {
  int ordinal = 0;
  const bool numbered = pod.name.starts_with(set_name + "-") &&
                        absl::SimpleAtoi(pod.name.substr(set_name.size() + 1), &ordinal);
  return numbered ? std::optional(ordinal) : std::nullopt;
}

PodFactory::PodFactory(const Admission& admission, const Workload& owner, const Workload& top,
                       const PodSet& set, const PodTemplate& written,
                       const std::optional<std::string>& revision)
    : snapshot_(&admission.snapshot()),
      stateful_(set.controller == Controller::stateful_set),
      claims_(written.claims) {
  for (const VolumeClaim& claim : written.ephemeral_claims)
    ephemeral_.push_back(admission.admit_future_claim(claim));
  for (const VolumeClaim& claim : set.claim_templates)
    persistent_.push_back(admission.admit_future_claim(claim));
  const DryRun* dry_run = written.dry_run.get();
  const bool has_true_pod = dry_run != nullptr && dry_run->refusal.empty();
  Labels labels = has_true_pod ? dry_run->labels : written.labels;
  if (revision && !set.revision_label.empty()) labels.set(set.revision_label, *revision);
  model_.ns = owner.ns;
  model_.name = set.name;
  if (std::optional<Selector> selector = controller_selector_of(set, labels))
    model_.controller_selector = std::make_shared<const Selector>(std::move(*selector));
  model_.labels = std::make_shared<const Labels>(std::move(labels));
  model_.node_name = has_true_pod ? dry_run->node_name : written.node_name;
  model_.evictability = written.evictability;
  model_.do_not_disrupt = written.do_not_disrupt;
  model_.owner = {set.controller == Controller::daemon_set ? "DaemonSet" : owner.kind, owner.name};
  model_.workload = {top.kind, top.name};
  model_.synthetic = true;
  model_.input_order = owner.input_order;
  model_.source = set.template_source.value_or(owner.source);
  model_.lines = written.lines;
  PodSpec spec = has_true_pod ? dry_run->spec : written.spec;
  if (set.controller == Controller::daemon_set) {
    daemon_nodes_ =
        written.node_name.empty() ? written.spec.required_nodes() : NodeSelector::named(written.node_name);
    spec.node_affinity.required.reset();  // The controller replaces it with the pin to one node.
    add_daemon_tolerations(spec);
    model_.claims = claim_uses("", claims_, {});
  }
  admission.add_default_spread(spec, model_, set.revision_label);
  model_.spec = std::make_shared<const PodSpec>(
      admission.admit(std::move(spec), model_, has_true_pod ? nullptr : &set));
  model_.blocker = admission.blocker_of(model_);
  if (!model_.blocker && dry_run != nullptr && !has_true_pod &&
      !may_have_cured(snapshot_->overlays, owner.ns, dry_run->refusal))
    model_.blocker = make_blocker(PodBlocker::Kind::admission, "the API server says: " + dry_run->refusal);
  if (!model_.blocker) model_.blocker = set.reported_blocker;
}

std::shared_ptr<Pod> PodFactory::replica_named(std::string name) const {
  auto pod = std::make_shared<Pod>(model_);
  pod->name = std::move(name);
  pod->claims = claim_uses(pod->name, claims_, ephemeral_);
  return pod;
}

std::shared_ptr<Pod> PodFactory::replica(int ordinal) const {
  std::shared_ptr<Pod> pod = replica_named(fmt::format("{}-{}", model_.name, ordinal));
  if (stateful_) give_stable_identity(*pod, ordinal);
  // A LimitRange may refuse the pod's new claims.
  if (!pod->blocker && !pod->claims.empty()) pod->blocker = limit_blocker(*pod, *snapshot_);
  return pod;
}

void PodFactory::give_stable_identity(Pod& pod, int ordinal) const {
  Labels labels = *pod.labels;
  labels.set(label::kStatefulPodName, pod.name);
  labels.set("apps.kubernetes.io/pod-index", std::to_string(ordinal));
  pod.labels = std::make_shared<const Labels>(std::move(labels));
  PodSpec spec = *pod.spec;
  apply_label_keys(spec, *pod.labels);
  if (spec != *pod.spec) pod.spec = std::make_shared<const PodSpec>(std::move(spec));
  for (const VolumeClaim& claim : persistent_) {
    // A claim with the same name as the claim template is a placeholder, which the controller replaces.
    std::erase_if(pod.claims, [&](const ClaimUse& use) { return use.name == claim.name; });
    const std::string name = absl::StrContains(claim.name, kPodNamePlaceholder)
                                 ? absl::StrReplaceAll(claim.name, {{kPodNamePlaceholder, pod.name}})
                                 : claim.name + "-" + pod.name;
    pod.claims.push_back({name, std::make_shared<const VolumeClaim>(claim)});
  }
}

std::shared_ptr<Pod> unbound_copy(const Pod& deleted) {
  if (!deleted.workload || deleted.terminating) return nullptr;
  auto pod = std::make_shared<Pod>(deleted);
  if (deleted.owner.kind != "StatefulSet" && deleted.workload.kind != "StatefulSet" &&
      !deleted.labels->contains(label::kStatefulPodName)) {
    pod->name += "-replacement";
  }
  // A generic ephemeral volume is deleted with its pod, so the replacement gets a new claim and is not tied
  // to the old volume's zone.
  for (ClaimUse& use : pod->claims) {
    if (use.created_from && use.name.starts_with(deleted.name + "-")) use.name += "-replacement";
  }
  if (deleted.is_daemon()) pod->pinned_node = deleted.node_name;
  pod->node_name.clear();
  pod->status = {};
  pod->created.reset();
  return pod;
}

}  // namespace kubestow::workload
