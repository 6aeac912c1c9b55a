#include "operate/autoscale/autoscaling_loop.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include "operate/autoscale/node_taints.h"
#include "operate/autoscale/removals.h"
#include "operate/log.h"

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

class AutoscalingLoop {
 public:
  explicit AutoscalingLoop(Shift& shift)
      : shift_(shift), settings_(shift.settings.scaling), fleet_(shift), removals_(shift, fleet_) {}

  void run() {
    Clock::time_point next_scan;
    kube::Backoff backoff(settings_.scan_interval,
                          std::max<Duration>(settings_.scan_interval, std::chrono::minutes(1)));
    for (Duration pause{}; shift_.pause(pause);) {
      pause = Duration(250);
      if (shift_.time_allowed() == Duration::zero()) continue;
      if (removals_.is_busy()) pause = std::chrono::seconds(1);
      try {
        const bool is_urgent = removals_.is_busy() && removals_.evict_pods();
        if (!is_urgent && Clock::now() < next_scan) continue;
        const bool is_settled = scan();
        next_scan = Clock::now() + (is_settled ? settings_.scan_interval : std::chrono::seconds(1));
        backoff.reset();
      } catch (const kube::RemoteError& error) {
        if (!shift_.goes_on()) break;
        shift_.metrics.count(kScanFailures);
        log_warning("a scan failed", {{"cause", error.what()}});
        pause = backoff.next();
      }
    }
    if (shift_.time_allowed() > Duration::zero()) removals_.abandon_all("kubestow is stopping");
  }

 private:
  // False if it should look again soon.
  bool scan() {
    said_before_ = std::exchange(said_, {});
    if (const std::string rival = rival_leader(); !rival.empty()) {
      halt("rival", "ClusterAutoscalerActive", "nothing is scaled while " + rival);
      return true;
    }
    std::optional<cloud::Inventory> inventory = fleet_.describe();
    if (!inventory) return keep_said();
    const Clock::time_point start = Clock::now();
    Survey survey(std::move(*inventory), shift_.mirror, settings_, node_memory_, unix_now());
    const Clock::duration surveying = Clock::now() - start;
    removals_.undo_stray_taints(survey);
    if (survey.unready_nodes > settings_.tolerated_unready &&
        100.0 * survey.unready_nodes > settings_.tolerated_unready_percent * survey.registered_nodes) {
      halt("unready", "ClusterUnhealthy",
           fmt::format("nothing is scaled while {} of {} nodes are not ready", survey.unready_nodes,
                       survey.registered_nodes));
      return true;
    }
    shift_.metrics.set_all(kHalted, {{{{"cause", "rival"}}, 0}, {{{"cause", "unready"}}, 0}});
    if (removals_.terminate_emptied(survey) || fleet_.give_up_on_failures(survey)) return keep_said();

    Circumstances circumstances = fleet_.circumstances(survey);
    removals_.describe(circumstances);
    circumstances.may_scale_up = has_batch_ended(survey);
    circumstances.round = rounds_++;
    const Clock::time_point resumed = Clock::now();
    const ScalingDecision decision = decide(survey, circumstances, settings_);
    shift_.metrics.observe(kDecisionSeconds,
                           std::chrono::duration<double>(surveying + Clock::now() - resumed).count());

    fleet_.order(survey, decision);
    rescue(decision.rescue);
    if (!circumstances.may_scale_up) return keep_said();
    removals_.follow(survey, decision);
    report(survey, decision, circumstances);
    return true;
  }

  // Such as "X holds the Lease Y"; empty if none does.
  std::string rival_leader() {
    std::set<std::string> leases = {"kube-system/cluster-autoscaler",
                                    shift_.settings.ns + "/cluster-autoscaler"};
    if (!settings_.rival_lease.empty()) leases = {settings_.rival_lease};
    for (const std::string& name : leases) {
      const std::size_t slash = name.find('/');
      const kube::ApiReply reply =
          shift_.client.call({.path = kube::api_path("coordination.k8s.io/v1", "leases",
                                                     name.substr(0, slash), name.substr(slash + 1))},
                             shift_.stop_token());
      if (reply.status == 404) continue;
      // A dry run is meant to be beside it.
      if (shift_.settings.dry_run) {
        if (!reply.ok() && is_news(name))
          log_warning("outside a dry run, this would halt it", {{"cause", reply.complaint()}});
        continue;
      }
      const Json spec = reply.json().value("spec", Json::object());
      absl::Time renewed;
      absl::ParseTime(absl::RFC3339_full, spec.value("renewTime", ""), &renewed, nullptr);
      // Its clock may be behind, so a renewal also counts from when it is first seen.
      const Json before = std::exchange(rival_leases_[name], spec);
      if (!before.is_null() && before != spec) rival_seen_at_ = unix_now();
      const std::string holder = spec.value("holderIdentity", "");
      if (!holder.empty() && unix_now() < std::max(absl::ToUnixSeconds(renewed), rival_seen_at_) +
                                              spec.value("leaseDurationSeconds", 15))
        return fmt::format("{} holds the Lease {}", holder, name);
    }
    return "";
  }

  void halt(const char* cause, const char* reason, const std::string& note) {
    shift_.metrics.set_all(kHalted, {{{{"cause", cause}}, 1}});
    if (is_news(reason)) shift_.announce({shift_.state_reference(), reason, note, true});
    removals_.abandon_all(note);
  }

  // A controller makes its pods over some seconds, and one plan for them all is better than several.
  bool has_batch_ended(const Survey& survey) {
    constexpr std::int64_t kQuietSeconds = 2;
    constexpr std::int64_t kLongestBatch = 15;
    const bool is_arriving =
        !survey.unschedulable.empty() && std::abs(survey.now - survey.newest_pending) <= kQuietSeconds;
    if (is_arriving && !batch_began_) batch_began_ = survey.now;
    if (is_arriving && survey.now < batch_began_.value_or(0) + kLongestBatch) return false;
    batch_began_.reset();
    return true;
  }

  void rescue(const advise::Rescue& rescue) {
    const std::string key(kNoAddressesTaintKey);
    const bool acts = !shift_.settings.dry_run;
    for (const auto& node : rescue.openings) {
      if (acts) remove_taint(shift_, node->name, key);
      if (is_news("open " + node->name))
        shift_.announce({reference_to_node(node->name), "AddressesReturned", "the node takes pods again"});
    }
    for (const auto& [node, taint, reason] : rescue.closings) {
      if (acts) add_taint(shift_, node->name, key, taint.value);
      if (is_news("close " + node->name))
        shift_.announce(
            {reference_to_node(node->name), "NoAddresses", "the node is tainted, since it " + reason, true});
    }
    // The schedulers get until the next scan to see a new taint.
    if (acts && !rescue.closings.empty()) return;
    for (const auto& [pod, node] : rescue.evictions) {
      if (!evict(shift_, *pod).ok() || !is_news("rescue " + pod->uid)) continue;
      shift_.metrics.count(kRescued);
      shift_.announce(
          {reference_to(*pod), "Rescued",
           fmt::format("evicted, since {} has no address for it and {} has", pod->node_name, node->name)});
    }
  }

  void report(const Survey& survey, const ScalingDecision& decision, const Circumstances& circumstances) {
    std::string preface = fleet_.backoff_note(survey.now);
    if (settings_.most_nodes > 0 && std::ssize(decision.up.nodes) >= circumstances.most_new_nodes)
      preface += "--max-nodes-total is reached. ";
    const auto say_why_not = [&](const Pod& pod, const std::string& why) {
      if (is_news(pod.uid + why))
        shift_.announce({reference_to(pod), "NotTriggerScaleUp", "pod didn't trigger scale-up: " + why});
    };
    for (const auto& [pod, why] : survey.passed_over) say_why_not(*pod, why);
    for (const auto& [pod, diagnosis] : decision.up.stuck) {
      // The plan also has pods that are yet to be made.
      const bool is_real = !pod->uid.empty() && !pod->is_daemon() &&
                           (pod->status.unschedulable || pod->status.without_sandbox);
      if (is_real) say_why_not(*pod, preface + schedule::details_of(diagnosis->blockers));
    }
    for (const std::string& group : decision.spanning_groups) {
      if (!is_news("spans " + group)) continue;
      shift_.announce({shift_.state_reference(), "GroupSpansZones",
                       group + " picks its own zones, so a zone rule may need more nodes than otherwise; use "
                               "one group per zone",
                       true});
    }
    for (const auto* warnings : {&survey.warnings, &decision.warnings.messages()}) {
      for (const std::string& warning : *warnings) {
        if (is_news(warning)) log_warning(warning);
      }
    }
    std::map<Metrics::Tags, double> room;
    for (const capacity::SubnetUse& subnet : decision.subnets)
      room[{{"subnet", subnet.name}, {"zone", subnet.zone}}] = subnet.available_before;
    shift_.metrics.set_all(kSubnetRoom, room);
    shift_.metrics.set(kUnschedulable, static_cast<double>(survey.unschedulable.size()));
    shift_.metrics.set(kLastScan, static_cast<double>(survey.now));
  }

  // What stays true from scan to scan is said once.
  bool is_news(const std::string& what) {
    const std::size_t hash = std::hash<std::string>()(what);
    return said_.insert(hash).second && !said_before_.contains(hash);
  }

  // For a scan that ends early. Returns false, as that one does.
  bool keep_said() {
    said_.merge(said_before_);
    return false;
  }

  Shift& shift_;
  const AutoscaleSettings& settings_;
  Fleet fleet_;
  Removals removals_;
  std::set<std::size_t> said_;
  std::set<std::size_t> said_before_;
  NodeMemory node_memory_;
  std::map<std::string, Json> rival_leases_;
  std::int64_t rival_seen_at_ = 0;
  std::optional<std::int64_t> batch_began_;
  std::size_t rounds_ = 0;
};

}  // namespace

void scale_groups(Shift& shift) { AutoscalingLoop(shift).run(); }

}  // namespace kubestow::operate
