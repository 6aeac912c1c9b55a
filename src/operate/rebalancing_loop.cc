#include "operate/rebalancing_loop.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <set>

#include "advise/rebalance/rebalance.h"
#include "control/predicted_move.h"
#include "model/phrases.h"
#include "operate/log.h"
#include "operate/server_answers.h"
#include "operate/spared_workloads.h"
#include "workload/prepare.h"

namespace kubestow::operate {
namespace {

constexpr Metric kMoves = {"rebalance_moves_total", "Evictions for the sake of spread, by result"};
constexpr Metric kRebalanceStopped = {"rebalance_stopped",
                                      "1 after a replacement has not landed as predicted"};
constexpr Metric kRebalanceBackoff = {"rebalance_backed_off",
                                      "1 for a workload that is left alone after a failed move"};

control::PredictedMove prediction_of(const advise::Relocation& move, const simulate::Baseline& baseline) {
  const simulate::ReplicaGroup& group = *baseline.replica_group_of(*move.pod);
  control::PredictedMove prediction{
      control::evicted_pod(*move.pod, group.pods, group.set.min_ready_seconds, unix_now())};
  move.destinations.for_each([&](NodeId node) {
    prediction.nodes.push_back(baseline.node(node).name);
    prediction.zones.insert(baseline.node(node).zone());
  });
  if (prediction.zones.contains(move.from->zone())) prediction.zones.clear();
  return prediction;
}

// Returns the workloads with a pod that is pending, terminating or not yet available. Leaving them alone
// keeps each workload to one move at a time, whichever replica began the previous move.
absl::flat_hash_set<std::string> unsettled_workloads(const Snapshot& snapshot, std::int64_t now) {
  const workload::NextPods controllers(snapshot);
  absl::flat_hash_set<std::string> unsettled;
  for (const auto& pod : snapshot.pods) {
    const PodSet* set = controllers.maker_of(*pod).set;
    const bool is_new = set != nullptr && set->min_ready_seconds > 0 &&
                        now <= pod->status.ready_since.value_or(0) + set->min_ready_seconds;
    if (pod->terminating || !pod->status.ready || pod->node_name.empty() || !pod->owner || is_new)
      unsettled.insert(pod->workload_name());
  }
  return unsettled;
}

// The control loop of `--rebalance`. Its state is in the mode's ConfigMap: "move" is the open PredictedMove,
// "lastEviction" enforces the interval, and "stopped" says why a wrong prediction has halted rebalancing.
class RebalancingLoop {
 public:
  explicit RebalancingLoop(LeaderTerm& term)
      : term_(term), spared_(term, kRebalanceBackoff), answers_(term) {}

  void run() {
    for (Duration pause{}; term_.pause(pause);) {
      pause = std::chrono::seconds(1);
      if (term_.time_allowed() == Duration::zero()) continue;
      const Json state = term_.saved_state();
      spared_.read(state);
      const std::set<std::string> spared = spared_.current();
      term_.metrics.set(kRebalanceStopped, state.contains("stopped") ? 1 : 0);
      std::int64_t last_eviction = 0;
      if (!absl::SimpleAtoi(state.value("lastEviction", "0"), &last_eviction)) last_eviction = 0;
      if (state.contains("stopped")) {
        if (!std::exchange(is_stopped_, true)) say_stopped(state["stopped"]);
        pause = term_.settings.rebalance_interval;
      } else if (const auto move = control::PredictedMove::parse(state.value("move", ""))) {
        follow(*move);
      } else if (unix_now() - term_.settings.rebalance_interval.count() >= last_eviction &&
                 !begin_move(spared)) {
        pause = term_.settings.rebalance_interval;
      }
    }
  }

 private:
  [[nodiscard]] Snapshot observe() const {
    manifest::Loader loader = term_.cache.loader();
    term_.cache.load_into(loader);
    return workload::prepare_as_observed(term_.cache.with_pods(loader));
  }

  // Plans one move and evicts its pod. Returns false if the loop should wait a whole interval, because there
  // is no move or this is a dry run.
  bool begin_move(const std::set<std::string>& spared) {
    is_stopped_ = false;
    answers_.forget_old();
    const Snapshot snapshot = observe();
    // A drain moves pods too, and neither loop could count on where the other's replacements land.
    if (absl::c_any_of(snapshot.nodes, [](const auto& node) { return node->has_taint(kDeletionTaintKey); }))
      return false;
    std::erase_if(resting_, [](const auto& entry) { return entry.second <= Clock::now(); });
    const absl::flat_hash_set<std::string> unsettled = unsettled_workloads(snapshot, unix_now());
    const simulate::Baseline baseline(snapshot);
    const auto may_move = [&](const simulate::ReplicaGroup& group) {
      return !unsettled.contains(group.workload) && !resting_.contains(group.workload) &&
             !spared.contains(group.workload);
    };
    const advise::Rebalancing plan = advise::rebalance(baseline, may_move, 1);
    if (plan.moves.empty()) return false;

    const advise::Relocation& move = plan.moves.front();
    if (answers_.refresh(std::span(&move.pod, 1))) return true;
    const control::PredictedMove prediction = prediction_of(move, baseline);
    term_.save_state({{"move", prediction.text()}, {"lastEviction", std::to_string(prediction.time)}});
    const kube::ApiReply reply = evict(term_, *move.pod);
    // The pod has probably not moved, so the next plan would pick it again. Skipping its workload for a while
    // gives the others their turn.
    if (!reply.ok() || term_.settings.dry_run)
      resting_[move.pod->workload_name()] = Clock::now() + 10 * term_.settings.rebalance_interval;
    if (!reply.ok()) {
      log_warning("an eviction failed", {{"pod", move.pod->full_name()}, {"cause", reply.error_message()}});
      if (!reply.is_in_doubt()) end_move("refused");
      return true;
    }
    term_.log_action("evict",
                     {{"pod", move.pod->full_name()}, {"from", move.from->name}, {"to", move.to->name}});
    term_.record({reference_to(*move.pod), "Rebalancing",
                  fmt::format("Evicted from {} to spread {}; its replacement is to land on {}",
                              move.from->name, move.pod->workload_name(), some_of(prediction.nodes))});
    return !term_.settings.dry_run;
  }

  // Ends the move, stops rebalancing, or does nothing while the outcome is still open.
  void follow(const control::PredictedMove& move) {
    using Result = control::MoveOutcome::Result;
    const auto zone_of = [&](const std::string& name) {
      const ObservedPtr node = term_.cache.find("Node", name);
      return node ? Node{.labels = node->labels}.zone() : "";
    };
    const auto [result, cause] = control::judge_move(move, term_.cache.pods(move.ns), zone_of,
                                                     term_.settings.replacement_timeout.count(), unix_now());
    if (result == Result::open) return;
    if (!cause.empty()) spared_.note_failure(move, cause);
    // A workload that was scaled down or rolled out meanwhile needs no replacement.
    if (result == Result::mispredicted || (result == Result::not_replaced && lacks_replicas(move.workload))) {
      term_.save_state({{"stopped", cause}});
      term_.record({reference_to(move), "RebalanceStopped", cause + ". To go on: " + way_to_resume(), true});
    }
    static constexpr std::array kResults = {"",          "landed",      "refused", "not-replaced",
                                            "not-ready", "mispredicted"};
    end_move(kResults.at(static_cast<std::size_t>(result)));
  }

  [[nodiscard]] bool lacks_replicas(const std::string& name) const {
    return absl::c_any_of(observe().workloads, [&](const Workload& workload) {
      return workload.full_name() == name &&
             absl::c_any_of(workload.sets, [](const PodSet& set) { return set.missing > 0; });
    });
  }

  void end_move(const char* result) {
    term_.save_state({{"move", nullptr}});
    term_.metrics.count(kMoves, {{"result", result}});
  }

  void say_stopped(const Json& reason) const {
    log_warning("rebalancing has stopped", {{"cause", reason}, {"toResume", way_to_resume()}});
  }

  [[nodiscard]] std::string way_to_resume() const {
    return fmt::format("kubectl delete configmap -n {} {}", term_.settings.ns, term_.state_name());
  }

  LeaderTerm& term_;
  SparedWorkloads spared_;
  ServerAnswers answers_;
  std::map<std::string, Clock::time_point> resting_;  // workloads that are skipped, and until when
  bool is_stopped_ = false;                           // whether the stop has been logged
};

}  // namespace

void rebalance_pods(LeaderTerm& term) { RebalancingLoop(term).run(); }

}  // namespace kubestow::operate
