#include "simulate/verifier.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <cmath>

#include "simulate/relaxed_search.h"
#include "simulate/static_analysis.h"

namespace kubestow::simulate {
namespace {

constexpr int kFirstSamples = 3;
constexpr int kMostSamples = 64;
// Divisors of Effort::budget: for each relaxed search, for all samples together, and for an exact search that
// only shortens traces.
constexpr int kPerRelaxedSearch = 4;
constexpr int kForSamples = 32;
constexpr int kForShortening = 8;

constexpr int kForAimedSamples = 2;
// The typical runs together may take this multiple of Effort::budget.
constexpr int kBudgetsForOdds = 2;

int typical_runs_for(std::size_t nodes) { return nodes <= 100 ? 100 : nodes <= 1000 ? 20 : 5; }

// Returns the fewest ready replicas that survive, where the input alone decides that.
std::optional<int> certain_survivors(const StaticBounds& bounds, const Question& question) {
  if (question.property != Property::survives) return std::nullopt;
  const StateLayout& layout = bounds.layout();
  const Participant* participant = layout.participant_of(*question.group);
  if (participant == nullptr)
    return static_cast<int>(absl::c_count_if(
        question.group->pods, [](const PodPtr& pod) { return pod->active() && pod->status.ready; }));
  if (!bounds.starts_as_in_input(static_cast<std::size_t>(participant - layout.participants.data())))
    return std::nullopt;
  return count_survivors(layout, layout.initial_state, *participant);
}

// The evidence on one question.
struct Evidence {
  Question question;
  Proof proof;
  std::optional<int> ready_left;
  bool wants_trace = true;  // see Effort::traces_every_never
  bool is_proved_statically = static_cast<bool>(proof);
  bool good = false;  // whether a real run is known to end well
  std::shared_ptr<const Run> counterexample;
  bool is_shortest = false;
  Odds runs;
  std::optional<std::set<PodCounts>> ends;

  [[nodiscard]] bool is_settled() const { return proof || (good && counterexample); }
  // Whether another real run could help: the question is open, or a `never` still lacks its trace.
  [[nodiscard]] bool wants_a_run() const {
    return !is_settled() || (proof.holds == Holds::never && !counterexample && wants_trace);
  }
  [[nodiscard]] Outcomes real_outcomes() const { return {question, good, counterexample != nullptr}; }

  // Notes how a real run ends. Of the bad runs, the shortest is kept.
  void add(Outcome outcome, const std::shared_ptr<const Run>& run) {
    good = good || outcome == Outcome::good;
    if (outcome == Outcome::bad && (!counterexample || run->size() < counterexample->size()))
      counterexample = run;
  }
};

// Applies the methods of verifier.h that follow runs, with a fixed set of participants.
class Verifier {
 public:
  // `bounds` are those of `loader`, or null if a run may preempt. With `has_all_victims`, a run that preempts
  // a pod which is not simulated, such as a static pod, is dropped. Otherwise run() throws
  // UnsimulatedVictims.
  Verifier(StateLoader& loader, const StaticBounds* bounds, bool has_all_victims,
           std::vector<Evidence> evidence, const Effort& effort)
      : loader_(loader),
        effort_(effort),
        bounds_(bounds),
        has_all_victims_(has_all_victims),
        for_samples_{effort.budget / kForSamples},
        all_evidence_(std::move(evidence)) {}

  std::vector<Answer> run() {
    if (effort_.follows_runs) {
      take_samples(kFirstSamples);
      aim_at_skew();
    }
    std::optional<RelaxedSearch> relaxed_search;
    if (bounds_ != nullptr && !loader_.layout().scenario.procedure)
      relaxed_search.emplace(loader_, *bounds_, StepLimit{effort_.budget / kPerRelaxedSearch});
    // An outage has a question for each workload but few scenarios, one for each zone, so the questions too
    // are shared among threads.
    tbb::parallel_for_each(all_evidence_, [&](Evidence& evidence) {
      if (relaxed_search && !evidence.is_settled() && is_simulated(evidence))
        evidence.proof = relaxed_search->prove(evidence.real_outcomes()).value_or(evidence.proof);
    });
    if (effort_.follows_runs) {
      take_samples(kMostSamples);
      take_aimed_samples();
      search_exactly();
      if (effort_.gives_odds) count_odds();
    }
    std::vector<Answer> answers;
    for (Evidence& evidence : all_evidence_) {
      if (effort_.lists_ends && !evidence.ends && relaxed_search && is_simulated(evidence))
        evidence.ends = relaxed_search->ends(evidence.question);
      answers.push_back(answer(evidence));
    }
    return answers;
  }

 private:
  // A run, with its outcome for each question.
  struct JudgedRun {
    std::shared_ptr<const Run> run;  // null unless some outcome is bad
    std::size_t length = 0;
    std::vector<Outcome> outcomes;
  };

  [[nodiscard]] bool is_simulated(const Evidence& evidence) const {
    return loader_.layout().participant_of(*evidence.question.group) != nullptr;
  }

  // Plays one run on a loader of the scenario. The result is empty if the run had to be dropped.
  [[nodiscard]] std::optional<JudgedRun> play(StateLoader& loader, const SamplePlan& plan,
                                              StepLimit& step_limit) const {
    try {
      Sample taken = sample(loader, plan, step_limit);
      JudgedRun judged;
      for (const Evidence& evidence : all_evidence_) {
        const bool is_proved = evidence.proof.holds == Holds::always;
        judged.outcomes.push_back(is_proved ? Outcome::not_applicable
                                            : evaluate(loader, taken.end, evidence.question));
      }
      judged.length = taken.run.size();
      if (absl::c_linear_search(judged.outcomes, Outcome::bad))
        judged.run = std::make_shared<const Run>(std::move(taken.run));
      return judged;
    } catch (const UnsimulatedVictims&) {
      if (!has_all_victims_) throw;
      return std::nullopt;
    }
  }

  void record(const std::optional<JudgedRun>& judged) {
    if (judged && (shortest_run_ == 0 || judged->length < shortest_run_)) shortest_run_ = judged->length;
    for (std::size_t index = 0; judged && index < all_evidence_.size(); ++index)
      all_evidence_[index].add(judged->outcomes[index], judged->run);
  }

  // The spread of a rollout that never completes is not reported, so that question gets a placeholder proof,
  // which stops further work on it.
  void drop_inapplicable_questions() {
    if (loader_.layout().scenario.disruption != Disruption::rollout || all_evidence_.size() < 2) return;
    if (all_evidence_[0].proof.holds == Holds::never)
      all_evidence_[1].proof = {Holds::always, "it never completes"};
  }

  // Samples runs while some question wants one, until there are `most` in all or their steps are spent.
  void take_samples(int most) {
    drop_inapplicable_questions();
    // The first sample is taken whatever it costs, since a `never` needs its trace.
    for (; samples_ < most && (samples_ == 0 || !for_samples_.is_spent()) &&
           absl::c_any_of(all_evidence_, std::mem_fn(&Evidence::wants_a_run));
         ++samples_) {
      record(play(loader_, samples_ == 0 ? SamplePlan{} : SamplePlan{RunStyle::varied, seed_of(samples_)},
                  for_samples_));
    }
  }

  // Chance alone seldom skews a rollout, so a few runs are aimed at that. Their number does not depend on the
  // budget, so that a workload gets the same finding alone as among many others.
  void aim_at_skew() {
    constexpr int kRuns = 6;
    constexpr int kMostReplicas = 64;
    const StateLayout& layout = loader_.layout();
    if (!layout.scenario.rolls(0) || layout.participants.front().has_identities() ||
        layout.participants.front().wanted() > kMostReplicas ||
        layout.participants.front().set().pod.spec.spread.empty())
      return;
    const auto lacks_skewed_run = [](const Evidence& evidence) {
      return evidence.question.property == Property::keeps_spread && evidence.wants_a_run() &&
             !evidence.counterexample;
    };
    StepLimit uncounted{kDefaultBudget};
    for (int run = 0; run < kRuns && !is_interrupted() && absl::c_any_of(all_evidence_, lacks_skewed_run);
         ++run)
      record(
          play(loader_, {.style = RunStyle::varied, .seed = seed_of(run), .crowds_zones = true}, uncounted));
  }

  [[nodiscard]] std::uint64_t seed_of(int run) const {
    return effort_.seed * kMostSamples + static_cast<std::uint64_t>(run);
  }

  // In each run, some of the workloads that lack a good run go first, and some that lack a bad one go last.
  // The fewer share an end of the queue, the better their chances, so each round takes fewer at a time.
  void take_aimed_samples() {
    const StateLayout& layout = loader_.layout();
    if (layout.participants.size() < 2 && !layout.scenario.procedure) return;
    StepLimit step_limit{effort_.budget / kForAimedSamples};
    int run = 0;
    for (const std::size_t at_a_time :
         {all_evidence_.size(), std::size_t{8}, std::size_t{2}, std::size_t{1}, std::size_t{1}}) {
      std::vector<const Evidence*> going_first;
      std::vector<const Evidence*> going_last;
      for (const Evidence& evidence : all_evidence_) {
        if (evidence.wants_a_run() && is_simulated(evidence))
          (evidence.counterexample ? going_first : going_last).push_back(&evidence);
      }
      while (!(going_first.empty() && going_last.empty()) && !step_limit.is_spent()) {
        SamplePlan plan{RunStyle::aimed, seed_of(run++),
                        std::vector(layout.participants.size(), Turn::middle)};
        for (const auto& [waiting, turn] :
             {std::pair(&going_last, Turn::last), std::pair(&going_first, Turn::first)}) {
          for (std::size_t taken = 0; taken < at_a_time && !waiting->empty(); ++taken, waiting->pop_back())
            plan.turns[layout.index_of_participant(*waiting->back()->question.group)] = turn;
        }
        record(play(loader_, plan, step_limit));
        for (auto* waiting : {&going_first, &going_last})
          std::erase_if(*waiting, [](const Evidence* evidence) { return !evidence->wants_a_run(); });
      }
    }
  }

  // Plays the typical runs, which all questions share. They are dealt to a fixed number of series, each with
  // a loader of its own, so that the result is the same on any number of cores.
  void count_odds() {
    if (absl::c_all_of(all_evidence_,
                       [](const Evidence& evidence) { return static_cast<bool>(evidence.proof); }))
      return;
    constexpr std::size_t kFewestSlotsToShare = 200;
    const StateLayout& layout = loader_.layout();
    const int count = layout.pods.size() < kFewestSlotsToShare ? 1 : 2;
    std::vector<std::vector<std::optional<JudgedRun>>> all_series(static_cast<std::size_t>(count));
    tbb::parallel_for(0, count, [&](int series) {
      std::optional<StateLoader> own_loader;
      StateLoader& loader = series == 0 ? loader_ : own_loader.emplace(layout.baseline, layout.scenario);
      StepLimit step_limit{effort_.budget * kBudgetsForOdds / count};
      for (int run = series; run < typical_runs_for(layout.baseline.node_count()) && !step_limit.is_spent();
           run += count)
        all_series[static_cast<std::size_t>(series)].push_back(
            play(loader, {RunStyle::typical, stable_mix(effort_.seed, static_cast<std::uint64_t>(run))},
                 step_limit));
    });
    for (const auto& series : all_series) {
      for (const std::optional<JudgedRun>& judged : series) {
        record(judged);
        for (std::size_t index = 0; judged && index < all_evidence_.size(); ++index) {
          all_evidence_[index].runs.total += judged->outcomes[index] != Outcome::not_applicable ? 1 : 0;
          all_evidence_[index].runs.held += judged->outcomes[index] == Outcome::good ? 1 : 0;
        }
      }
    }
  }

  // Estimates the least number of states that the exact search would visit. Each participant that has yet to
  // get its first pod, or that loses one to the disruption, about doubles them. A drain in turn moves only
  // some at a time, and an upgrade may take its nodes in any order. This is only a heuristic for skipping a
  // hopeless search, so it can cost an answer but cannot make one wrong.
  [[nodiscard]] double fewest_states() const {
    const StateLayout& layout = loader_.layout();
    const Disruption disruption = layout.scenario.disruption;
    double exponent = layout.scenario.procedure ? layout.scenario.nodes.size() : 0;
    for (const Participant& participant : layout.participants) {
      const bool is_hit = disruption != Disruption::none &&
                          participant.slots.count(layout.initial_state, [&](const Slot& slot) {
                            return slot.running() && layout.is_disrupted(slot.node, layout.initial_state);
                          }) > 0;
      if (participant.spec.group->pods.empty() && participant.wanted() > 0) {
        exponent += 1;
      } else if (is_hit) {
        exponent += disruption == Disruption::drain_in_turn ? 0.5 : 1;
      }
    }
    return std::exp2(exponent);
  }

  // Runs one exact search for all the questions that still need an answer, a shorter trace or a list of ends.
  void search_exactly() {
    std::vector<Evidence*> asked;
    std::vector<Outcomes> all_outcomes;
    for (Evidence& evidence : all_evidence_) {
      const bool shortens = effort_.shortens_traces && evidence.counterexample;
      const bool counts_survivors = effort_.gives_odds && evidence.question.property == Property::survives &&
                                    !evidence.ready_left && !evidence.counterexample;
      if (!evidence.wants_a_run() && !shortens && !counts_survivors && !effort_.lists_ends) continue;
      asked.push_back(&evidence);
      // Known bad runs are not passed in, so the search goes on until it has found one of its own, which is a
      // shortest one. A proved question needs no good run, and is marked as having one so that the search can
      // stop.
      all_outcomes.push_back({evidence.question, evidence.good || evidence.proof});
    }
    if (asked.empty() || fewest_states() > static_cast<double>(effort_.budget)) return;
    const bool only_shortens =
        !effort_.lists_ends && absl::c_none_of(all_evidence_, std::mem_fn(&Evidence::wants_a_run));
    // Comparing the nodes takes a look at each of them for each slot class, which can dwarf the search
    // itself.
    constexpr std::int64_t kLooksPerStep = 16;
    const auto looks = static_cast<std::int64_t>(loader_.layout().slot_classes.size() *
                                                 loader_.layout().baseline.node_count());
    const Symmetry symmetry(loader_,
                            {.measures_skew = loader_.layout().scenario.disruption == Disruption::rollout ||
                                              loader_.layout().scenario.procedure,
                             .preempts = bounds_ == nullptr,
                             .compares_nodes = looks <= kLooksPerStep * effort_.budget});
    ExactOracle oracle(loader_);
    SearchResult result;
    try {
      result =
          search(loader_, symmetry, oracle, {.lists_ends = effort_.lists_ends, .run_length = shortest_run_},
                 {effort_.budget / (only_shortens ? kForShortening : 1)}, all_outcomes);
    } catch (const UnsimulatedVictims&) {
      if (!has_all_victims_) throw;
    }
    for (std::size_t index = 0; index < asked.size(); ++index) {
      Evidence& evidence = *asked[index];
      Outcomes& found = all_outcomes[index];
      evidence.good = found.good;
      evidence.is_shortest = found.counterexample.has_value();
      if (found.counterexample)
        evidence.counterexample = std::make_shared<const Run>(std::move(*found.counterexample));
      if (!result.is_complete) continue;
      if (effort_.lists_ends) evidence.ends = std::move(found.ends);
      if (!evidence.ready_left) evidence.ready_left = found.fewest_survivors;
      // Every run was covered and the outcomes are not mixed, so the runs that were judged all end alike.
      if (!evidence.is_settled())
        evidence.proof = {found.bad ? Holds::never : Holds::always,
                          fmt::format("a search of every state ({})", result.states)};
    }
  }

  [[nodiscard]] Answer answer(const Evidence& evidence) const {
    Answer result{evidence.question,       Holds::unknown,       "",
                  evidence.counterexample, evidence.is_shortest, evidence.is_proved_statically};
    if (!evidence.proof) result.runs = evidence.runs;
    if (evidence.question.property == Property::survives)
      result.ready_left = evidence.counterexample ? 0 : evidence.ready_left;
    if (evidence.ends) result.ends.emplace(evidence.ends->begin(), evidence.ends->end());
    if (evidence.proof) {
      result.holds = evidence.proof.holds;
      result.basis = evidence.proof.basis;
    } else if (evidence.is_settled()) {
      result.holds = Holds::sometimes;
      result.basis = "one run ends well and another badly";
    } else {
      result.basis = evidence.counterexample
                         ? "no run that was tried ended well, but none of the proofs of that applies"
                     : evidence.good ? "no run that was tried ended badly, but " + evidence.proof.basis
                                     : "no run that was tried ended in a way that can be judged";
    }
    return result;
  }

  StateLoader& loader_;
  const Effort& effort_;
  const StaticBounds* bounds_;
  bool has_all_victims_;
  StepLimit for_samples_;
  int samples_ = 0;
  std::size_t shortest_run_ = 0;  // the fewest actions in any sample so far
  std::vector<Evidence> all_evidence_;
};

}  // namespace

Verification verify(const Baseline& baseline, const Scenario& scenario,
                    const std::vector<Question>& questions, const Effort& effort) {
  auto loader = std::make_unique<StateLoader>(baseline, scenario);
  StaticAnalysis analysis(*loader);
  std::vector<Evidence> evidence;
  evidence.reserve(questions.size());
  for (const Question& question : questions)
    evidence.push_back({question, prove_statically(analysis.bounds(), question),
                        certain_survivors(analysis.bounds(), question), effort.traces_every_never});
  if (!analysis.exposure().any()) {
    std::vector<Answer> answers =
        Verifier(*loader, &analysis.bounds(), true, std::move(evidence), effort).run();
    return {std::move(loader), std::move(answers)};
  }
  // Runs and searches are much quicker without the exposed workloads, so those take part only once a run
  // needs one.
  Verification verification{.with_victims = analysis.release_victims_loader()};
  for (const AddedVictims added : {AddedVictims::none, AddedVictims::all}) {
    loader.reset();
    loader =
        std::make_unique<StateLoader>(baseline, with_victims(baseline, scenario, analysis.exposure(), added));
    try {
      verification.answers = Verifier(*loader, nullptr, added == AddedVictims::all, evidence, effort).run();
      break;
    } catch (const UnsimulatedVictims&) {
      continue;
    }
  }
  verification.loader = std::move(loader);
  return verification;
}

}  // namespace kubestow::simulate
