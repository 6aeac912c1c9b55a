#include "simulate/static_proofs.h"

#include <absl/algorithm/container.h>

#include "schedule/spread_rules.h"
#include "simulate/certain_shortage.h"
#include "simulate/upgrades/procedure.h"
#include "simulate/upgrades/upgrade_proofs.h"
#include "workload/eviction.h"

namespace kubestow::simulate {
namespace {

constexpr const char* kUntouched = "none of its pods has to move";
constexpr const char* kHasRoom = "some node always has room for the next pod";
constexpr const char* kOnlyScores = "only the scheduler's scores keep it spread";
constexpr const char* kExposed = "a pod of a higher priority could preempt it";

Proof always(const char* basis) { return {Holds::always, basis}; }
Proof never(const char* basis) { return {Holds::never, basis}; }
Proof unproved(const char* premise) { return {Holds::unknown, premise}; }

// The static proofs about one participant, with a method for each property.
class StaticProver {
 public:
  StaticProver(StaticBounds& bounds, const Participant& participant)
      : loader_(bounds.loader()),
        bounds_(bounds),
        layout_(bounds.layout()),
        participant_(participant),
        group_(*participant.spec.group),
        index_(static_cast<std::size_t>(&participant - layout_.participants.data())) {}

  // A rollout never completes if its strategy keeps old pods, or if the new pods cannot all fit. Otherwise
  // the controller goes on as long as its new pods get nodes and its old pods go away, so it always completes
  // if the pods are always scheduled and no unreachable node is involved. On such a node, an old pod never
  // finishes terminating and a new one never starts.
  Proof rollout_completes() {
    if (participant_.wanted() == 0) return always("it has no replicas");
    if (is_held_by_strategy(layout_, participant_) && participant_.spec.is_steady() &&
        !(participant_.has_identities() && bounds_.may_be_preempted(index_)))
      return never("its strategy leaves old pods in place");
    if (layout_.pods[participant_.slots.last - 1]->blocker)
      return never("the API server refuses its new pods");
    if (lacks_room(bounds_, index_)) return never("the nodes cannot take all its new pods");
    const auto is_lost = [&](const Slot& slot) {
      return slot.phase == Phase::lost ||
             (slot.node != kNoNode && layout_.baseline.node(slot.node).is_unreachable());
    };
    const bool reaches_lost_node =
        group_.is_daemon() && absl::c_any_of(layout_.baseline.snapshot().nodes,
                                             [](const auto& node) { return !node->starts_pods(); });
    if (is_held_by_strategy(layout_, participant_))
      return unproved("its strategy may leave old pods in place");
    if (reaches_lost_node || participant_.slots.count(layout_.initial_state, is_lost) > 0)
      return unproved("a node that is not ready may hold it up");
    const KubernetesVersion& version = layout_.baseline.snapshot().version;
    if (group_.is_stateful() && has_unready_pod() && version.has(Feature::stateful_max_unavailable) &&
        !version.has(Feature::replaces_unavailable_replicas_first))
      return unproved("its unready pods may use up maxUnavailable");
    if (!loader_.volume_topology().exclusive_claim().empty())
      return unproved("its new pod could land away from its disk");
    return always_scheduled(kHasRoom);
  }

  // Proves only `always`. With no declared constraint, the property is that two or more replicas do not all
  // share a zone, which anti-affinity by zone ensures.
  //
  // A declared constraint must count no pod but the participant's own. Its skew then cannot exceed the number
  // of replicas, which settles it if that is at most maxSkew. Otherwise it must be hard and count exactly the
  // new pods. Each placement then leaves the skew within maxSkew, and nothing raises the skew afterwards, as
  // no new pod is deleted or preempted and no added node forms an empty domain.
  Proof keeps_spread() {
    if (participant_.wanted() == 0) return always("it has no replicas");
    const std::size_t slot_class = next_slot_class(layout_, participant_);
    const PodId pod = loader_.examples()[slot_class];
    if (loader_.cluster().pod(pod).spec->spread.empty()) {
      if (participant_.wanted() == 1) return always("it has one replica");
      return repels_by_zone(pod) ? always("its anti-affinity keeps replicas in different zones")
                                 : unproved(kOnlyScores);
    }
    if (!loader_.scheduler().would_try(pod)) return unproved("the scheduler does not take its pods");
    for (const bool hard : {true, false}) {
      for (const schedule::SpreadRule& rule :
           schedule::spread_rules(loader_.scheduler().incoming(pod), hard).rules) {
        const schedule::DomainRule domain_rule{schedule::DomainRule::Effect::limits_skew, &rule.counts};
        if (rule.counts.has_pods() || bounds_.counts_others(domain_rule, index_))
          return unproved("its spread counts the pods of another workload");
        if (participant_.wanted() <= rule.constraint.max_skew) continue;
        if (!hard) return unproved(kOnlyScores);
        if (may_gain_a_domain(rule)) return unproved("a new node could add an empty domain");
        if (!counts_only_next(rule.counts))
          return unproved("its spread also counts the old pods, which leave");
        if (bounds_.may_be_preempted(index_)) return unproved(kExposed);
      }
    }
    return always("its rules count only the new pods, and admit none that would break them");
  }

  // Survival is judged at the moment of the loss. A ready pod that is fixed decides it, and so does the input
  // if the participant's pods cannot change before that moment.
  Proof survives() {
    if (evaluate(loader_, bounds_.state(), {&group_, Property::survives}) == Outcome::good)
      return always("a ready replica runs elsewhere");
    return bounds_.starts_as_in_input(index_)
               ? never("no ready replica runs elsewhere")
               : unproved("where its replicas run by then depends on the scheduler");
  }

  // A workload never recovers if it is sure to lose a pod that is not replaced, or if the replacements cannot
  // all fit. In a drain, the loss is sure only if no budget could refuse the eviction. The workload always
  // recovers if every pod that it loses is replaced, and the replacements are always scheduled.
  Proof recovers() {
    const bool outage = layout_.scenario.disruption == Disruption::outage;
    if (is_sure_to_need_a_refused_pod()) return never("the API server refuses its replacement pods");
    for (const std::uint32_t slot : hit_slots()) {
      if (!group_.is_replaced() && participant_.spec.is_steady() && (outage || !may_refuse_eviction()))
        return never("no controller replaces its pod");
      if (outage && group_.is_stateful() && !bounds_.is_exposed(slot))
        return never("a StatefulSet does not replace a pod on a lost node");
    }
    if (!outage && !may_refuse_eviction() &&
        !(layout_.scenario.procedure && layout_.scenario.procedure->plans_replacements) &&
        bounds_.starts_as_in_input(index_) && group_.fails_on_losing(static_cast<int>(hit_slots().size())))
      return never("its Job counts the evicted pods as failures, and runs out of retries");
    if (lacks_room(bounds_, index_)) return never("the remaining nodes cannot take all its pods");
    if (is_capped_by_lost_zone(bounds_, index_)) return never("its zone spread still counts the lost zone");
    const bool is_untouched = bounds_.starts_as_in_input(index_) && hit_slots().empty();
    if (is_untouched && !bounds_.may_be_preempted(index_)) return always(kUntouched);
    if (!group_.is_replaced() || (outage && !is_untouched && (group_.is_stateful() || tolerates_loss())))
      return unproved("a pod that it loses may not be replaced");
    Proof proof = always_scheduled(kHasRoom);
    return proof || !is_untouched ? proof : unproved(kExposed);
  }

  // Only a disruption budget can refuse an eviction, so a drain always completes for a workload without one.
  // It never does if a pod that cannot leave in any other way is refused with the most pods ready that a run
  // can have.
  //
  // If any pod may be evicted while every replica is ready, and replacements are always scheduled, the
  // workload returns to that condition after each eviction, so the drain cannot hang. That proof needs
  // budgets that cover no other participant, so that their status depends on this participant alone.
  Proof drain_completes() {
    if (!may_refuse_eviction()) return always("no disruption budget covers it");
    if (!participant_.never_scales_down) return unproved("which replicas it keeps depends on its controller");
    const State whole = at_full_strength();
    for (const std::uint32_t slot : hit_slots()) {
      const bool stays = !bounds_.is_exposed(slot) && whole.slots[slot] == layout_.initial_state.slots[slot];
      if (stays && !eviction_blocker_of(whole, slot).empty())
        return never(is_protected(slot)  ? "its pod has the annotation karpenter.sh/do-not-disrupt"
                     : has_unready_pod() ? "its budget refuses an eviction while its unready pods stay so"
                                         : "its budget refuses an eviction even with every replica ready");
    }
    if (has_unready_pod()) return unproved("its unready pods could hold its budget shut");
    if (bounds_.shares_a_budget(index_)) return unproved("its budget covers another workload too");
    // Whenever the replacements are all ready, the budget grants one more eviction.
    for (const std::uint32_t slot : participant_.slots) {
      if (whole.slots[slot].phase == Phase::ready && !eviction_blocker_of(whole, slot).empty())
        return unproved("its budget refuses every eviction, so only a preemption or luck gets it through");
    }
    if (!group_.is_replaced()) return unproved("no controller replaces its pod");
    return always_scheduled("its budget allows an eviction, and each replacement finds room",
                            StaticBounds::Moment::hang);
  }

  // An upgrade completes as a drain does, unless its provider has reasons of its own to leave a node.
  Proof upgrade_completes() {
    const Procedure& procedure = *layout_.scenario.procedure;
    for (const std::uint32_t slot : participant_.slots) {
      const Slot& initial = layout_.initial_state.slots[slot];
      if (initial.running() && procedure.held_nodes.contains(initial.node) &&
          bounds_.starts_as_in_input(index_))
        return never("a node of it is never replaced");
    }
    Proof proof = drain_completes();
    if (proof.holds != Holds::always) return proof;
    if (!procedure.held_nodes.empty() && !bounds_.starts_as_in_input(index_))
      return unproved("its pods could be on a node that is never replaced");
    if (procedure.needs_empty_nodes && tolerates_cordon(*layout_.pods[participant_.slots.last - 1]))
      return unproved("it tolerates the cordon, so its pods could return to a drained node");
    // Karpenter drains a node only if it finds a place for all its pods at once, and it counts on no
    // preemption.
    if (procedure.plans_replacements &&
        !bounds_.always_schedules(index_, StaticBounds::Moment::end, schedule::Preempt::no))
      return unproved("the pool's limits could leave no node for its replacement");
    return proof;
  }

 private:
  [[nodiscard]] bool is_protected(std::uint32_t slot) const {
    const Procedure* procedure = layout_.scenario.procedure.get();
    return procedure != nullptr && procedure->obeys_do_not_disrupt &&
           workload::is_protected_from_disruption(*layout_.pods[slot], procedure->now);
  }

  [[nodiscard]] bool may_refuse_eviction() const {
    for (const std::uint32_t slot : participant_.slots) {
      if (is_protected(slot)) return true;
    }
    return !layout_.baseline.budgets_of(group_).empty();
  }

  [[nodiscard]] bool has_unready_pod() const {
    return participant_.slots.count(layout_.initial_state, [](const Slot& slot) {
      return slot.phase == Phase::unready || slot.phase == Phase::lost;
    }) > 0;
  }

  // Proves `always`, on this basis, if every pod which the participant wants is created, finds a node and
  // gets an address.
  Proof always_scheduled(const char* basis, StaticBounds::Moment moment = StaticBounds::Moment::end) {
    if (loader_.transitions().may_be_refused(index_))
      return unproved("a quota or a webhook could refuse its next pod");
    if (participant_.has_identities() && !group_.is_daemon() && has_unready_pod())
      return unproved("its StatefulSet could wait for a pod that is not ready");
    if (bounds_.may_lack_address(index_))
      return unproved("its next pod could land on a node that has no address for it");
    return bounds_.always_schedules(index_, moment)
               ? always(basis)
               : unproved("the other pods could be placed so that no node is left for it");
  }

  // Whether no pod of the participant can ever be created, and it lacks one or is sure to lose one.
  [[nodiscard]] bool is_sure_to_need_a_refused_pod() const {
    for (const std::uint32_t slot : participant_.slots) {
      if (layout_.slot_class(slot).revision != Revision::existing && !layout_.pods[slot]->blocker)
        return false;
    }
    if (!group_.is_replaced() || participant_.spec.has_surplus()) return false;
    const int active = participant_.slots.count(layout_.initial_state, &Slot::active);
    return active < participant_.wanted() ||
           (active == participant_.wanted() && !hit_slots().empty() &&
            (layout_.scenario.disruption == Disruption::outage || !may_refuse_eviction()));
  }

  // Whether some pod of the participant would stay on a lost node for ever, and so not be replaced.
  [[nodiscard]] bool tolerates_loss() const {
    for (const std::uint32_t slot : participant_.slots) {
      if (!is_evicted_from_lost_node(*layout_.pods[slot])) return true;
    }
    return false;
  }

  // The slots whose pods initially run on a lost or drained node.
  [[nodiscard]] std::vector<std::uint32_t> hit_slots() const {
    std::vector<std::uint32_t> slots;
    for (const std::uint32_t index : participant_.slots) {
      const Slot& slot = layout_.initial_state.slots[index];
      if (slot.running() && layout_.is_disrupted(slot.node, layout_.initial_state)) slots.push_back(index);
    }
    return slots;
  }

  // The eviction API's reason for refusing to evict the slot's pod; empty if it would not refuse.
  [[nodiscard]] std::string eviction_blocker_of(const State& state, std::uint32_t slot) const {
    return loader_.transitions().eviction_blocker(state, slot);
  }

  // The initial state, with every pod ready that can be so in some run: the pending and missing ones, and the
  // unready ones that may be replaced. Those pods have no nodes, so the state is only fit for asking about
  // budgets.
  [[nodiscard]] State at_full_strength() const {
    State state = layout_.initial_state;
    std::vector<std::uint32_t> unready;
    for (const Participant& each : layout_.participants) {
      int missing = each.wanted() - each.slots.count(state, &Slot::active);
      for (const std::uint32_t slot : each.slots) {
        Phase& phase = state.slots[slot].phase;
        if (phase == Phase::pending ||
            (layout_.slot_class(slot).revision != Revision::existing && missing-- > 0))
          phase = Phase::ready;
        if (phase == Phase::unready) unready.push_back(slot);
      }
    }
    const auto replace_if_it_can_leave = [&](std::uint32_t slot) {
      const bool leaves =
          bounds_.is_exposed(slot) || !layout_.participant(slot).never_scales_down ||
          (layout_.is_disrupted(state.slots[slot].node, state) && eviction_blocker_of(state, slot).empty());
      if (leaves) state.slots[slot].phase = Phase::ready;
      return leaves;
    };
    while (std::erase_if(unready, replace_if_it_can_leave) > 0) {
    }
    return state;
  }

  // Whether a node that the autoscaler adds could form a further domain of the rule.
  [[nodiscard]] bool may_gain_a_domain(const schedule::SpreadRule& rule) const {
    const schedule::Topology& topology = rule.counts.topology();
    return layout_.may_add_nodes() &&
           (rule.constraint.topology_key != label::kZone ||
            topology.domains_among(schedule::NodeSet(rule.counts.counted_nodes()) &= topology.labelled()) <
                std::ssize(layout_.baseline.zones()));
  }

  // Whether the counts include every simulated pod of the new revision, and no other simulated pod.
  [[nodiscard]] bool counts_only_next(const schedule::DomainCounts& counts) const {
    for (std::size_t slot_class = 0; slot_class < layout_.slot_classes.size(); ++slot_class) {
      if (counts.counts(loader_.examples()[slot_class]) !=
          (layout_.slot_classes[slot_class].revision == Revision::next))
        return false;
    }
    return true;
  }

  // Whether no two replicas like this pod can share a zone: every node has a zone, and a required
  // anti-affinity by zone matches the pod itself. Pods with identities are left out, because one of them does
  // not stand for the others.
  bool repels_by_zone(PodId pod) {
    if (!loader_.scheduler().would_try(pod)) return false;
    const schedule::Topology& zones = loader_.cluster().nodes().topology(std::string(label::kZone));
    return zones.labelled().size() == std::ssize(layout_.baseline.snapshot().nodes) &&
           absl::c_any_of(loader_.scheduler().filters(pod).domain_rules(),
                          [&](const schedule::DomainRule& domain_rule) {
                            return domain_rule.effect == schedule::DomainRule::Effect::repels &&
                                   &domain_rule.counts->topology() == &zones &&
                                   domain_rule.counts->counts(pod) && !participant_.has_identities();
                          });
  }

  StateLoader& loader_;
  StaticBounds& bounds_;
  const StateLayout& layout_;
  const Participant& participant_;
  const ReplicaGroup& group_;
  std::size_t index_;
};

}  // namespace

bool is_held_by_strategy(const StateLayout& layout, const Participant& participant) {
  const UpdateStrategy& update = participant.set().update;
  if (participant.spec.group->is_daemon() &&
      participant.slots.count(layout.initial_state, &Slot::present) == 0)
    return false;
  return update.paused || update.type == UpdateStrategy::Type::on_delete || update.partition > 0;
}

Proof prove_statically(StaticBounds& bounds, const Question& question) {
  const StateLayout& layout = bounds.layout();
  const Participant* participant = layout.participant_of(*question.group);
  if (participant == nullptr && question.property == Property::keeps_spread) return unproved(kUntouched);
  if (participant == nullptr)
    return bounds.exposure().exposes(layout.baseline, *question.group) ? unproved(kExposed)
                                                                       : always(kUntouched);
  StaticProver prover(bounds, *participant);
  switch (question.property) {
    case Property::keeps_spread:
      return layout.scenario.procedure
                 ? prove_spread_after_upgrade(bounds, layout.index_of_participant(*question.group),
                                              prover.upgrade_completes())
                 : prover.keeps_spread();
    case Property::stays_up:
      return prove_stays_up(bounds, layout.index_of_participant(*question.group), prover.upgrade_completes());
    case Property::survives:
      return prover.survives();
    case Property::recovers:
      return prover.recovers();
    case Property::completes:
      break;
  }
  if (layout.scenario.procedure) return prover.upgrade_completes();
  return layout.scenario.drains() ? prover.drain_completes() : prover.rollout_completes();
}

}  // namespace kubestow::simulate
