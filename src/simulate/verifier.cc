#include "simulate/verifier.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include "simulate/relaxed_search.h"

namespace kubestow::simulate {
namespace {

constexpr int kFirstSamples = 3;
constexpr int kMostSamples = 64;
// Divisors of Effort::budget: for each relaxed search, for all samples together, and for an exact search that
// only shortens traces.
constexpr int kPerRelaxedSearch = 4;
constexpr int kForSamples = 32;
constexpr int kForShortening = 8;

// Applies the methods that verifier.h lists to the questions of one scenario, with a fixed set of
// participants. The static proofs run in the constructor, while the state of `bounds_` is still loaded.
class Verifier {
 public:
  Verifier(StateLoader& loader, const std::vector<Question>& questions, const Effort& effort)
      : loader_(loader),
        effort_(effort),
        bounds_(loader),
        max_preemptor_priority_(bounds_.max_preemptor_priority()),
        for_samples_{effort.budget / kForSamples} {
    for (const Question& question : questions)
      all_evidence_.push_back(
          {{question}, prove_statically(loader, bounds_, max_preemptor_priority_, question)});
  }

  std::vector<Answer> run() {
    take_samples(kFirstSamples);
    RelaxedSearch relaxed_search(loader_, bounds_, {effort_.budget / kPerRelaxedSearch});
    // An outage has a question for each workload but few scenarios, one for each zone, so the questions too
    // are shared among threads.
    tbb::parallel_for_each(all_evidence_, [&](Evidence& evidence) {
      if (!evidence.is_settled() && may_relax(evidence))
        evidence.proof = relaxed_search.prove(evidence.real_outcomes());
    });
    take_samples(kMostSamples);
    search_exactly();
    std::vector<Answer> answers;
    for (Evidence& evidence : all_evidence_) {
      if (effort_.lists_ends && !evidence.ends && may_relax(evidence))
        evidence.ends = relaxed_search.ends(evidence.question);
      answers.push_back(answer(evidence));
    }
    return answers;
  }

 private:
  // The evidence on one question.
  struct Evidence {
    Question question;
    std::optional<Proof> proof;
    int good_samples = 0;
    int bad_samples = 0;
    bool good = false;  // whether a real run is known to end well
    std::shared_ptr<const Run> counterexample;
    bool is_shortest = false;
    std::optional<std::set<PodCounts>> ends;

    [[nodiscard]] bool is_settled() const { return proof || (good && counterexample); }
    // Whether another real run could help: the question is open, or a `never` still lacks its trace.
    [[nodiscard]] bool wants_a_run() const {
      return !is_settled() || (proof && proof->holds != Holds::always && !counterexample);
    }
    [[nodiscard]] Outcomes real_outcomes() const { return {question, good, counterexample != nullptr}; }
  };

  // Whether the premises of RelaxedSearch hold: no run preempts, and the workload is simulated.
  [[nodiscard]] bool may_relax(const Evidence& evidence) const {
    return !max_preemptor_priority_ && loader_.layout().participant_of(*evidence.question.group) != nullptr;
  }

  // The spread of a rollout that never completes is not reported, so that question gets a placeholder proof,
  // which stops further work on it.
  void drop_inapplicable_questions() {
    if (loader_.layout().scenario.disruption != Disruption::rollout || all_evidence_.size() < 2) return;
    if (all_evidence_[0].proof && all_evidence_[0].proof->holds == Holds::never)
      all_evidence_[1].proof = {Holds::always, "it never completes"};
  }

  // Samples runs while some question wants one, until there are `most` in all or their steps are spent. Each
  // question keeps its shortest bad run.
  void take_samples(int most) {
    drop_inapplicable_questions();
    // The first sample is taken whatever it costs, since a `never` needs its trace.
    for (; samples_ < most && (samples_ == 0 || !for_samples_.is_spent()) &&
           absl::c_any_of(all_evidence_, std::mem_fn(&Evidence::wants_a_run));
         ++samples_) {
      Sample taken = sample(
          loader_, samples_ == 0 ? 0 : effort_.seed * kMostSamples + static_cast<std::uint64_t>(samples_),
          for_samples_);
      const auto run = std::make_shared<const Run>(std::move(taken.run));
      for (Evidence& evidence : all_evidence_) {
        if (evidence.proof && evidence.proof->holds == Holds::always) continue;
        const Outcome outcome = evaluate(loader_, taken.end, evidence.question);
        evidence.good_samples += outcome == Outcome::good ? 1 : 0;
        evidence.good = evidence.good || outcome == Outcome::good;
        if (outcome != Outcome::bad) continue;
        ++evidence.bad_samples;
        if (!evidence.counterexample || run->size() < evidence.counterexample->size())
          evidence.counterexample = run;
      }
    }
  }

  // Estimates the least number of states that the exact search would visit: each participant that has yet to
  // get its first pod at least doubles them. This is only a heuristic for skipping a hopeless search, so it
  // can cost an answer but cannot make one wrong.
  [[nodiscard]] double fewest_states() const {
    const StateLayout& layout = loader_.layout();
    double states = 1;
    for (std::size_t participant = 0; participant < layout.participants.size(); ++participant) {
      if (layout.participants[participant].spec.group->pods.empty())
        states *= 1 + std::min(bounds_.moving_pods(participant), 1);
    }
    return states;
  }

  // Runs one exact search for all the questions that still need an answer, a shorter trace or a list of ends.
  void search_exactly() {
    std::vector<Evidence*> asked;
    std::vector<Outcomes> all_outcomes;
    for (Evidence& evidence : all_evidence_) {
      const bool shortens = effort_.shortens_traces && evidence.counterexample;
      if (!evidence.wants_a_run() && !shortens && !effort_.lists_ends) continue;
      asked.push_back(&evidence);
      // Known bad runs are not passed in, so the search goes on until it has found one of its own, which is a
      // shortest one. A proved question needs no good run, and is marked as having one so that the search can
      // stop.
      all_outcomes.push_back({evidence.question, evidence.good || evidence.proof.has_value()});
    }
    if (asked.empty() || fewest_states() > static_cast<double>(effort_.budget)) return;
    const bool only_shortens =
        !effort_.lists_ends && absl::c_none_of(all_evidence_, std::mem_fn(&Evidence::wants_a_run));
    const Symmetry symmetry(loader_,
                            {.measures_skew = loader_.layout().scenario.disruption == Disruption::rollout,
                             .preempts = max_preemptor_priority_.has_value()});
    ExactOracle oracle(loader_);
    const SearchResult result = search(loader_, symmetry, oracle, {.lists_ends = effort_.lists_ends},
                                       {effort_.budget / (only_shortens ? kForShortening : 1)}, all_outcomes);
    for (std::size_t index = 0; index < asked.size(); ++index) {
      Evidence& evidence = *asked[index];
      Outcomes& found = all_outcomes[index];
      evidence.good = found.good;
      evidence.is_shortest = found.counterexample.has_value();
      if (found.counterexample)
        evidence.counterexample = std::make_shared<const Run>(std::move(*found.counterexample));
      if (!result.is_complete) continue;
      if (effort_.lists_ends) evidence.ends = std::move(found.ends);
      // Every run was covered and the outcomes are not mixed, so the runs that were judged all end alike.
      if (!evidence.is_settled())
        evidence.proof = {found.bad ? Holds::never : Holds::always,
                          fmt::format("a search of every state ({})", result.states)};
    }
  }

  [[nodiscard]] Answer answer(const Evidence& evidence) const {
    Answer result{evidence.question, Holds::unknown, "", evidence.counterexample, evidence.is_shortest};
    if (evidence.ends) result.ends.emplace(evidence.ends->begin(), evidence.ends->end());
    if (evidence.proof) {
      result.holds = evidence.proof->holds;
      result.basis = evidence.proof->basis;
    } else if (evidence.is_settled()) {
      result.holds = Holds::sometimes;
      result.basis = "one run ends well and another badly";
    } else {
      result.basis = fmt::format(
          "no search within --budget covered every run; of {} sampled, {} ended well and {} badly", samples_,
          evidence.good_samples, evidence.bad_samples);
    }
    return result;
  }

  StateLoader& loader_;
  const Effort& effort_;
  StaticBounds bounds_;
  std::optional<std::int32_t> max_preemptor_priority_;
  StepLimit for_samples_;
  int samples_ = 0;
  std::vector<Evidence> all_evidence_;
};

}  // namespace

Verification verify(const Baseline& baseline, Scenario scenario, const std::vector<Question>& questions,
                    const Effort& effort) {
  // Preemption victims are not known in advance. When a run would preempt a workload that is not simulated,
  // that workload becomes a participant and the verification starts again, so each round adds at least one.
  constexpr int kMostRounds = 8;
  for (int round = 1;; ++round) {
    auto loader = std::make_unique<StateLoader>(baseline, scenario);
    try {
      std::vector<Answer> answers = Verifier(*loader, questions, effort).run();
      return {std::move(loader), std::move(answers)};
    } catch (const UnsimulatedVictims& victims) {
      // The rounds are used up, or a victim is a static pod, which cannot be simulated. Only the static
      // proofs remain, as they follow no run.
      if (round == kMostRounds || absl::c_linear_search(victims.replica_groups, nullptr)) {
        StaticBounds bounds(*loader);
        const std::optional<std::int32_t> max_preemptor_priority = bounds.max_preemptor_priority();
        Verification verification;
        for (const Question& question : questions) {
          Proof proof =
              prove_statically(*loader, bounds, max_preemptor_priority, question)
                  .value_or(Proof{Holds::unknown, "its runs preempt more pods than can be followed"});
          verification.answers.push_back({question, proof.holds, std::move(proof.basis)});
        }
        verification.loader = std::move(loader);
        return verification;
      }
      // For the last round, every workload is simulated, which cuts short a long chain of victims.
      std::vector<const ReplicaGroup*> replica_groups = victims.replica_groups;
      if (round == kMostRounds - 1) {
        for (const ReplicaGroup& group : baseline.replica_groups()) replica_groups.push_back(&group);
      }
      for (const ReplicaGroup* group : replica_groups) {
        if (absl::c_none_of(scenario.participants,
                            [&](const ParticipantSpec& spec) { return spec.group == group; }))
          scenario.participants.push_back({group, group->set.wanted(), true});
      }
    }
  }
}

}  // namespace kubestow::simulate
