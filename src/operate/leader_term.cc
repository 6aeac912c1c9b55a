#include "operate/leader_term.h"

#include "operate/log.h"

namespace kubestow::operate {
namespace {

constexpr Metric kEventsLost = {"events_lost_total", "Events that could not be written"};
constexpr Duration kLongestWrite = std::chrono::seconds(10);

}  // namespace

Json reference_to(const Pod& pod) {
  return {{"apiVersion", "v1"}, {"kind", "Pod"}, {"namespace", pod.ns}, {"name", pod.name}, {"uid", pod.uid}};
}

Json reference_to_node(const std::string& name) {
  // The node's real UID is not needed: `kubectl describe node` also finds Events whose uid is the node's
  // name.
  return {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", name}, {"uid", name}};
}

LeaderTerm::LeaderTerm(const Services& services, std::string mode, std::function<Duration()> lease_time,
                       std::stop_token stop)
    : Services(services),
      mode_(std::move(mode)),
      lease_time_(std::move(lease_time)),
      stop_(std::move(stop)) {}

LeaderTerm::~LeaderTerm() { event_writers_.wait(std::chrono::seconds(2)); }

bool LeaderTerm::pause(Duration time) const {
  const Clock::time_point end = Clock::now() + time;
  while (is_active() && Clock::now() < end)
    kube::sleep_for(std::min(std::chrono::ceil<Duration>(end - Clock::now()), Duration(500)), stop_);
  return is_active();
}

Duration LeaderTerm::time_allowed() const {
  return cache.why_stale().empty() ? std::min(lease_time_(), kLongestWrite) : Duration::zero();
}

kube::ApiReply LeaderTerm::write(kube::ApiCall call) {
  if (settings.dry_run) return {{.status = 200, .body = "{}"}};
  call.time_allowed = [this] { return time_allowed(); };
  // No stop token is passed: a request that has begun is left to finish, so that the next leader sees its
  // outcome.
  return client.call(call);
}

void LeaderTerm::record(ClusterEvent event) {
  constexpr std::size_t kLongestBacklog = 20'000;
  constexpr std::size_t kLongestNote = 1024;
  if (settings.dry_run) return;
  if (event_writers_.backlog() >= kLongestBacklog) return metrics.count(kEventsLost);
  if (event.note.size() > kLongestNote) event.note.replace(kLongestNote - 8, std::string::npos, " ...");
  event_writers_.add(
      [this, event = std::move(event), time = kube::micro_timestamp()](const std::stop_token& stop) {
        kube::ApiCall call = kube::ApiCall::post(
            kube::api_path("events.k8s.io/v1", "events", event.regarding.value("namespace", "default")),
            {{"metadata", {{"generateName", event.regarding.value("name", "").substr(0, 57) + "-"}}},
             {"eventTime", time},
             {"reportingController", "kubestow"},
             {"reportingInstance", identity},
             {"action", mode_},
             {"reason", event.reason},
             {"regarding", event.regarding},
             {"note", event.note},
             {"type", event.is_warning ? "Warning" : "Normal"}});
        call.time_allowed = [this] { return std::min(lease_time_(), kLongestWrite); };
        if (!client.call(call, stop).ok()) metrics.count(kEventsLost);
      });
}

void LeaderTerm::log_action(std::string_view action, Json fields) const {
  if (settings.dry_run) fields["dryRun"] = true;
  log_info(action, fields);
}

void LeaderTerm::announce(ClusterEvent event) {
  const std::string ns = event.regarding.value("namespace", "");
  log_action(event.reason, {{"object", event.regarding.value("kind", "") + "/" +
                                           (ns.empty() ? "" : ns + "/") + event.regarding.value("name", "")},
                            {"note", event.note}});
  record(std::move(event));
}

Json LeaderTerm::saved_state() const {
  const kube::ApiReply reply =
      client.call({.path = kube::api_path("v1", "configmaps", settings.ns, state_name())}, stop_);
  return reply.status == 404 ? Json::object() : reply.json().value("data", Json::object());
}

void LeaderTerm::patch_config_map(const std::string& name, const Json& changes) {
  const kube::ApiCall patch =
      kube::ApiCall::merge_patch(kube::api_path("v1", "configmaps", settings.ns, name), changes);
  kube::ApiReply reply = write(patch);
  if (reply.status == 404) {
    reply = write(kube::ApiCall::post(kube::api_path("v1", "configmaps", settings.ns),
                                      {{"metadata", {{"name", name}}}}));
    if (reply.ok()) reply = write(patch);
  }
  if (!reply.ok())
    throw kube::RemoteError("cannot save the ConfigMap " + name + ": " + reply.error_message());
}

Json LeaderTerm::state_reference() const {
  return {{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"namespace", settings.ns}, {"name", state_name()}};
}

kube::ApiReply evict(LeaderTerm& term, const std::string& ns, const std::string& name, const std::string& uid,
                     std::optional<int> grace_seconds) {
  kube::ApiCall call = kube::ApiCall::post(kube::api_path("v1", "pods", ns, name) + "/eviction",
                                           {{"apiVersion", "policy/v1"},
                                            {"kind", "Eviction"},
                                            {"metadata", {{"name", name}}},
                                            {"deleteOptions", {{"preconditions", {{"uid", uid}}}}}});
  if (grace_seconds) call.body["deleteOptions"]["gracePeriodSeconds"] = *grace_seconds;
  call.tries = 1;
  return term.write(call);
}

}  // namespace kubestow::operate
