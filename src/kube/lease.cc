#include "kube/lease.h"

namespace kubestow::kube {
namespace {

std::string lease_path(const std::string& ns, const std::string& name) {
  return api_path("coordination.k8s.io/v1", "leases", ns, name);
}

}  // namespace

Lease::Lease(ApiClient& client, LeaseSettings settings, std::function<void(const std::string&)> on_failure)
    : client_(client), settings_(std::move(settings)), on_failure_(std::move(on_failure)) {
  thread_ = std::jthread([this](const std::stop_token& stop) { compete(stop); });
}

void Lease::hand_back() {
  if (Clock::now() >= deadline_) return;
  // The JSON Patch `test` operation makes the release fail harmlessly if another replica has taken over.
  const Json release = {{{"op", "test"}, {"path", "/spec/holderIdentity"}, {"value", settings_.identity}},
                        {{"op", "replace"}, {"path", "/spec/holderIdentity"}, {"value", ""}}};
  client_.call({"PATCH", lease_path(settings_.ns, settings_.name), release, "application/json-patch+json",
                std::chrono::seconds(2), 1});
}

void Lease::compete(const std::stop_token& stop) {
  for (bool is_over = false; !is_over; sleep_for(Duration(settings_.duration) / 8, stop)) {
    try {
      is_over = stop.stop_requested();
      is_over ? hand_back() : try_to_hold(stop);
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) on_failure_(error.what());
    }
  }
}

void Lease::try_to_hold(const std::stop_token& stop) {
  const std::string path = lease_path(settings_.ns, settings_.name);
  const Duration timeout = Duration(settings_.duration) / 3;
  const ApiReply found = client_.call({.path = path, .timeout = timeout, .tries = 1}, stop);
  const bool is_new = found.status == 404;
  Json lease = is_new ? Json{{"metadata", {{"name", settings_.name}}}} : found.json();
  Json spec = lease.value("spec", Json::object());
  const Clock::time_point now = Clock::now();
  if (!is_new && spec != seen_) {
    seen_ = spec;
    seen_since_ = now;
  }
  // A holder does not learn at once that its Lease was deleted, and may act until its deadline. The spec that
  // was last seen therefore still counts when the Lease is gone.
  const Json last = seen_.is_null() ? spec : seen_;
  const std::string holder = last.value("holderIdentity", "");
  if (holder != settings_.identity) {
    end_term();
    if (!holder.empty() && now < seen_since_ + std::chrono::seconds(last.value("leaseDurationSeconds", 0)))
      return;
    spec["acquireTime"] = micro_timestamp();
    spec["leaseTransitions"] = spec.value("leaseTransitions", -1) + 1;
  }
  spec.update(Json{{"holderIdentity", settings_.identity},
                   {"leaseDurationSeconds", settings_.duration.count()},
                   {"renewTime", micro_timestamp()}});
  const Json change = {{"metadata", {{"resourceVersion", lease["metadata"].value("resourceVersion", "")}}},
                       {"spec", spec}};
  lease["spec"] = spec;
  ApiCall write =
      is_new ? ApiCall::post(lease_path(settings_.ns, ""), lease) : ApiCall::merge_patch(path, change);
  write.timeout = timeout;
  write.tries = 1;
  const ApiReply written = client_.call(write, stop);
  if (written.status == 409) return;  // Another replica wrote the Lease first.
  seen_ = written.json()["spec"];
  const std::lock_guard lock(mutex_);
  if (Clock::now() >= deadline_) term_ = {term_.number + 1, Clock::now()};
  deadline_ = now + Duration(settings_.duration) * 2 / 3;
  renewed_.notify_all();
}

void Lease::end_term() {
  const std::lock_guard lock(mutex_);
  deadline_ = {};
}

std::optional<Lease::Term> Lease::wait_for_term(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  renewed_.wait(lock, stop, [this] { return Clock::now() < deadline_; });
  return stop.stop_requested() ? std::nullopt : std::optional(term_);
}

Duration Lease::time_left(const Term& term) const {
  const std::lock_guard lock(mutex_);
  if (term.number != term_.number) return {};
  return std::max(std::chrono::duration_cast<Duration>(deadline_ - Clock::now()), Duration::zero());
}

}  // namespace kubestow::kube
