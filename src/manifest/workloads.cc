#include "manifest/workloads.h"

#include <absl/algorithm/container.h>

#include "manifest/pods.h"
#include "manifest/storage.h"
#include "manifest/unknown_fields.h"
#include "manifest/update_strategy.h"

namespace kubestow::manifest {
namespace {

PodSet read_pod_set(Value spec, const std::string& name, Warnings& warnings) {
  // One list serves all the kinds, as its aim is to catch a misspelt `replicas` or a misplaced `affinity`.
  // clang-format off
  spec.warn_of_unknown_fields({
      "replicas", "selector", "template", "strategy", "minReadySeconds", "revisionHistoryLimit", "paused",
      "progressDeadlineSeconds", "serviceName", "volumeClaimTemplates", "podManagementPolicy",
      "updateStrategy", "persistentVolumeClaimRetentionPolicy", "ordinals", "parallelism", "completions",
      "activeDeadlineSeconds", "podFailurePolicy", "successPolicy", "backoffLimit", "backoffLimitPerIndex",
      "maxFailedIndexes", "manualSelector", "ttlSecondsAfterFinished", "completionMode", "suspend",
      "podReplacementPolicy", "managedBy"}, warnings);
  // clang-format on
  const Value pod = spec["template"];
  pod.warn_of_unknown_fields({"metadata", "spec"}, warnings);
  warn_of_misplaced_rules(pod["metadata"], warnings);
  PodSet set;
  set.name = name;
  set.paths = {"/spec/template/metadata", "/spec/template/spec", ""};
  set.pod = read_pod_template(pod["metadata"], pod["spec"], warnings);
  if (set.pod.spec.containers.empty()) pod["spec"]["containers"].reject("at least one is required");
  return set;
}

Selector read_own_selector(Value selector, const PodSet& set, Warnings& warnings) {
  Selector result = read_selector(selector, warnings).value_or(Selector{});
  if (result.empty()) selector.reject("a selector with matchLabels or matchExpressions is required");
  if (!result.matches(set.pod.labels)) selector.reject("does not match the labels of the pod template");
  return result;
}

// Returns how many failed pods the Job survives, or nothing if an evicted pod does not count as failed. An
// evicted pod has the condition DisruptionTarget, and its containers may exit with any code.
std::optional<int> read_backoff_limit(Value spec) {
  if (spec["activeDeadlineSeconds"]) return 0;  // A pod that starts again may miss the deadline.
  const Value policy = spec["podFailurePolicy"];
  if (policy && !policy["rules"]) return 0;  // An earlier snapshot shows only that there is a policy.
  bool may_count = false;
  for (const Value rule : policy["rules"].items()) {
    const bool always_matches = absl::c_linear_search(rule["onPodConditions"].map_items([](Value condition) {
      return condition["type"].text() == "DisruptionTarget" && condition["status"].scalar() != "False";
    }),
                                                      true);
    if (!always_matches && !rule["onExitCodes"]) continue;
    const std::string_view action = rule["action"].text();
    if (action.starts_with("Fail")) return 0;
    may_count = may_count || action == "Count";
    if (always_matches && !may_count) return std::nullopt;
    if (always_matches) break;
  }
  constexpr int kDefaultBackoffLimit = 6;
  const std::optional<int> in_all = spec["backoffLimit"].integer();
  const std::optional<int> per_index = spec["backoffLimitPerIndex"].integer();
  return per_index ? std::min(*per_index, in_all.value_or(*per_index))
                   : in_all.value_or(kDefaultBackoffLimit);
}

void read_job(Value spec, Workload& workload, Warnings& warnings) {
  PodSet set = read_pod_set(spec, workload.name, warnings);
  set.controller = Controller::job;
  set.replicas = spec["parallelism"].replica_count().value_or(1);
  set.completions = spec["completions"].integer();
  if (spec["manualSelector"].boolean()) {
    set.selector = read_own_selector(spec["selector"], set, warnings);
  } else {
    set.pod.labels.set_if_absent("job-name", workload.name);
    set.pod.labels.set_if_absent("batch.kubernetes.io/job-name", workload.name);
    set.selector.require("job-name", Operator::in, set.pod.labels.value_or("job-name"));
  }
  workload.backoff_limit = read_backoff_limit(spec);
  workload.waits_for_pods_to_end =
      spec["podFailurePolicy"] || spec["podReplacementPolicy"].text() == "Failed";
  workload.suspended = workload.suspended || spec["suspend"].boolean();
  workload.sets.push_back(std::move(set));
}

PodSet read_replicated(Value spec, const Workload& workload, Warnings& warnings) {
  PodSet set = read_pod_set(spec, workload.name, warnings);
  set.controller = Controller::replica_set;
  set.replicas = spec["replicas"].replica_count();
  set.replicas_line = spec["replicas"].line();
  set.min_ready_seconds = spec["minReadySeconds"].integer().value_or(0);
  if (workload.kind == "ReplicationController") {
    set.selector = Selector::of(spec["selector"] ? read_labels(spec["selector"]) : set.pod.labels);
    return set;
  }
  set.selector = read_own_selector(spec["selector"], set, warnings);
  if (workload.kind == "Deployment") {
    set.controller = Controller::deployment;
    set.revision_label = "pod-template-hash";
    set.update = read_update_strategy(spec["strategy"], set.controller, warnings);
    set.update.paused = spec["paused"].boolean();
    set.paths.rolling_update = "/spec/strategy/rollingUpdate";
  } else if (workload.kind == "StatefulSet") {
    set.controller = Controller::stateful_set;
    set.revision_label = "controller-revision-hash";
    set.first_ordinal = spec["ordinals"]["start"].replica_count().value_or(0);
    set.claim_templates = read_claim_templates(spec["volumeClaimTemplates"], warnings);
    set.ordered =
        spec["podManagementPolicy"].choice<bool>({{"", true}, {"OrderedReady", true}, {"Parallel", false}});
    set.update = read_update_strategy(spec["updateStrategy"], set.controller, warnings);
  } else if (workload.kind == "DaemonSet") {
    set.controller = Controller::daemon_set;
    set.update = read_update_strategy(spec["updateStrategy"], set.controller, warnings);
    set.paths.rolling_update = "/spec/updateStrategy/rollingUpdate";
    set.revision_label = "controller-revision-hash";
  }
  return set;
}

WorkloadStatus read_workload_status(Value status) {
  const std::optional<Value> failure = true_condition(status, "ReplicaFailure");
  return {.reported = !status.fields().empty(),
          .finished = true_condition(status, "Complete") || true_condition(status, "Failed") ||
                      true_condition(status, "SuccessCriteriaMet") || true_condition(status, "FailureTarget"),
          .succeeded = status["succeeded"].integer().value_or(0),
          .update_revision = status["updateRevision"].string(),
          .failed = status["failed"].integer().value_or(0),
          .replica_failure = !failure                ? ""
                             : (*failure)["message"] ? (*failure)["message"].string()
                                                     : "its ReplicaFailure condition is true"};
}

}  // namespace

Workload workload_named(Value object, std::string_view kind, const Metadata& metadata) {
  Workload workload;
  workload.api_version = object["apiVersion"].string();
  workload.labels = read_labels(object["metadata"]["labels"]);
  workload.kind = kind;
  workload.ns = metadata.ns;
  workload.name = metadata.name;
  workload.owner = metadata.owner;
  workload.deleting = metadata.deleting;
  workload.stored = metadata.stored;
  workload.input_order = metadata.input_order;
  workload.source = metadata.source;
  return workload;
}

bool is_built_in_workload(std::string_view group, std::string_view kind) {
  if (group == "batch") return kind == "Job" || kind == "CronJob";
  if (group.empty()) return kind == "ReplicationController";
  return group == "apps" &&
         (kind == "Deployment" || kind == "ReplicaSet" || kind == "StatefulSet" || kind == "DaemonSet");
}

Workload read_built_in_workload(Value object, std::string_view kind, const Metadata& metadata,
                                Warnings& warnings) {
  Workload workload = workload_named(object, kind, metadata);
  const Value spec = object["spec"];
  warn_of_misplaced_rules(object, warnings);
  warn_of_misplaced_rules(object["metadata"], warnings);
  workload.status = read_workload_status(object["status"]);
  if (workload.kind == "CronJob") {
    workload.suspended = spec["suspend"].boolean();
    workload.runs_may_overlap = !spec["concurrencyPolicy"] || spec["concurrencyPolicy"].text() == "Allow";
    workload.status.reported = workload.status.reported || metadata.stored;
    read_job(spec["jobTemplate"]["spec"], workload, warnings);
    FieldPaths& paths = workload.sets[0].paths;
    for (std::string* path : {&paths.pod_metadata, &paths.pod_spec}) path->insert(0, "/spec/jobTemplate");
  } else if (workload.kind == "Job") {
    read_job(spec, workload, warnings);
  } else {
    workload.sets.push_back(read_replicated(spec, workload, warnings));
  }
  return workload;
}

std::vector<VolumeClaim> read_claim_templates(Value list, Warnings& warnings) {
  return list.map_items([&](Value item) {
    return read_claim_template(item, item["metadata"]["name"].required_string(), warnings);
  });
}

}  // namespace kubestow::manifest
