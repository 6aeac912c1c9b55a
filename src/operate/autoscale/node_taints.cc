#include "operate/autoscale/node_taints.h"

namespace kubestow::operate {
namespace {

// An annotation on a node that is being removed. It says whether kubestow has cordoned the node, so that
// someone else's cordon is not lifted.
constexpr const char* kCordonNote = "kubestow.dev/cordoned";

// Reads the node and patches it, and starts again after a conflict. `edit` gets the node and a merge patch
// that removes the taints with `key`, and may add to that patch.
void patch_taints(LeaderTerm& term, const std::string& name, const std::string& key,
                  const std::function<void(const Json& node, Json& patch)>& edit) {
  constexpr int kMostConflicts = 5;
  const std::string path = kube::api_path("v1", "nodes", "", name);
  for (int conflicts = 0;; ++conflicts) {
    const kube::ApiReply found =
        term.client.call({.path = path, .timeout = std::chrono::seconds(10), .tries = 2});
    if (found.status == 404) return;
    const Json node = found.json();
    Json others = Json::array();
    for (const Json& taint : node.value("/spec/taints"_json_pointer, Json::array())) {
      if (taint.value("key", "") != key) others.push_back(taint);
    }
    Json patch = {
        {"metadata", {{"resourceVersion", node.value("/metadata/resourceVersion"_json_pointer, "")}}},
        {"spec", {{"taints", others}}}};
    edit(node, patch);
    const kube::ApiReply reply = term.write(kube::ApiCall::merge_patch(path, patch));
    if (reply.ok() || reply.status == 404) return;
    if (reply.status != 409 || conflicts == kMostConflicts)
      throw kube::RemoteError("cannot change the taints of " + name + ": " + reply.error_message());
  }
}

}  // namespace

void add_taint(LeaderTerm& term, const std::string& node, const std::string& key, const std::string& value) {
  patch_taints(term, node, key, [&](const Json& stored, Json& patch) {
    patch["spec"]["taints"].push_back({{"key", key}, {"value", value}, {"effect", "NoSchedule"}});
    if (key != kDeletionTaintKey) return;
    const bool cordons =
        term.settings.scaling.cordons && !stored.value("/spec/unschedulable"_json_pointer, false);
    if (cordons) patch["spec"]["unschedulable"] = true;
    patch["metadata"]["annotations"][kCordonNote] = cordons ? "true" : "false";
  });
}

void remove_taint(LeaderTerm& term, const std::string& node, const std::string& key) {
  patch_taints(term, node, key, [&](const Json& stored, Json& patch) {
    if (key != kDeletionTaintKey) return;
    // Without the annotation, the taint was set by Cluster Autoscaler, which is assumed to have run with the
    // same --cordon-node-before-terminating.
    const std::string note =
        stored.value("/metadata/annotations"_json_pointer, Json::object()).value(kCordonNote, "");
    if (note.empty() ? term.settings.scaling.cordons : note == "true")
      patch["spec"]["unschedulable"] = nullptr;
    patch["metadata"]["annotations"][kCordonNote] = nullptr;
  });
}

}  // namespace kubestow::operate
