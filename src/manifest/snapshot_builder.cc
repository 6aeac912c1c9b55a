#include "manifest/snapshot_builder.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "manifest/autoscaler_status.h"
#include "manifest/cluster_objects.h"
#include "manifest/custom_workloads.h"
#include "manifest/devices.h"
#include "manifest/events.h"
#include "manifest/karpenter.h"
#include "manifest/network.h"
#include "manifest/node_classes.h"
#include "manifest/policies.h"
#include "manifest/reapply.h"
#include "manifest/scheduler_config.h"
#include "manifest/storage.h"
#include "manifest/workloads.h"
#include "network/plugins.h"

namespace kubestow::manifest {
namespace {

std::string namespaced_key(std::string_view kind, const Metadata& metadata) {
  return std::string(kind).append("/").append(metadata.ns).append("/").append(metadata.name);
}

std::string global_key(std::string_view kind, const Metadata& metadata) {
  return std::string(kind).append("/").append(metadata.name);
}

}  // namespace

void SnapshotBuilder::add_document(Value document) {
  if (!document) return;
  if (document.type() == ValueType::list) {
    for (const Value item : document.items()) add_document(item);
    return;
  }
  if (document.type() != ValueType::map) {
    const bool table = document.scalar().starts_with("NAME");
    document.fail(table ? "this is a table from `kubectl get`; add `-o yaml`" : "not a Kubernetes object");
  }
  if (document.fields().empty()) return;
  check_is_one_object(document);
  if (!document["kind"] && document["Subnets"]) return add_described_subnets(document);
  if (!names_its_own_kind(document)) document.fail("not a Kubernetes object: it needs apiVersion and kind");
  check_characters(document["kind"], "");
  check_characters(document["apiVersion"], "./-");
  const ObjectType type(document["apiVersion"].text(), document["kind"].text());
  check_is_no_other_response(document, type);
  if (type.kind.ends_with("List") && document["items"]) {
    add_list_items(document, type);
  } else {
    add_object(document, type);
  }
}

Snapshot SnapshotBuilder::finish() {
  absl::c_sort(snapshot_.nodes, [](const auto& a, const auto& b) { return a->name < b->name; });
  absl::c_sort(snapshot_.groups, [](const auto& a, const auto& b) { return a.name < b.name; });
  // Every cluster has the Service `kubernetes`, so an input with that one lists them all.
  for (WebhookConfiguration& configuration : snapshot_.webhook_configurations) {
    for (Webhook& webhook : configuration.webhooks)
      webhook.lacks_service =
          configuration.stored && positions_.contains("Service/default/kubernetes") &&
          !positions_.contains(fmt::format("Service/{}/{}", webhook.service_ns, webhook.service_name));
  }
  std::erase_if(snapshot_.services, [](const Service& service) { return service.selector.empty(); });
  std::erase(snapshot_.storage.drivers_reporting_capacity, "");
  std::erase(snapshot_.storage.drivers_without_attachment, "");
  std::erase(snapshot_.storage.drivers_required_on_node, "");
  for (const Subnet& subnet : snapshot_.subnets) {
    if (!subnet.cidr && !subnet.available)
      throw InputError(subnet.source, "a Subnet needs spec.cidr or status.availableAddresses");
  }
  for (const auto& node : snapshot_.nodes) {
    node->csi = csi_nodes_[node->name];
    if (!node->csi.drivers) node->csi.drivers.emplace();
    if (const auto block = overlay_blocks_.find(node->name); block != overlay_blocks_.end())
      node->pod_cidr = block->second;
  }
  attach_device_slices(snapshot_);
  join_groups(snapshot_);
  return std::move(snapshot_);
}

// The API server's own lists, such as a PodList, leave the kind off their items.
void SnapshotBuilder::add_list_items(Value list, ObjectType type) {
  if (!list["metadata"]["continue"].text().empty() ||
      list["metadata"]["remainingItemCount"].big_integer() > 0)
    warnings().add(
        {},
        list.source().cite(fmt::format(
            "this is one page of a {}; the objects of its other pages are missing unless they are given too",
            type.kind)));
  type.kind.remove_suffix(std::string_view("List").size());
  for (const Value item : list["items"].items()) {
    if (type.kind.empty() || names_its_own_kind(item)) {
      add_document(item);
    } else {
      add_object(item, type);
    }
  }
}

Metadata SnapshotBuilder::read_metadata(Value object) {
  Metadata metadata = metadata_of(object, default_namespace_, ++objects_read_);
  is_stored_ = metadata.stored;
  source_ = metadata.source;
  return metadata;
}

template <typename T>
void SnapshotBuilder::put(std::vector<T>& list, std::string&& key, T object) {
  const Position here{list.size(), is_stored_ ? 0 : input_number_, is_stored_ ? Source{} : source_};
  const auto [position, is_new] = positions_.try_emplace(std::move(key), here);
  if (is_new) {
    list.push_back(std::move(object));
    return;
  }
  is_given_again_ = true;
  Position& before = position->second;
  if (here.input_number != 0 && before.input_number == here.input_number) replaced_ = before.source;
  before = {before.index, here.input_number, here.source};
  T& earlier = list[before.index];
  if constexpr (requires { keep_server_state(earlier, object); }) keep_server_state(earlier, object);
  earlier = std::move(object);
}

void SnapshotBuilder::add_object(Value object, const ObjectType& type) {
  if (is_test_hook(object)) return;
  if (type.built_in()) check_spelling(object, type);
  if (purpose_ == Loader::Purpose::review) return review_object(object, type);
  read_object(object, type);
  note_overlay(object, type);
  warnings().faults().clear();
}

void SnapshotBuilder::note_overlay(Value object, const ObjectType& type) {
  if (const std::optional<Source> earlier = std::exchange(replaced_, std::nullopt))
    warnings().add({},
                   object.source().cite(fmt::format(
                       "{} {} replaces the one at {}:{}, which is left out; give each environment on its own",
                       type.kind, object["metadata"]["name"].text(), *earlier->file, earlier->line)));
  const bool is_given_again = std::exchange(is_given_again_, false);
  const bool is_stored = std::exchange(is_stored_, false);
  has_dumped_nodes_ = has_dumped_nodes_ || (is_stored && type.kind == "Node");
  if (!is_given_again && (is_stored || !has_dumped_nodes_)) return;
  Overlays& overlays = snapshot_.overlays;
  if (type.kind.ends_with("WebhookConfiguration")) overlays.admission.insert("webhook");
  if (type.kind == "PriorityClass" || type.kind == "RuntimeClass") overlays.admission.emplace(type.kind);
  if (type.kind == "ResourceQuota" || type.kind == "LimitRange" || type.kind == "Namespace") {
    const Metadata metadata = metadata_of(object, default_namespace_, 0);
    overlays.admission.insert(
        fmt::format("{}/{}", type.kind, type.kind == "Namespace" ? metadata.name : metadata.ns));
  }
  overlays.scheduling |= type.kind == "Node" || type.kind.starts_with("PersistentVolume") ||
                         type.group == "storage.k8s.io" || type.group == "resource.k8s.io" ||
                         (is_given_again && type.kind == "Pod");
  overlays.node_groups |= is_given_again && type.kind == "NodeGroup";
}

void SnapshotBuilder::read_object(Value object, const ObjectType& type) {
  if (type.group.empty() && type.kind == "Pod") return add_pod(object);
  if (type.group.starts_with("kubestow")) return add_own_object(object, type.kind);
  if (type.kind == "Event") return add_event(object);
  if (type.group == "resource.k8s.io")
    return add_device_object(object, type.kind, read_metadata(object), snapshot_.devices, warnings());
  if (add_autoscaler_object(object, type)) return;
  if (type.group == "acn.azure.com" && type.kind == "NodeNetworkConfig") {
    if (const std::optional<Cidr> block = read_overlay_block(object))
      overlay_blocks_[read_metadata(object).name] = *block;
    return;
  }
  if (type.kind == "ENIConfig") {
    const Metadata metadata = read_metadata(object);
    return put(snapshot_.pod_subnet_configs, global_key(type.kind, metadata),
               PodSubnetConfig{metadata.name, object["spec"]["subnet"].required_string()});
  }
  if (type.group == "autoscaling.k8s.io" && type.kind == "VerticalPodAutoscaler") {
    const Metadata metadata = read_metadata(object);
    return put(snapshot_.vertical_autoscalers, namespaced_key(type.kind, metadata),
               read_vertical_autoscaler(object, metadata));
  }
  if (type.group == "storage.k8s.io" || type.kind.starts_with("PersistentVolume")) {
    return add_storage_object(object, type.kind);
  }
  const WorkloadKind* custom = kinds_.find(type.group, type.kind);
  if (custom != nullptr || is_built_in_workload(type.group, type.kind)) {
    const Metadata metadata = read_metadata(object);
    Workload workload = custom != nullptr ? read_custom_workload(object, metadata, *custom, warnings())
                                          : read_built_in_workload(object, type.kind, metadata, warnings());
    if (custom == nullptr && type.kind == "DaemonSet" && network::is_network_plugin(metadata.name)) {
      NetworkPlugin plugin{.name = metadata.name, .nodes = workload.sets.at(0).pod.spec.required_nodes()};
      if (plugin.name == network::kAwsNode)
        read_cni_settings(object["spec"]["template"]["spec"], plugin, warnings());
      put(snapshot_.network_plugins, global_key("NetworkPlugin", metadata), std::move(plugin));
    }
    return put(snapshot_.workloads, namespaced_key(type.kind, metadata), std::move(workload));
  }
  if (type.built_in()) return add_cluster_object(object, type.kind);
  add_unknown_resource(object, type);
}

bool SnapshotBuilder::add_autoscaler_object(Value object, const ObjectType& type) {
  if (type.group.empty() && type.kind == "ConfigMap") {
    if (object["metadata"]["name"].scalar() == kAutoscalerStatusName)
      snapshot_.reported_groups = read_autoscaler_status(object, warnings());
  } else if (type.group == "keda.sh" && type.kind == "ScaledObject") {
    const Metadata metadata = read_metadata(object);
    auto [bounds, name] = read_scaled_object(object, metadata);
    put(snapshot_.hpas, fmt::format("HorizontalPodAutoscaler/{}/{}", metadata.ns, name), std::move(bounds));
  } else if (const NodeClassProvider provider = node_class_provider(type.group, type.kind);
             provider != NodeClassProvider::other) {
    const Metadata metadata = read_metadata(object);
    put(snapshot_.node_classes, global_key(type.kind, metadata),
        read_node_class(object, provider, metadata, warnings()));
  } else if (type.group != "karpenter.sh") {
    return false;
  } else if (const Metadata metadata = read_metadata(object); type.kind == "NodePool") {
    put(snapshot_.node_pools, global_key(type.kind, metadata), read_node_pool(object, metadata, warnings()));
  } else if (type.kind == "NodeClaim") {
    put(snapshot_.node_claims, global_key(type.kind, metadata),
        read_node_claim(object, metadata, warnings()));
  } else {
    warnings().add(object.source(), fmt::format("Karpenter's kind {} is not read, so the nodes that it would "
                                                "launch, and their prices, may differ",
                                                type.kind));
  }
  return true;
}

void SnapshotBuilder::add_pod(Value object) {
  Metadata metadata = read_metadata(object);
  std::string pod_key = namespaced_key("Pod", metadata);
  put(snapshot_.pods, std::move(pod_key),
      std::make_shared<Pod>(pod_reader_.read(object, std::move(metadata), warnings())));
}

void SnapshotBuilder::add_cluster_object(Value object, std::string_view kind) {
  if (kind == "KubeSchedulerConfiguration") {
    for (Profile& profile : read_scheduler_config(object, warnings())) {
      std::erase_if(snapshot_.profiles,
                    [&](const Profile& other) { return other.scheduler_name == profile.scheduler_name; });
      snapshot_.profiles.push_back(std::move(profile));
    }
    return;
  }
  if (!is_read_kind(kind)) return;
  const Metadata metadata = read_metadata(object);
  if (kind == "Node") {
    put(snapshot_.nodes, global_key(kind, metadata),
        std::make_shared<Node>(read_node(object, metadata, warnings())));
    if (const auto version =
            KubernetesVersion::parse(object["status"]["nodeInfo"]["kubeletVersion"].scalar()))
      snapshot_.note_version(*version, VersionSource::kubelet);
  } else if (kind == "Namespace") {
    snapshot_.namespace_labels[metadata.name] = read_labels(object["metadata"]["labels"]);
    if (metadata.deleting) snapshot_.terminating_namespaces.insert(metadata.name);
    snapshot_.namespace_node_selectors[metadata.name] = read_namespace_node_selector(object, warnings());
  } else if (kind.ends_with("WebhookConfiguration")) {
    put(snapshot_.webhook_configurations, global_key(kind, metadata),
        read_webhook_configuration(object, metadata, warnings()));
  } else if (kind == "Service") {
    put(snapshot_.services, namespaced_key(kind, metadata),
        Service{metadata.ns, Selector::of(read_labels(object["spec"]["selector"])), metadata.name});
  } else if (kind == "PodDisruptionBudget") {
    put(snapshot_.budgets, namespaced_key(kind, metadata), read_budget(object, metadata, warnings()));
  } else if (kind == "HorizontalPodAutoscaler") {
    put(snapshot_.hpas, namespaced_key(kind, metadata), read_hpa(object, metadata));
  } else if (kind == "PriorityClass") {
    put(snapshot_.priority_classes, global_key(kind, metadata), read_priority_class(object, metadata));
  } else if (kind == "RuntimeClass") {
    put(snapshot_.runtime_classes, global_key(kind, metadata),
        read_runtime_class(object, metadata, warnings()));
  } else if (kind == "LimitRange") {
    put(snapshot_.limit_ranges, namespaced_key(kind, metadata),
        read_limit_range(object, metadata, warnings()));
  } else if (kind == "ResourceQuota") {
    put(snapshot_.quotas, namespaced_key(kind, metadata), read_quota(object, metadata, warnings()));
  }
}

void SnapshotBuilder::add_storage_object(Value object, std::string_view kind) {
  const Metadata metadata = read_metadata(object);
  Storage& storage = snapshot_.storage;
  if (kind == "PersistentVolumeClaim") {
    put(storage.claims, namespaced_key(kind, metadata), read_claim(object, metadata, warnings()));
  } else if (kind == "PersistentVolume") {
    put(storage.volumes, global_key(kind, metadata), read_volume(object, metadata, warnings()));
  } else if (kind == "StorageClass") {
    put(storage.classes, global_key(kind, metadata), read_storage_class(object, metadata));
  } else if (kind == "CSINode") {
    csi_nodes_[metadata.name] = read_csi_node(object);
  } else if (kind == "CSIDriver") {
    put(storage.drivers_reporting_capacity, global_key(kind, metadata),
        object["spec"]["storageCapacity"].boolean() ? metadata.name : "");
    put(storage.drivers_required_on_node, global_key("CSIDriver/required", metadata),
        object["spec"]["preventPodSchedulingIfMissing"].boolean() ? metadata.name : "");
    const Value attaches = object["spec"]["attachRequired"];
    put(storage.drivers_without_attachment, global_key("CSIDriver/attachRequired", metadata),
        attaches && !attaches.boolean() ? metadata.name : "");
  } else if (kind == "CSIStorageCapacity") {
    put(storage.capacities, namespaced_key(kind, metadata), read_storage_capacity(object, warnings()));
  } else if (kind == "VolumeAttachment") {
    const Value spec = object["spec"];
    put(storage.attachments, global_key(kind, metadata),
        VolumeAttachment{spec["nodeName"].string(), spec["source"]["persistentVolumeName"].string()});
  }
}

void SnapshotBuilder::add_own_object(Value object, std::string_view kind) {
  if (object["apiVersion"].text() != "kubestow.dev/v1")
    object["apiVersion"].fail_expecting("kubestow.dev/v1");
  if (kind == "Snapshot") return add_snapshot_header(object);
  if (kind == "DryRun") return add_dry_run(object);
  if (kind == "WorkloadKind") {
    const Value spec = object["spec"];
    if (skipped_kinds_.contains(spec["group"].string() + "/" + spec["kind"].string())) {
      object.fail("a WorkloadKind must come before the resources that it describes; give it as the first -f");
    }
    return kinds_.add(object, warnings());
  }
  if (kind == "PriceList") {
    absl::c_move(read_price_list(object, warnings()), std::back_inserter(snapshot_.prices));
    return;
  }
  if (kind != "NodeGroup" && kind != "Subnet")
    object["kind"].fail_expecting("NodeGroup, Subnet, PriceList or WorkloadKind");
  const Metadata metadata = read_metadata(object);
  if (kind == "NodeGroup") {
    put(snapshot_.groups, global_key(kind, metadata), read_node_group(object, metadata, warnings()));
  } else {
    add_subnet(read_subnet(object, metadata, warnings()));
  }
}

void SnapshotBuilder::add_snapshot_header(Value object) {
  if (object["formatVersion"].required_integer(1) > kSnapshotFormat)
    object["formatVersion"].fail("this snapshot is from a newer kubestow");
  for (const std::string& gap : object["warnings"].strings()) warnings().add({}, gap);
  if (const auto version = KubernetesVersion::parse(object["kubernetesVersion"].scalar()))
    snapshot_.note_version(*version, VersionSource::server);
  add_document(object["items"]);
}

void SnapshotBuilder::add_subnet(Subnet subnet) {
  std::string subnet_key = "Subnet/" + subnet.name;
  put(snapshot_.subnets, std::move(subnet_key), std::move(subnet));
}

void SnapshotBuilder::add_described_subnets(Value document) {
  if (document["NextToken"])
    warnings().add(document.source(), "this is one page of describe-subnets; further subnets are missing");
  for (const Value item : document["Subnets"].items()) {
    if (!item["Ipv6Native"].boolean()) add_subnet(read_described_subnet(item));
  }
}

void SnapshotBuilder::add_event(Value object) {
  if (std::optional<AddressFailure> failure = read_address_failure(object, default_namespace_))
    put(snapshot_.address_failures, namespaced_key("Event", read_metadata(object)), std::move(*failure));
  if (std::optional<FailureEvent> failure = read_failure_event(object, default_namespace_))
    put(snapshot_.failure_events, namespaced_key("FailureEvent", read_metadata(object)), std::move(*failure));
}

// The answer belongs to the template that the workload has at this point in the input.
void SnapshotBuilder::add_dry_run(Value object) {
  const std::string kind = object["workloadKind"].required_string();
  const Metadata metadata = read_metadata(object);
  auto dry_run = std::make_shared<const DryRun>(read_dry_run(object, warnings()));
  const auto position = positions_.find(namespaced_key(kind, metadata));
  const bool is_workload = absl::c_any_of(
      std::array{"", "apps", "batch"}, [&](const char* group) { return is_built_in_workload(group, kind); });
  if (is_workload && position != positions_.end()) {
    for (PodSet& set : snapshot_.workloads[position->second.index].sets) set.pod.dry_run = dry_run;
  }
}

void SnapshotBuilder::add_unknown_resource(Value object, const ObjectType& type) {
  skipped_kinds_.insert(fmt::format("{}/{}", type.group, type.kind));
  const Value fields = object["metadata"];
  if (const OwnerRef owner = read_controller(fields["ownerReferences"])) {
    const Metadata metadata = read_metadata(object);
    snapshot_.owner_links.push_back({metadata.ns, {std::string(type.kind), metadata.name}, owner});
  } else if (type.kind != "StrimziPodSet" && seems_to_make_pods(object, type.kind)) {
    warnings().add(object.source(), fmt::format("the pods that a {} ({}) creates are not planned; a "
                                                "WorkloadKind can describe them",
                                                type.kind, type.group));
  }
}

}  // namespace kubestow::manifest
