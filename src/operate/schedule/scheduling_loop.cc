#include "operate/schedule/scheduling_loop.h"

#include <absl/cleanup/cleanup.h>

#include <set>

#include "operate/log.h"
#include "operate/schedule/claim_writes.h"
#include "operate/schedule/fit_error.h"
#include "operate/schedule/inbox.h"
#include "operate/schedule/pod_writes.h"
#include "schedule/filters/devices.h"

namespace kubestow::operate {
namespace {

using namespace std::chrono_literals;

constexpr Metric kBinds = {"binds_total", "Attempts to bind a pod, by result"};
constexpr Metric kBindSeconds = {"bind_seconds", "From first seeing a pod until it is bound"};
constexpr Metric kPreemptions = {"preempted_pods_total", "Pods deleted to make room for others"};
constexpr Metric kPendingPods = {"pending_pods", "Pods that wait for kubestow, by state"};

// A pod's position in the scheduling queue: the highest priority comes first, and then the oldest pod.
struct QueueKey {
  std::int64_t rank = 0;  // the negated priority
  std::int64_t created = 0;
  std::string key;

  auto operator<=>(const QueueKey&) const = default;
};

// A pod that names this scheduler and has not been seen bound. The pod is queued, is stuck (unschedulable or
// backing off), waits for its volumes, or has a write under way.
struct PendingPod {
  std::string uid;
  QueueKey turn;
  Clock::time_point first_seen = Clock::now();
  Clock::time_point not_before;   // the end of the back-off, or the deadline while waiting for volumes
  Clock::time_point next_report;  // the earliest time for another write of the PodScheduled condition
  kube::Backoff backoff{250ms, 10s};
  std::string reported;  // the message last written to that condition
  std::string node;      // the node that the pod's volumes were requested for
  std::vector<PendingClaim> claims;
};

// The control loop of `--schedule`. One thread makes all decisions, and a WorkerPool sends the writes. Cache
// updates and the results of writes reach that thread through the Inbox.
class SchedulingLoop {
 public:
  explicit SchedulingLoop(LeaderTerm& term)
      : term_(term), live_(term.cache, term.metrics), workers_(term.settings.concurrent_binds) {}

  void run(EngineInspector& inspector) {
    const auto set_look = [&](std::function<Json()> dump_state) {
      const std::lock_guard lock(inspector.mutex);
      inspector.dump_state = std::move(dump_state);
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
      std::unique_lock lock(inspector.mutex);
      const bool has_more = step();
      lock.unlock();
      if (!has_more) inbox_.wait(100ms, term_.stop_token());
    }
  }

 private:
  // Takes in the updates, and then schedules pods for up to 20 ms. Returns whether more can be done at once.
  bool step() {
    // Staleness is checked before the inbox is emptied, so that every update that made the cache current has
    // been applied before a decision is made.
    const bool may_act = term_.time_allowed() > 0ms;
    for (const auto& task : inbox_.take()) task();
    if (Clock::now() >= next_tick_) tick();
    if (!may_act) return false;
    fit_error_.reset();
    for (const std::string& key : std::exchange(volumes_bound_, {})) {
      live_.release(key);
      attempt(key);
    }
    // Room that has come free is first offered to the stuck pods that have a higher priority than a queued
    // pod.
    if (!queue_.empty() && std::exchange(has_new_room_, false))
      requeue_stuck(stuck_.lower_bound({queue_.rbegin()->rank, std::numeric_limits<std::int64_t>::min()}));
    // Only a few decisions may run ahead of their writes, so that they rest on recent state, and a new pod of
    // high priority does not wait behind a long backlog.
    const auto has_work = [&] { return !queue_.empty() && writes_ < 2 * term_.settings.concurrent_binds; };
    for (const Clock::time_point end = Clock::now() + 20ms; has_work() && Clock::now() < end;)
      attempt(queue_.extract(queue_.begin()).value().key);
    return has_work();
  }

  // Applies a cache update to the LiveCluster, and adds or drops the pod's Candidate.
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
      volumes_bound_.erase(update.key);
      awaiting_volumes_.erase(update.key);
      candidates_.erase(known);
    }
    if (!waits) return;
    PendingPod& candidate = candidates_[update.key];
    candidate = {pod->uid, {-std::int64_t{pod->priority()}, pod->created.value_or(0), update.key}};
    candidate.reported = update.now->failure_message;
    queue_.insert(candidate.turn);
  }

  void tick() {
    const Clock::time_point now = Clock::now();
    next_tick_ = now + 100ms;
    absl::erase_if(awaiting_volumes_, [&](const std::string& key) { return ends_wait_for_volumes(key); });
    // Stuck pods are retried after a change that may help, or when a timer is due. The pause grows with the
    // time that failed attempts have taken, so that they use at most a tenth of the loop's time.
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

  // Moves the stuck pods before `end` back to the queue, except those that are still backing off.
  void requeue_stuck(std::set<QueueKey>::iterator end) {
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

  // Runs one scheduling cycle for a pod.
  void attempt(const std::string& key) {
    const Clock::time_point start = Clock::now();
    const Observed& seen = live_.seen(key);
    // A pod without claims is first tried on an engine whose storage and budgets may be out of date, since
    // they cannot affect where it fits. Preemption and explanations need both, so a failure is tried again
    // with them.
    for (const bool with_current_storage :
         {!seen.pod->claims.empty() || !seen.pod->spec->device_claims.empty(), true}) {
      capacity::ClusterFork& fork = live_.engine(with_current_storage);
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
      if (!with_current_storage) continue;
      fail(key, fork, pod);
      break;
    }
    time_on_failures_ += Clock::now() - start;
  }

  // Prefers the node that the pod's volumes were requested for, if the pod still fits there.
  static std::optional<NodeId> choose(capacity::ClusterFork& fork, PodId pod, PendingPod& candidate) {
    const std::optional<NodeId> prepared = fork.cluster().nodes().find(std::exchange(candidate.node, ""));
    if (prepared && fork.scheduler().fits(pod, *prepared) &&
        fork.shortage(pod, *prepared) == network::Shortage::none)
      return prepared;
    return fork.choose(pod);
  }

  // Runs `request` on a worker. Afterwards `then` runs on the loop's thread with the request's error, which
  // is empty on success, unless the pod has stopped being a Candidate.
  void send(const std::string& key, std::function<std::string(const std::stop_token&)> request,
            std::function<void(const std::string&)> then) {
    ++writes_;
    workers_.add([=, this, request = std::move(request), then = std::move(then),
                  uid = candidates_.at(key).uid](const std::stop_token& stop) {
      std::string error_message;
      try {
        error_message = request(stop);
      } catch (const std::exception& error) {
        error_message = error.what();
      }
      inbox_.post([=, this] {
        --writes_;
        if (candidates_.contains(key) && candidates_.at(key).uid == uid) then(error_message);
      });
    });
  }

  // Reserves the node, and then binds the pod, or first asks for its volumes if it has unbound claims.
  void place(const std::string& key, const capacity::ClusterFork& fork, NodeId id) {
    const std::string node = fork.cluster().nodes()[id].name;
    const std::vector<AssumedBinding> bindings = live_.reserve(key, id);
    const PodPtr pod = live_.seen(key).pod;
    PendingPod& candidate = candidates_.at(key);
    may_help_ = true;
    if (bindings.empty()) return bind(key, pod, node, live_.assume_allocations(key));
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
        [=, this](const std::string& error_message) {
          if (error_message.empty()) {
            awaiting_volumes_.insert(key);
          } else {
            roll_back(key, error_message);
          }
        });
  }

  void bind(const std::string& key, const PodPtr& pod, const std::string& node,
            const std::vector<AssumedAllocation>& devices) {
    const auto request = [=, this, since = candidates_.at(key).first_seen](const std::stop_token& stop) {
      std::string error_message = reserve_devices(term_, *pod, devices, stop);
      if (error_message.empty()) error_message = bind_pod(term_, *pod, node, stop);
      term_.metrics.count(kBinds, {{"result", !error_message.empty()   ? "failed"
                                              : term_.settings.dry_run ? "dry-run"
                                                                       : "bound"}});
      if (!error_message.empty()) return error_message;
      term_.metrics.observe(kBindSeconds, std::chrono::duration<double>(Clock::now() - since).count());
      term_.log_action("bind", {{"pod", key}, {"node", node}});
      return error_message;
    };
    // After a successful bind, the pod keeps its reservation until the watch shows it bound.
    send(key, request, [=, this](const std::string& error_message) {
      if (!error_message.empty()) roll_back(key, error_message);
    });
  }

  // Returns whether the wait is over, by success or by a roll-back. A pod whose claims are all bound gets
  // another scheduling cycle, which checks it against the actual volumes before it is bound.
  bool ends_wait_for_volumes(const std::string& key) {
    PendingPod& candidate = candidates_.at(key);
    ClaimProgress progress = ClaimProgress::bound;
    for (const PendingClaim& claim : candidate.claims)
      progress = std::max(progress, progress_of(claim, candidate.node, term_.cache));
    if (progress == ClaimProgress::bound) {
      candidate.not_before = {};
      volumes_bound_.insert(key);
    } else if (progress == ClaimProgress::failed || !term_.cache.find("Node", candidate.node)) {
      roll_back(key, "its volumes cannot be had on " + candidate.node);
    } else if (Clock::now() >= candidate.not_before) {
      roll_back(key, "its volumes did not come in time");
    } else {
      return false;
    }
    return true;
  }

  // Releases the pod's reservation after a failure, and makes the pod back off.
  void roll_back(const std::string& key, const std::string& error_message) {
    log_warning("a placement is rolled back", {{"pod", key}, {"cause", error_message}});
    PendingPod& candidate = candidates_.at(key);
    live_.release(key);
    candidate.node.clear();
    candidate.not_before = Clock::now() + candidate.backoff.next();
    may_help_ = true;
    leave_stuck(key, [&] {
      return Failure{"SchedulerError", "kubestow could not bind the pod: " + error_message};
    });
  }

  // Handles a pod that fits no node: preempts for it if that helps, and otherwise reports it as unschedulable
  // and drops a nomination that has no terminating victims left.
  void fail(const std::string& key, capacity::ClusterFork& fork, PodId pod) {
    if (!fit_error_ || fit_error_builds_ != live_.builds() || !fit_error_->also_holds_for(pod))
      fit_error_.emplace(fork, pod);
    fit_error_builds_ = live_.builds();
    if (const std::optional<schedule::PreemptionCandidate>& eviction = fit_error_->preemption_candidate()) {
      preempt(key, fork.cluster(), *eviction, fit_error_->message());
      return fit_error_.reset();
    }
    deallocate_claims(key, fork.cluster(), pod);
    leave_stuck(key, [&] {
      return Failure{"Unschedulable", fit_error_->message(), fit_error_->awaited_node()};
    });
    if (!fit_error_->awaited_node().empty() || !fork.cluster().nominations().contains(pod)) return;
    live_.nominate(key, "");
    fit_error_.reset();
    may_help_ = true;
  }

  // Takes back the devices of a stuck pod's own claims, so that they no longer tie it to one node.
  void deallocate_claims(const std::string& key, const schedule::Cluster& cluster, PodId pod) {
    for (const schedule::DeviceClaimId claim : cluster.device_claims_of(pod)) {
      if (!schedule::may_deallocate(cluster, pod, claim) || term_.settings.dry_run) continue;
      const std::string name = cluster.devices()[claim].name;
      term_.log_action("deallocate", {{"claim", name}, {"for", key}});
      send(
          key,
          [=, this, seen = live_.seen(key).pod](const std::stop_token& stop) {
            return deallocate_claim(term_, *seen, name, stop);
          },
          [=, this](const std::string& error_message) {
            if (error_message.empty()) live_.forget_allocation(name);
            may_help_ = may_help_ || error_message.empty();
          });
    }
  }

  // Assumes at once that the victims are terminating and the pod is nominated, and then writes both. The
  // assumption is undone for each victim that is not deleted.
  void preempt(const std::string& key, const schedule::Cluster& cluster,
               const schedule::PreemptionCandidate& eviction, const std::string& message) {
    const std::string node = cluster.nodes()[eviction.node].name;
    std::vector<PodPtr> victims;
    for (const PodId victim : eviction.victims) victims.push_back(cluster.state(victim).pod);
    for (const PodPtr& victim : victims) live_.set_preempted(victim->full_name(), victim->uid, true);
    live_.nominate(key, node);
    candidates_.at(key).reported = message;
    const auto request = [=, this, seen = live_.seen(key)](const std::stop_token&) {
      std::string error_message = report_failure(term_, seen, {"Unschedulable", message, node});
      for (const PodPtr& victim : victims) {
        if (error_message.empty()) error_message = preempt_pod(term_, *victim, *seen.pod, node);
        if (!error_message.empty()) {
          inbox_.post([=, this] { live_.set_preempted(victim->full_name(), victim->uid, false); });
          continue;
        }
        term_.metrics.count(kPreemptions);
        term_.log_action("preempt", {{"pod", victim->full_name()}, {"node", node}, {"for", key}});
      }
      return error_message;
    };
    send(key, request, [=, this](const std::string& error_message) {
      if (!error_message.empty()) return roll_back(key, error_message);
      stuck_.insert(candidates_.at(key).turn);
      may_help_ = true;
    });
  }

  // Marks the pod as stuck and reports why. An explanation examines every node and costs two writes, so a pod
  // gets a new one at most every 5 s.
  void leave_stuck(const std::string& key, const std::function<Failure()>& explain) {
    PendingPod& candidate = candidates_.at(key);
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
        [=, this](const std::string& error_message) {
          if (error_message.empty()) return;
          candidates_.at(key).reported.clear();
          next_retry_ = std::min(next_retry_, candidates_.at(key).next_report);
        });
  }

  LeaderTerm& term_;
  LiveCluster live_;
  Inbox inbox_;
  absl::node_hash_map<std::string, PendingPod> candidates_;
  std::set<QueueKey> queue_;
  std::set<QueueKey> stuck_;
  absl::flat_hash_set<std::string> awaiting_volumes_;
  std::set<std::string> volumes_bound_;  // pods whose volumes are bound, and whose nodes are still reserved
  // Set when room may have come free: a pod has ended, or an object other than a pod has changed in a way
  // that may help.
  bool has_new_room_ = false;
  int writes_ = 0;         // requests that are queued or under way
  bool may_help_ = false;  // whether anything relevant has changed since stuck pods were tried
  // The latest FitError, which the next replica of the same workload may reuse. It refers to the engine, so
  // it is valid only while LiveCluster::builds() equals `dead_end_builds_`.
  std::optional<FitError> fit_error_;
  std::size_t fit_error_builds_ = 0;
  Clock::time_point next_tick_;
  Clock::time_point last_retry_;
  Clock::time_point next_retry_;
  Clock::duration time_on_failures_{};
  // The pool is declared last, so that its jobs end before the members that they use are destroyed.
  WorkerPool workers_;
};

}  // namespace

void schedule_pods(LeaderTerm& term, EngineInspector& inspector) { SchedulingLoop(term).run(inspector); }

}  // namespace kubestow::operate
