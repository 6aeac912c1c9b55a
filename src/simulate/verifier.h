#pragma once

#include <memory>
#include <vector>

#include "simulate/effort.h"
#include "simulate/sampler.h"
#include "simulate/static_proofs.h"

namespace kubestow::simulate {

// How a verdict is reached.
//
// A run is one way in which a Scenario can unfold: a sequence of Actions, from the initial state to an end
// state in which nothing more can happen. Missing replicas are placed first, and then the disruption begins.
// Runs differ in the order in which controllers, kubelets and the scheduler do their work, and in how ties
// are broken. A Question names a workload and a property, by which evaluate() judges each end state good or
// bad. The spread of a rollout that has not completed is neither, and does not count against `always`.
// - `always`: no run ends badly.
// - `never`: no run ends well.
// - `sometimes`: one run ends well and another badly.
// - `unknown`: none of the three was established.
//
// verify() tries these methods in order, from the cheapest, until the question is settled.
// 1. Static proofs (static_proofs.h) reason from bounds that hold in every run (static_bounds.h) and on
//    the victims of preemption (static_analysis.h), and follow no run. They can conclude `always` or `never`.
// 2. A few samples (sampler.h). Each is a real run, so a good one and a bad one establish `sometimes`. No
//    number of samples establishes `always` or `never`.
// 3. Relaxed searches (relaxed_search.h) visit every state of a smaller model, whose runs include all the
//    real ones. They can conclude `always` or `never`, but not `sometimes`, because a run that they find may
//    not be real. They are skipped if any pod might preempt, and in an upgrade.
// 4. More samples, some of them aimed at the outcome that a question still lacks.
// 5. The exact search (search.h) visits the states of the full model, merging those that are interchangeable
//    (symmetry.h). It can conclude `sometimes` as soon as both outcomes are known, and `always` or `never`
//    only once it has visited every state.
// 6. Typical runs give odds to whatever is still `sometimes` or `unknown`.
//
// An `always` therefore rests on a static proof, or on a search that ran to completion and met no bad end. A
// method whose premises fail, or whose share of Effort::budget runs out, concludes nothing. For a `never` or
// a `sometimes`, the samples and the exact search also supply the bad run that becomes the trace.
//
// An Answer is true of the model, which assumes that new pods become ready and that nothing outside the
// scenario changes meanwhile. The caller then asks modelling_gap() (modelling_gaps.h) whether the answer
// depends on something that the model lacks, such as another scheduler or a volume that is not in the input.
// If so, the verdict becomes `unknown`, whatever was proved, and the gap is given as its basis.

// What verify() concluded about one question, before modelling gaps are considered.
struct Answer {
  Question question;
  Holds holds = Holds::unknown;
  std::string basis;                          // the reason, in words for the user
  std::shared_ptr<const Run> counterexample;  // a real run that ends badly; null if none was found
  bool is_shortest = false;                   // whether no bad run has fewer actions
  bool is_proved_statically = false;
  Odds runs;
  std::optional<int> ready_left;  // as in Verdict
  // The workload's pod counts in every end state, if Effort::lists_ends is set and a search covered them all.
  // A list from a relaxed search may also have ends that cannot happen.
  std::optional<std::vector<PodCounts>> ends;
};

// The answers for one scenario, with the loader whose slots their counterexamples refer to. The loader's
// layout may have more participants than the scenario that was given, if a run preempted other workloads.
struct Verification {
  std::unique_ptr<StateLoader> loader;
  std::vector<Answer> answers;  // one for each question
  // A loader in which every workload that may be preempted takes part. Null if nothing may be.
  std::unique_ptr<StateLoader> with_victims;
};

// Answers the questions about one scenario, by the methods above. For a rollout, the first question must be
// Property::completes, and a second one may only be Property::keeps_spread. If the first answer is `never`,
// the second is a placeholder that the caller should drop.
Verification verify(const Baseline& baseline, const Scenario& scenario,
                    const std::vector<Question>& questions, const Effort& effort);

}  // namespace kubestow::simulate
