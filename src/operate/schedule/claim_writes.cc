#include "operate/schedule/claim_writes.h"

#include <absl/algorithm/container.h>

#include "manifest/pod_spec_json.h"

namespace kubestow::operate {
namespace {

constexpr const char* kResourceVersion = "resource.k8s.io/v1";
constexpr const char* kClaimFinalizer = "resource.kubernetes.io/delete-protection";

std::string claim_path(const std::string& key) {
  const std::size_t slash = key.find('/');
  return kube::api_path(kResourceVersion, "resourceclaims", key.substr(0, slash), key.substr(slash + 1));
}

// The resourceVersion makes the patch fail if someone else has changed the claim since it was read.
kube::ApiReply patch_claim(LeaderTerm& term, const std::string& path, const Json& claim, Json patch) {
  patch["metadata"]["resourceVersion"] = claim.at("metadata").at("resourceVersion");
  return term.write(kube::ApiCall::merge_patch(path, std::move(patch)));
}

Json list_at(const Json& object, const char* pointer) {
  return object.value(Json::json_pointer(pointer), Json::array());
}

// The configuration of classes and claims may hold secrets, so the cache lacks it, and it is read afresh.
Json driver_configuration(LeaderTerm& term, const Json& claim, const AssumedAllocation& assumed,
                          const std::stop_token& stop) {
  Json entries = Json::array();
  std::map<std::string, std::set<std::string>> choices_by_class;
  std::set<std::string> chosen;
  for (const AllocatedDevice& device : assumed.allocation.devices) {
    choices_by_class[assumed.classes.value_or(device.request)].insert(device.request);
    chosen.insert({device.request, device.request.substr(0, device.request.find('/'))});
  }
  for (const auto& [name, choices] : choices_by_class) {
    for (Json& entry :
         list_at(term.client.call({.path = kube::api_path(kResourceVersion, "deviceclasses", "", name)}, stop)
                     .json(),
                 "/spec/config")) {
      entry.update(Json{{"source", "FromClass"}, {"requests", choices}});
      entries.push_back(std::move(entry));
    }
  }
  for (Json& entry : list_at(claim, "/spec/devices/config")) {
    const Json requests = list_at(entry, "/requests");
    entry["source"] = "FromClaim";
    if (requests.empty() || absl::c_any_of(requests, [&](const Json& name) { return chosen.contains(name); }))
      entries.push_back(std::move(entry));
  }
  return entries;
}

Json results_of(const DeviceAllocation& allocation) {
  Json results = Json::array();
  for (const AllocatedDevice& each : allocation.devices) {
    results.push_back(
        {{"request", each.request}, {"driver", each.driver}, {"pool", each.pool}, {"device", each.name}});
    if (each.admin_access) results.back()["adminAccess"] = true;
  }
  return results;
}

bool has_same_devices(const Json& written, const Json& wanted) {
  return absl::c_equal(written, wanted, [](const Json& a, const Json& b) {
    return a.at("driver") == b.at("driver") && a.at("pool") == b.at("pool") &&
           a.at("device") == b.at("device");
  });
}

std::string reserve_claim(LeaderTerm& term, const Pod& pod, const AssumedAllocation& assumed,
                          const std::stop_token& stop) {
  constexpr int kMostWrites = 8;
  const std::string path = claim_path(assumed.claim);
  for (int write = 0; write < kMostWrites; ++write) {
    const Json claim = term.client.call({.path = path}, stop).json();
    const Json written = claim.value("/status/allocation"_json_pointer, Json());
    Json finalizers = list_at(claim, "/metadata/finalizers");
    Json consumers = list_at(claim, "/status/reservedFor");
    if (written.is_null()
            ? !assumed.is_new
            : !has_same_devices(list_at(written, "/devices/results"), results_of(assumed.allocation)))
      return "the allocation of its claim has changed";
    if (absl::c_any_of(consumers, [&](const Json& each) { return each.value("uid", "") == pod.uid; }))
      return "";
    const bool needs_finalizer =
        written.is_null() && !absl::c_linear_search(finalizers, kClaimFinalizer) && !term.settings.dry_run;
    finalizers.push_back(kClaimFinalizer);
    consumers.push_back({{"resource", "pods"}, {"name", pod.name}, {"uid", pod.uid}});
    Json status = {{"reservedFor", consumers}};
    if (written.is_null()) {
      status["allocation"]["devices"] = {{"results", results_of(assumed.allocation)},
                                         {"config", driver_configuration(term, claim, assumed, stop)}};
      if (assumed.allocation.nodes)
        status["allocation"]["nodeSelector"] = manifest::node_selector_json(*assumed.allocation.nodes);
    }
    const kube::ApiReply reply =
        needs_finalizer ? patch_claim(term, path, claim, {{"metadata", {{"finalizers", finalizers}}}})
                        : patch_claim(term, path + "/status", claim, {{"status", status}});
    if (!reply.ok() && reply.status != 409) return reply.error_message();
    if (reply.ok() && !needs_finalizer) return "";
  }
  return "its claim keeps changing";
}

}  // namespace

std::string reserve_devices(LeaderTerm& term, const Pod& pod, const std::vector<AssumedAllocation>& claims,
                            const std::stop_token& stop) {
  for (const AssumedAllocation& assumed : claims) {
    if (std::string error = reserve_claim(term, pod, assumed, stop); !error.empty()) return error;
  }
  return "";
}

std::string deallocate_claim(LeaderTerm& term, const Pod& pod, const std::string& claim,
                             const std::stop_token& stop) {
  const Json stored = term.client.call({.path = claim_path(claim)}, stop).json();
  if (absl::c_any_of(list_at(stored, "/status/reservedFor"),
                     [&](const Json& each) { return each.value("uid", "") != pod.uid; }))
    return "the claim is reserved for another pod";
  const kube::ApiReply reply =
      patch_claim(term, claim_path(claim) + "/status", stored,
                  {{"status", {{"allocation", nullptr}, {"reservedFor", nullptr}, {"devices", nullptr}}}});
  return reply.ok() ? "" : reply.error_message();
}

}  // namespace kubestow::operate
