#include "manifest/pods.h"

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "manifest/csi_migration.h"
#include "manifest/eviction.h"
#include "manifest/placement_rules.h"
#include "manifest/storage.h"
#include "manifest/unknown_fields.h"
#include "model/limits.h"

namespace kubestow::manifest {
namespace {

constexpr int kLargestPort = 65535;

// The common fields come first, since these lists are searched linearly for every pod.
// clang-format off
const std::initializer_list<std::string_view> kFieldsOfPodSpec = {
      "containers", "nodeName", "affinity", "topologySpreadConstraints", "tolerations", "volumes",
      "dnsPolicy", "enableServiceLinks", "preemptionPolicy", "priority", "restartPolicy", "schedulerName",
      "securityContext", "serviceAccount", "serviceAccountName", "terminationGracePeriodSeconds",
      "activeDeadlineSeconds", "automountServiceAccountToken", "dnsConfig", "ephemeralContainers",
      "hostAliases", "hostIPC", "hostNetwork", "hostPID", "hostUsers", "hostname", "hostnameOverride",
      "imagePullSecrets", "initContainers", "nodeSelector", "os", "overhead", "priorityClassName",
      "readinessGates", "resourceClaims", "resources", "runtimeClassName", "schedulingGates",
      "setHostnameAsFQDN", "shareProcessNamespace", "subdomain", "workloadRef", "schedulingGroup"};
const std::initializer_list<std::string_view> kFieldsOfContainer = {
      "name", "image", "resources", "args", "command", "env", "envFrom", "imagePullPolicy", "lifecycle",
      "livenessProbe", "ports", "readinessProbe", "resizePolicy", "restartPolicy", "restartPolicyRules",
      "securityContext", "startupProbe", "stdin", "stdinOnce", "terminationMessagePath",
      "terminationMessagePolicy", "tty", "volumeDevices", "volumeMounts", "workingDir"};
// clang-format on

std::vector<HostPort> read_host_ports(Value list, bool host_network, Warnings& warnings) {
  std::vector<HostPort> ports;
  for (const Value item : list.items()) {
    item.warn_of_unknown_fields({"containerPort", "name", "protocol", "hostPort", "hostIP"}, warnings);
    int port = item["hostPort"].integer(0, kLargestPort).value_or(0);
    if (port == 0 && host_network) port = item["containerPort"].required_integer(1, kLargestPort);
    if (port == 0) continue;
    const std::string ip = item["hostIP"].string();
    const char* protocol =
        item["protocol"].choice<const char*>({{"", "TCP"}, {"TCP", "TCP"}, {"UDP", "UDP"}, {"SCTP", "SCTP"}});
    ports.push_back({port, protocol, ip == "0.0.0.0" ? "" : ip});
  }
  return ports;
}

// A stored pod gets no lines for its quantities, which would take much memory in a large dump.
Container read_container(Value item, bool init, bool is_stored, PodTemplate& pod, Warnings& warnings) {
  item.warn_of_unknown_fields(kFieldsOfContainer, warnings);
  const Value resources = item["resources"];
  resources.warn_of_unknown_fields({"requests", "limits", "claims"}, warnings);
  Container container{.name = item["name"].string(),
                      .image = item["image"].string(),
                      .requests = read_pod_resources(resources["requests"]),
                      .limits = read_pod_resources(resources["limits"]),
                      .ports = read_host_ports(item["ports"], pod.spec.host_network, warnings),
                      .sidecar = init && item["restartPolicy"].text() == "Always"};
  for (const Value rule : item["restartPolicyRules"].items())
    pod.spec.restarts_all_containers =
        pod.spec.restarts_all_containers || rule["action"].text() == "RestartAllContainers";
  pod.lines.add(PlacementField::requests, resources.line());
  for (const bool limit : {false, true}) {
    const Value quantities = resources[limit ? "limits" : "requests"];
    if (is_stored || quantities.line() == resources.line()) continue;
    for (const Value quantity : quantities.fields())
      pod.lines.add(PlacementField::quantity, quantity_name(container.name, limit, quantity.key()),
                    quantity.line());
  }
  if (!container.ports.empty()) pod.lines.add(PlacementField::ports, item["ports"].line());
  return container;
}

// Adds the disks that the VolumeRestrictions plugin checks for conflicts, each under a key that identifies
// it.
void read_inline_disks(Value volume, std::vector<InlineDisk>& disks) {
  if (const Value disk = volume["awsElasticBlockStore"]) {
    disks.push_back({"ebs " + disk["volumeID"].string(), false});
  }
  if (const Value disk = volume["gcePersistentDisk"]) {
    disks.push_back({"gce " + disk["pdName"].string(), disk["readOnly"].boolean()});
  }
  if (const Value disk = volume["iscsi"]) {
    disks.push_back({"iscsi " + disk["iqn"].string(), disk["readOnly"].boolean()});
  }
  const Value rbd = volume["rbd"];
  for (const Value monitor : rbd["monitors"].items()) {
    const std::string_view pool = rbd["pool"] ? rbd["pool"].text() : "rbd";
    disks.push_back(
        {fmt::format("rbd {} {} {}", monitor.text(), pool, rbd["image"].text()), rbd["readOnly"].boolean()});
  }
}

void read_volumes(Value list, PodTemplate& pod, Warnings& warnings) {
  for (const Value volume : list.items()) {
    if (const Value claim = volume["persistentVolumeClaim"]) {
      pod.claims.push_back(claim["claimName"].required_string());
      pod.lines.add(PlacementField::volume, volume.line());
    } else if (const Value ephemeral = volume["ephemeral"]) {
      pod.ephemeral_claims.push_back(
          read_claim_template(ephemeral["volumeClaimTemplate"], volume["name"].required_string(), warnings));
      pod.lines.add(PlacementField::volume, volume.line());
    } else if (const Value image = volume["image"]) {
      pod.spec.image_volumes.push_back(image["reference"].string());
    } else {
      read_inline_disks(volume, pod.spec.disks);
      if (std::optional<CsiVolume> disk = migrated_inline_disk(volume))
        pod.spec.migrated_disks.push_back(std::move(*disk));
    }
  }
}

void read_rules(Value spec, PodTemplate& pod, Warnings& warnings, bool embedded) {
  const auto noted = [&](Value value, PlacementField field) {
    if (value) pod.lines.add(field, value.line());
    return value;
  };
  pod.spec.node_selector = read_labels(noted(spec["nodeSelector"], PlacementField::node_selector));
  if (const Value affinity = spec["affinity"]) {
    affinity.warn_of_unknown_fields({"nodeAffinity", "podAffinity", "podAntiAffinity"}, warnings);
    pod.spec.node_affinity =
        read_node_affinity(noted(affinity["nodeAffinity"], PlacementField::node_affinity), warnings);
    pod.spec.affinity = read_pod_affinity(affinity, pod.lines, warnings);
  }
  pod.spec.spread = read_spread(spec["topologySpreadConstraints"], pod.lines, warnings, embedded);
  pod.spec.tolerations = read_tolerations(noted(spec["tolerations"], PlacementField::toleration), warnings);
  pod.spec.gated = !noted(spec["schedulingGates"], PlacementField::gates).items().empty();
  pod.spec.priority_class = noted(spec["priorityClassName"], PlacementField::priority).string();
  pod.spec.priority = spec["priority"].integer(std::numeric_limits<int>::min());
  pod.spec.may_preempt = spec["preemptionPolicy"].choice<std::optional<bool>>(
      {{"", std::nullopt}, {"PreemptLowerPriority", true}, {"Never", false}});
}

void read_reported_requests(Value status, PodSpec& spec) {
  const std::optional<Value> pending = true_condition(status, "PodResizePending");
  spec.is_resize_infeasible = pending && (*pending)["reason"].text() == "Infeasible";
  const auto add = [&](Value reported, const std::string& container) {
    if (reported["resources"])
      spec.reported_requests.push_back({container, read_pod_resources(reported["resources"]["requests"]),
                                        read_pod_resources(reported["allocatedResources"])});
  };
  for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Value reported : status[list].items()) add(reported, reported["name"].string());
  }
  add(status, "");
}

Labels read_generated_claims(Value status) {
  Labels claims;
  for (const Value item : status["resourceClaimStatuses"].items())
    claims.set(item["name"].text(), item["resourceClaimName"].string());
  return claims;
}

PodStatus read_status(Value status) {
  if (status.fields().empty()) return {};
  const std::string_view phase = status["phase"].text();
  const std::optional<Value> disruption = true_condition(status, "DisruptionTarget");
  const std::optional<Value> scheduled = find_condition(status, "PodScheduled");
  const std::optional<Value> ready = true_condition(status, "Ready");
  const bool unschedulable = scheduled && (*scheduled)["reason"].text() == "Unschedulable";
  const bool has_conditions = !status["conditions"].items().empty();
  return {.reported = true,
          .succeeded = phase == "Succeeded",
          .failed = phase == "Failed",
          .ready = has_conditions ? ready.has_value() : phase != "Pending",
          .preempted = disruption && (*disruption)["reason"].text() == "PreemptionByScheduler",
          .unschedulable = unschedulable,
          .pending = phase == "Pending",
          .without_sandbox = phase == "Pending" && !status["podIP"],
          .started = read_time(status["startTime"]),
          .nominated_node = status["nominatedNodeName"].string(),
          .ready_since = ready ? read_time((*ready)["lastTransitionTime"]) : std::nullopt,
          .generated_claims = read_generated_claims(status),
          .scheduler_message = unschedulable ? (*scheduled)["message"].string() : ""};
}

}  // namespace

bool is_pod_spec_field(std::string_view key) { return absl::c_linear_search(kFieldsOfPodSpec, key); }
bool is_container_field(std::string_view key) { return absl::c_linear_search(kFieldsOfContainer, key); }

ResourceList read_pod_resources(Value map) {
  ResourceList resources;
  for (const Value field : map.fields()) {
    const std::string_view name = field.key();
    if (name != "cpu" && name != "memory" && name != "ephemeral-storage" && !name.starts_with("hugepages-") &&
        name.find('/') == std::string_view::npos) {
      field.reject("not a resource; use cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME");
    }
    const Quantity quantity = read_quantity(field);
    if (scheduler_amount(name, quantity) > limit::kRequestAmount) field.fail_past_limit("2^50");
    if (!field.is_rejected()) resources.set(name, quantity);
  }
  return resources;
}

Container container_with(std::string name, Value resources, FieldLines& lines) {
  lines.add(PlacementField::requests, resources.line());
  return {.name = std::move(name),
          .requests = read_pod_resources(resources["requests"]),
          .limits = read_pod_resources(resources["limits"])};
}

PodTemplate read_pod_template(Value metadata, Value spec, Warnings& warnings, bool embedded) {
  PodTemplate pod;
  const Value labels = metadata["labels"];
  pod.evictability = read_evictability(metadata["annotations"], spec);
  pod.do_not_disrupt = read_do_not_disrupt(metadata["annotations"]);
  pod.labels = read_labels(labels);
  pod.lines.add(PlacementField::labels, labels.line());
  pod.node_name = spec["nodeName"].string();
  const bool is_stored = static_cast<bool>(metadata["uid"]);
  pod.spec.host_network = spec["hostNetwork"].boolean();
  pod.spec.containers = spec["containers"].map_items(
      [&](Value item) { return read_container(item, false, is_stored, pod, warnings); });
  pod.spec.init_containers = spec["initContainers"].map_items(
      [&](Value item) { return read_container(item, true, is_stored, pod, warnings); });
  if (!is_stored) warn_of_repeated_rules(spec, warnings);
  if (embedded) {
    warn_of_misspelt_fields(
        spec, {"affinity", "topologySpreadConstraints", "tolerations", "nodeSelector", "priorityClassName"},
        warnings);
  } else {
    spec.warn_of_unknown_fields(kFieldsOfPodSpec, warnings);
    if (spec["resources"]) pod.lines.add(PlacementField::pod_resources, spec["resources"].line());
    pod.spec.pod_requests = read_pod_resources(spec["resources"]["requests"]);
    pod.spec.pod_limits = read_pod_resources(spec["resources"]["limits"]);
  }
  pod.spec.overhead = read_pod_resources(spec["overhead"]);
  pod.spec.runtime_class = spec["runtimeClassName"].string();
  pod.spec.os = spec["os"]["name"].string();
  pod.lines.add(PlacementField::spec, spec.line());
  pod.spec.device_claims = spec["resourceClaims"].map_items([](Value item) {
    return DeviceClaimUse{item["name"].string(), item["resourceClaimName"].string(),
                          item["resourceClaimTemplateName"].string()};
  });
  if (!pod.spec.device_claims.empty())
    pod.lines.add(PlacementField::device_claims, spec["resourceClaims"].line());
  pod.spec.is_in_gang = spec["workloadRef"] || spec["schedulingGroup"] ||
                        pod.labels.contains("scheduling.x-k8s.io/pod-group") ||
                        metadata["annotations"]["scheduling.k8s.io/group-name"];
  pod.spec.has_deadline = static_cast<bool>(spec["activeDeadlineSeconds"]);
  if (const std::string_view name = spec["schedulerName"].text(); name != kDefaultScheduler) {
    pod.spec.scheduler_name = name;
  }
  read_rules(spec, pod, warnings, embedded);
  read_volumes(spec["volumes"], pod, warnings);
  return pod;
}

Pod PodReader::read(Value object, Metadata metadata, Warnings& warnings) {
  const std::size_t known_faults = warnings.faults().size();
  PodTemplate written = read_pod_template(object["metadata"], object["spec"], warnings);
  if (written.spec.containers.empty()) object["spec"]["containers"].reject("at least one is required");
  const Value status = object["status"];
  if (status && !written.node_name.empty()) read_reported_requests(status, written.spec);

  Pod pod;
  pod.ns = std::move(metadata.ns);
  pod.name = std::move(metadata.name);
  pod.uid = std::move(metadata.uid);
  pod.pinned_node = take_pin(written.spec);
  pod.labels = labels_.intern(std::move(written.labels));
  pod.spec = specs_.intern(std::move(written.spec));
  pod.node_name = std::move(written.node_name);
  pod.claims = claim_uses(pod.name, written.claims, written.ephemeral_claims);
  pod.owner = std::move(metadata.owner);
  pod.status = read_status(status);
  pod.evictability = written.evictability;
  pod.do_not_disrupt = written.do_not_disrupt;
  pod.terminating = metadata.deleting;
  pod.stored = metadata.stored;
  pod.has_unknown_field = warnings.faults().size() > known_faults;
  const Value annotations = object["metadata"]["annotations"];
  read_autoscaler_annotations(annotations, pod);
  pod.wants_every_network_card = annotations["k8s.amazonaws.com/nicConfig"].text() == "multi-nic-attachment";
  pod.termination_grace = static_cast<std::int32_t>(std::clamp<std::int64_t>(
      object["spec"]["terminationGracePeriodSeconds"].big_integer().value_or(pod.termination_grace), 0,
      std::numeric_limits<std::int32_t>::max()));
  pod.has_adjusted_resources = object["metadata"]["generation"].big_integer() > 1 ||
                               annotations["kubernetes.io/limit-ranger"] || annotations["vpaUpdates"];
  const Value cost = annotations["controller.kubernetes.io/pod-deletion-cost"];
  if (cost && !absl::SimpleAtoi(cost.string(), &pod.deletion_cost))
    cost.reject_expecting("a whole number in quotes");
  pod.created = metadata.created;
  pod.input_order = metadata.input_order;
  pod.source = std::move(metadata.source);
  pod.lines = std::move(written.lines);
  return pod;
}

}  // namespace kubestow::manifest
