#include "simulate/narration.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "simulate/ending.h"

namespace kubestow::simulate {
namespace {

// For a team with more pods than this, moves of one kind that follow each other make one step.
constexpr int kMostPodsToldSingly = 12;

class Narrator {
 public:
  Narrator(Stage& stage, const Part& part, Verdict& verdict, const State& opening, bool locates_pods)
      : stage_(stage),
        cast_(stage.cast()),
        part_(part),
        verdict_(verdict),
        merges_(part.wanted() > kMostPodsToldSingly),
        locates_pods_(locates_pods) {
    const int running = part.slots.count(opening, &Slot::running);
    tell("begin",
         running == 0   ? "no replica runs yet"
         : running == 1 ? "1 replica runs"
                        : fmt::format("{} replicas run", running),
         opening);
  }

  // `before` is the move's slot as it was.
  void follow(const Move& move, const Slot& before, const State& state) {
    if (is_over_) return;
    if (move.verb == Verb::advance) return tell_event(state);
    if (move.verb == Verb::grow) return tell_growth(move, state);
    const bool own = move.slot >= part_.slots.first && move.slot < part_.slots.last;
    for (const std::uint32_t victim : move.victims) {
      if (!own && &cast_.part(victim) == &part_)
        tell("preempt",
             fmt::format("{} is preempted by {}", cast_.pods[victim]->name,
                         cast_.pods[move.slot]->full_name()),
             state);
    }
    if (!own) return;
    if (move.verb == Verb::bind || move.verb == Verb::preempt)
      tell_pod("place", "placed", "on", move, move.node, state);
    if (move.verb == Verb::evict ||
        (move.verb == Verb::stop && cast_.situation.event == Event::outage && state.act > 0)) {
      tell_pod("evict", "evicted", "from", move, before.node, state);
    } else if (move.verb == Verb::stop) {
      tell_pod("delete", "deleted", "from", move, before.node, state);
    }
  }

  // An upgrade goes on to the next node, but for this verdict the story ends at the first that hangs.
  void before_advance(const State& state) {
    if (verdict_.property == Property::completes &&
        part_.slots.count(state, [](const Slot& slot) { return slot.mark == Mark::summoned; }) > 0)
      end(state);
  }

  void end(const State& state) {
    if (std::exchange(is_over_, true)) return;
    stage_.show(state);
    describe_ending(stage_, state, part_, verdict_);
    locate_pods(state);
  }

 private:
  TraceStep& tell(const char* action, std::string text, const State& state) {
    repeats_ = 0;
    verdict_.trace.push_back({action, std::move(text), "", "", census(cast_, state, part_)});
    locate_pods(state);
    return verdict_.trace.back();
  }

  void locate_pods(const State& state) {
    if (!locates_pods_) return;
    TraceStep& step = verdict_.trace.back();
    std::map<NodeId, NodeCensus> now;
    if (!step.after.zones.empty()) now = census_by_node(cast_, state, part_);
    for (const auto& [node, before] : located_) now.try_emplace(node, NodeCensus{before.zone});
    for (const auto& [node, counted] : now) {
      if (located_[node] != counted) step.changes[node_name(cast_, state, node)] = counted;
    }
    located_ = std::move(now);
  }

  void tell_pod(const char* action, const char* done, const char* preposition, const Move& move, NodeId node,
                const State& state) {
    const Pod& pod = *cast_.pods[move.slot];
    const bool rolls = cast_.situation.event == Event::rollout && state.act > 0;
    const char* age = !rolls ? "" : cast_.role(move.slot).age == Age::next ? "new " : "old ";
    if (merges_ && repeats_ > 0 && verdict_.trace.back().action == action && move.victims.empty()) {
      verdict_.trace.back() = {action,
                               fmt::format("{} {}pods are {}", ++repeats_, age, done),
                               "",
                               "",
                               census(cast_, state, part_),
                               "",
                               std::move(verdict_.trace.back().changes)};
      return locate_pods(state);
    }
    const std::string where = node_name(cast_, state, node);
    TraceStep& step =
        tell(action, fmt::format("{}pod {} is {} {} {}", age, pod.name, done, preposition, where), state);
    std::vector<std::string> victims;
    for (const std::uint32_t victim : move.victims) victims.push_back(cast_.pods[victim]->full_name());
    if (!victims.empty()) step.text += fmt::format(", preempting {}", fmt::join(victims, ", "));
    step.pod = pod.full_name();
    step.node = where;
    repeats_ = 1;
  }

  void tell_growth(const Move& move, const State& state) {
    std::vector<std::string> names;
    for (std::size_t index = state.added.size() - move.offers.size(); index < state.added.size(); ++index)
      names.push_back(node_name(cast_, state, static_cast<NodeId>(cast_.world.node_count() + index)));
    tell("grow",
         names.size() > 3 ? fmt::format("the autoscaler adds {} nodes", names.size())
                          : fmt::format("the autoscaler adds {}", fmt::join(names, ", ")),
         state);
  }

  void tell_event(const State& state) {
    switch (cast_.situation.event) {
      case Event::rollout:
        tell("rollout", "the rollout begins", state);
        break;
      case Event::outage:
        tell("lose", verdict_.scenario + " is lost", state);
        break;
      case Event::drain:
        tell("cordon", "the drain of " + verdict_.scenario + " begins", state);
        break;
      default:
        if (part_.slots.count(state, [](const Slot& slot) { return slot.mark == Mark::summoned; }) == 0)
          break;
        const std::string node = node_name(cast_, state, static_cast<NodeId>(state.act - 1));
        tell("cordon", "the drain of " + node + " begins", state).node = node;
    }
  }

  Stage& stage_;
  const Cast& cast_;
  const Part& part_;
  Verdict& verdict_;
  bool merges_;
  bool locates_pods_;
  std::map<NodeId, NodeCensus> located_;
  int repeats_ = 0;  // pods in the latest step, if it is about pods
  bool is_over_ = false;
};

}  // namespace

State narrate(Stage& stage, const Run& run, const std::vector<std::pair<const Team*, Verdict*>>& verdicts,
              bool locates_pods) {
  const Cast& cast = stage.cast();
  State state = stage.script().opening();
  std::vector<Narrator> narrators;
  narrators.reserve(verdicts.size());
  for (const auto& [team, verdict] : verdicts)
    narrators.emplace_back(stage, *cast.part_of(*team), *verdict, state, locates_pods);
  for (const Move& move : run) {
    if (move.verb == Verb::advance) {
      for (Narrator& narrator : narrators) narrator.before_advance(state);
    }
    const Slot before = move.verb == Verb::stop || move.verb == Verb::evict ? state.slots[move.slot] : Slot{};
    stage.script().apply(state, move);
    for (Narrator& narrator : narrators) narrator.follow(move, before, state);
  }
  for (Narrator& narrator : narrators) narrator.end(state);
  stage.show(state);
  return state;
}

}  // namespace kubestow::simulate
