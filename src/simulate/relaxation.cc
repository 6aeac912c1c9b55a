#include "simulate/relaxation.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "schedule/spread_rules.h"
#include "simulate/relaxed_sight.h"

namespace kubestow::simulate {
namespace {

// Nodes whose own scores are this close count as one kind, in the finer of the two blurred searches.
constexpr int kScoreGrain = 16;
// More teams than this, each seeing the next, are beyond any search.
constexpr std::size_t kLargestCircle = 12;
// So is a team with more pods than this that can be told apart.
constexpr std::size_t kMostSeats = 64;

bool holds_a_place(const schedule::Cluster& cluster, PodId pod) {
  return !cluster.shape(pod).ports.empty() || !cluster.state(pod).claims.empty() ||
         !cluster.pod(pod).spec->disks.empty();
}

}  // namespace

struct Relaxation::Attempt {
  bool scores = false;
  int grain = 0;
  bool without_old_pods = false;
  bool lists_ends = false;
};

// A team's part, and those that it can see, directly or through each other.
struct Relaxation::Circle {
  std::vector<std::size_t> parts;  // the team's comes first
  bool sees_old_pods = false;
  // A terminating pod that only keeps others waiting, or off a node, can be left out of a search without
  // scores.
  bool needs_terminating_pods = false;
};

// Whether one's pod could stand in the other's way by other means than rules and resources.
bool Relaxation::are_tied(std::size_t role, std::size_t other_role) const {
  const schedule::Cluster& cluster = whole_.cluster();
  const Snapshot& snapshot = cluster.snapshot();
  const PodId a = whole_.examples()[role];
  const PodId b = whole_.examples()[other_role];
  if (!cluster.shape(a).ports.empty() && !cluster.shape(b).ports.empty()) return true;
  if (!cluster.pod(a).spec->disks.empty() && !cluster.pod(b).spec->disks.empty()) return true;
  const std::vector<ClaimId>& claims = cluster.state(b).claims;
  if (!cluster.state(a).claims.empty() && !claims.empty()) {
    if (whole_.homes().tie_to_nodes() ||
        absl::c_find_first_of(cluster.state(a).claims, claims) != cluster.state(a).claims.end())
      return true;
    if (absl::c_any_of(snapshot.nodes, [](const auto& node) { return !node->volume_limits.empty(); }))
      return true;
  }
  return cluster.pod(a).ns == cluster.pod(b).ns && whole_.script().has_quota(whole_.cast().roles[role].part);
}

// Takes in the parts that the role's pods can see.
void Relaxation::widen(Circle& circle, std::size_t role, const Question& question, bool scores) {
  const Cast& cast = whole_.cast();
  const schedule::Cluster& cluster = whole_.cluster();
  const PodId pod = whole_.examples()[role];
  std::vector<schedule::Watch> watches;
  schedule::SpreadRules measured;
  if (whole_.scheduler().would_try(pod)) {
    if (question.property == Property::keeps_spread && !cluster.pod(pod).spec->spread.empty())
      measured = schedule::spread_rules(whole_.scheduler().incoming(pod), false);
    watches = whole_.scheduler().filters(pod).watches();
    if (scores) whole_.scheduler().ranking(pod).list_watches(watches);
    for (const schedule::SpreadRule& rule : measured.rules)
      watches.push_back({schedule::Watch::Effect::scores, &rule.counts, &rule.constraint});
  }
  const auto budgets = cast.situation.drains() ? workload::budgets_of(cluster.pod(pod), cast.world.snapshot())
                                               : std::vector<const DisruptionBudget*>{};
  circle.needs_terminating_pods |= scores && holds_a_place(cluster, pod);
  for (std::size_t other = 0; other < cast.roles.size(); ++other) {
    const PodId seen = whole_.examples()[other];
    bool sees = are_tied(role, other) || absl::c_any_of(budgets, [&](const DisruptionBudget* budget) {
                  return budget->covers(cluster.pod(seen));
                });
    for (const schedule::Watch& watch : watches) {
      if (!watch.counts->counts(seen)) continue;
      sees = true;
      circle.needs_terminating_pods |=
          watch.effect == schedule::Watch::Effect::attracts || (scores && watch.constraint == nullptr);
    }
    if (!sees) continue;
    const Role& rival = cast.roles[other];
    const bool is_old = rival.part == 0 && rival.age != Age::next;
    circle.sees_old_pods |= is_old && (cast.roles[role].part != 0 || cast.roles[role].age == Age::next);
    if (!absl::c_linear_search(circle.parts, rival.part)) circle.parts.push_back(rival.part);
  }
}

Relaxation::Circle Relaxation::circle_of(const Question& question, bool scores) {
  const Cast& cast = whole_.cast();
  const std::scoped_lock lock(whole_in_use_);
  whole_.show(outline_.state());
  Circle circle{{static_cast<std::size_t>(cast.part_of(*question.team) - cast.parts.data())}};
  for (std::size_t next = 0; next < circle.parts.size() && next <= kLargestCircle; ++next) {
    for (std::size_t role = 0; role < cast.roles.size(); ++role) {
      if (cast.roles[role].part == circle.parts[next]) widen(circle, role, question, scores);
    }
  }
  return circle;
}

// The pods outside the circle that may not stay where they are.
std::vector<PodPtr> Relaxation::offstage(const Circle& circle) const {
  const Cast& cast = whole_.cast();
  std::vector<PodPtr> pods;
  for (std::size_t index = 0; index < cast.parts.size(); ++index) {
    if (absl::c_linear_search(circle.parts, index)) continue;
    absl::flat_hash_set<const Pod*> staying;
    for (const std::uint32_t slot : cast.parts[index].slots) {
      if (outline_.state().slots[slot].present()) staying.insert(cast.pods[slot].get());
    }
    absl::c_copy_if(cast.parts[index].player.team->pods, std::back_inserter(pods),
                    [&](const PodPtr& pod) { return !staying.contains(pod.get()); });
  }
  return pods;
}

std::optional<Coverage> Relaxation::attempt(const Circle& circle, const Attempt& how, Sighting& sighting) {
  const Cast& cast = whole_.cast();
  if (circle.parts.size() > kLargestCircle ||
      (cast.may_grow() && (how.without_old_pods || circle.parts.size() < cast.parts.size())))
    return std::nullopt;
  Situation situation = cast.situation;
  situation.players.clear();
  for (const std::size_t part : circle.parts) situation.players.push_back(cast.parts[part].player);
  situation.players.front().without_old_pods = how.without_old_pods;
  Stage stage(cast.world, std::move(situation), offstage(circle));
  if (!circle.needs_terminating_pods) stage.script().skip_termination();

  Unseen unseen;
  for (std::size_t index = 0; index < cast.parts.size(); ++index) {
    const Part& part = cast.parts[index];
    const bool plays = absl::c_linear_search(circle.parts, index);
    const int settled = !plays                               ? outline_.movers(index)
                        : how.without_old_pods && index == 0 ? headcount(cast, part)
                                                             : 0;
    const int leaving =
        cast.situation.event == Event::nothing && part.keeps_surplus ? 0 : outline_.movers(index);
    unseen.at_end.add(stage.cluster(), cast, part, settled);
    if (how.scores)
      unseen.at_peak.add(stage.cluster(), cast, part, plays ? leaving : settled + leaving, true);
  }
  if (how.scores && !load_decides_only_scores(stage, unseen)) return std::nullopt;
  const Symmetry symmetry(stage, {how.scores ? Resolution::Scores::rules : Resolution::Scores::none,
                                  how.grain, sighting.question.property == Property::keeps_spread});
  RelaxedSight sight(stage, symmetry, unseen, how.scores);
  std::vector<Sighting> sightings = {sighting};
  const Coverage result =
      search(stage, symmetry, sight, {.exact = false, .lists_ends = how.lists_ends}, budget_, sightings);
  sighting = std::move(sightings.front());
  return result;
}

std::optional<Proof> Relaxation::prove(const Sighting& known) {
  const Cast& cast = whole_.cast();
  const Part& part = *cast.part_of(*known.question.team);
  if (part.seats.size() > kMostSeats) return std::nullopt;
  const bool may_drop_old =
      cast.situation.event == Event::rollout && !part.seated() && !part.set().update.paused;
  const auto outcome_of = [&](const Circle& circle, const Attempt& how) -> std::optional<Proof> {
    Sighting sighting{known.question, known.good, known.bad};
    const std::optional<Coverage> result = attempt(circle, how, sighting);
    if (!result || !result->exhausted || (sighting.good && sighting.bad)) return std::nullopt;
    return Proof{sighting.bad ? Holds::never : Holds::always,
                 fmt::format("a search of every state ({}), {}", result->states,
                             how.scores ? "whatever the load does to the scores" : "whatever the scores")};
  };
  const Circle by_filters = circle_of(known.question, false);
  const bool drops_old = may_drop_old && !by_filters.sees_old_pods;
  if (auto proof = outcome_of(by_filters, {.without_old_pods = drops_old})) return proof;
  // The old pods may matter after all, by taking room.
  if (drops_old && known.question.property == Property::completes) {
    if (auto proof = outcome_of(by_filters, {})) return proof;
  }
  const Circle by_scores = circle_of(known.question, true);
  for (const int grain : {0, kScoreGrain}) {
    if (auto proof = outcome_of(by_scores, {true, grain, may_drop_old && !by_scores.sees_old_pods}))
      return proof;
  }
  return std::nullopt;
}

std::optional<std::set<Census>> Relaxation::ends(const Question& question) {
  Sighting sighting{question};
  const std::optional<Coverage> result = attempt(circle_of(question, false), {.lists_ends = true}, sighting);
  return result && result->exhausted ? std::optional(std::move(sighting.ends)) : std::nullopt;
}

}  // namespace kubestow::simulate
