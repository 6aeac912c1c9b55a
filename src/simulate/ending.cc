#include "simulate/ending.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "simulate/arguments.h"

namespace kubestow::simulate {
namespace {

template <typename Predicate>
std::optional<std::uint32_t> find_slot(const State& state, const Part& part, Predicate predicate) {
  // From the back, where the newest pods are.
  for (std::uint32_t slot = part.slots.last; slot-- > part.slots.first;) {
    if (predicate(state.slots[slot])) return slot;
  }
  return std::nullopt;
}

bool is_pending(const Slot& slot) { return slot.phase == Phase::pending; }

class Ending {
 public:
  Ending(Stage& stage, const State& state, const Part& part, Verdict& verdict)
      : stage_(stage),
        cast_(stage.cast()),
        state_(state),
        part_(part),
        verdict_(verdict),
        step_(verdict.trace.emplace_back()) {
    step_.action = "end";
    step_.after = census(cast_, state, part);
  }

  void describe() {
    if (verdict_.property == Property::survives) return describe_darkness();
    if (verdict_.property == Property::keeps_spread) return describe_skew();
    if (cast_.situation.drains() && verdict_.property == Property::completes)
      return describe_refused_eviction();
    if (describe_pending_pod()) return;
    step_.message = stage_.script().creation_refusal(state_, part_);
    if (!step_.message.empty()) return say(Obstacle::quota, "a quota refuses the next pod");
    describe_missing_pod();
  }

  bool describe_pending_pod() {
    const std::optional<std::uint32_t> slot = find_slot(state_, part_, is_pending);
    if (!slot) return false;
    schedule::Diagnosis diagnosis = schedule::diagnose(stage_.scheduler(), stage_.pod(*slot));
    step_.pod = cast_.pods[*slot]->full_name();
    step_.message = std::move(diagnosis.message);
    verdict_.blockers = std::move(diagnosis.blockers);
    const int more = step_.after.pending - 1;
    const std::string& name = cast_.pods[*slot]->name;
    say(Obstacle::no_node,
        more == 0 ? name + " stays pending" : fmt::format("{} and {} more stay pending", name, more));
    if (cast_.situation.event == Event::rollout) step_.text += ", and the rollout can go no further";
    return true;
  }

 private:
  void say(Obstacle obstacle, std::string text) {
    verdict_.obstacle = obstacle;
    step_.text = std::move(text);
  }

  void describe_darkness() {
    const int unready =
        part_.slots.count(state_, [&](const Slot& slot) { return is_serving(cast_, state_, slot); });
    say(Obstacle::dark, verdict_.scenario + " is lost, and no ready replica is left");
    if (unready > 0)
      step_.text += fmt::format(": {} elsewhere {} not ready", unready, unready == 1 ? "is" : "are");
    step_.after.zones.clear();
  }

  void describe_skew() {
    const std::optional<Breach> breach = find_breach(stage_, state_, part_);
    verdict_.breaks_hard_rule = breach && breach->hard;
    say(Obstacle::skew, breach
                            ? fmt::format("the rollout ends with a skew of {} over {}, where maxSkew is {}",
                                          breach->skew, breach->topology_key, breach->max_skew)
                            : "the rollout ends with every replica in one zone");
  }

  void describe_refused_eviction() {
    const std::uint32_t slot =
        find_slot(state_, part_, [](const Slot& each) { return each.mark >= Mark::summoned; }).value();
    step_.pod = cast_.pods[slot]->full_name();
    step_.node = verdict_.hangs_at = node_name(cast_, state_, state_.slots[slot].node);
    step_.message = stage_.script().eviction_refusal(state_, slot);
    say(Obstacle::budget,
        fmt::format("the drain hangs at {}: {} may not be evicted", step_.node, cast_.pods[slot]->name));
  }

  void describe_missing_pod() {
    const Team& team = *part_.player.team;
    const UpdateStrategy& update = part_.set().update;
    if (cast_.situation.event == Event::rollout && is_held_by_author(cast_, part_)) {
      return say(Obstacle::held_by_author,
                 update.paused ? "it is paused"
                 : update.partition > 0
                     ? fmt::format("its partition keeps the ordinals below {} as they are", update.partition)
                     : "under OnDelete, old pods stay until someone deletes them");
    }
    if (!team.is_replaced()) return say(Obstacle::not_replaced, "no controller replaces the pod");
    if (const auto lost =
            find_slot(state_, part_, [](const Slot& slot) { return slot.phase == Phase::lost; });
        lost && (part_.seated() || cast_.situation.event == Event::rollout)) {
      return say(
          Obstacle::not_replaced,
          cast_.pods[*lost]->name +
              " stays Terminating on an unreachable node, and is not replaced until it is deleted by force");
    }
    const std::optional<std::uint32_t> unready =
        find_slot(state_, part_, [](const Slot& slot) { return slot.phase == Phase::unready; });
    if (!unready)
      return say(Obstacle::not_replaced,
                 team.is_daemon() ? "pods that stay Terminating on unreachable nodes use up maxUnavailable"
                                  : "too few replicas run");
    const bool stranded =
        cast_.situation.event == Event::outage && cast_.is_hit(state_.slots[*unready].node, state_);
    say(Obstacle::unready,
        cast_.pods[*unready]->name +
            (stranded ? " tolerates the unreachable node, so it stays there and is not replaced"
                      : " is not ready and is taken to stay so, which holds its controller up"));
  }

  Stage& stage_;
  const Cast& cast_;
  const State& state_;
  const Part& part_;
  Verdict& verdict_;
  TraceStep& step_;
};

}  // namespace

std::string node_name(const Cast& cast, const State& state, NodeId node) {
  if (node == kNowhere) return "a node that is not in the input";
  if (index_of(node) < cast.world.node_count()) return cast.world.node(node).name;
  const std::size_t index = index_of(node) - cast.world.node_count();
  const capacity::Catalog& catalog = cast.world.catalog();
  return fmt::format("{}-new-{}", catalog.groups[catalog.offers[state.added[index]].group].name, index + 1);
}

void describe_ending(Stage& stage, const State& state, const Part& part, Verdict& verdict) {
  // The budget may be waiting for a replacement that finds no node.
  if (stage.cast().situation.drains() && verdict.property == Property::completes &&
      part.slots.count(state, is_pending) > 0) {
    Ending(stage, state, part, verdict).describe_pending_pod();
    verdict.trace.back().action = "stall";
  }
  Ending(stage, state, part, verdict).describe();
}

std::optional<Shortfall> shortfall_at(Stage& stage, const State& state, const State& before_event) {
  const Cast& cast = stage.cast();
  Shortfall shortfall;
  bool nodes_might_help = false;
  for (const Part& part : cast.parts) {
    const std::optional<std::uint32_t> slot = find_slot(state, part, is_pending);
    const int count = part.slots.count(state, is_pending) - part.slots.count(before_event, is_pending);
    if (!slot || count <= 0) continue;
    shortfall.pods += count;
    const PodId pod = stage.pod(*slot);
    if (!stage.scheduler().would_try(pod) || stage.scheduler().filters(pod).refusal()) continue;
    schedule::FilterChain& filters = stage.scheduler().filters(pod);
    const auto lacks_only = [&](std::initializer_list<schedule::Rule> rules) {
      return stage.cluster().nodes().present().find_first([&](NodeId node) {
        return absl::c_all_of(filters.check_every_filter(node), [&](const schedule::Cause& cause) {
          return absl::c_linear_search(rules, schedule::rule_of(cause.reason));
        });
      });
    };
    nodes_might_help = nodes_might_help || lacks_only({schedule::Rule::resources, schedule::Rule::pod_limit,
                                                       schedule::Rule::ports, schedule::Rule::anti_affinity});
    if (!lacks_only({schedule::Rule::resources, schedule::Rule::pod_limit})) continue;
    shortfall.pods_short_of_room += count;
    shortfall.millicores += count * stage.cluster().shape(pod).footprint.request(ResourceId::cpu);
    shortfall.memory_bytes += count * stage.cluster().shape(pod).footprint.request(ResourceId::memory);
  }
  if (shortfall.pods == 0) return std::nullopt;
  std::int64_t work = 0;
  const capacity::Catalog& catalog = cast.world.catalog();
  if (nodes_might_help || shortfall.pods <= 100) {
    for (const capacity::OfferId offer : stage.growth(state, work).offers)
      ++shortfall.new_nodes[{catalog.groups[catalog.offers[offer].group].name, catalog.offers[offer].zone}];
  }
  return shortfall;
}

}  // namespace kubestow::simulate
