#include "kube/dry_run.h"

#include <fmt/format.h>

#include "manifest/json_reader.h"

namespace kubestow::kube {
namespace {

Json dry_run_of(const std::string& kind, const std::string& ns, const std::string& name) {
  return {{"apiVersion", "kubestow.dev/v1"},
          {"kind", "DryRun"},
          {"metadata", {{"name", name}, {"namespace", ns}}},
          {"workloadKind", kind}};
}

// Makes the pod that the workload's controller would submit.
Json pod_of(const std::string& kind, const Json& workload) {
  const Json spec = workload.value(Json::json_pointer(kind == "CronJob" ? "/spec/jobTemplate/spec" : "/spec"),
                                   Json::object());
  const std::string name = workload.value("/metadata/name"_json_pointer, "");
  Json pod = {{"apiVersion", "v1"},
              {"kind", "Pod"},
              {"metadata", {{"generateName", name.substr(0, 50) + "-"}}},
              {"spec", spec.value("/template/spec"_json_pointer, Json::object())}};
  for (const std::string field : {"labels", "annotations"})
    pod["metadata"][field] = spec.value(Json::json_pointer("/template/metadata/" + field), Json::object());
  // Some webhooks look at the owner. Deployments and CronJobs own no pods themselves.
  const std::string uid = workload.value("/metadata/uid"_json_pointer, "");
  if (!uid.empty() && kind != "Deployment" && kind != "CronJob") {
    const char* version = kind == "Job" ? "batch/v1" : kind == "ReplicationController" ? "v1" : "apps/v1";
    pod["metadata"]["ownerReferences"].push_back(
        {{"apiVersion", version}, {"kind", kind}, {"name", name}, {"uid", uid}, {"controller", true}});
  }
  for (const Json& claim : spec.value("volumeClaimTemplates", Json::array())) {
    const std::string volume = claim.value("/metadata/name"_json_pointer, "");
    Json volumes = {
        {{"name", volume}, {"persistentVolumeClaim", {{"claimName", fmt::format("{}-{}-0", volume, name)}}}}};
    for (const Json& other : pod["spec"]["volumes"]) {
      if (other.value("name", "") != volume) volumes.push_back(other);
    }
    pod["spec"]["volumes"] = std::move(volumes);
  }
  return pod;
}

}  // namespace

Json refused_dry_run(const std::string& kind, const std::string& ns, const std::string& name,
                     const std::string& refusal) {
  constexpr std::size_t kLongestRefusal = 1024;
  Json dry_run = dry_run_of(kind, ns, name);
  dry_run["refusal"] = refusal.substr(0, kLongestRefusal);
  return dry_run;
}

// A 403 of the authorizer must not be taken for one of admission.
bool DryRunner::may_create_pods(const std::string& ns) {
  if (const auto known = may_create_.find(ns); known != may_create_.end()) return known->second;
  const Json review = {
      {"spec", {{"resourceAttributes", {{"namespace", ns}, {"verb", "create"}, {"resource", "pods"}}}}}};
  return may_create_[ns] =
             client_
                 .call(ApiCall::post(api_path("authorization.k8s.io/v1", "selfsubjectaccessreviews"), review))
                 .json()
                 .value("/status/allowed"_json_pointer, false);
}

DryRunner::Answer DryRunner::ask(const std::string& kind, const std::string& ns, const Json& workload) {
  if (!may_create_pods(ns)) return {{}, "--ask-server needs the right to create pods in namespace " + ns};
  const std::string name = workload.value("/metadata/name"_json_pointer, "");
  ApiReply reply =
      client_.call(ApiCall::post(api_path("v1", "pods", ns) + "?dryRun=All", pod_of(kind, workload)));
  if (reply.status == 0) throw RemoteError(reply.error_message());
  if (reply.ok()) {
    Json dry_run = dry_run_of(kind, ns, name);
    manifest::read_json(reply.body, nullptr, [&](manifest::Value pod) {
      const Json kept = trimmer_.trim(pod, "v1", "Pod");
      dry_run["pod"] = {
          {"metadata", {{"labels", kept.value("/metadata/labels"_json_pointer, Json::object())}}},
          {"spec", kept.value("spec", Json::object())}};
    });
    if (!dry_run.contains("pod")) throw RemoteError("the answer to a dry run is not a pod");
    return {std::move(dry_run)};
  }
  const Json status = Json::parse(reply.body, nullptr, false);
  std::string message = status.is_object() ? status.value("message", "") : "";
  const auto says = [&](std::string_view words) { return message.find(words) != std::string::npos; };
  // A replacement takes the share of the pod that it replaces, which the model works out itself.
  if (says("exceeded quota")) return {};
  // The namespace and the service account of a new workload are usually created with it.
  const bool is_new = !workload.contains("/metadata/uid"_json_pointer);
  const bool is_refusal =
      reply.status == 400 || reply.status == 403 || reply.status == 422 || says("webhook");
  if (!is_refusal || message.empty() || says("does not support dry run") ||
      (is_new && says("serviceaccount")))
    return {{},
            fmt::format("the server cannot be asked for a pod of {}/{}/{}: {}", kind, ns, name,
                        reply.error_message())};
  // The pod's generated name would make every answer differ.
  for (const std::string_view preface : {"\" is forbidden: ", "\" is invalid: "}) {
    if (says(preface)) message.erase(0, message.find(preface) + preface.size());
  }
  return {refused_dry_run(kind, ns, name, message)};
}

}  // namespace kubestow::kube
