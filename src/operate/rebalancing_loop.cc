#include "operate/rebalancing_loop.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <set>

#include "advise/rebalance/rebalance.h"
#include "model/phrases.h"
#include "operate/log.h"
#include "workload/prepare.h"

namespace kubestow::operate {
namespace {

constexpr Metric kMoves = {"rebalance_moves_total", "Evictions for the sake of spread, by result"};
constexpr Metric kRebalanceStopped = {"rebalance_stopped",
                                      "1 after a replacement has not landed as predicted"};

// An eviction, and where its replacement pod is expected. The prediction is saved in the mode's ConfigMap
// before the pod is evicted, so that the next leader can check it too.
struct Prediction {
  std::string ns;
  std::string pod;
  std::string uid;
  std::string owner;               // Kind/name
  std::set<std::string> siblings;  // the UIDs of the owner's pods before the eviction
  std::vector<std::string> nodes;  // the nodes that the scheduler may pick
  std::set<std::string> zones;     // for a move between zones: any node in these zones is also accepted
  std::int64_t time = 0;           // of the eviction, in Unix seconds

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Prediction, ns, pod, uid, owner, siblings, nodes, zones, time)
};

std::string owner_of(const Pod& pod) { return pod.owner.kind + "/" + pod.owner.name; }

Prediction prediction_of(const advise::Relocation& move, const simulate::Baseline& baseline) {
  const Pod& pod = *move.pod;
  Prediction prediction{pod.ns, pod.name, pod.uid, owner_of(pod), {}, {}, {}, unix_now()};
  for (const PodPtr& sibling : baseline.replica_group_of(pod)->pods) prediction.siblings.insert(sibling->uid);
  move.destinations.for_each([&](NodeId node) {
    prediction.nodes.push_back(baseline.node(node).name);
    prediction.zones.insert(baseline.node(node).zone());
  });
  if (prediction.zones.contains(move.from->zone())) prediction.zones.clear();
  return prediction;
}

// The control loop of `--rebalance`. Its state is in the mode's ConfigMap: "move" is the open Prediction,
// "lastEviction" enforces the interval, and "stopped" says why a wrong prediction has halted rebalancing.
class RebalancingLoop {
 public:
  explicit RebalancingLoop(LeaderTerm& term) : term_(term) {}

  void run() {
    for (Duration pause{}; term_.pause(pause);) {
      pause = std::chrono::seconds(1);
      if (term_.time_allowed() == Duration::zero()) continue;
      const Json state = term_.saved_state();
      term_.metrics.set(kRebalanceStopped, state.contains("stopped") ? 1 : 0);
      const std::int64_t interval = term_.settings.rebalance_interval.count();
      if (state.contains("stopped")) {
        if (!std::exchange(is_stopped_, true)) say_stopped(state["stopped"]);
        pause = term_.settings.rebalance_interval;
      } else if (state.contains("move")) {
        follow(nlohmann::json::parse(state.value("move", "")).get<Prediction>());
      } else if (unix_now() >= std::stoll(state.value("lastEviction", "0")) + interval && !begin_move()) {
        pause = term_.settings.rebalance_interval;
      }
    }
  }

 private:
  // Plans one move and evicts its pod. Returns false if the loop should wait a whole interval, because there
  // is no move or this is a dry run.
  bool begin_move() {
    is_stopped_ = false;
    manifest::Loader loader = term_.cache.loader();
    term_.cache.load_into(loader);
    const Snapshot snapshot = workload::prepare_as_observed(term_.cache.with_pods(loader));
    std::erase_if(resting_, [](const auto& entry) { return entry.second <= Clock::now(); });
    // A workload with a pod that is pending, unready or terminating is left alone. This keeps each workload
    // to one move at a time, whichever replica began the previous move.
    absl::flat_hash_set<std::string> unsettled;
    for (const auto& pod : snapshot.pods) {
      if (pod->terminating || !pod->status.ready || pod->node_name.empty() || !pod->owner)
        unsettled.insert(pod->workload_name());
    }
    const simulate::Baseline baseline(snapshot);
    const auto may_move = [&](const simulate::ReplicaGroup& group) {
      return !unsettled.contains(group.workload) && !resting_.contains(group.workload);
    };
    const advise::Rebalancing plan = advise::rebalance(baseline, may_move, 1);
    if (plan.moves.empty()) return false;

    const advise::Relocation& move = plan.moves.front();
    const Prediction prediction = prediction_of(move, baseline);
    term_.save_state(
        {{"move", nlohmann::json(prediction).dump()}, {"lastEviction", std::to_string(prediction.time)}});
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

  // Compares the cluster with the prediction. Ends the move, stops rebalancing, or does nothing while the
  // outcome is still open.
  void follow(const Prediction& prediction) {
    std::vector<PodPtr> newcomers;
    PodPtr evicted;
    for (const ObservedPtr& each : term_.cache.all("Pod", prediction.ns)) {
      if (each->uid == prediction.uid) evicted = each->pod;
      if (owner_of(*each->pod) == prediction.owner && each->pod->active() &&
          !prediction.siblings.contains(each->uid))
        newcomers.push_back(each->pod);
    }
    const auto is_as_predicted = [&](const PodPtr& pod) {
      const ObservedPtr node = term_.cache.find("Node", pod->node_name);
      return node && (absl::c_linear_search(prediction.nodes, pod->node_name) ||
                      prediction.zones.contains(Node{.labels = node->labels}.zone()));
    };
    const auto is_still_to_land = [&](const PodPtr& pod) {
      return pod->node_name.empty() &&
             unix_now() - pod->created.value_or(0) < term_.settings.replacement_timeout.count();
    };
    const std::int64_t waited = unix_now() - prediction.time;
    // If the pod is not terminating after this many seconds, the eviction is taken not to have happened.
    constexpr int kLongestDoubt = 30;
    if (evicted && !evicted->terminating) {
      if (waited > kLongestDoubt) end_move("refused");
    } else if (absl::c_any_of(newcomers, is_as_predicted)) {
      end_move("landed");
    } else if (newcomers.empty()) {
      // A StatefulSet's pod is replaced only once it has ended, which may take longer than the timeout.
      // Giving up is safe, because the workload stays unsettled while the pod is terminating.
      if (waited <= term_.settings.replacement_timeout.count()) return;
      log_warning("no replacement has come, so its landing will not be checked",
                  {{"pod", prediction.ns + "/" + prediction.pod}});
      end_move("not-replaced");
    } else if (absl::c_none_of(newcomers, is_still_to_land)) {
      stop(prediction, *newcomers.front());
    }
  }

  void end_move(const char* result) {
    term_.save_state({{"move", nullptr}});
    term_.metrics.count(kMoves, {{"result", result}});
  }

  void stop(const Prediction& prediction, const Pod& replacement) {
    const std::string reason = fmt::format(
        "{}, which replaces {}, {} where {} was predicted", replacement.full_name(), prediction.pod,
        replacement.node_name.empty() ? "is still pending" : "landed on " + replacement.node_name,
        some_of(prediction.nodes));
    term_.save_state({{"move", nullptr}, {"stopped", reason}});
    term_.metrics.count(kMoves, {{"result", "mispredicted"}});
    term_.record(
        {reference_to(replacement), "RebalanceStopped", reason + ". To go on: " + way_to_resume(), true});
  }

  void say_stopped(const Json& reason) const {
    log_warning("rebalancing has stopped", {{"cause", reason}, {"toResume", way_to_resume()}});
  }

  [[nodiscard]] std::string way_to_resume() const {
    return fmt::format("kubectl delete configmap -n {} {}", term_.settings.ns, term_.state_name());
  }

  LeaderTerm& term_;
  std::map<std::string, Clock::time_point> resting_;  // workloads that are skipped, and until when
  bool is_stopped_ = false;                           // whether the stop has been logged
};

}  // namespace

void rebalance_pods(LeaderTerm& term) { RebalancingLoop(term).run(); }

}  // namespace kubestow::operate
