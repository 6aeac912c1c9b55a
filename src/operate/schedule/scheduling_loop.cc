#include "operate/schedule/scheduling_loop.h"

#include <absl/cleanup/cleanup.h>

#include <set>

#include "operate/log.h"
#include "operate/schedule/fit_error.h"
#include "operate/schedule/inbox.h"
#include "operate/schedule/pod_writes.h"

namespace kubestow::operate {
namespace {

using namespace std::chrono_literals;

constexpr Metric kBinds = {"binds_total", "Attempts to bind a pod, by result"};
constexpr Metric kBindSeconds = {"bind_seconds", "From first seeing a pod until it is bound"};
constexpr Metric kPreemptions = {"preempted_pods_total", "Pods deleted to make room for others"};
constexpr Metric kPendingPods = {"pending_pods", "Pods that wait for kubestow, by state"};

struct Turn {
  std::int64_t rank = 0;  // the lower, the higher the priority
  std::int64_t created = 0;
  std::string key;

  auto operator<=>(const Turn&) const = default;
};

// A pod of ours that has not been seen bound. It is in the queue, stuck, waiting for volumes, or being
// written.
struct Candidate {
  std::string uid;
  Turn turn;
  Clock::time_point first_seen = Clock::now();
  Clock::time_point not_before;
  Clock::time_point next_report;
  kube::Backoff backoff{250ms, 10s};
  std::string reported;
  std::string node;  // the one that its volumes were made for
  std::vector<PendingClaim> claims;
};

class SchedulingLoop {
 public:
  explicit SchedulingLoop(LeaderTerm& term)
      : term_(term), live_(term.cache, term.metrics), workers_(term.settings.concurrent_binds) {}

  void run(EngineInspector& window) {
    const auto set_look = [&](std::function<Json()> look) {
      const std::lock_guard lock(window.mutex);
      window.look = std::move(look);
    };
    const absl::Cleanup leave = [&] {
      term_.cache.set_listener({});
      set_look({});
      term_.metrics.set_all(kPendingPods, {});
    };
    set_look([this] { return live_.state(); });
    term_.cache.set_listener([this](InformerCache::Update update) {
      inbox_.post([this, update = std::move(update)] { take_in(update); });
    });
    while (term_.is_active()) {
      std::unique_lock lock(window.mutex);
      const bool has_more = step();
      lock.unlock();
      if (!has_more) inbox_.wait(100ms, term_.stop_token());
    }
  }

 private:
  bool step() {
    // In this order, so that all that made the mirror current has been taken in.
    const bool may_act = term_.time_allowed() > 0ms;
    for (const auto& task : inbox_.take()) task();
    if (Clock::now() >= next_tick_) tick();
    if (!may_act) return false;
    fit_error_.reset();
    for (const std::string& key : std::exchange(supplied_, {})) {
      live_.release(key);
      attempt(key);
    }
    // Room that has come free is first offered to the stuck pods that outrank the queue.
    if (!queue_.empty() && std::exchange(has_new_room_, false))
      requeue_stuck(stuck_.lower_bound({queue_.rbegin()->rank, std::numeric_limits<std::int64_t>::min()}));
    // Few decisions run ahead of their writes, so that they rest on recent news and priority counts.
    const auto has_work = [&] { return !queue_.empty() && writes_ < 2 * term_.settings.concurrent_binds; };
    for (const Clock::time_point end = Clock::now() + 20ms; has_work() && Clock::now() < end;)
      attempt(queue_.extract(queue_.begin()).value().key);
    return has_work();
  }

  void take_in(const InformerCache::Update& update) {
    const Pod* pod = update.now ? update.now->pod.get() : nullptr;
    if (live_.apply(update)) {
      may_help_ = true;
      has_new_room_ = has_new_room_ || pod == nullptr || pod->status.finished();
    }
    if (update.affects != kube::Affects::pods) return;
    const bool waits = pod != nullptr && pod->node_name.empty() && pod->active() && !pod->spec->gated &&
                       pod->spec->scheduler_name == kOwnScheduler;
    if (const auto known = candidates_.find(update.key); known != candidates_.end()) {
      if (waits && known->second.uid == pod->uid) return;
      queue_.erase(known->second.turn);
      stuck_.erase(known->second.turn);
      supplied_.erase(update.key);
      awaiting_volumes_.erase(update.key);
      candidates_.erase(known);
    }
    if (!waits) return;
    Candidate& candidate = candidates_[update.key];
    candidate = {pod->uid, {-std::int64_t{pod->priority()}, pod->created.value_or(0), update.key}};
    candidate.reported = update.now->failure_message;
    queue_.insert(candidate.turn);
  }

  void tick() {
    const Clock::time_point now = Clock::now();
    next_tick_ = now + 100ms;
    absl::erase_if(awaiting_volumes_, [&](const std::string& key) { return ends_wait_for_volumes(key); });
    // Trying stuck pods again gets a tenth of the time at most.
    if (now >= last_retry_ + 250ms + 10 * time_on_failures_ && (may_help_ || now >= next_retry_)) {
      last_retry_ = now;
      next_retry_ = now + 60s;
      time_on_failures_ = {};
      may_help_ = false;
      has_new_room_ = false;
      requeue_stuck(stuck_.end());
    }
    const auto size = [](const auto& pods) { return static_cast<double>(pods.size()); };
    term_.metrics.set_all(kPendingPods, {{{{"state", "queued"}}, size(queue_)},
                                         {{{"state", "stuck"}}, size(stuck_)},
                                         {{{"state", "volumes"}}, size(awaiting_volumes_)}});
  }

  void requeue_stuck(std::set<Turn>::iterator end) {
    const Clock::time_point now = Clock::now();
    for (auto turn = stuck_.begin(); turn != end;) {
      const Clock::time_point not_before = candidates_.at(turn->key).not_before;
      if (now >= not_before) {
        queue_.insert(stuck_.extract(turn++));
      } else {
        next_retry_ = std::min(next_retry_, not_before);
        ++turn;
      }
    }
  }

  void attempt(const std::string& key) {
    const Clock::time_point start = Clock::now();
    const Observed& seen = live_.seen(key);
    // Preemption and explanations need storage and budgets too, so a failure is looked at a second time.
    for (const bool whole : {!seen.pod->claims.empty(), true}) {
      capacity::ClusterFork& fork = live_.engine(whole);
      const PodId pod = live_.id_of(key);
      const std::string unmodelled =
          seen.fault.empty() ? std::string(workload::describe(fork.cluster().unmodelled(pod).requirement))
                             : "a spec that cannot be read (" + seen.fault + ")";
      if (!unmodelled.empty()) {
        return leave_stuck(key, [&] {
          return Failure{"SchedulerError", "kubestow will not bind this pod, as it has " + unmodelled +
                                               ". Give it to the default scheduler."};
        });
      }
      if (const std::optional<NodeId> node = choose(fork, pod, candidates_.at(key)))
        return place(key, fork, *node);
      if (!whole) continue;
      fail(key, fork, pod);
      break;
    }
    time_on_failures_ += Clock::now() - start;
  }

  static std::optional<NodeId> choose(capacity::ClusterFork& fork, PodId pod, Candidate& candidate) {
    const std::optional<NodeId> prepared = fork.cluster().nodes().find(std::exchange(candidate.node, ""));
    if (prepared && fork.scheduler().fits(pod, *prepared) &&
        fork.shortage(pod, *prepared) == network::Shortage::none)
      return prepared;
    return fork.choose(pod);
  }

  // Runs `request` on a worker, and then `then` here with its complaint, if the pod still waits.
  void send(const std::string& key, std::function<std::string(const std::stop_token&)> request,
            std::function<void(const std::string&)> then) {
    ++writes_;
    workers_.add([=, this, request = std::move(request), then = std::move(then),
                  uid = candidates_.at(key).uid](const std::stop_token& stop) {
      std::string complaint;
      try {
        complaint = request(stop);
      } catch (const std::exception& error) {
        complaint = error.what();
      }
      inbox_.post([=, this] {
        --writes_;
        if (candidates_.contains(key) && candidates_.at(key).uid == uid) then(complaint);
      });
    });
  }

  void place(const std::string& key, const capacity::ClusterFork& fork, NodeId id) {
    const std::string node = fork.cluster().nodes()[id].name;
    const std::vector<AssumedBinding> bindings = live_.reserve(key, id);
    const PodPtr pod = live_.seen(key).pod;
    Candidate& candidate = candidates_.at(key);
    may_help_ = true;
    if (bindings.empty()) return bind(key, pod, node);
    candidate.claims.clear();
    for (const AssumedBinding& binding : bindings) {
      candidate.claims.push_back({binding,
                                  term_.cache.find("PersistentVolumeClaim", pod->ns + "/" + binding.name),
                                  term_.cache.find("PersistentVolume", binding.volume)});
    }
    candidate.node = node;
    candidate.not_before = Clock::now() + term_.settings.volume_timeout;
    term_.log_action("ask for volumes", {{"pod", key}, {"node", node}});
    send(
        key,
        [=, this, claims = candidate.claims](const std::stop_token&) {
          return ask_for_volumes(term_, *pod, node, claims);
        },
        [=, this](const std::string& complaint) {
          if (complaint.empty()) {
            awaiting_volumes_.insert(key);
          } else {
            roll_back(key, complaint);
          }
        });
  }

  void bind(const std::string& key, const PodPtr& pod, const std::string& node) {
    const auto request = [=, this, since = candidates_.at(key).first_seen](const std::stop_token& stop) {
      std::string complaint = bind_pod(term_, *pod, node, stop);
      term_.metrics.count(kBinds, {{"result", !complaint.empty()       ? "failed"
                                              : term_.settings.dry_run ? "dry-run"
                                                                       : "bound"}});
      if (!complaint.empty()) return complaint;
      term_.metrics.observe(kBindSeconds, std::chrono::duration<double>(Clock::now() - since).count());
      term_.log_action("bind", {{"pod", key}, {"node", node}});
      return complaint;
    };
    // A pod that is bound keeps its reservation until the watch shows it.
    send(key, request, [=, this](const std::string& complaint) {
      if (!complaint.empty()) roll_back(key, complaint);
    });
  }

  // Once its claims are bound, the pod is checked against their volumes before it goes to its node.
  bool ends_wait_for_volumes(const std::string& key) {
    Candidate& candidate = candidates_.at(key);
    ClaimProgress progress = ClaimProgress::bound;
    for (const PendingClaim& claim : candidate.claims)
      progress = std::max(progress, progress_of(claim, candidate.node, term_.cache));
    if (progress == ClaimProgress::bound) {
      candidate.not_before = {};
      supplied_.insert(key);
    } else if (progress == ClaimProgress::failed || !term_.cache.find("Node", candidate.node)) {
      roll_back(key, "its volumes cannot be had on " + candidate.node);
    } else if (Clock::now() >= candidate.not_before) {
      roll_back(key, "its volumes did not come in time");
    } else {
      return false;
    }
    return true;
  }

  void roll_back(const std::string& key, const std::string& complaint) {
    log_warning("a placement is rolled back", {{"pod", key}, {"cause", complaint}});
    Candidate& candidate = candidates_.at(key);
    live_.release(key);
    candidate.node.clear();
    candidate.not_before = Clock::now() + candidate.backoff.next();
    may_help_ = true;
    leave_stuck(key, [&] {
      return Failure{"SchedulerError", "kubestow could not bind the pod: " + complaint};
    });
  }

  void fail(const std::string& key, capacity::ClusterFork& fork, PodId pod) {
    if (!fit_error_ || dead_end_builds_ != live_.builds() || !fit_error_->also_holds_for(pod))
      fit_error_.emplace(fork, pod);
    dead_end_builds_ = live_.builds();
    if (const std::optional<schedule::PreemptionCandidate>& eviction = fit_error_->preemption_candidate()) {
      preempt(key, fork.cluster(), *eviction, fit_error_->message());
      return fit_error_.reset();
    }
    leave_stuck(key, [&] {
      return Failure{"Unschedulable", fit_error_->message(), fit_error_->awaited_node()};
    });
    if (!fit_error_->awaited_node().empty() || !fork.cluster().nominations().contains(pod)) return;
    live_.nominate(key, "");
    fit_error_.reset();
    may_help_ = true;
  }

  void preempt(const std::string& key, const schedule::Cluster& cluster,
               const schedule::PreemptionCandidate& eviction, const std::string& message) {
    const std::string node = cluster.nodes()[eviction.node].name;
    std::vector<PodPtr> victims;
    for (const PodId victim : eviction.victims) victims.push_back(cluster.state(victim).pod);
    for (const PodPtr& victim : victims) live_.set_preempted(victim->full_name(), victim->uid, true);
    live_.nominate(key, node);
    candidates_.at(key).reported = message;
    const auto request = [=, this, seen = live_.seen(key)](const std::stop_token&) {
      std::string complaint = report_failure(term_, seen, {"Unschedulable", message, node});
      for (const PodPtr& victim : victims) {
        if (complaint.empty()) complaint = preempt_pod(term_, *victim, *seen.pod, node);
        if (!complaint.empty()) {
          inbox_.post([=, this] { live_.set_preempted(victim->full_name(), victim->uid, false); });
          continue;
        }
        term_.metrics.count(kPreemptions);
        term_.log_action("preempt", {{"pod", victim->full_name()}, {"node", node}, {"for", key}});
      }
      return complaint;
    };
    send(key, request, [=, this](const std::string& complaint) {
      if (!complaint.empty()) return roll_back(key, complaint);
      stuck_.insert(candidates_.at(key).turn);
      may_help_ = true;
    });
  }

  // An explanation costs a look at every node and two writes, so a pod gets a new one only now and then.
  void leave_stuck(const std::string& key, const std::function<Failure()>& explain) {
    Candidate& candidate = candidates_.at(key);
    stuck_.insert(candidate.turn);
    if (Clock::now() < candidate.next_report) {
      next_retry_ = std::min(next_retry_, candidate.next_report);
      return;
    }
    candidate.next_report = Clock::now() + 5s;
    Failure failure = explain();
    if (std::exchange(candidate.reported, failure.message) == failure.message &&
        failure.nominated_node == live_.seen(key).pod->status.nominated_node)
      return;
    term_.log_action("leave pending", {{"pod", key}, {"cause", failure.message}});
    send(
        key,
        [this, failure, seen = live_.seen(key)](const std::stop_token&) {
          return report_failure(term_, seen, failure);
        },
        [=, this](const std::string& complaint) {
          if (complaint.empty()) return;
          candidates_.at(key).reported.clear();
          next_retry_ = std::min(next_retry_, candidates_.at(key).next_report);
        });
  }

  LeaderTerm& term_;
  LiveCluster live_;
  Inbox inbox_;
  absl::node_hash_map<std::string, Candidate> candidates_;
  std::set<Turn> queue_;
  std::set<Turn> stuck_;
  absl::flat_hash_set<std::string> awaiting_volumes_;
  std::set<std::string> supplied_;  // their volumes have come, and they still hold their nodes
  bool has_new_room_ = false;
  int writes_ = 0;
  bool may_help_ = false;              // something has changed since the stuck pods were tried
  std::optional<FitError> fit_error_;  // the latest, which the next replica may share
  std::size_t dead_end_builds_ = 0;
  Clock::time_point next_tick_;
  Clock::time_point last_retry_;
  Clock::time_point next_retry_;
  Clock::duration time_on_failures_{};
  WorkerPool workers_;  // last, so that its jobs end first
};

}  // namespace

void schedule_pods(LeaderTerm& term, EngineInspector& window) { SchedulingLoop(term).run(window); }

}  // namespace kubestow::operate
