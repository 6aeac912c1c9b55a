#pragma once

#include "operate/informer_cache.h"
#include "operate/settings.h"
#include "operate/worker_pool.h"

namespace kubestow::operate {

// The settings, API client, cache and metrics that all modes of `run` share.
struct Services {
  const RunSettings& settings;
  kube::ApiClient& client;
  InformerCache& cache;
  Metrics& metrics;
  std::string identity;  // this replica's name in Leases and Events
};

// A Kubernetes Event that is to be recorded.
struct ClusterEvent {
  Json regarding;  // an ObjectReference
  std::string reason;
  std::string note;
  bool is_warning = false;
};
// These two functions make the ObjectReference for ClusterEvent::regarding.
Json reference_to(const Pod& pod);
Json reference_to_node(const std::string& name);

// One unbroken period in which this replica leads one mode. The mode's writes go through this class, or take
// their deadline from it, so that none is sent after the Lease has run out. The class is thread-safe.
class LeaderTerm : public Services {
 public:
  // `lease_time` says how long the Lease still allows writes.
  LeaderTerm(const Services& services, std::string mode, std::function<Duration()> lease_time,
             std::stop_token stop);
  LeaderTerm(const LeaderTerm&) = delete;
  LeaderTerm& operator=(const LeaderTerm&) = delete;
  // Waits up to two seconds for the queued Events to be sent.
  ~LeaderTerm();

  [[nodiscard]] bool is_active() const { return !stop_.stop_requested() && lease_time_() > Duration::zero(); }
  // Sleeps for `time`, or until the term ends. Returns is_active().
  [[nodiscard]] bool pause(Duration time) const;
  [[nodiscard]] const std::stop_token& stop_token() const { return stop_; }
  // How long a write that begins now may take. The result is zero once the Lease has run out, and while the
  // cache is stale.
  [[nodiscard]] Duration time_allowed() const;

  // Sends a write that is bounded by time_allowed(), and fails without sending if no time is allowed. A dry
  // run sends nothing and reports success.
  kube::ApiReply write(kube::ApiCall call);
  // Writes the Event in the background, at best effort. A dry run writes nothing.
  void record(ClusterEvent event);
  // Logs an action that is taken, or that would be taken outside a dry run.
  void log_action(std::string_view action, Json fields) const;
  // Records the Event, and logs it under its reason.
  void announce(ClusterEvent event);

  // Reads the data of the mode's ConfigMap, which holds the state that must outlive this replica. The result
  // is an empty object if the ConfigMap does not exist. Throws RemoteError.
  [[nodiscard]] Json saved_state() const;
  // Merges these strings into the mode's ConfigMap, which is created if need be. A null value removes its
  // key. Throws RemoteError.
  void save_state(const Json& texts) { patch_config_map(state_name(), {{"data", texts}}); }
  // Applies a merge patch to any ConfigMap of the mode's namespace, likewise.
  void patch_config_map(const std::string& name, const Json& changes);
  // The name of the mode's ConfigMap.
  [[nodiscard]] std::string state_name() const { return settings.name + "-" + mode_; }
  // An ObjectReference to the mode's ConfigMap, for Events that concern no pod or node.
  [[nodiscard]] Json state_reference() const;

 private:
  std::string mode_;
  std::function<Duration()> lease_time_;
  std::stop_token stop_;
  WorkerPool event_writers_{2};
};

// Asks the eviction API to evict the pod with this UID, without a retry. Status 429 means that a
// PodDisruptionBudget refuses. `grace_seconds` replaces the pod's own grace period.
kube::ApiReply evict(LeaderTerm& term, const std::string& ns, const std::string& name, const std::string& uid,
                     std::optional<int> grace_seconds = std::nullopt);
inline kube::ApiReply evict(LeaderTerm& term, const Pod& pod) {
  return evict(term, pod.ns, pod.name, pod.uid);
}

inline std::int64_t unix_now() { return std::time(nullptr); }

}  // namespace kubestow::operate
