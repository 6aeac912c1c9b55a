#pragma once

#include <map>
#include <optional>
#include <variant>

#include "control/replacement.h"

namespace kubestow::control {

// The drain of one node that has been tainted for removal, as a state machine. It evicts one pod at a time,
// each on a fresh proof that all the remaining pods will be replaced elsewhere. The next eviction waits until
// the previous replacement is bound, and until it is available if both are of one workload. If anything goes
// wrong, the drain is abandoned, so that the node's room is there again and no node has to be bought.
class NodeDrain {
 public:
  // All times are in seconds.
  struct Limits {
    std::int64_t delay_after_taint = 0;    // for the schedulers to see the taint
    std::int64_t eviction_time = 0;        // for a disruption budget to allow the next eviction
    std::int64_t replacement_timeout = 0;  // see find_replacement()
    std::int64_t termination_grace = 0;    // for the evicted pods to end; 0 if no kubelet would end them
    int expendable_below = 0;              // Pods of a lower priority are evicted last, and without proof.
    std::int64_t deletion_delay = 0;       // for the node's delay-deletion annotations to go
  };

  // The events.
  // The pods of the whole cluster.
  struct PodsObserved {
    std::span<const PodPtr> pods;
    std::span<const PodPtr> daemons;  // those of the node's daemon pods that are to be evicted
    bool delays_deletion = false;     // whether the node has a delay-deletion annotation
  };
  // A scan has proved that the node can go. `next` is the first pod of the proved order, if any is left.
  struct Proved {
    std::optional<EvictedPod> next;
  };
  // A scan has not. `may_pass` is set if the reason is a budget, whose status lags behind the pods.
  struct NotProved {
    std::string reason;
    bool may_pass = false;
  };
  // The API server's answer to one eviction of an Evict command.
  struct EvictionAnswered {
    std::string uid;
    std::string error;  // empty if the eviction was accepted
  };
  using Event = std::variant<PodsObserved, Proved, NotProved, EvictionAnswered>;

  // The commands.
  struct Wait {};
  // Scan the cluster now, and answer with Proved or NotProved.
  struct Prove {};
  struct Evict {
    std::vector<EvictedPod> pods;
  };
  // The answers do not matter, since a daemon pod goes with its node anyway.
  struct EvictDaemons {};
  struct Terminate {};
  struct Abandon {
    std::string cause;
    std::optional<EvictedPod> failed;  // the eviction that is to blame, if one is
  };
  using Command = std::variant<Wait, Prove, Evict, EvictDaemons, Terminate, Abandon>;

  NodeDrain(std::string node, const Limits& limits, std::int64_t now);

  Command handle(const Event& event, std::int64_t now);

  // Whether a replacement is yet to be bound, so that no proof counts the room that it will take.
  [[nodiscard]] bool awaits_placement() const { return awaits_placement_; }

 private:
  Command on(const PodsObserved& event, std::int64_t now);
  Command on(const Proved& event, std::int64_t now);
  Command on(const NotProved& event, std::int64_t now);
  Command on(const EvictionAnswered& event, std::int64_t now);
  // Drops the evictions whose replacements are available. Returns a command if one has failed.
  std::optional<Abandon> follow_replacements(std::span<const PodPtr> pods, std::int64_t now);
  // The steps after the last eviction. `ending` is a pod that is still on the node, or null.
  Command finish(const PodsObserved& event, const Pod* ending, std::int64_t now);
  void note_evicted(const EvictedPod& pod, std::int64_t now);

  std::string node_;
  Limits limits_;
  std::int64_t earliest_proof_;
  std::int64_t next_proof_;     // when to ask for a scan again
  std::int64_t last_progress_;  // the latest eviction, or the latest replacement to become available
  std::int64_t last_eviction_;
  std::optional<std::int64_t> first_attempt_;              // of an eviction that has yet to be accepted
  std::int64_t next_attempt_ = 0;                          // when a refused eviction may be repeated
  std::optional<std::int64_t> emptied_at_;                 // when only daemon pods were left
  std::set<std::string> evicted_daemons_;                  // UIDs
  std::map<std::string, std::int64_t> terminating_since_;  // by UID, of pods that the drain did not evict
  bool has_been_proved_ = false;
  bool awaits_placement_ = false;
  std::vector<PodPtr> remaining_;          // the pods that have yet to be evicted
  std::set<std::string> starting_owners_;  // namespace/Kind/name of the owners that have a new, unready pod
  std::vector<EvictedPod> attempts_;    // those of the latest Evict command that are not known to be evicted
  std::vector<EvictedPod> unreplaced_;  // evicted, and without an available replacement so far
  std::set<std::string> evicted_;       // UIDs
};

}  // namespace kubestow::control
