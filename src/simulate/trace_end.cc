#include "simulate/trace_end.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/phrases.h"
#include "simulate/static_proofs.h"
#include "simulate/upgrades/procedure.h"
#include "workload/eviction.h"

namespace kubestow::simulate {
namespace {

template <typename Predicate>
std::optional<std::uint32_t> find_slot(const State& state, const Participant& participant,
                                       Predicate predicate) {
  // The search starts at the last slot, so that it finds the newest pod.
  for (std::uint32_t slot = participant.slots.last; slot-- > participant.slots.first;) {
    if (predicate(state.slots[slot])) return slot;
  }
  return std::nullopt;
}

bool is_pending(const Slot& slot) { return slot.phase == Phase::pending; }

// Appends one step to a verdict's trace, and fills it in with the reason why the property fails.
class TraceEnd {
 public:
  TraceEnd(StateLoader& loader, const State& state, const Participant& participant, Verdict& verdict)
      : loader_(loader),
        layout_(loader.layout()),
        state_(state),
        participant_(participant),
        verdict_(verdict),
        step_(verdict.trace.emplace_back()) {
    step_.action = TraceAction::end;
    step_.after = count_pods(layout_, state, participant);
  }

  void describe() {
    if (verdict_.property == Property::survives) return describe_no_ready_replica();
    if (verdict_.property == Property::stays_up)
      return say(RunBlocker::no_ready_replica, "no replica is ready");
    if (verdict_.property == Property::keeps_spread) return describe_skew();
    if (layout_.scenario.drains() && verdict_.property == Property::completes)
      return describe_refused_eviction();
    if (describe_pod_without_address() || describe_pending_pod() || describe_unattached_disk()) return;
    if (!describe_refused_pod()) describe_missing_pod();
  }

  // Returns false, and describes nothing, unless the API server refuses the participant's next pod.
  bool describe_refused_pod() {
    const PodBlockerPtr blocker = loader_.transitions().creation_blocker(state_, participant_);
    if (!blocker) return false;
    step_.message = blocker->message;
    verdict_.blockers = {{schedule::rule_of(blocker->kind), blocker->message}};
    const bool is_quota = blocker->kind == PodBlocker::Kind::quota;
    say(is_quota ? RunBlocker::quota : RunBlocker::admission,
        is_quota ? "a quota refuses the next pod" : "the API server refuses the next pod");
    return true;
  }

  // Returns false, and describes nothing, if no pod of the participant waits for an address.
  bool describe_pod_without_address() {
    const std::optional<std::uint32_t> slot = find_slot(
        state_, participant_, [](const Slot& each) { return each.phase == Phase::without_address; });
    if (!slot) return false;
    step_.pod = layout_.pods[*slot]->full_name();
    step_.node = node_name(layout_, state_, state_.slots[*slot].node);
    verdict_.blockers = {
        {schedule::BlockerRule::addresses,
         fmt::format("{} has IP addresses for {}, but its pod limit lets in more", step_.node,
                     counted(layout_.baseline.addresses_of(state_.slots[*slot].node).limit, "pod"))}};
    say(RunBlocker::no_address,
        fmt::format("{} gets no IP address on {}", layout_.pods[*slot]->name, step_.node));
    return true;
  }

  // Returns false, and describes nothing, if the participant has no pending pod.
  bool describe_pending_pod() {
    const std::optional<std::uint32_t> slot = find_slot(state_, participant_, is_pending);
    if (!slot) return false;
    schedule::Diagnosis diagnosis = schedule::diagnose(loader_.scheduler(), loader_.pod(*slot));
    step_.pod = layout_.pods[*slot]->full_name();
    step_.message = std::move(diagnosis.message);
    verdict_.blockers = std::move(diagnosis.blockers);
    const int more = step_.after.pending - 1;
    const std::string& name = layout_.pods[*slot]->name;
    say(RunBlocker::no_node,
        more == 0 ? name + " stays pending" : fmt::format("{} and {} more stay pending", name, more));
    if (layout_.scenario.disruption == Disruption::rollout)
      step_.text += ", and the rollout can go no further";
    return true;
  }

 private:
  void say(RunBlocker run_blocker, std::string text) {
    verdict_.run_blocker = run_blocker;
    step_.text = std::move(text);
  }

  // At the end of a run, only a disk can keep a pod from starting. Returns false if there is no such pod.
  bool describe_unattached_disk() {
    const std::optional<std::uint32_t> slot =
        find_slot(state_, participant_, [](const Slot& each) { return each.phase == Phase::starting; });
    if (!slot) return false;
    step_.pod = layout_.pods[*slot]->full_name();
    step_.node = node_name(layout_, state_, state_.slots[*slot].node);
    say(RunBlocker::attached_elsewhere,
        fmt::format("the ReadWriteOnce claim {} cannot attach to {} while the old pod runs on another node",
                    loader_.volume_topology().exclusive_claim(), step_.node));
    return true;
  }

  void describe_no_ready_replica() {
    const int unready =
        participant_.slots.count(state_, [&](const Slot& slot) { return is_serving(layout_, state_, slot); });
    say(RunBlocker::no_ready_replica, verdict_.scenario + " is lost, and no ready replica is left");
    if (unready > 0)
      step_.text += fmt::format(": {} elsewhere {} not ready", unready, unready == 1 ? "is" : "are");
    step_.after.zones.clear();
  }

  void describe_skew() {
    const std::optional<SkewViolation> violation = find_skew_violation(loader_, state_, participant_);
    verdict_.breaks_hard_rule = violation && violation->hard;
    const char* what = layout_.scenario.procedure ? "upgrade" : "rollout";
    say(RunBlocker::skew,
        violation ? fmt::format("the {} ends with a skew of {} over {}, where maxSkew is {}", what,
                                violation->skew, violation->topology_key, violation->max_skew)
                  : fmt::format("the {} ends with every replica in one zone", what));
  }

  void describe_refused_eviction() {
    const std::uint32_t slot = find_slot(state_, participant_, [](const Slot& each) {
                                 return each.mark >= Mark::eviction_requested;
                               }).value();
    step_.pod = layout_.pods[slot]->full_name();
    step_.node = verdict_.hangs_at = node_name(layout_, state_, state_.slots[slot].node);
    step_.message = loader_.transitions().eviction_blocker(state_, slot);
    say(RunBlocker::budget,
        fmt::format("the drain hangs at {}: {} may not be evicted", step_.node, layout_.pods[slot]->name));
    if (layout_.scenario.procedure) describe_provider(*layout_.scenario.procedure, slot);
  }

  // Says what the provider does about the slot's pod, which holds its node up.
  void describe_provider(const Procedure& procedure, std::uint32_t slot) {
    const Slot& holder = state_.slots[slot];
    const std::string& pod = layout_.pods[slot]->name;
    if (const auto held = procedure.held_nodes.find(holder.node); held != procedure.held_nodes.end()) {
      step_.message = held->second;
    } else if (holder.mark == Mark::eviction_requested) {
      step_.text += fmt::format(", and {} {}", procedure.provider, procedure.timeout);
      if (procedure.obeys_do_not_disrupt &&
          workload::is_protected_from_disruption(*layout_.pods[slot], procedure.now))
        verdict_.run_blocker = RunBlocker::provider;
      return;
    } else if (procedure.plans_replacements) {
      step_.message = fmt::format(
          "Karpenter finds no node for the replacement of {}, within the limits and requirements of its "
          "pools",
          pod);
    } else {
      step_.message = fmt::format("{} tolerates the cordon and has returned to the node, so {} {}", pod,
                                  procedure.provider, procedure.timeout);
    }
    say(RunBlocker::provider, step_.node + " is not replaced");
  }

  // Explains why replicas are missing although no pod is pending and none is refused.
  void describe_missing_pod() {
    const ReplicaGroup& group = *participant_.spec.group;
    const UpdateStrategy& update = participant_.set().update;
    if (layout_.scenario.disruption == Disruption::rollout && is_held_by_strategy(layout_, participant_)) {
      return say(RunBlocker::held_by_strategy,
                 update.paused ? "it is paused"
                 : update.partition > 0
                     ? fmt::format("its partition keeps the ordinals below {} as they are", update.partition)
                     : "under OnDelete, old pods stay until someone deletes them");
    }
    if (!group.is_replaced()) return say(RunBlocker::not_replaced, "no controller replaces the pod");
    if (const auto lost =
            find_slot(state_, participant_, [](const Slot& slot) { return slot.phase == Phase::lost; });
        lost && (participant_.has_identities() || layout_.scenario.disruption == Disruption::rollout)) {
      return say(
          RunBlocker::not_replaced,
          layout_.pods[*lost]->name +
              " stays Terminating on an unreachable node, and is not replaced until it is deleted by force");
    }
    const std::optional<std::uint32_t> unready =
        find_slot(state_, participant_, [](const Slot& slot) { return slot.phase == Phase::unready; });
    if (!unready)
      return say(RunBlocker::not_replaced,
                 group.is_daemon() ? "pods that stay Terminating on unreachable nodes use up maxUnavailable"
                                   : "too few replicas run");
    const bool stranded = layout_.scenario.disruption == Disruption::outage &&
                          layout_.is_disrupted(state_.slots[*unready].node, state_);
    say(RunBlocker::unready,
        layout_.pods[*unready]->name +
            (stranded ? " tolerates the unreachable node, so it stays there and is not replaced"
                      : " is not ready and is taken to stay so, which holds its controller up"));
  }

  StateLoader& loader_;
  const StateLayout& layout_;
  const State& state_;
  const Participant& participant_;
  Verdict& verdict_;
  TraceStep& step_;
};

}  // namespace

std::string node_name(const StateLayout& layout, const State& state, NodeId node) {
  if (node == kNoNode) return "a node that is not in the input";
  if (index_of(node) < layout.baseline.node_count()) return layout.baseline.node(node).name;
  const std::size_t index = index_of(node) - layout.baseline.node_count();
  const capacity::Catalog& catalog = layout.baseline.catalog();
  return fmt::format("{}-new-{}", catalog.groups[catalog.offerings[state.added[index]].group].name,
                     index + 1);
}

void describe_trace_end(StateLoader& loader, const State& state, const Participant& participant,
                        Verdict& verdict) {
  // The disruption budget may be waiting for a replacement that cannot run, so that pod gets a step first.
  if (loader.layout().scenario.drains() && verdict.property == Property::completes) {
    TraceEnd stall(loader, state, participant, verdict);
    verdict.trace.back().action = TraceAction::stall;
    if (!stall.describe_pending_pod() && !stall.describe_refused_pod() &&
        !stall.describe_pod_without_address())
      verdict.trace.pop_back();
  }
  TraceEnd(loader, state, participant, verdict).describe();
}

std::optional<Shortfall> shortfall_at(StateLoader& loader, const State& state,
                                      const State& before_disruption) {
  const StateLayout& layout = loader.layout();
  Shortfall shortfall;
  bool nodes_might_help = false;
  std::vector<PodId> short_pods;
  for (const Participant& participant : layout.participants) {
    const std::optional<std::uint32_t> slot = find_slot(state, participant, is_pending);
    const int count =
        participant.slots.count(state, is_pending) - participant.slots.count(before_disruption, is_pending);
    if (!slot || count <= 0) continue;
    shortfall.pods += count;
    int left = count;
    for (const std::uint32_t each : participant.slots) {
      if (is_pending(state.slots[each]) && left-- > 0) short_pods.push_back(loader.pod(each));
    }
    const PodId pod = loader.pod(*slot);
    if (!loader.scheduler().would_try(pod) || loader.scheduler().filters(pod).prefilter_reason()) continue;
    schedule::FilterChain& filters = loader.scheduler().filters(pod);
    // Finds a node that rejects the pod for no reason but these rules.
    const auto lacks_only = [&](std::initializer_list<schedule::BlockerRule> rules) {
      return loader.cluster().nodes().present().find_first([&](NodeId node) {
        return absl::c_all_of(filters.check_every_filter(node), [&](const schedule::Reason& reason) {
          return absl::c_linear_search(rules, schedule::rule_of(reason.code));
        });
      });
    };
    nodes_might_help =
        nodes_might_help || lacks_only({schedule::BlockerRule::resources, schedule::BlockerRule::pod_limit,
                                        schedule::BlockerRule::ports, schedule::BlockerRule::anti_affinity});
    if (!lacks_only({schedule::BlockerRule::resources, schedule::BlockerRule::pod_limit})) continue;
    shortfall.pods_short_of_room += count;
    shortfall.millicores += count * loader.cluster().shape(pod).footprint.request(ResourceId::cpu);
    shortfall.memory_bytes += count * loader.cluster().shape(pod).footprint.request(ResourceId::memory);
  }
  if (shortfall.pods == 0) return std::nullopt;
  const capacity::Catalog& catalog = layout.baseline.catalog();
  // Planning for many pods is slow, so it is skipped if every node rejects them for a reason that a further
  // node of its kind would share. This is only a heuristic, and affects no verdict.
  if (nodes_might_help || shortfall.pods <= 100) {
    for (const capacity::OfferingId offering : loader.nodes_for(short_pods))
      ++shortfall.new_nodes[{catalog.groups[catalog.offerings[offering].group].name,
                             catalog.offerings[offering].zone}];
  }
  return shortfall;
}

}  // namespace kubestow::simulate
