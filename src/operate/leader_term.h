#pragma once

#include "operate/informer_cache.h"
#include "operate/settings.h"
#include "operate/worker_pool.h"

namespace kubestow::operate {

// What all parts of `run` share.
struct Services {
  const RunSettings& settings;
  kube::ApiClient& client;
  InformerCache& cache;
  Metrics& metrics;
  std::string identity;
};

struct ClusterEvent {
  Json regarding;
  std::string reason;
  std::string note;
  bool is_warning = false;
};
Json reference_to(const Pod& pod);
Json reference_to_node(const std::string& name);

// One mode's spell as leader. Every write of that mode goes through it. Any thread may use it.
class LeaderTerm : public Services {
 public:
  // `lease_time` says how long the Lease still allows writes.
  LeaderTerm(const Services& services, std::string mode, std::function<Duration()> lease_time,
             std::stop_token stop);
  LeaderTerm(const LeaderTerm&) = delete;
  LeaderTerm& operator=(const LeaderTerm&) = delete;
  ~LeaderTerm();

  [[nodiscard]] bool is_active() const { return !stop_.stop_requested() && lease_time_() > Duration::zero(); }
  // Returns goes_on().
  [[nodiscard]] bool pause(Duration time) const;
  [[nodiscard]] const std::stop_token& stop_token() const { return stop_; }
  // For a write that begins now. None while a list is stale.
  [[nodiscard]] Duration time_allowed() const;

  // In a dry run it sends nothing, and succeeds.
  kube::ApiReply write(kube::ApiCall call);
  // In the background, at best effort.
  void record(ClusterEvent event);
  // Logs what is done, or in a dry run would be.
  void log_action(std::string_view action, Json fields) const;
  // Records the event, and logs it under its reason.
  void announce(ClusterEvent event);

  // What must outlive this replica, in a ConfigMap of the mode's own. They throw RemoteError.
  [[nodiscard]] Json saved_state() const;
  // A null value removes its key.
  void save_state(const Json& texts);
  [[nodiscard]] std::string state_name() const { return settings.name + "-" + mode_; }
  [[nodiscard]] Json state_reference() const;

 private:
  std::string mode_;
  std::function<Duration()> lease_time_;
  std::stop_token stop_;
  WorkerPool event_writers_{2};
};

// Asks the eviction API, once. Status 429 means that a budget refuses.
kube::ApiReply evict(LeaderTerm& term, const Pod& pod);

inline std::int64_t unix_now() { return std::time(nullptr); }

}  // namespace kubestow::operate
