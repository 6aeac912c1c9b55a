#include "kube/api_kinds.h"

#include <fmt/format.h>

#include <span>

#include "manifest/autoscaler_status.h"

namespace kubestow::kube {

std::vector<ApiKind> placement_kinds(const manifest::WorkloadKinds& custom_kinds) {
  using enum Affects;
  const char* const replicas =
      "their missing replicas are not planned, and they get no rollout verdict or fix";
  const char* const claims = "pods with claims may wrongly appear stuck";
  const char* const attachments = "a node's limit on attached volumes may be missed";
  const char* const room = "a storage driver that is out of room is not noticed";
  const char* const admission =
      "pods that are yet to be created may get wrong requests, priorities or refusals";
  const char* const csi = "storage.k8s.io";
  std::vector<ApiKind> kinds = {
      {"Pod", "", "v1", "pods", true, pods, "nodes appear emptier than they are, which weakens every answer"},
      {"Node", "", "v1", "nodes", false, nodes,
       "an assumed cluster stands in for the real one in every answer"},
      {"Namespace", "", "v1", "namespaces", false, scope, "affinity with a namespaceSelector may miss pods"},
      {"Service", "", "v1", "services", true, scope,
       "default spreading, and so the chosen nodes, may differ"},
      {"ReplicationController", "", "v1", "replicationcontrollers", true, controllers, replicas},
      {"DaemonSet", "apps", "v1", "daemonsets", true, network,
       "new nodes may lack their daemons, and the address limits of aws-node are not applied"},
      {"Deployment", "apps", "v1", "deployments", true, none, replicas},
      {"ReplicaSet", "apps", "v1", "replicasets", true, controllers,
       "an unfinished rollout is not noticed, and default spreading may differ"},
      {"StatefulSet", "apps", "v1", "statefulsets", true, controllers, replicas},
      {"CronJob", "batch", "v1", "cronjobs", true, none, "their templates are not checked"},
      {"Job", "batch", "v1", "jobs", true, none, "their missing pods are not planned"},
      {"HorizontalPodAutoscaler", "autoscaling", "v2", "horizontalpodautoscalers", true, none,
       "verdicts hold only for today's numbers of replicas"},
      {"PodDisruptionBudget", "policy", "v1", "poddisruptionbudgets", true, budgets,
       "drain, rebalance, scale-down and preemption take no budget into account"},
      {"ResourceQuota", "", "v1", "resourcequotas", true, none, admission},
      {"LimitRange", "", "v1", "limitranges", true, none, admission},
      {"PriorityClass", "scheduling.k8s.io", "v1", "priorityclasses", false, none, admission},
      {"RuntimeClass", "node.k8s.io", "v1", "runtimeclasses", false, none, admission},
      {"PersistentVolumeClaim", "", "v1", "persistentvolumeclaims", true, storage, claims},
      {"PersistentVolume", "", "v1", "persistentvolumes", false, storage, claims},
      {"StorageClass", csi, "v1", "storageclasses", false, storage, claims},
      {"CSINode", csi, "v1", "csinodes", false, storage, attachments},
      {"VolumeAttachment", csi, "v1", "volumeattachments", false, storage, attachments},
      {"CSIDriver", csi, "v1", "csidrivers", false, storage, room},
      {"CSIStorageCapacity", csi, "v1", "csistoragecapacities", true, storage, room},
      {"Event", "", "v1", "events", true, network, "pods that are bound but have no address are not noticed",
       "reason=FailedCreatePodSandBox"},
      {"NodeGroup", "kubestow.dev", "", "", false, none, "node groups are guessed from the nodes' labels"},
      {"Subnet", "kubestow.dev", "", "", false, network, "subnets that run out of addresses are not noticed"},
      {"ENIConfig", "crd.k8s.amazonaws.com", "", "", false, network, "the subnets of pods are not known"}};
  // A field selector cannot name several reasons.
  for (const char* reason : {"FailedCreate", "FailedAttachVolume", "NotTriggerScaleUp"})
    kinds.push_back({"Event", "", "v1", "events", true, none,
                     "the cluster's own reports of failures are not noticed",
                     std::string("reason=") + reason});
  const std::size_t needed = kinds.size();
  const char* const webhooks = "admissionregistration.k8s.io";
  const char* const deadlock = "a webhook that would refuse its own pods is not noticed";
  kinds.push_back({"MutatingWebhookConfiguration", webhooks, "v1", "mutatingwebhookconfigurations", false,
                   none, deadlock});
  kinds.push_back({"ValidatingWebhookConfiguration", webhooks, "v1", "validatingwebhookconfigurations", false,
                   none, deadlock});
  const char* const devices = "pods that claim devices are not modelled";
  for (const char* kind : {"DeviceClass", "ResourceSlice", "ResourceClaim"})
    kinds.push_back({kind, "resource.k8s.io", "", "", true, storage, devices});
  kinds.push_back({"ResourceClaimTemplate", "resource.k8s.io", "", "", true, none, devices});
  kinds.push_back({"VerticalPodAutoscaler", "autoscaling.k8s.io", "", "", true, none, admission});
  kinds.push_back({"ScaledObject", "keda.sh", "", "", true, commands,
                   "a workload that KEDA has paused may be judged at the wrong size"});
  kinds.push_back({"NodePool", "karpenter.sh", "", "", false, none,
                   "the nodes that Karpenter would launch are guessed from those that it has"});
  kinds.push_back(
      {"NodeClaim", "karpenter.sh", "", "", false, commands, "nodes that are on their way are not counted"});
  const char* const sizes = "Karpenter's new nodes may get wrong sizes, zones or subnets";
  kinds.push_back({"EC2NodeClass", "karpenter.k8s.aws", "", "", false, none, sizes});
  kinds.push_back({"NodeClass", "eks.amazonaws.com", "", "", false, none, sizes});
  kinds.push_back({"AKSNodeClass", "karpenter.azure.com", "", "", false, none, sizes});
  kinds.push_back({"NodeNetworkConfig", "acn.azure.com", "", "", true, commands,
                   "the pod range of an overlay sets no limit"});
  kinds.push_back({"ConfigMap", "", "v1", "configmaps", true, commands,
                   "the limits of Cluster Autoscaler's groups are not known",
                   fmt::format("metadata.name={}", manifest::kAutoscalerStatusName)});
  // The StatefulSets and Deployments that an operator creates tell enough about its custom resources.
  for (const manifest::WorkloadKind& custom : custom_kinds.all())
    kinds.push_back({custom.kind, custom.group, "", "", true, none, replicas});
  for (ApiKind& kind : std::span(kinds).subspan(needed)) kind.is_optional = true;
  return kinds;
}

std::optional<ApiKind> discover(ApiClient& client, ApiKind kind, const std::stop_token& stop) {
  if (!kind.plural.empty()) return kind;
  const std::string root = "/apis/" + url_escaped(kind.group);
  const ApiReply group = client.call({.path = root}, stop);
  if (group.status == 404) return std::nullopt;
  // The preferred version comes first, but need not have every kind.
  for (const Json& version : group.json().value("versions", Json::array())) {
    kind.version = version.value("version", "");
    const Json served = client.call({.path = root + "/" + url_escaped(kind.version)}, stop).json();
    for (const Json& resource : served.value("resources", Json::array())) {
      const std::string plural = resource.value("name", "");
      if (resource.value("kind", "") != kind.kind || plural.find('/') != std::string::npos) continue;
      kind.plural = plural;
      kind.namespaced = resource.value("namespaced", true);
      return kind;
    }
  }
  return std::nullopt;
}

}  // namespace kubestow::kube
