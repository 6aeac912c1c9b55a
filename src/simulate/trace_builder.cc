#include "simulate/trace_builder.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "simulate/trace_end.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

// For a workload that wants more pods than this, consecutive actions of one kind are merged into one step.
constexpr int kMostPodsListedSingly = 12;

// In a cluster with more nodes than this, a trace has the changes of only those nodes that concern its
// workload, as every trace of an upgrade would otherwise list every node.
constexpr std::size_t kMostNodesFollowed = 60;

// Writes the trace of one verdict, as it is given the actions of a run one by one.
class TraceBuilder {
 public:
  TraceBuilder(StateLoader& loader, const Participant& participant, Verdict& verdict,
               const State& initial_state, bool locates_pods)
      : loader_(loader),
        layout_(loader.layout()),
        participant_(participant),
        verdict_(verdict),
        merges_(participant.wanted() > kMostPodsListedSingly),
        locates_pods_(locates_pods) {
    const int running = participant.slots.count(initial_state, &Slot::running);
    add_step(TraceAction::begin,
             running == 0   ? "no replica runs yet"
             : running == 1 ? "1 replica runs"
                            : fmt::format("{} replicas run", running),
             initial_state);
  }

  // Adds the steps for an action, if it concerns the participant. `state` is the state after the action. For
  // a `stop` or an `evict`, `before` is the value that the action's slot had before it.
  void follow(const Action& action, const Slot& before, const State& state) {
    if (is_over_) return;
    add_steps(action, before, state);
    // The trace of an upgrade ends as soon as the harm is done.
    if (!layout_.scenario.procedure) return;
    const Harm& harm = state.harms[layout_.index_of_participant(*participant_.spec.group)];
    if (verdict_.property == Property::completes ? harm.held_up
                                                 : verdict_.property == Property::stays_up && harm.went_down)
      end(state);
  }

  // A drain in turn goes on to the next node after one that hangs, but the trace for Property::completes ends
  // at the first node where a pod of the participant could not be evicted.
  void before_next_epoch(const State& state) {
    if (verdict_.property == Property::completes && participant_.slots.count(state, [](const Slot& slot) {
          return slot.mark == Mark::eviction_requested;
        }) > 0)
      end(state);
    if (is_over_ || drained_in_turn_ == kNoNode) return;
    const std::string node = node_name(layout_, state, std::exchange(drained_in_turn_, kNoNode));
    add_step(TraceAction::uncordon, node + " is uncordoned", state).node = node;
  }

  void end(const State& state) {
    if (std::exchange(is_over_, true)) return;
    loader_.load(state);
    describe_trace_end(loader_, state, participant_, verdict_);
    locate_pods(state);
  }

 private:
  void add_steps(const Action& action, const Slot& before, const State& state) {
    if (action.kind >= ActionKind::launch_nodes) return add_provider_steps(action, state);
    if (action.kind == ActionKind::next_epoch) return add_disruption_step(state);
    if (action.kind == ActionKind::add_nodes) return add_new_nodes_step("the autoscaler", action, state);
    const bool own = action.slot >= participant_.slots.first && action.slot < participant_.slots.last;
    for (const std::uint32_t victim : action.victims) {
      if (!own && &layout_.participant(victim) == &participant_)
        add_step(TraceAction::preempt,
                 fmt::format("{} is preempted by {}", layout_.pods[victim]->name,
                             layout_.pods[action.slot]->full_name()),
                 state);
    }
    if (!own) return;
    if (action.kind == ActionKind::bind || action.kind == ActionKind::preempt)
      add_pod_step(TraceAction::place, "placed", "on", action, action.node, state);
    if (action.kind == ActionKind::evict ||
        (action.kind == ActionKind::stop && layout_.scenario.disruption == Disruption::outage &&
         state.epoch > 0)) {
      add_pod_step(TraceAction::evict, "evicted", "from", action, before.node, state);
    } else if (action.kind == ActionKind::stop) {
      add_pod_step(TraceAction::remove, "deleted", "from", action, before.node, state);
    }
  }

  TraceStep& add_step(TraceAction kind, std::string text, const State& state) {
    repeats_ = 0;
    verdict_.trace.push_back({kind, std::move(text), "", "", count_pods(layout_, state, participant_)});
    locate_pods(state);
    return verdict_.trace.back();
  }

  // Records in the latest step the nodes whose pod counts have changed.
  void locate_pods(const State& state) {
    if (!locates_pods_) return;
    TraceStep& step = verdict_.trace.back();
    std::map<NodeId, NodePodCounts> now;
    if (!step.after.zones.empty()) now = count_pods_by_node(layout_, state, participant_);
    for (const auto& [node, before] : located_) now.try_emplace(node, NodePodCounts{before.zone});
    for (const auto& [node, counted] : now) {
      if (located_[node] != counted) step.changes[node_name(layout_, state, node)] = counted;
    }
    located_ = std::move(now);
    const std::size_t nodes = layout_.baseline.node_count();
    for (std::size_t index = 0; nodes <= kMostNodesFollowed && index < nodes + state.added.size(); ++index)
      note_node(static_cast<NodeId>(index), state);
    for (const auto& [node, counted] : located_) note_node(node, state);
    for (const auto& [node, shown] : node_states_) note_node(node, state);
  }

  // Records the node in the latest step, if its state has changed.
  void note_node(NodeId node, const State& state) {
    const std::size_t input_nodes = layout_.baseline.node_count();
    const bool is_added = index_of(node) >= input_nodes;
    std::string_view now = node == drained_in_turn_ ? "draining" : "";
    if (layout_.scenario.procedure) now = state_in_upgrade(state.node_phases[node]);
    if (is_added && (now.empty() || now == "upgraded")) now = "new";
    if (std::exchange(node_states_[node], now) == now) return;
    NodeChange& change = verdict_.trace.back().node_changes[node_name(layout_, state, node)];
    change = {layout_.baseline.zones()[layout_.zone_of(node, state)], now};
    if (is_added)
      change.allocatable = layout_.baseline.catalog()
                               .offerings[state.added[index_of(node) - input_nodes]]
                               .prototype.allocatable;
  }

  static std::string_view state_in_upgrade(NodePhase phase) {
    switch (phase) {
      case NodePhase::cordoned:
      case NodePhase::abandoned:
        return "cordoned";
      case NodePhase::draining:
      case NodePhase::draining_for_good:
        return "draining";
      case NodePhase::awaited:
      case NodePhase::deleted:
        return "removed";
      case NodePhase::upgraded:
        return "upgraded";
      default:
        return "";
    }
  }

  void add_pod_step(TraceAction kind, const char* done, const char* preposition, const Action& action,
                    NodeId node, const State& state) {
    const Pod& pod = *layout_.pods[action.slot];
    const bool rolls = layout_.scenario.disruption == Disruption::rollout && state.epoch > 0;
    const char* revision = !rolls                                                       ? ""
                           : layout_.slot_class(action.slot).revision == Revision::next ? "new "
                                                                                        : "old ";
    if (merges_ && repeats_ > 0 && verdict_.trace.back().action == kind && action.victims.empty()) {
      verdict_.trace.back() = {kind,
                               fmt::format("{} {}pods are {}", ++repeats_, revision, done),
                               "",
                               "",
                               count_pods(layout_, state, participant_),
                               "",
                               std::move(verdict_.trace.back().changes),
                               std::move(verdict_.trace.back().node_changes)};
      return locate_pods(state);
    }
    const std::string where = node_name(layout_, state, node);
    TraceStep& step = add_step(
        kind, fmt::format("{}pod {} is {} {} {}", revision, pod.name, done, preposition, where), state);
    std::vector<std::string> victims;
    for (const std::uint32_t victim : action.victims) victims.push_back(layout_.pods[victim]->full_name());
    if (!victims.empty()) step.text += fmt::format(", preempting {}", fmt::join(victims, ", "));
    step.pod = pod.full_name();
    step.node = where;
    repeats_ = 1;
  }

  // Only the drains of nodes that have a pod of the participant get a step, and the launches that come with
  // them or while it waits for a node.
  void add_provider_steps(const Action& action, const State& state) {
    const Procedure& procedure = *layout_.scenario.procedure;
    const bool is_hit =
        action.kind == ActionKind::drain_node &&
        participant_.slots.count(state, [&](const Slot& slot) { return slot.node == action.node; }) > 0;
    const bool is_surge = action.kind == ActionKind::launch_nodes && action.node == kNoNode;
    if (!action.offerings.empty() && (is_hit || is_surge || verdict_.trace.back().after.pending > 0))
      add_new_nodes_step(procedure.provider, action, state);
    if (is_surge && procedure.cordons_all) add_step(TraceAction::cordon, "every old node is cordoned", state);
    if (is_hit) add_drain_step(action.node, state);
  }

  void add_drain_step(NodeId drained, const State& state) {
    const std::string node = node_name(layout_, state, drained);
    add_step(TraceAction::cordon, "the drain of " + node + " begins", state).node = node;
  }

  void add_new_nodes_step(const std::string& actor, const Action& action, const State& state) {
    std::vector<std::string> names;
    for (std::size_t index = state.added.size() - action.offerings.size(); index < state.added.size();
         ++index)
      names.push_back(node_name(layout_, state, static_cast<NodeId>(layout_.baseline.node_count() + index)));
    add_step(TraceAction::grow,
             names.size() > 3 ? fmt::format("{} adds {} nodes", actor, names.size())
                              : fmt::format("{} adds {}", actor, fmt::join(names, ", ")),
             state);
    for (std::size_t index = state.added.size() - names.size(); locates_pods_ && index < state.added.size();
         ++index)
      note_node(static_cast<NodeId>(layout_.baseline.node_count() + index), state);
  }

  void add_disruption_step(const State& state) {
    switch (layout_.scenario.disruption) {
      case Disruption::rollout:
        add_step(TraceAction::rollout, "the rollout begins", state);
        break;
      case Disruption::outage:
        add_step(TraceAction::lose, verdict_.scenario + " is lost", state);
        break;
      case Disruption::drain:
        add_step(TraceAction::cordon, "the drain of " + verdict_.scenario + " begins", state);
        break;
      case Disruption::upgrade:
        if (participant_.slots.count(state, [](const Slot& slot) { return slot.mark == Mark::to_delete; }) >
            0)
          add_step(TraceAction::stall,
                   "the drain hangs, and " + layout_.scenario.procedure->provider + " " +
                       layout_.scenario.procedure->timeout,
                   state);
        break;
      // In a drain in turn, only the nodes that have a pod of the participant get a step.
      default:
        if (participant_.slots.count(
                state, [](const Slot& slot) { return slot.mark == Mark::eviction_requested; }) == 0)
          break;
        drained_in_turn_ = static_cast<NodeId>(state.epoch - 1);
        add_drain_step(drained_in_turn_, state);
    }
  }

  StateLoader& loader_;
  const StateLayout& layout_;
  const Participant& participant_;
  Verdict& verdict_;
  bool merges_;
  bool locates_pods_;
  std::map<NodeId, NodePodCounts> located_;         // the counts by node after the latest step
  std::map<NodeId, std::string_view> node_states_;  // NodeChange::state after the latest step
  NodeId drained_in_turn_ = kNoNode;                // the node whose drain has a step, until it is uncordoned
  int repeats_ = 0;  // the number of pods in the latest step; 0 if it is not about pods
  bool is_over_ = false;
};

}  // namespace

State build_traces(StateLoader& loader, const Run& run,
                   const std::vector<std::pair<const ReplicaGroup*, Verdict*>>& verdicts, bool locates_pods) {
  const StateLayout& layout = loader.layout();
  State state = loader.transitions().initial_state();
  std::vector<TraceBuilder> builders;
  builders.reserve(verdicts.size());
  for (const auto& [group, verdict] : verdicts)
    builders.emplace_back(loader, *layout.participant_of(*group), *verdict, state, locates_pods);
  for (const Action& action : run) {
    if (action.kind == ActionKind::next_epoch) {
      for (TraceBuilder& builder : builders) builder.before_next_epoch(state);
    }
    const Slot before = action.kind == ActionKind::stop || action.kind == ActionKind::evict
                            ? state.slots[action.slot]
                            : Slot{};
    loader.transitions().apply(state, action);
    for (TraceBuilder& builder : builders) builder.follow(action, before, state);
  }
  for (TraceBuilder& builder : builders) builder.end(state);
  loader.load(state);
  return state;
}

}  // namespace kubestow::simulate
