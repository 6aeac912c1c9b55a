#include "operate/autoscale/autoscaling_loop.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include "operate/autoscale/exchange_watch.h"
#include "operate/autoscale/node_taints.h"
#include "operate/autoscale/priority_expander.h"
#include "operate/autoscale/removals.h"
#include "operate/autoscale/status_report.h"
#include "operate/log.h"
#include "operate/server_answers.h"

namespace kubestow::operate {
namespace {

constexpr Metric kDecisionSeconds = {"decision_seconds",
                                     "The autoscaler's time from its copy of the cluster to a decision"};
constexpr Metric kLastScan = {"last_scan_timestamp_seconds", "When the autoscaler last came to a decision"};
constexpr Metric kScanFailures = {"scan_failures_total", "Scans that ended in an error"};
constexpr Metric kHalted = {"autoscale_halted", "1 while the autoscaler holds still"};
constexpr Metric kUnschedulable = {"unschedulable_pods", "Pods that count toward a scale-up"};
constexpr Metric kSubnetRoom = {"subnet_available_addresses", "Addresses that a subnet has left"};
constexpr Metric kRescued = {"rescued_pods_total", "Pods evicted from a node that has no address for them"};

std::vector<PodPtr> pods_to_evict(const ScalingDecision& decision) {
  std::vector<PodPtr> pods;
  if (!decision.down) return pods;
  for (const capacity::RemovedNode& removed : decision.down->removed)
    pods.insert(pods.end(), removed.evictions.begin(), removed.evictions.end());
  return pods;
}

// The control loop of `--autoscale`. Each scan takes an AutoscalerSnapshot, calls decide(), and carries out
// the decision. Drains are advanced between scans too.
class AutoscalingLoop {
 public:
  explicit AutoscalingLoop(LeaderTerm& term)
      : term_(term),
        settings_(term.settings.scaling),
        node_groups_(term),
        removals_(term, node_groups_),
        exchange_(settings_),
        answers_(term),
        status_(term, node_groups_) {}

  void run() {
    Clock::time_point next_scan;
    kube::Backoff backoff(settings_.scan_interval,
                          std::max<Duration>(settings_.scan_interval, std::chrono::minutes(1)));
    for (Duration pause{}; term_.pause(pause);) {
      pause = Duration(250);
      if (term_.time_allowed() == Duration::zero()) continue;
      try {
        const bool is_urgent = removals_.is_busy() && removals_.watch_drains();
        if (!is_urgent && Clock::now() < next_scan) continue;
        const bool is_settled = scan();
        next_scan = Clock::now() + (is_settled ? settings_.scan_interval : std::chrono::seconds(1));
        backoff.reset();
      } catch (const kube::RemoteError& error) {
        if (!term_.is_active()) break;
        term_.metrics.count(kScanFailures);
        log_warning("a scan failed", {{"cause", error.what()}});
        pause = backoff.next();
      }
    }
    if (term_.time_allowed() > Duration::zero()) removals_.abandon_all("kubestow is stopping");
  }

 private:
  // Runs one scan. Returns false if the next scan should come soon, and not after the whole scan interval.
  bool scan() {
    reported_before_ = std::exchange(reported_, {});
    if (const std::string rival = rival_leader(); !rival.empty()) {
      halt("rival", "ClusterAutoscalerActive", "nothing is scaled while " + rival);
      return true;
    }
    std::optional<cloud::Inventory> inventory = node_groups_.describe();
    if (!inventory) return end_scan_early();
    answers_.forget_old();
    const Clock::time_point start = Clock::now();
    AutoscalerSnapshot scan(std::move(*inventory), term_.cache, settings_, node_memory_, unix_now());
    const Clock::duration snapshot_time = Clock::now() - start;
    removals_.undo_stray_taints(scan);
    if (has_too_many_unready(scan.unready_nodes, scan.registered_nodes, settings_)) {
      status_.write(scan, {});
      halt("unready", "ClusterUnhealthy",
           fmt::format("nothing is scaled while {} of {} nodes are not ready", scan.unready_nodes,
                       scan.registered_nodes));
      return true;
    }
    term_.metrics.set_all(kHalted, {{{{"cause", "rival"}}, 0}, {{{"cause", "unready"}}, 0}});
    if (removals_.terminate_emptied(scan) || node_groups_.give_up_on_failures(scan)) return end_scan_early();

    ScalingState scaling = node_groups_.scaling_state(scan);
    removals_.describe(scaling);
    exchange_.describe(scan, !removals_.is_busy() && node_groups_.may_scale_down(scan.now), scaling);
    scaling.may_scale_up = has_batch_ended(scan);
    scaling.round = rounds_++;
    if (settings_.uses_priorities) scaling.priorities = read_group_priorities(term_, scan);
    const Clock::time_point resumed = Clock::now();
    const ScalingDecision decision = decide(scan, scaling, settings_);
    term_.metrics.observe(kDecisionSeconds,
                          std::chrono::duration<double>(snapshot_time + Clock::now() - resumed).count());

    // The nodes that are being removed are the quickest room to be had, so they are tried before any is
    // bought.
    if (!decision.up.nodes.empty() && removals_.is_busy()) {
      removals_.abandon_all("pods are waiting for room");
      return end_scan_early();
    }
    node_groups_.order(scan, decision);
    if (!term_.settings.dry_run) exchange_.follow(decision, scan.now);
    recover_addresses(decision.recovery);
    if (!scaling.may_scale_up || answers_.refresh(pods_to_evict(decision))) return end_scan_early();
    removals_.follow(scan, decision);
    report(scan, decision, scaling);
    status_.write(scan, removals_.unneeded());
    return true;
  }

  // Returns "X holds the Lease Y" while Cluster Autoscaler is active, and otherwise an empty string.
  std::string rival_leader() {
    std::set<std::string> leases = {"kube-system/" + settings_.rival_lease_name,
                                    term_.settings.ns + "/" + settings_.rival_lease_name};
    if (!settings_.rival_lease.empty()) leases = {settings_.rival_lease};
    for (const std::string& name : leases) {
      const std::size_t slash = name.find('/');
      const kube::ApiReply reply =
          term_.client.call({.path = kube::api_path("coordination.k8s.io/v1", "leases", name.substr(0, slash),
                                                    name.substr(slash + 1))},
                            term_.stop_token());
      if (reply.status == 404) continue;
      // A dry run is meant to run beside Cluster Autoscaler, so the Lease does not halt it.
      if (term_.settings.dry_run) {
        if (!reply.ok() && is_news(name))
          log_warning("outside a dry run, this would halt it", {{"cause", reply.error_message()}});
        continue;
      }
      const Json spec = reply.json().value("spec", Json::object());
      absl::Time renewed;
      absl::ParseTime(absl::RFC3339_full, spec.value("renewTime", ""), &renewed, nullptr);
      // The holder's clock may be behind, so a renewal also counts from the time when it is first seen here.
      const Json before = std::exchange(rival_leases_[name], spec);
      if (!before.is_null() && before != spec) rival_seen_at_ = unix_now();
      const std::string holder = spec.value("holderIdentity", "");
      if (!holder.empty() && unix_now() < std::max(absl::ToUnixSeconds(renewed), rival_seen_at_) +
                                              spec.value("leaseDurationSeconds", 15))
        return fmt::format("{} holds the Lease {}", holder, name);
    }
    return "";
  }

  // Reports that scaling is suspended, and abandons the removals that are under way. `cause` labels the
  // metric, and `reason` is the Event's.
  void halt(const char* cause, const char* reason, const std::string& note) {
    term_.metrics.set_all(kHalted, {{{{"cause", cause}}, 1}});
    if (is_news(reason)) term_.announce({term_.state_reference(), reason, note, true});
    removals_.abandon_all(note);
  }

  // Whether new pending pods have stopped arriving, or have been waited for long enough. A controller creates
  // its pods over some seconds, and one plan for all of them is better than several.
  bool has_batch_ended(const AutoscalerSnapshot& scan) {
    constexpr std::int64_t kQuietSeconds = 2;
    constexpr std::int64_t kLongestBatch = 15;
    const bool is_arriving =
        !scan.unschedulable.empty() && std::abs(scan.now - scan.newest_pending) <= kQuietSeconds;
    if (is_arriving && !batch_began_) batch_began_ = scan.now;
    if (is_arriving && scan.now < batch_began_.value_or(0) + kLongestBatch) return false;
    batch_began_.reset();
    return true;
  }

  // Changes the taints and evicts the pods that the plan for pods without an IP address asks for.
  void recover_addresses(const advise::AddressRecovery& recovery) {
    const std::string key(kNoAddressesTaintKey);
    const bool acts = !term_.settings.dry_run;
    for (const auto& node : recovery.to_untaint) {
      if (acts) remove_taint(term_, node->name, key);
      if (is_news("open " + node->name))
        term_.announce({reference_to_node(node->name), "AddressesReturned", "the node takes pods again"});
    }
    for (const auto& [node, taint, reason] : recovery.to_taint) {
      if (acts) add_taint(term_, node->name, key, taint.value);
      if (is_news("close " + node->name))
        term_.announce(
            {reference_to_node(node->name), "NoAddresses", "the node is tainted, since it " + reason, true});
    }
    // Evictions wait for the next scan, so that the schedulers see the new taints first.
    if (acts && !recovery.to_taint.empty()) return;
    for (const auto& [pod, node] : recovery.evictions) {
      if (!evict(term_, *pod).ok() || !is_news("rescue " + pod->uid)) continue;
      term_.metrics.count(kRescued);
      term_.announce(
          {reference_to(*pod), "Rescued",
           fmt::format("evicted, since {} has no address for it and {} has", pod->node_name, node->name)});
    }
  }

  // Publishes the Events, warnings and metrics of a complete scan.
  void report(const AutoscalerSnapshot& scan, const ScalingDecision& decision, const ScalingState& scaling) {
    std::string preface = node_groups_.backoff_note(scan);
    if (settings_.most_nodes > 0 && std::ssize(decision.up.nodes) >= scaling.most_new_nodes)
      preface += "--max-nodes-total is reached. ";
    const auto say_why_not = [&](const Pod& pod, const std::string& why) {
      if (is_news(pod.uid + why))
        term_.announce({reference_to(pod), "NotTriggerScaleUp", "pod didn't trigger scale-up: " + why});
    };
    for (const auto& [pod, why] : scan.passed_over) say_why_not(*pod, why);
    for (const auto& [pod, diagnosis] : decision.up.stuck) {
      // The plan also has pods that do not exist yet, and those get no Event.
      const bool is_real = !pod->uid.empty() && !pod->is_daemon() &&
                           (pod->status.unschedulable || pod->status.without_sandbox);
      if (is_real) say_why_not(*pod, preface + schedule::details_of(diagnosis->blockers));
    }
    for (const std::string& group : decision.spanning_groups) {
      if (!is_news("spans " + group)) continue;
      term_.announce({term_.state_reference(), "GroupSpansZones",
                      group + " picks its own zones, so a zone rule may need more nodes than otherwise; use "
                              "one group per zone",
                      true});
    }
    for (const auto* warnings : {&scan.warnings, &decision.warnings.messages()}) {
      for (const std::string& warning : *warnings) {
        if (is_news(warning)) log_warning(warning);
      }
    }
    std::map<Metrics::Tags, double> room;
    for (const capacity::SubnetUse& subnet : decision.subnets)
      room[{{"subnet", subnet.name}, {"zone", subnet.zone}}] = subnet.available_before;
    term_.metrics.set_all(kSubnetRoom, room);
    term_.metrics.set(kUnschedulable, static_cast<double>(scan.unschedulable.size()));
    term_.metrics.set(kLastScan, static_cast<double>(scan.now));
  }

  // Notes `what`, and returns whether neither this scan nor the previous one has noted it before. A condition
  // that lasts from scan to scan is thus reported once.
  bool is_news(const std::string& what) {
    const std::size_t hash = std::hash<std::string>()(what);
    return reported_.insert(hash).second && !reported_before_.contains(hash);
  }

  // Ends a scan early. It keeps the previous scan's de-duplication set, so that Events are not repeated, and
  // returns false, which tells run() to scan again soon.
  bool end_scan_early() {
    reported_.merge(reported_before_);
    return false;
  }

  LeaderTerm& term_;
  const AutoscaleSettings& settings_;
  NodeGroupManager node_groups_;
  Removals removals_;
  ExchangeWatch exchange_;
  ServerAnswers answers_;
  StatusReport status_;
  std::set<std::size_t> reported_;         // hashes of what is_news() has noted in this scan
  std::set<std::size_t> reported_before_;  // the hashes from the previous scan
  NodeMemory node_memory_;
  std::map<std::string, Json> rival_leases_;  // the spec last seen of each Lease of Cluster Autoscaler
  std::int64_t rival_seen_at_ = 0;            // when one of those specs was last seen to change
  std::optional<std::int64_t> batch_began_;
  std::size_t rounds_ = 0;
};

}  // namespace

void scale_groups(LeaderTerm& term) { AutoscalingLoop(term).run(); }

}  // namespace kubestow::operate
