#include "manifest/events.h"

namespace kubestow::manifest {
namespace {

// The core and events.k8s.io APIs have different names for the same fields.
Value event_field(Value event, const char* core, const char* newer) {
  return event[core] ? event[core] : event[newer];
}

Value subject_of(Value event) { return event_field(event, "involvedObject", "regarding"); }

// Returns "namespace/name".
std::string subject_name(Value event, const std::string& default_namespace) {
  const Value subject = subject_of(event);
  const Value ns = subject["namespace"] ? subject["namespace"] : event["metadata"]["namespace"];
  return (ns ? ns.string() : default_namespace) + "/" + subject["name"].string();
}

}  // namespace

std::optional<AddressFailure> read_address_failure(Value event, const std::string& default_namespace) {
  if (event["reason"].scalar() != "FailedCreatePodSandBox") return std::nullopt;
  const std::string message = event_field(event, "message", "note").string();
  if (message.find("failed to assign an IP address to container") == std::string::npos &&
      message.find("no IP addresses available in range set") == std::string::npos) {
    return std::nullopt;
  }
  const Value count =
      event["series"] ? event["series"]["count"] : event_field(event, "count", "deprecatedCount");
  return AddressFailure{subject_name(event, default_namespace), subject_of(event)["uid"].scalar(),
                        count.integer()};
}

std::optional<FailureEvent> read_failure_event(Value event, const std::string& default_namespace) {
  static const SortedMap<FailureEvent::Reason> kReasons = {
      {"FailedCreate", FailureEvent::Reason::failed_create},
      {"FailedAttachVolume", FailureEvent::Reason::failed_attach_volume},
      {"NotTriggerScaleUp", FailureEvent::Reason::not_trigger_scale_up}};
  const FailureEvent::Reason* reason = kReasons.find(event["reason"].scalar());
  if (reason == nullptr) return std::nullopt;
  const Value subject = subject_of(event);
  FailureEvent failure{
      *reason,
      (subject["kind"] ? subject["kind"].string() : "Pod") + "/" + subject_name(event, default_namespace),
      subject["uid"].scalar(), event_field(event, "message", "note").string()};
  for (const Value time : {event_field(event, "lastTimestamp", "deprecatedLastTimestamp"), event["eventTime"],
                           event["series"]["lastObservedTime"]})
    failure.time = std::max(failure.time, read_time(time));
  return failure;
}

}  // namespace kubestow::manifest
