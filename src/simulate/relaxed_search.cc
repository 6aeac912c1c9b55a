#include "simulate/relaxed_search.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "schedule/dependencies.h"
#include "schedule/spread_rules.h"
#include "simulate/relaxed_oracle.h"

namespace kubestow::simulate {
namespace {

// In the finer of the two searches that use scores, nodes share a class only if their own scores fall in the
// same band of this width.
constexpr int kScoreGrain = 16;
// A search of a cone with more participants than this would not finish, and is not tried.
constexpr std::size_t kLargestCone = 12;
// Nor is a search tried for a workload with more StatefulSet ordinals or DaemonSet nodes than this, since
// such pods are not interchangeable.
constexpr std::size_t kMostIdentities = 64;

}  // namespace

// The settings of one relaxed search.
struct RelaxedSearch::Attempt {
  bool scores = false;            // whether scores are bounded, rather than ignored
  int grain = 0;                  // see SymmetryOptions::grain
  bool without_old_pods = false;  // whether the rolling Deployment's old pods are hidden load
  bool lists_ends = false;
};

// The question's participant, and the participants that it depends on, directly or through each other, for
// anything but free resources. Model checking calls this the cone of influence.
struct RelaxedSearch::DependencyCone {
  std::vector<std::size_t> participants;  // the question's comes first
  // Whether a new pod of the workload that rolls, or a pod of another participant, depends on that workload's
  // old pods.
  bool sees_old_pods = false;
  // Whether terminating pods must be simulated. One that only keeps others waiting, or off a node, can be
  // left out of a search without scores: every placement that is possible beside it is possible without it,
  // and it is gone by the end. One that may satisfy an affinity must stay, and so must one that may change
  // the scores or the set of nodes that are scored.
  bool needs_terminating_pods = false;
};

// Whether the two classes share a part of the state other than nodes: a volume that is yet to be placed, or
// what admission reads, which is a quota or the pods behind a webhook.
bool RelaxedSearch::share_state(std::size_t slot_class, std::size_t other_slot_class) const {
  const schedule::Cluster& cluster = full_loader_.cluster();
  const PodId a = full_loader_.examples()[slot_class];
  const PodId b = full_loader_.examples()[other_slot_class];
  const std::vector<ClaimId>& claims = cluster.state(b).claims;
  if (!cluster.state(a).claims.empty() && !claims.empty() &&
      (full_loader_.volume_topology().has_node_local_volumes() ||
       absl::c_find_first_of(cluster.state(a).claims, claims) != cluster.state(a).claims.end()))
    return true;
  return cluster.pod(a).ns == cluster.pod(b).ns &&
         full_loader_.transitions().may_be_refused(
             full_loader_.layout().slot_classes[slot_class].participant);
}

// Adds to the cone each participant that a pod of this class depends on: one with a pod that conflicts with
// it, shares a volume, a quota or a disruption budget with it, or is counted by one of its rules. The rules
// are those of its filters, those of its scores if `scores` is set, and the soft spread constraints by which
// the question is judged.
void RelaxedSearch::extend(DependencyCone& cone, std::size_t slot_class, const Question& question,
                           bool scores) {
  const StateLayout& layout = full_loader_.layout();
  const schedule::Cluster& cluster = full_loader_.cluster();
  const PodId pod = full_loader_.examples()[slot_class];
  std::vector<schedule::DomainRule> domain_rules;
  schedule::SpreadRules measured;
  if (full_loader_.scheduler().would_try(pod)) {
    if (question.property == Property::keeps_spread && !cluster.pod(pod).spec->spread.empty())
      measured = schedule::spread_rules(full_loader_.scheduler().incoming(pod), false);
    domain_rules = full_loader_.scheduler().filters(pod).domain_rules();
    if (scores) full_loader_.scheduler().ranking(pod).list_domain_rules(domain_rules);
    for (const schedule::SpreadRule& rule : measured.rules)
      domain_rules.push_back({schedule::DomainRule::Effect::scores, &rule.counts, &rule.constraint});
  }
  const auto budgets = layout.scenario.drains()
                           ? workload::budgets_of(cluster.pod(pod), layout.baseline.snapshot())
                           : std::vector<const DisruptionBudget*>{};
  const schedule::PodDependencies dependencies(cluster, pod);
  cone.needs_terminating_pods |= dependencies.reads_anything() || (scores && dependencies.can_conflict());
  for (std::size_t other = 0; other < layout.slot_classes.size(); ++other) {
    const PodId seen = full_loader_.examples()[other];
    bool sees =
        dependencies.conflict_with(seen) != schedule::Conflict::none || share_state(slot_class, other) ||
        absl::c_any_of(budgets,
                       [&](const DisruptionBudget* budget) { return budget->covers(cluster.pod(seen)); });
    for (const schedule::DomainRule& domain_rule : domain_rules) {
      if (!domain_rule.counts->counts(seen)) continue;
      sees = true;
      cone.needs_terminating_pods |= domain_rule.effect == schedule::DomainRule::Effect::attracts ||
                                     (scores && domain_rule.constraint == nullptr);
    }
    if (!sees) continue;
    const SlotClass& other_class = layout.slot_classes[other];
    const bool is_old = other_class.participant == 0 && other_class.revision != Revision::next;
    cone.sees_old_pods |= is_old && (layout.slot_classes[slot_class].participant != 0 ||
                                     layout.slot_classes[slot_class].revision == Revision::next);
    if (!absl::c_linear_search(cone.participants, other_class.participant))
      cone.participants.push_back(other_class.participant);
  }
}

// Extends the cone from the question's participant until it is closed. A cone that outgrows kLargestCone may
// be left incomplete, and attempt() rejects it.
RelaxedSearch::DependencyCone RelaxedSearch::cone_of(const Question& question, bool scores) {
  const StateLayout& layout = full_loader_.layout();
  const std::scoped_lock lock(full_mutex_);
  full_loader_.load(bounds_.state());
  DependencyCone cone{
      {static_cast<std::size_t>(layout.participant_of(*question.group) - layout.participants.data())}};
  for (std::size_t next = 0; next < cone.participants.size() && next <= kLargestCone; ++next) {
    for (std::size_t slot_class = 0; slot_class < layout.slot_classes.size(); ++slot_class) {
      if (layout.slot_classes[slot_class].participant == cone.participants[next])
        extend(cone, slot_class, question, scores);
    }
  }
  return cone;
}

// The existing pods of participants outside the cone that may not stay where they are. A relaxed search takes
// them off their nodes, and counts them as hidden load.
std::vector<PodPtr> RelaxedSearch::excluded_pods(const DependencyCone& cone) const {
  const StateLayout& layout = full_loader_.layout();
  std::vector<PodPtr> pods;
  for (std::size_t index = 0; index < layout.participants.size(); ++index) {
    if (absl::c_linear_search(cone.participants, index)) continue;
    absl::flat_hash_set<const Pod*> staying;
    for (const std::uint32_t slot : layout.participants[index].slots) {
      if (bounds_.state().slots[slot].present()) staying.insert(layout.pods[slot].get());
    }
    absl::c_copy_if(layout.participants[index].spec.group->pods, std::back_inserter(pods),
                    [&](const PodPtr& pod) { return !staying.contains(pod.get()); });
  }
  return pods;
}

// Runs one relaxed search of the cone, and adds what it finds to `outcomes`. The result is empty if the
// search was not started: the cone is too large, its pods might lack addresses, hidden pods might make the
// autoscaler add nodes, or scores are wanted and load could do more than shift them.
std::optional<SearchResult> RelaxedSearch::attempt(const DependencyCone& cone, const Attempt& how,
                                                   Outcomes& outcomes) {
  const StateLayout& layout = full_loader_.layout();
  if (cone.participants.size() > kLargestCone ||
      absl::c_any_of(cone.participants, [&](std::size_t each) { return bounds_.may_lack_address(each); }) ||
      (layout.may_add_nodes() &&
       (how.without_old_pods || cone.participants.size() < layout.participants.size())))
    return std::nullopt;
  Scenario scenario = layout.scenario;
  scenario.participants.clear();
  for (const std::size_t participant : cone.participants)
    scenario.participants.push_back(layout.participants[participant].spec);
  scenario.participants.front().without_old_pods = how.without_old_pods;
  StateLoader loader(layout.baseline, std::move(scenario), excluded_pods(cone));
  loader.transitions().lift_address_limits();
  if (!cone.needs_terminating_pods) loader.transitions().skip_termination();

  // For each participant, `settled` counts the hidden pods that may remain at the end: its moving pods if it
  // is outside the cone, or the old pods that were dropped. `leaving` counts the pods that may exist beside
  // those for a while, on their way out. No pod leaves if there is neither a disruption nor a scale-down.
  HiddenLoad hidden;
  for (std::size_t index = 0; index < layout.participants.size(); ++index) {
    const Participant& participant = layout.participants[index];
    const bool is_simulated = absl::c_linear_search(cone.participants, index);
    const int settled = !is_simulated                        ? bounds_.moving_pods(index)
                        : how.without_old_pods && index == 0 ? peak_replicas(layout, participant)
                                                             : 0;
    const int leaving = layout.scenario.disruption == Disruption::none && participant.never_scales_down
                            ? 0
                            : bounds_.moving_pods(index);
    hidden.at_end.add(loader.cluster(), layout, participant, settled);
    if (how.scores)
      hidden.at_peak.add(loader.cluster(), layout, participant, is_simulated ? leaving : settled + leaving,
                         true);
  }
  if (how.scores && !load_decides_only_scores(loader, hidden)) return std::nullopt;
  const Symmetry symmetry(
      loader, {how.scores ? SymmetryOptions::Scores::rules : SymmetryOptions::Scores::none, how.grain,
               outcomes.question.property == Property::keeps_spread});
  RelaxedOracle oracle(loader, symmetry, hidden, how.scores);
  std::vector<Outcomes> all_outcomes = {outcomes};
  const SearchResult result = search(loader, symmetry, oracle, {.exact = false, .lists_ends = how.lists_ends},
                                     step_limit_, all_outcomes);
  outcomes = std::move(all_outcomes.front());
  return result;
}

std::optional<Proof> RelaxedSearch::prove(const Outcomes& known) {
  const StateLayout& layout = full_loader_.layout();
  const Participant& participant = *layout.participant_of(*known.question.group);
  if (participant.identities.size() > kMostIdentities) return std::nullopt;
  const bool may_drop_old = layout.scenario.disruption == Disruption::rollout &&
                            !participant.has_identities() && !participant.set().update.paused &&
                            !participant.set().update.keeps_old_pods;
  // A complete search that found only one outcome, counting those of real runs, proves that every run has it.
  const auto outcome_of = [&](const DependencyCone& cone, const Attempt& how) -> std::optional<Proof> {
    Outcomes outcomes{known.question, known.good, known.bad};
    const std::optional<SearchResult> result = attempt(cone, how, outcomes);
    if (!result || !result->is_complete || (outcomes.good && outcomes.bad)) return std::nullopt;
    return Proof{outcomes.bad ? Holds::never : Holds::always,
                 fmt::format("a search of every state ({}), {}", result->states,
                             how.scores ? "whatever the load does to the scores" : "whatever the scores")};
  };
  // The cheapest attempt ignores scores, so its proof holds for any choice among the feasible nodes.
  const DependencyCone by_filters = cone_of(known.question, false);
  const bool drops_old = may_drop_old && !by_filters.sees_old_pods;
  if (auto proof = outcome_of(by_filters, {.without_old_pods = drops_old})) return proof;
  // As hidden load, the old pods may seem able to take room that they really give up. Simulating them is more
  // precise.
  if (drops_old && known.question.property == Property::completes) {
    if (auto proof = outcome_of(by_filters, {})) return proof;
  }
  // The answer may depend on the scheduler's preferences. The finer grain gives tighter bounds on the scores,
  // but more states.
  const DependencyCone by_scores = cone_of(known.question, true);
  for (const int grain : {0, kScoreGrain}) {
    if (auto proof = outcome_of(by_scores, {true, grain, may_drop_old && !by_scores.sees_old_pods}))
      return proof;
  }
  return std::nullopt;
}

std::optional<std::set<PodCounts>> RelaxedSearch::ends(const Question& question) {
  Outcomes outcomes{question};
  const std::optional<SearchResult> result =
      attempt(cone_of(question, false), {.lists_ends = true}, outcomes);
  return result && result->is_complete ? std::optional(std::move(outcomes.ends)) : std::nullopt;
}

}  // namespace kubestow::simulate
