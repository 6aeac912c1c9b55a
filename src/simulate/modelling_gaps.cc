#include "simulate/modelling_gaps.h"

#include <absl/algorithm/container.h>

#include "capacity/held_pods.h"
#include "simulate/unplaced_load.h"
#include "simulate/upgrades/procedure.h"
#include "workload/devices.h"
#include "workload/webhooks.h"

namespace kubestow::simulate {
namespace {

// How many of the participant's pods may have to be scheduled in the scenario.
int pods_that_may_start(const StateLayout& layout, const Participant& participant) {
  const Disruption disruption = layout.scenario.disruption;
  if (disruption == Disruption::drain_in_turn || !participant.spec.is_steady() ||
      (participant.spec.may_be_preempted && layout.scenario.disruption != Disruption::none) ||
      layout.scenario.rolls(static_cast<std::size_t>(&participant - layout.participants.data())))
    return participant.wanted();
  if (disruption == Disruption::none) return 0;
  return participant.slots.count(layout.initial_state, [&](const Slot& slot) {
    return slot.running() && layout.is_disrupted(slot.node, layout.initial_state);
  });
}

// Whether the group's pods belong to a Job that may fail, rather than retry, when it loses this many pods.
bool is_job_that_may_fail(const ReplicaGroup& group, int lost) {
  return group.job != nullptr && (group.fails_on_losing(lost) || group.job->waits_for_pods_to_end);
}

// Returns why a pod of the participant might get no address for a reason that AddressLimits does not follow,
// or an empty string.
std::string gap_in_addresses(const StateLoader& loader, const Participant& participant) {
  const StateLayout& layout = loader.layout();
  const Baseline& baseline = layout.baseline;
  if (participant.slots.size() == 0) return "";
  const PodSpec& spec = *layout.pods[participant.slots.last - 1]->spec;
  if (network::address_need(spec) == network::AddressNeed::none) return "";
  std::int64_t starting = 0;
  std::int64_t on_one_node = 0;
  for (const Participant& each : layout.participants) {
    starting += pods_that_may_start(layout, each);
    on_one_node += each.spec.group->is_daemon() ? 1 : pods_that_may_start(layout, each);
  }
  const auto eligibility =
      workload::NodeEligibility::for_scheduler(spec, baseline.snapshot().profile_for(spec));
  const auto needs_subnet = [&](NodeId node) {
    const NodeAddresses& addresses = baseline.addresses_of(node);
    const bool outgrows_pool = addresses.in_use + on_one_node > addresses.without_subnet ||
                               network::address_need(spec) == network::AddressNeed::own_interface;
    return outgrows_pool && eligibility.admits(baseline.node(node));
  };
  const Procedure* procedure = layout.scenario.procedure.get();
  if ((starting > baseline.pods_that_subnets_cover() &&
       absl::c_any_of(baseline.search_order(), needs_subnet)) ||
      (procedure != nullptr && procedure->may_run_short_of_addresses))
    return "every pod gets a node, but a subnet could run out of addresses";
  // The pod limit of an EKS node leaves two slots for the daemons that need no address.
  constexpr int kSlotsOfHostDaemons = 2;
  const auto is_short = [&](capacity::OfferingId id) {
    const network::NodeNetwork& network = *baseline.catalog().offerings[id].network;
    return network.capacity < network.pod_slots - kSlotsOfHostDaemons && network.capacity < on_one_node;
  };
  const bool has_short_replacement =
      procedure != nullptr &&
      absl::c_any_of(procedure->replacements, [&](const auto& each) { return is_short(each.second); });
  return has_short_replacement || (layout.may_add_nodes() && absl::c_any_of(baseline.shortlist(), is_short))
             ? "every pod gets a node, but a new node could run out of addresses"
             : "";
}

// The name of a ReadWriteOnce claim that two of the participant's pods would need at once, perhaps on
// different nodes; empty if there is none. The scheduler places both pods, but only one node at a time can
// attach the volume. A single replica has this problem in a rollout that must start the new pod before it
// stops the old one, which the model follows if it knows that the volume is attached. May clear the loader.
std::string contested_claim(StateLoader& loader, const Participant& participant) {
  const bool overlaps = loader.layout().scenario.disruption == Disruption::rollout &&
                        deployment_limits(participant.set().update, participant.wanted()).unavailable == 0;
  if (participant.has_identities() || participant.slots.size() == 0 ||
      !loader.volume_topology().exclusive_claim().empty() || (!overlaps && participant.wanted() < 2))
    return "";
  const PodId pod = loader.examples()[loader.layout().class_of_slot[participant.slots.last - 1]];
  if (loader.cluster().state(pod).claims.empty()) return "";
  loader.clear();
  if (loader.scheduler().filters(pod).candidate_nodes().size() < 2) return "";
  for (const ClaimId id : loader.cluster().state(pod).claims) {
    const VolumeClaim& claim = loader.cluster().volumes()[id].claim;
    const Volume* volume = loader.cluster().volumes()[id].binding.volume;
    if (volume != nullptr &&
        absl::c_linear_search(loader.cluster().snapshot().storage.drivers_without_attachment, volume->driver))
      continue;
    if (claim.traits.access_modes == access::kReadWriteOnce &&
        absl::c_linear_search(participant.set().pod.claims, claim.name))
      return claim.name;
  }
  return "";
}

// Returns what is not modelled about the participant's pods themselves, or an empty string.
std::string gap_in_pods(StateLoader& loader, const Participant& participant, const Answer& answer) {
  const StateLayout& layout = loader.layout();
  for (const std::size_t slot_class : layout.waiting_slot_classes(participant)) {
    const PodSpec& spec = *layout.pods[layout.slot_classes[slot_class].slots.first]->spec;
    if (loader.cluster().unmodelled(loader.examples()[slot_class]).scheduler)
      return "its pods are left to " + spec.scheduler_name + ", which is not modelled";
    if (spec.gated) return "its pods wait for a scheduling gate, which something else must lift";
    // A state records where pods are, and not which devices they have.
    const PodId example = loader.examples()[slot_class];
    if (!loader.cluster().device_claims_of(example).empty() &&
        workload::depends_on_choice_of_devices(loader.cluster().pod(example), layout.baseline.snapshot()))
      return "it can matter which devices its pods get, and runs follow only how many are free";
  }
  // A further requirement can only keep more pods out, so `never` stands, except on spread. The running pods
  // count too, because a field that is not known is in no template.
  if (answer.holds == Holds::never && answer.question.property != Property::keeps_spread) return "";
  for (std::uint32_t slot = participant.slots.first; slot < participant.slots.last;
       slot = layout.slot_class(slot).slots.last) {
    const workload::UnmodelledRequirement requirement =
        loader.cluster().unmodelled(loader.examples()[layout.class_of_slot[slot]]).requirement;
    if (requirement != workload::UnmodelledRequirement::none)
      return "its pods have " + std::string(workload::describe(requirement));
  }
  return "";
}

// Returns what the input shows against good news about the participant's new pods, or an empty string.
std::string evidence_against(const StateLayout& layout, const Participant& participant,
                             std::span<const Webhook* const> failing_webhooks) {
  const ReplicaGroup& group = *participant.spec.group;
  if (!group.contradiction.empty() && !group.set.outdated) return group.contradiction;
  for (const PodPtr& pod : group.pods) {
    if (layout.may_add_nodes() && pod->status.event && !group.set.outdated)
      return "pod " + pod->name + ": " + capacity::blocker_of_event(*pod)->message;
  }
  const Pod& pod = *layout.pods[participant.slots.last - 1];
  for (const Webhook* webhook : workload::webhooks_for(pod.ns, *pod.labels, layout.baseline.snapshot())) {
    if (webhook->is_down)
      return "the webhook " + webhook->name + ", which may have to admit its pods, has no ready pod";
    // AdmissionLedger follows a workload's own webhook exactly, unless that has conditions.
    const bool is_followed = webhook->is_served_by(pod.ns, *pod.labels) && !webhook->has_conditions;
    if (!is_followed && absl::c_linear_search(failing_webhooks, webhook))
      return "the webhook " + webhook->name + ", which must admit its pods, may be left without a ready pod";
  }
  return "";
}

}  // namespace

std::vector<ExposedWebhook> exposed_webhooks(const Baseline& baseline, const Scenario& scenario) {
  std::vector<ExposedWebhook> exposed;
  if (!scenario.drains() && scenario.disruption != Disruption::outage) return exposed;
  for (const WebhookConfiguration& configuration : baseline.snapshot().webhook_configurations) {
    for (const Webhook& webhook : configuration.webhooks) {
      const ReplicaGroup* backend = nullptr;
      const bool keeps_a_pod = absl::c_any_of(baseline.snapshot().pods, [&](const auto& pod) {
        if (pod->node_name.empty() || !workload::serves(*pod, webhook)) return false;
        backend = baseline.replica_group_of(*pod);
        const std::optional<NodeId> node = baseline.find_node(pod->node_name);
        return !node || !scenario.nodes.contains(*node) || (scenario.drains() && pod->is_tied_to_node());
      });
      if (!keeps_a_pod && backend != nullptr) exposed.push_back({&webhook, backend});
    }
  }
  return exposed;
}

std::string modelling_gap(StateLoader& loader, const Answer& answer,
                          std::span<const Webhook* const> failing_webhooks) {
  // Every gap concerns pods that are yet to be created or scheduled, so a workload without such pods has
  // none.
  const StateLayout& layout = loader.layout();
  const Participant* participant = layout.participant_of(*answer.question.group);
  if (participant == nullptr || pods_that_may_start(layout, *participant) == 0) return "";
  const Property property = answer.question.property;
  // A lost pod that is never replaced gives `never`, however a replacement would have been scheduled.
  const bool is_never_replaced = layout.scenario.disruption == Disruption::outage &&
                                 (participant->has_identities() || !participant->spec.group->is_replaced());
  if (is_never_replaced && answer.holds == Holds::never && participant->spec.is_steady()) return "";
  // Whether a workload goes down was settled by a pod that never moves, or by its budget, whatever becomes of
  // the replacements.
  const Procedure* procedure = layout.scenario.procedure.get();
  if (property == Property::stays_up && answer.is_proved_statically &&
      (!procedure->forces || answer.holds == Holds::never))
    return "";
  // Without a disruption budget, every eviction is granted, whatever becomes of the replacements.
  const bool depends_on_replacements = procedure != nullptr && procedure->plans_replacements;
  if (layout.scenario.drains() && property == Property::completes && !depends_on_replacements &&
      participant->slots.size() > 0 &&
      workload::budgets_of(*layout.pods[participant->slots.first], layout.baseline.snapshot()).empty()) {
    return "";
  }
  const ReplicaGroup& group = *participant->spec.group;
  if (answer.holds == Holds::always && participant->slots.size() > 0) {
    if (std::string evidence = evidence_against(layout, *participant, failing_webhooks); !evidence.empty())
      return evidence;
  }
  if (!group.set.pod.node_name.empty() && !group.is_daemon())
    return "its template sets nodeName, which leaves its pods to the kubelet";
  if (layout.scenario.disruption != Disruption::rollout && property != Property::survives) {
    if (group.keeps_an_old_revision() && !layout.follows_revisions(participant->spec))
      return "its rollout is unfinished while its size or its template changes, so a replacement may come "
             "from any revision";
    if (answer.holds != Holds::never && property == Property::recovers &&
        is_job_that_may_fail(group, pods_that_may_start(layout, *participant)))
      return "its Job may count the lost pod as a failure, or wait for it to end";
  }
  if (std::string gap = gap_in_pods(loader, *participant, answer); !gap.empty()) return gap;
  // A volume that is missing from the input is guessed to reach the zone of its pod. That guess is accepted
  // only for `always` in a rollout, and for survival.
  const std::string claim = loader.volume_topology().guessed_claim(
      static_cast<std::size_t>(participant - layout.participants.data()));
  if (!claim.empty() &&
      (answer.holds != Holds::always || layout.scenario.disruption != Disruption::rollout) &&
      property != Property::survives)
    return "the input does not say where the volume of " + claim + " can be used";
  // The remaining gaps keep a pod from starting after it has been given a node. They are checked only for
  // `always`, and do not affect the spread.
  if (answer.holds != Holds::always || property == Property::keeps_spread) return "";
  if (const std::string shared = contested_claim(loader, *participant); !shared.empty())
    return "every pod gets a node, but two on different nodes cannot both attach the ReadWriteOnce claim " +
           shared;
  return gap_in_addresses(loader, *participant);
}

}  // namespace kubestow::simulate
