#include "simulate/shared_start.h"

#include <absl/algorithm/container.h>

#include "simulate/forecaster.h"
#include "simulate/sampler.h"
#include "workload/quotas.h"

namespace kubestow::simulate {
namespace {

// Returns the loaded state, which must be `state`, as a snapshot.
Snapshot snapshot_of(const StateLoader& loader, const State& state) {
  const StateLayout& layout = loader.layout();
  const schedule::Cluster& cluster = loader.cluster();
  Snapshot snapshot = layout.baseline.snapshot();
  // A pod whose node is not in the input is in no cluster.
  std::erase_if(snapshot.pods, [&](const auto& pod) {
    return pod->node_name.empty() || layout.baseline.find_node(pod->node_name);
  });
  cluster.nodes().present().for_each([&](NodeId id) {
    const Node& node = cluster.nodes()[id];
    if (index_of(id) >= layout.baseline.node_count()) snapshot.nodes.push_back(std::make_shared<Node>(node));
    for (const PodId resident : cluster.pods_on(id)) {
      Pod& pod = *snapshot.pods.emplace_back(std::make_shared<Pod>(cluster.pod(resident)));
      if (!pod.node_name.empty()) continue;
      pod.node_name = node.name;
      pod.status = {};
      pod.synthetic = false;
    }
  });
  for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
    if (state.slots[slot].phase == Phase::pending)
      snapshot.pods.push_back(std::make_shared<Pod>(*layout.pods[slot]));
  }
  absl::c_sort(snapshot.nodes, [](const auto& a, const auto& b) { return a->name < b->name; });
  workload::measure_quotas(snapshot);
  return snapshot;
}

std::optional<Snapshot> with_missing_replicas_placed(const Baseline& baseline,
                                                     const ForecastOptions& options) {
  Scenario scenario{.autoscale = options.autoscale};
  for (const ReplicaGroup& group : baseline.replica_groups())
    scenario.participants.push_back({&group, group.set.wanted(), true});
  if (absl::c_all_of(scenario.participants, std::mem_fn(&ParticipantSpec::is_steady))) return std::nullopt;
  StateLoader loader(baseline, std::move(scenario));
  StepLimit uncounted;
  try {
    return snapshot_of(loader, sample(loader, {RunStyle::typical, options.effort.seed}, uncounted).end);
  } catch (const UnsimulatedVictims&) {
    return std::nullopt;
  }
}

Forecast rollouts(const Baseline& baseline, ForecastOptions options, Forecaster::Others others,
                  double done_before) {
  if (options.on_progress)
    options.on_progress = [report = options.on_progress, done_before](double done) {
      report(done_before + done / 2);
    };
  Forecaster forecaster(baseline, options);
  forecaster.add_rollouts(others);
  return std::move(forecaster).run();
}

// Turns a verdict about the shared start into one about the input. `proved` may be null.
void generalise(Verdict& verdict, const Verdict* proved) {
  if (!verdict.trace.empty())
    verdict.trace.front().text =
        "once the missing replicas have been scheduled, " + verdict.trace.front().text;
  verdict.trace_is_shortest = false;
  if (proved != nullptr && proved->holds == Holds::always) {
    verdict = *proved;
  } else if (proved != nullptr && (proved->holds == Holds::never || proved->is_beyond_the_model)) {
    verdict.holds = proved->holds;
    verdict.basis = proved->basis;
    verdict.is_beyond_the_model = proved->is_beyond_the_model;
  } else if (verdict.holds == Holds::always || verdict.holds == Holds::never) {
    verdict.basis = std::string(verdict.holds == Holds::always ? "it holds" : "it fails") +
                    " after one way of scheduling the many missing replicas; name the workload to try more";
    verdict.holds = Holds::unknown;
  }
}

}  // namespace

std::optional<Forecast> forecast_rollouts_from_shared_start(const Baseline& baseline,
                                                            const ForecastOptions& options) {
  if (options.replicas) return std::nullopt;
  const std::optional<Snapshot> start = with_missing_replicas_placed(baseline, options);
  if (!start) return std::nullopt;
  ForecastOptions for_proofs = options;
  for_proofs.effort.follows_runs = false;
  // Whether a rollout that is under way completes decides what else is said of its workload.
  for_proofs.is_asked = [&](const ReplicaGroup& group) {
    return (options.wants_all_proofs || group.set.outdated) && (!options.is_asked || options.is_asked(group));
  };
  Forecast forecast = rollouts(baseline, for_proofs, Forecaster::Others::take_part, 0);
  const std::vector<Verdict> proofs = std::exchange(forecast.verdicts, {});
  absl::flat_hash_map<std::tuple<std::string_view, int, Property>, const Verdict*> proved;
  for (const Verdict& verdict : proofs)
    proved[{verdict.workload, verdict.replicas, verdict.property}] = &verdict;

  ForecastOptions for_runs = options;
  for_runs.effort.gives_odds = false;
  for_runs.effort.shortens_traces = false;
  // A search of every state from the shared start would prove nothing about the input.
  constexpr std::int64_t kForRuns = 8;
  for_runs.effort.budget = std::max<std::int64_t>(1, options.effort.budget / kForRuns);
  const Baseline started(*start, baseline.catalog_options());
  forecast.verdicts = rollouts(started, for_runs, Forecaster::Others::wait, 0.5).verdicts;
  for (Verdict& verdict : forecast.verdicts) {
    const auto proof = proved.find({verdict.workload, verdict.replicas, verdict.property});
    generalise(verdict, proof != proved.end() ? proof->second : nullptr);
    if (proof != proved.end()) proved.erase(proof);
  }
  // A rollout that never completes from the shared start has no verdict on its spread there.
  for (const Verdict& proof : proofs) {
    if (!proved.contains({proof.workload, proof.replicas, proof.property})) continue;
    const auto of_same_workload = absl::c_find_if(forecast.verdicts, [&](const Verdict& each) {
      return each.workload == proof.workload && each.replicas == proof.replicas;
    });
    forecast.verdicts.insert(of_same_workload + (of_same_workload != forecast.verdicts.end() ? 1 : 0), proof);
  }
  return forecast;
}

}  // namespace kubestow::simulate
