#pragma once

#include <mutex>
#include <optional>

#include "simulate/search.h"
#include "simulate/static_proofs.h"

namespace kubestow::simulate {

// Proves `always` or `never` by searching a smaller model than the scenario's own.
//
// The claim is that for each real run, the smaller model has a run with the same outcome for the question. A
// complete search that meets no bad end therefore proves `always`, and one that meets no good end proves
// `never`. The smaller model also has runs that cannot happen, so finding both outcomes proves nothing, and
// its runs are never used as traces.
//
// The model is made smaller in these ways, none of which loses an outcome:
// - Only the dependency cone is simulated: the question's workload, and the participants that can affect it,
//   directly or through each other, by a placement rule, a conflict such as a host port, a volume, a
//   disruption budget or a quota. The other moving pods can affect the cone only by using resources, so they
//   become HiddenLoad, which may be on any node.
// - A pod may go to every node that it could get under some placement of the hidden load, and may stay
//   pending if that load could fill all its feasible nodes (relaxed_oracle.h). Scores are ignored at first,
//   and bounded in later attempts.
// - The old pods of a Deployment that rolls become hidden load too, if nothing in the cone depends on them
//   except for room.
// - Deleted pods vanish at once, if a terminating pod could only delay other pods or keep them off nodes.
//
// The premises are that no run preempts, which the caller must establish with
// StaticAnalysis, and that filters and scores read only what they declare
// (schedule/reads.h). A search gives up wherever the autoscaler might add a node.
class RelaxedSearch {
 public:
  // `full_loader` is the loader of the whole scenario, and `bounds` must have been made from it.
  RelaxedSearch(StateLoader& full_loader, const StaticBounds& bounds, StepLimit step_limit)
      : full_loader_(full_loader), bounds_(bounds), step_limit_(step_limit) {}

  // Tries a series of relaxations, from the coarsest, and returns an empty result if none gives a proof.
  // `known` has the question, whose workload must be a participant, and the outcomes of real runs so far,
  // which let a hopeless search stop early. Loads another state into `full_loader`. Several threads may call
  // this at once.
  std::optional<Proof> prove(const Outcomes& known);
  // The workload's pod counts in every end state of a relaxed search that ignores scores. They include all
  // the real ends, and perhaps others. The result is empty if the search was not completed.
  std::optional<std::set<PodCounts>> ends(const Question& question);

 private:
  struct Attempt;
  struct DependencyCone;

  void extend(DependencyCone& cone, std::size_t slot_class, const Question& question, bool scores);
  DependencyCone cone_of(const Question& question, bool scores);
  [[nodiscard]] bool share_state(std::size_t slot_class, std::size_t other_slot_class) const;
  [[nodiscard]] std::vector<PodPtr> excluded_pods(const DependencyCone& cone) const;
  std::optional<SearchResult> attempt(const DependencyCone& cone, const Attempt& how, Outcomes& outcomes);

  StateLoader& full_loader_;
  std::mutex full_mutex_;  // guards the cluster and the scheduler of `full_loader_`
  const StaticBounds& bounds_;
  StepLimit step_limit_;  // for each attempt
};

}  // namespace kubestow::simulate
