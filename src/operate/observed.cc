#include "operate/observed.h"

#include "kube/cluster_copy.h"
#include "workload/admission.h"

namespace kubestow::operate {
namespace {

// Makes the placeholder for a pod that cannot be read. `has_unknown_field` marks it as not modelled.
std::shared_ptr<Pod> stand_in_for(manifest::Value object) {
  manifest::Metadata metadata = manifest::metadata_of(object, "", 0);
  const std::string_view phase = object["status"]["phase"].text();
  return std::make_shared<Pod>(
      Pod{.ns = std::move(metadata.ns),
          .name = std::move(metadata.name),
          .uid = std::move(metadata.uid),
          .labels = std::make_shared<const Labels>(manifest::read_labels(object["metadata"]["labels"])),
          .spec = std::make_shared<const PodSpec>(
              PodSpec{.scheduler_name = object["spec"]["schedulerName"].string()}),
          .node_name = object["spec"]["nodeName"].string(),
          .status = {.reported = true, .succeeded = phase == "Succeeded", .failed = phase == "Failed"},
          .terminating = metadata.deleting,
          .stored = true,
          .has_unknown_field = true});
}

}  // namespace

std::string key_of(manifest::Value object) {
  const manifest::Value metadata = object["metadata"];
  return (metadata["namespace"] ? metadata["namespace"].string() + "/" : "") +
         metadata["name"].required_string();
}

ObservedPtr Observer::observe(manifest::Value object, const kube::ApiKind& kind) {
  const manifest::Value metadata = object["metadata"];
  Observed observed{key_of(object), metadata["uid"].string(), metadata["resourceVersion"].string()};
  try {
    if (kind.affects == kube::Affects::pods) {
      read_pod(object, observed);
    } else {
      read_other(object, kind, observed);
    }
  } catch (const InputError& error) {
    observed.fault = error.cause();
    if (kind.affects == kube::Affects::pods) observed.pod = stand_in_for(object);
  }
  return std::make_shared<const Observed>(std::move(observed));
}

void Observer::read_pod(manifest::Value object, Observed& observed) {
  constexpr std::size_t kPodsBetweenSweeps = 1024;
  if (++pods_read_ % kPodsBetweenSweeps == 0) {
    pod_reader_.forget_unused();
    admitted_specs_.forget_unused();
  }
  const std::optional<manifest::Value> scheduled = manifest::find_condition(object["status"], "PodScheduled");
  if (scheduled) observed.failure_message = (*scheduled)["message"].string();
  // A stored pod has already passed the API server's admission, so no policy is applied a second time.
  static const Snapshot kNoPolicies;
  Warnings unused;
  Pod pod = pod_reader_.read(object, manifest::metadata_of(object, "", 0), unused);
  pod.spec = admitted_specs_.intern(workload::Admission(kNoPolicies, unused).admit(*pod.spec, pod));
  observed.pod = std::make_shared<Pod>(std::move(pod));
}

void Observer::read_other(manifest::Value object, const kube::ApiKind& kind, Observed& observed) const {
  std::string text = manifest::json_text(trimmer_.trim(object, kind.api_version(), kind.kind));
  // The object is decoded once by itself, so that a bad object gets a fault here and cannot spoil a whole
  // snapshot later.
  manifest::Loader loader("", manifest::Loader::Purpose::answers, custom_kinds_);
  loader.load_text(text, kube::kClusterSource);
  const Snapshot alone = loader.finish();
  if (kind.affects == kube::Affects::controllers)
    observed.selector = std::make_shared<const Selector>(alone.workloads.at(0).sets.at(0).selector);
  observed.labels = manifest::read_labels(object["metadata"]["labels"]);
  observed.text = std::move(text);
}

}  // namespace kubestow::operate
