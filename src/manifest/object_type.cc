#include "manifest/object_type.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "manifest/custom_workloads.h"

namespace kubestow::manifest {
namespace {

// Built-in kinds that are read, each with its API group. check_spelling() compares objects with this table.
constexpr std::array<std::pair<std::string_view, std::string_view>, 29> kReadKinds = {{
    {"Pod", ""},
    {"Node", ""},
    {"Namespace", ""},
    {"Service", ""},
    {"LimitRange", ""},
    {"ResourceQuota", ""},
    {"PersistentVolume", ""},
    {"PersistentVolumeClaim", ""},
    {"ReplicationController", ""},
    {"Deployment", "apps"},
    {"ReplicaSet", "apps"},
    {"StatefulSet", "apps"},
    {"DaemonSet", "apps"},
    {"Job", "batch"},
    {"CronJob", "batch"},
    {"PodDisruptionBudget", "policy"},
    {"HorizontalPodAutoscaler", "autoscaling"},
    {"PriorityClass", "scheduling.k8s.io"},
    {"RuntimeClass", "node.k8s.io"},
    {"MutatingWebhookConfiguration", "admissionregistration.k8s.io"},
    {"ValidatingWebhookConfiguration", "admissionregistration.k8s.io"},
    {"StorageClass", "storage.k8s.io"},
    {"CSINode", "storage.k8s.io"},
    {"CSIDriver", "storage.k8s.io"},
    {"DeviceClass", "resource.k8s.io"},
    {"ResourceSlice", "resource.k8s.io"},
    {"ResourceClaim", "resource.k8s.io"},
    {"ResourceClaimTemplate", "resource.k8s.io"},
    {"KubeSchedulerConfiguration", "kubescheduler.config.k8s.io"},
}};

}  // namespace

bool is_read_kind(std::string_view kind) {
  return absl::c_any_of(kReadKinds, [&](const auto& known) { return known.first == kind; });
}

void check_characters(Value name, std::string_view also_allowed) {
  const auto allowed = [&](char letter) {
    return absl::ascii_isalnum(static_cast<unsigned char>(letter)) ||
           also_allowed.find(letter) != std::string_view::npos;
  };
  if (!absl::c_all_of(name.text(), allowed)) name.fail_expecting("a name in plain letters and digits");
}

void check_spelling(Value object, const ObjectType& type) {
  for (const auto& [kind, group] : kReadKinds) {
    if (kind == type.kind && group == type.group) return;
    if (!absl::EqualsIgnoreCase({kind.data(), kind.size()}, {type.kind.data(), type.kind.size()})) continue;
    if (kind != type.kind) object["kind"].fail_expecting(std::string(kind));
    object["apiVersion"].fail_expecting(
        fmt::format("{}{}v1 for a {}", group, group.empty() ? "" : "/", kind));
  }
  // Only custom resources have a dot in their group, and every built-in kind that makes pods is known.
  if (type.group.find('.') == std::string_view::npos && has_pod_spec_fields(object))
    object["kind"].fail_expecting("a kind that Kubernetes has");
}

void check_is_no_other_response(Value document, const ObjectType& type) {
  if (type.group.empty() && type.kind == "Status")
    document.fail(
        fmt::format("this is an API server's answer \"{}\" (code {}), not the objects that were asked for",
                    document[document["reason"] ? "reason" : "status"].scalar(), document["code"].scalar()));
  if (type.group == "meta.k8s.io")
    document.fail(fmt::format("a {} does not hold the objects' specs; save them with `kubectl get -o json`",
                              type.kind));
}

bool is_test_hook(Value object) {
  const Value metadata = object["metadata"];
  if (metadata.type() != ValueType::map || metadata["uid"] ||
      metadata["annotations"].type() != ValueType::map)
    return false;
  const Value hooks = metadata["annotations"]["helm.sh/hook"];
  if (hooks.type() != ValueType::text) return false;
  const std::vector<std::string> names =
      absl::StrSplit(hooks.string(), absl::ByAnyChar(", "), absl::SkipEmpty());
  return !names.empty() &&
         absl::c_all_of(names, [](const std::string& name) { return name.starts_with("test"); });
}

// Without `---` between two objects, the second one's keys would quietly replace the first one's.
void check_is_one_object(Value object) {
  bool seen_kind = false;
  for (const Value field : object.fields()) {
    if (field.key() == "kind" && !field.merged() && std::exchange(seen_kind, true)) {
      field.fail("given twice in one object; is a `---` missing above?");
    }
  }
}

}  // namespace kubestow::manifest
