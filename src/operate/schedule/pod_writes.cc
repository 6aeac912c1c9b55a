#include "operate/schedule/pod_writes.h"

#include <fmt/format.h>

#include "kube/cluster_copy.h"

namespace kubestow::operate {
namespace {

std::string path_of(const Pod& pod) { return kube::api_path("v1", "pods", pod.ns, pod.name); }

std::string complaint_of(const kube::ApiReply& reply) { return reply.ok() ? "" : reply.error_message(); }

// Reads the pod from the API server until a clear answer comes. Returns whether the pod is bound to the node,
// or false if stopped first.
bool turns_out_bound(LeaderTerm& term, const Pod& pod, const std::string& node, const std::stop_token& stop) {
  kube::Backoff backoff(Duration(200), std::chrono::seconds(2));
  do {
    const kube::ApiReply reply = term.client.call({.path = path_of(pod), .tries = 1}, stop);
    if (reply.status == 404) return false;
    const Json stored = Json::parse(reply.body, nullptr, false);
    if (reply.ok() && stored.is_object()) {
      return stored.value("/metadata/uid"_json_pointer, "") == pod.uid &&
             stored.value("/spec/nodeName"_json_pointer, "") == node;
    }
  } while (kube::sleep_for(backoff.next(), stop));
  return false;
}

}  // namespace

std::string bind_pod(LeaderTerm& term, const Pod& pod, const std::string& node, const std::stop_token& stop) {
  // The API server does not check that the node of a binding exists.
  if (!term.cache.find("Node", node)) return "the node is gone";
  const Duration patience = term.time_allowed();
  const Clock::time_point start = Clock::now();
  const kube::ApiReply reply = term.write(
      kube::ApiCall::post(path_of(pod) + "/binding", {{"metadata", {{"name", pod.name}, {"uid", pod.uid}}},
                                                      {"target", {{"kind", "Node"}, {"name", node}}}}));
  // The server may still be working on a request that it has not answered, so the pod is read back only after
  // the request's timeout has passed.
  if (reply.sent && (reply.status == 0 || reply.status == 504))
    kube::sleep_for(std::chrono::ceil<Duration>(start + patience - Clock::now()), stop);
  const bool may_be_bound = reply.is_in_doubt() || reply.status == 409;
  if (!reply.ok() && !(may_be_bound && turns_out_bound(term, pod, node, stop))) return reply.error_message();
  term.record(
      {reference_to(pod), "Scheduled", fmt::format("Successfully assigned {} to {}", pod.full_name(), node)});
  return "";
}

std::string ask_for_volumes(LeaderTerm& term, const Pod& pod, const std::string& node,
                            const std::vector<PendingClaim>& claims) {
  for (const auto& [binding, claim, volume] : claims) {
    if (!claim || (!binding.volume.empty() && !volume)) return "a claim or its volume is gone";
    // The claim or volume may already be taken: the cache may have been ahead of the engine, or another pod
    // that shares the claim may have asked first.
    const std::string taken_by = volume ? term.cache.loader()
                                              .read_alone(volume->text, kube::kClusterSource)
                                              .storage.volumes.at(0)
                                              .reserved_for
                                        : term.cache.loader()
                                              .read_alone(claim->text, kube::kClusterSource)
                                              .storage.claims.at(0)
                                              .selected_node;
    if (taken_by == (volume ? claim->key : node)) continue;
    if (!taken_by.empty()) return "a claim or its volume has been taken";
    // The resourceVersion makes the patch fail if someone else has changed the object first.
    const kube::ApiCall call =
        volume ? kube::ApiCall::merge_patch(
                     kube::api_path("v1", "persistentvolumes", "", binding.volume),
                     {{"metadata",
                       {{"resourceVersion", volume->version},
                        {"annotations", {{"pv.kubernetes.io/bound-by-controller", "yes"}}}}},
                      {"spec",
                       {{"claimRef",
                         {{"apiVersion", "v1"},
                          {"kind", "PersistentVolumeClaim"},
                          {"namespace", pod.ns},
                          {"name", binding.name},
                          {"uid", claim->uid}}}}}})
               : kube::ApiCall::merge_patch(
                     kube::api_path("v1", "persistentvolumeclaims", pod.ns, binding.name),
                     {{"metadata",
                       {{"resourceVersion", claim->version},
                        {"annotations", {{"volume.kubernetes.io/selected-node", node}}}}}});
    if (const kube::ApiReply reply = term.write(call); !reply.ok()) return reply.error_message();
  }
  return "";
}

ClaimProgress progress_of(const PendingClaim& pending, const std::string& node, const InformerCache& cache) {
  const ObservedPtr now = pending.claim ? cache.find("PersistentVolumeClaim", pending.claim->key) : nullptr;
  if (!now || now->text.empty() || now->uid != pending.claim->uid) return ClaimProgress::failed;
  const VolumeClaim claim = cache.loader().read_alone(now->text, kube::kClusterSource).storage.claims.at(0);
  if (claim.bind_completed) return ClaimProgress::bound;
  if (!pending.binding.volume.empty())
    return cache.find("PersistentVolume", pending.binding.volume) ? ClaimProgress::under_way
                                                                  : ClaimProgress::failed;
  // A provisioner that cannot serve the node removes the selected-node annotation.
  const bool is_refused = now->version != pending.claim->version && claim.selected_node != node;
  return is_refused ? ClaimProgress::failed : ClaimProgress::under_way;
}

std::string report_failure(LeaderTerm& term, const Observed& seen, const Failure& failure) {
  Json condition = {{"type", "PodScheduled"},
                    {"status", "False"},
                    {"reason", failure.reason},
                    {"message", failure.message}};
  if (seen.failure_message.empty()) condition["lastTransitionTime"] = kube::timestamp();
  const kube::ApiReply reply = term.write(kube::ApiCall::strategic_patch(
      path_of(*seen.pod) + "/status",
      {{"metadata", {{"resourceVersion", seen.version}}},
       {"status",
        {{"conditions", Json::array({condition})},
         {"nominatedNodeName", failure.nominated_node.empty() ? Json() : Json(failure.nominated_node)}}}}));
  if (reply.ok()) term.record({reference_to(*seen.pod), "FailedScheduling", failure.message, true});
  return complaint_of(reply);
}

std::string preempt_pod(LeaderTerm& term, const Pod& victim, const Pod& preemptor, const std::string& node) {
  const Json condition = {{"type", "DisruptionTarget"},
                          {"status", "True"},
                          {"reason", "PreemptionByScheduler"},
                          {"message", "kubestow: preempting to accommodate a higher priority pod"},
                          {"lastTransitionTime", kube::timestamp()}};
  kube::ApiReply reply = term.write(kube::ApiCall::strategic_patch(
      path_of(victim) + "/status",
      {{"metadata", {{"uid", victim.uid}}}, {"status", {{"conditions", Json::array({condition})}}}}));
  if (reply.ok()) reply = term.write({"DELETE", path_of(victim), {{"preconditions", {{"uid", victim.uid}}}}});
  if (reply.ok())
    term.record({reference_to(victim), "Preempted",
                 fmt::format("Preempted by pod {} on node {}", preemptor.uid, node)});
  return reply.status == 404 ? "" : complaint_of(reply);
}

}  // namespace kubestow::operate
