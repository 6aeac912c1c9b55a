#include "operate/autoscale/status_report.h"

#include <absl/algorithm/container.h>
#include <absl/time/time.h>

#include "manifest/yaml_writer.h"
#include "operate/log.h"

namespace kubestow::operate {
namespace {

// How many nodes or instances are in each state.
struct NodeTally {
  int ready = 0;
  int unready = 0;
  int not_started = 0;
  int unregistered = 0;
  int long_unregistered = 0;

  [[nodiscard]] Json json() const {
    return {{"registered",
             {{"total", ready + unready + not_started},
              {"ready", ready},
              {"notStarted", not_started},
              {"unready", {{"total", unready}, {"resourceUnready", 0}}}}},
            {"longUnregistered", long_unregistered},
            {"unregistered", unregistered}};
  }
};

NodeTally tally_of(const GroupStatus& group, const GroupRecord& record, std::int64_t now) {
  NodeTally tally{group.started - group.unready, group.unready, static_cast<int>(group.starting.size())};
  for (const cloud::Instance& instance : group.unregistered) {
    const auto since = record.unstarted_since.find(instance.id);
    const bool is_overdue =
        since != record.unstarted_since.end() && now >= since->second + group.settings.provision_time.count();
    ++(is_overdue ? tally.long_unregistered : tally.unregistered);
  }
  return tally;
}

const char* scale_down_status(std::size_t candidates) {
  return candidates > 0 ? "CandidatesPresent" : "NoCandidates";
}

}  // namespace

Json StatusReport::condition(const std::string& key, const std::string& status, Json fields) {
  const std::string now = kube::timestamp();
  auto& [before, since] = transitions_[key];
  if (std::exchange(before, status) != status) since = now;
  fields.update(Json{{"status", status}, {"lastProbeTime", now}, {"lastTransitionTime", since}});
  return fields;
}

Json StatusReport::describe_group(const GroupStatus& group, int candidates, std::int64_t now) {
  const GroupRecord& record = node_groups_.record_of(group);
  const bool is_healthy = node_groups_.why_unhealthy(group).empty();
  const bool is_backed_off = record.is_backed_off(now);
  Json backoff = Json::object();
  if (is_backed_off)
    backoff["backoffInfo"] = {{"errorCode", "FailedToScaleUpGroup"}, {"errorMessage", record.failure}};
  const char* const growth = !is_healthy              ? "Unhealthy"
                             : is_backed_off          ? "Backoff"
                             : record.short_since > 0 ? "InProgress"
                                                      : "NoActivity";
  return {
      {"name", group.name},
      {"health", condition(group.name + " health", is_healthy ? "Healthy" : "Unhealthy",
                           {{"nodeCounts", tally_of(group, record, now).json()},
                            {"cloudProviderTarget", group.desired},
                            {"minSize", group.min_size},
                            {"maxSize", group.max_size}})},
      {"scaleUp", condition(group.name + " up", growth, backoff)},
      {"scaleDown", condition(group.name + " down", scale_down_status(static_cast<std::size_t>(candidates)),
                              {{"candidates", candidates}})}};
}

void StatusReport::write(const AutoscalerSnapshot& scan, const std::vector<std::string>& unneeded) {
  const AutoscaleSettings& settings = term_.settings.scaling;
  if (!settings.writes_status) return;
  std::map<const GroupStatus*, int> candidates;
  for (const std::string& name : unneeded) {
    if (scan.members.contains(name)) ++candidates[scan.members.at(name).group];
  }
  NodeTally all{static_cast<int>(scan.snapshot.nodes.size()) - scan.unready_nodes, scan.unready_nodes};
  Json groups = Json::array();
  bool is_growing = false;
  for (const auto& [name, group] : scan.groups) {
    const NodeTally tally = tally_of(group, node_groups_.record_of(group), scan.now);
    all.not_started += tally.not_started;
    all.unregistered += tally.unregistered;
    all.long_unregistered += tally.long_unregistered;
    groups.push_back(describe_group(group, candidates[&group], scan.now));
    is_growing = is_growing || groups.back()["scaleUp"]["status"] == "InProgress";
  }
  const bool is_halted = has_too_many_unready(scan.unready_nodes, scan.registered_nodes, settings);
  const std::string time =
      absl::FormatTime("%Y-%m-%d %H:%M:%S +0000 UTC", absl::FromUnixSeconds(scan.now), absl::UTCTimeZone());
  const Json status = {
      {"time", time},
      {"autoscalerStatus", "Running"},
      {"clusterWide",
       {{"health", condition("health", is_halted ? "Unhealthy" : "Healthy", {{"nodeCounts", all.json()}})},
        {"scaleUp", condition("up", is_growing ? "InProgress" : "NoActivity", Json::object())},
        {"scaleDown",
         condition("down", scale_down_status(unneeded.size()), {{"candidates", unneeded.size()}})}}},
      {"nodeGroups", groups}};
  std::string text;
  for (const auto& field : status.items())
    text += field.key() + ":" + manifest::yaml_after_key(field.value(), 0, {}) + "\n";
  try {
    term_.patch_config_map(
        settings.status_name,
        {{"metadata", {{"annotations", {{"cluster-autoscaler.kubernetes.io/last-updated", time}}}}},
         {"data", {{"status", text}}}});
    last_failure_.clear();
  } catch (const kube::RemoteError& error) {
    if (std::exchange(last_failure_, error.what()) != error.what())
      log_warning("the status is not written", {{"cause", error.what()}});
  }
}

}  // namespace kubestow::operate
