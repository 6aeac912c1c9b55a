#include "simulate/doubts.h"

#include <absl/algorithm/container.h>

#include "simulate/crowd.h"

namespace kubestow::simulate {
namespace {

int pods_that_may_start(const Cast& cast, const Part& part) {
  const Event event = cast.situation.event;
  if (event == Event::upgrade || !part.player.is_at_rest() ||
      cast.situation.rolls(static_cast<std::size_t>(&part - cast.parts.data())))
    return part.wanted();
  if (event == Event::nothing) return 0;
  return part.slots.count(
      cast.opening, [&](const Slot& slot) { return slot.running() && cast.is_hit(slot.node, cast.opening); });
}

bool is_fragile_job(const Team& team, const Snapshot& snapshot) {
  return team.owner == nullptr && absl::c_any_of(snapshot.workloads, [&](const Workload& workload) {
           return workload.fragile && workload.ns == team.ns() &&
                  workload.name == team.pods.front()->owner.name;
         });
}

// A claim that two of the part's pods would need at once, and that one node at a time can attach.
std::string contested_claim(Stage& stage, const Part& part) {
  const bool overlaps = stage.cast().situation.event == Event::rollout &&
                        deployment_limits(part.set().update, part.wanted()).unavailable == 0;
  if (part.seated() || part.slots.size() == 0 || (!overlaps && part.wanted() < 2)) return "";
  const PodId pod = stage.examples()[stage.cast().role_of[part.slots.last - 1]];
  if (stage.cluster().state(pod).claims.empty()) return "";
  stage.clear();
  if (stage.scheduler().filters(pod).open_nodes().size() < 2) return "";
  for (const ClaimId id : stage.cluster().state(pod).claims) {
    const Claim& claim = stage.cluster().volumes()[id].claim;
    if (claim.traits.access_modes == access::kReadWriteOnce &&
        absl::c_linear_search(part.set().pod.claims, claim.name))
      return claim.name;
  }
  return "";
}

}  // namespace

std::string doubt_about(Stage& stage, const Answer& answer) {
  const Cast& cast = stage.cast();
  const Part* part = cast.part_of(*answer.question.team);
  if (part == nullptr || pods_that_may_start(cast, *part) == 0) return "";
  const Property property = answer.question.property;
  const bool hit_for_good =
      cast.situation.event == Event::outage && (part->seated() || !part->player.team->is_replaced());
  if (hit_for_good && answer.holds == Holds::never && part->player.is_at_rest()) return "";
  if (cast.situation.drains() && property == Property::completes && part->slots.size() > 0 &&
      workload::budgets_of(*cast.pods[part->slots.first], cast.world.snapshot()).empty()) {
    return "";
  }
  const Team& team = *part->player.team;
  if (!team.set.pod.node_name.empty() && !team.is_daemon())
    return "its template sets nodeName, which leaves its pods to the kubelet";
  if (cast.situation.event != Event::rollout && property != Property::survives) {
    if (team.keeps_an_old_revision())
      return "its rollout is unfinished, so a replacement may come from an earlier template";
    if (answer.holds != Holds::never && property == Property::recovers &&
        is_fragile_job(team, cast.world.snapshot()))
      return "its Job may count the lost pod as a failure, or wait for it to end";
  }
  for (const std::size_t role : cast.waiting_roles(*part)) {
    const PodSpec& spec = *cast.pods[cast.roles[role].slots.first]->spec;
    if (cast.world.snapshot().profile_for(spec) == nullptr)
      return "its pods are left to " + spec.scheduler_name + ", which is not modelled";
    if (spec.gated) return "its pods wait for a scheduling gate, which something else must lift";
    if (spec.claims_devices && answer.holds != Holds::never)
      return "its pods claim devices, which are not modelled";
  }
  const std::string claim = stage.homes().guessed_claim(static_cast<std::size_t>(part - cast.parts.data()));
  if (!claim.empty() && (answer.holds != Holds::always || cast.situation.event != Event::rollout) &&
      property != Property::survives)
    return "the input does not say where the volume of " + claim + " can be used";
  if (answer.holds != Holds::always || property == Property::keeps_spread) return "";
  if (const std::string shared = contested_claim(stage, *part); !shared.empty())
    return "every pod gets a node, but two on different nodes cannot both attach the ReadWriteOnce claim " +
           shared;
  std::int64_t starting = 0;
  if (cast.world.spare_addresses() < std::numeric_limits<int>::max()) {
    // A DaemonSet puts only one more pod on each node.
    for (const Part& each : cast.parts)
      starting += each.player.team->is_daemon() ? 1 : pods_that_may_start(cast, each);
  }
  return starting > cast.world.spare_addresses()
             ? "every pod gets a node, but some nodes could run out of addresses"
             : "";
}

}  // namespace kubestow::simulate
