#include "simulate/arguments.h"

#include <absl/algorithm/container.h>

#include "schedule/spread_rules.h"

namespace kubestow::simulate {
namespace {

Proof always(const char* basis) { return {Holds::always, basis}; }
Proof never(const char* basis) { return {Holds::never, basis}; }

// The arguments about one part.
class Case {
 public:
  Case(Stage& stage, Outline& outline, const Part& part, std::optional<std::int32_t> threat)
      : stage_(stage),
        outline_(outline),
        cast_(stage.cast()),
        part_(part),
        team_(*part.player.team),
        index_(static_cast<std::size_t>(&part - cast_.parts.data())),
        threat_(threat) {}

  std::optional<Proof> rollout_completes() {
    if (part_.wanted() == 0) return always("it has no replicas");
    if (is_held_by_author(cast_, part_) && part_.player.is_at_rest())
      return never("its strategy leaves old pods in place");
    if (!threat_ && outline_.never_lands(index_)) return never("the nodes cannot take all its new pods");
    const auto is_lost = [&](const Slot& slot) {
      return slot.phase == Phase::lost ||
             (slot.node != kNowhere && cast_.world.node(slot.node).is_unreachable());
    };
    const bool reaches_lost_node =
        team_.is_daemon() &&
        absl::c_any_of(cast_.world.snapshot().nodes, [](const auto& node) { return node->is_unreachable(); });
    if (is_held_by_author(cast_, part_) || reaches_lost_node || part_.slots.count(cast_.opening, is_lost) > 0)
      return std::nullopt;
    return lands() ? std::optional(always("some node always has room for the next pod")) : std::nullopt;
  }

  std::optional<Proof> keeps_spread() {
    if (part_.wanted() == 0) return always("it has no replicas");
    const std::size_t role = next_role(cast_, part_);
    const PodId pod = stage_.examples()[role];
    if (stage_.cluster().pod(pod).spec->spread.empty()) {
      if (part_.wanted() == 1) return always("it has one replica");
      return repels_by_zone(pod)
                 ? std::optional(always("its anti-affinity keeps replicas in different zones"))
                 : std::nullopt;
    }
    if (threat_ || !stage_.scheduler().would_try(pod)) return std::nullopt;
    for (const bool hard : {true, false}) {
      for (const schedule::SpreadRule& rule :
           schedule::spread_rules(stage_.scheduler().incoming(pod), hard).rules) {
        const schedule::Watch watch{schedule::Watch::Effect::limits_skew, &rule.counts};
        if (rule.counts.has_pods() || sees_another_part(watch)) return std::nullopt;
        if (part_.wanted() <= rule.constraint.max_skew) continue;
        if (!hard || cast_.may_grow() || !counts_only_next(rule.counts)) return std::nullopt;
      }
    }
    return always("its rules count only the new pods, and admit none that would break them");
  }

  std::optional<Proof> survives() {
    if (!part_.player.is_at_rest() || threat_) return std::nullopt;
    const bool holds = judge(stage_, cast_.opening, {&team_, Property::survives}) == Fate::good;
    return holds ? always("a ready replica runs elsewhere") : never("no ready replica runs elsewhere");
  }

  std::optional<Proof> recovers() {
    const bool outage = cast_.situation.event == Event::outage;
    if (part_.player.is_at_rest() && !threat_) {
      for (const std::uint32_t slot : hit_slots()) {
        if (!team_.is_replaced() &&
            (outage || workload::budgets_of(*cast_.pods[slot], cast_.world.snapshot()).empty()))
          return never("no controller replaces its pod");
        if (outage && team_.is_stateful())
          return never("a StatefulSet does not replace a pod on a lost node");
      }
      if (outline_.never_lands(index_)) return never("the remaining nodes cannot take all its pods");
    }
    if (!team_.is_replaced() || (outage && (team_.is_stateful() || tolerates_loss()))) return std::nullopt;
    return lands() ? std::optional(always("some node always has room for the next pod")) : std::nullopt;
  }

  std::optional<Proof> drain_completes() {
    bool covered = false;
    for (const Role& role : cast_.roles) {
      if (role.part != index_) continue;
      for (const DisruptionBudget* budget :
           workload::budgets_of(*cast_.pods[role.slots.first], cast_.world.snapshot())) {
        covered = true;
        const auto shares = [&](const Role& other) {
          return other.part != index_ && budget->covers(*cast_.pods[other.slots.first]);
        };
        if (absl::c_any_of(cast_.roles, shares)) return std::nullopt;
      }
    }
    if (!covered) return always("no disruption budget covers it");
    if (!part_.keeps_surplus || threat_ || has_unready_pod()) return std::nullopt;
    if (part_.player.is_at_rest() && !hit_slots().empty() &&
        part_.slots.count(cast_.opening, &Slot::active) == part_.wanted() &&
        absl::c_all_of(hit_slots(),
                       [&](std::uint32_t slot) { return !refusal(cast_.opening, slot).empty(); })) {
      return never("its budget refuses an eviction even with every replica ready");
    }
    // Whenever the replacements are all ready, the budget grants one more eviction.
    const State whole = at_full_strength();
    for (const std::uint32_t slot : part_.slots) {
      if (whole.slots[slot].phase == Phase::ready && !refusal(whole, slot).empty()) return std::nullopt;
    }
    if (!team_.is_replaced() || !lands()) return std::nullopt;
    return always("its budget allows an eviction, and each replacement finds room");
  }

 private:
  [[nodiscard]] bool has_unready_pod() const {
    return part_.slots.count(cast_.opening, [](const Slot& slot) {
      return slot.phase == Phase::unready || slot.phase == Phase::lost;
    }) > 0;
  }

  // Every pod that it wants is made, and finds a node.
  bool lands() {
    if (stage_.script().has_quota(index_) || (part_.seated() && !team_.is_daemon() && has_unready_pod()))
      return false;
    // What a preemption displaces has a lower priority, and so can be displaced again.
    for (const std::size_t role : threat_ ? cast_.waiting_roles(part_) : std::vector<std::size_t>{}) {
      const PodId pod = stage_.examples()[role];
      const Pod& example = stage_.cluster().pod(pod);
      if (example.priority() < *threat_ || !example.spec->may_preempt.value_or(true) ||
          !stage_.scheduler().would_try(pod))
        return false;
      if (absl::c_any_of(stage_.scheduler().filters(pod).watches(), [&](const schedule::Watch& watch) {
            return outline_.counts_below(watch, *threat_);
          }))
        return false;
    }
    return outline_.always_lands(index_);
  }

  [[nodiscard]] bool tolerates_loss() const {
    for (const std::uint32_t slot : part_.slots) {
      if (!is_evicted_from_lost_node(*cast_.pods[slot])) return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<std::uint32_t> hit_slots() const {
    std::vector<std::uint32_t> slots;
    for (const std::uint32_t index : part_.slots) {
      const Slot& slot = cast_.opening.slots[index];
      if (slot.running() && cast_.is_hit(slot.node, cast_.opening)) slots.push_back(index);
    }
    return slots;
  }

  [[nodiscard]] std::string refusal(const State& state, std::uint32_t slot) const {
    return stage_.script().eviction_refusal(state, slot);
  }

  [[nodiscard]] State at_full_strength() const {
    State state = cast_.opening;
    for (const std::uint32_t slot : part_.slots) {
      if (state.slots[slot].phase == Phase::pending) state.slots[slot].phase = Phase::ready;
    }
    int missing = part_.wanted() - part_.slots.count(state, &Slot::active);
    for (const std::uint32_t slot : part_.slots) {
      if (cast_.role(slot).age != Age::existing && missing-- > 0) state.slots[slot].phase = Phase::ready;
    }
    return state;
  }

  [[nodiscard]] bool sees_another_part(const schedule::Watch& watch) const {
    for (std::size_t other = 0; other < cast_.parts.size(); ++other) {
      if (other != index_ && outline_.counts_part(watch, other)) return true;
    }
    return false;
  }

  [[nodiscard]] bool counts_only_next(const schedule::DomainCounts& counts) const {
    for (std::size_t role = 0; role < cast_.roles.size(); ++role) {
      if (counts.counts(stage_.examples()[role]) != (cast_.roles[role].age == Age::next)) return false;
    }
    return true;
  }

  bool repels_by_zone(PodId pod) {
    if (!stage_.scheduler().would_try(pod)) return false;
    const schedule::Topology& zones = stage_.cluster().nodes().topology(std::string(label::kZone));
    return zones.labelled().size() == std::ssize(cast_.world.snapshot().nodes) &&
           absl::c_any_of(stage_.scheduler().filters(pod).watches(), [&](const schedule::Watch& watch) {
             return watch.effect == schedule::Watch::Effect::repels && &watch.counts->topology() == &zones &&
                    watch.counts->counts(pod) && !part_.seated();
           });
  }

  Stage& stage_;
  Outline& outline_;
  const Cast& cast_;
  const Part& part_;
  const Team& team_;
  std::size_t index_;
  std::optional<std::int32_t> threat_;
};

}  // namespace

bool is_held_by_author(const Cast& cast, const Part& part) {
  const UpdateStrategy& update = part.set().update;
  if (part.player.team->is_daemon() && part.slots.count(cast.opening, &Slot::present) == 0) return false;
  return update.paused || update.type == UpdateStrategy::Type::on_delete || update.partition > 0;
}

std::optional<Proof> argue(Stage& stage, Outline& outline, std::optional<std::int32_t> threat,
                           const Question& question) {
  const Cast& cast = stage.cast();
  const Part* part = cast.part_of(*question.team);
  if (part == nullptr) {
    const bool exposed = threat && absl::c_any_of(question.team->pods, [&](const PodPtr& pod) {
                           return pod->priority() < *threat;
                         });
    return exposed ? std::nullopt : std::optional(always("none of its pods has to move"));
  }
  Case about(stage, outline, *part, threat);
  switch (question.property) {
    case Property::keeps_spread:
      return about.keeps_spread();
    case Property::survives:
      return about.survives();
    case Property::recovers:
      return about.recovers();
    case Property::completes:
      break;
  }
  return cast.situation.drains() ? about.drain_completes() : about.rollout_completes();
}

}  // namespace kubestow::simulate
