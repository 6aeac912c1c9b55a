#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "manifest/operators/operators.h"
#include "manifest/pods.h"

namespace kubestow::manifest {
namespace {

// One part of a Strimzi resource that has pods, such as a Kafka's brokers or a KafkaConnect's workers.
struct StrimziComponent {
  std::string cluster;  // the name of the resource
  std::string kind;
  std::string suffix;  // what follows the resource's name in that of the component
  std::string type;

  [[nodiscard]] std::string name() const { return cluster + "-" + suffix; }
  [[nodiscard]] Labels selector_labels() const {
    return {{"strimzi.io/cluster", cluster}, {"strimzi.io/kind", kind}, {"strimzi.io/name", name()}};
  }
};

// `settings` is the map that has the component's `template` and `resources`.
PodTemplate read_component_template(Value settings, const std::string& container, Warnings& warnings) {
  const Value pod = settings["template"]["pod"];
  PodTemplate result = read_pod_template(pod["metadata"], pod, warnings, true);
  result.spec.containers = {container_with(container, settings["resources"], result.lines)};
  return result;
}

std::string rack_label_of(Value settings) {
  const Value rack = settings["rack"];
  return rack["type"].text() == "environment-variable" ? "" : rack["topologyKey"].string();
}

void add_strimzi_claims(Value storage, const std::string& name, PodSet& set) {
  for (const Value volume : storage["volumes"].items())
    add_strimzi_claims(volume, fmt::format("data-{}", volume["id"].required_integer(0)), set);
  if (storage["type"].text() != "persistent-claim") return;
  VolumeClaim& claim =
      set.claim_templates.emplace_back(VolumeClaim{.name = name, .source = storage.source()});
  claim.traits = {.size = read_quantity(storage["size"]), .access_modes = access::kReadWriteOnce};
  if (storage["class"]) claim.traits.storage_class = storage["class"].string();
  claim.volume_selector = Selector::of(read_labels(storage["selector"]));
}

// `pointer` is the place of `settings` in the resource.
PodSet read_component(Value settings, const std::string& pointer, const StrimziComponent& component,
                      int default_replicas, Warnings& warnings) {
  PodSet set = operator_kept_set(component.name(), settings["replicas"], default_replicas);
  set.paths = {pointer + "/template/pod/metadata", pointer + "/template/pod", ""};
  set.pod = read_component_template(settings, component.type, warnings);
  set.selector = Selector::of(component.selector_labels());
  set.pod.labels.override_with(component.selector_labels());
  set.pod.labels.fill_gaps_from({{"strimzi.io/component-type", component.type},
                                 {"app.kubernetes.io/name", component.type},
                                 {"app.kubernetes.io/instance", component.cluster},
                                 {"app.kubernetes.io/part-of", "strimzi-" + component.cluster},
                                 {"app.kubernetes.io/managed-by", "strimzi-cluster-operator"}});
  if (const std::string rack = rack_label_of(settings); !rack.empty())
    set.pod.spec.node_affinity.require({rack, Operator::exists, {}});
  add_strimzi_claims(settings["storage"], "data", set);
  return set;
}

void add_component_budget(Value settings, const StrimziComponent& component, Workload& workload) {
  const Value limit = settings["template"]["podDisruptionBudget"]["maxUnavailable"];
  workload.budgets.push_back({.ns = workload.ns,
                              .name = component.name(),
                              .selector = Selector::of(component.selector_labels()),
                              .max_unavailable = CountOrPercent{limit.integer().value_or(1)},
                              .source = limit.source(),
                              .operator_remedy = "Set template.podDisruptionBudget.maxUnavailable to 1, "
                                                 "unless Strimzi's Drain Cleaner moves the pods."});
}

}  // namespace

void amend_kafka(Value object, Workload& workload, Warnings& warnings) {
  const Value spec = object["spec"];
  const Value kafka = spec["kafka"];
  const StrimziComponent brokers{workload.name, "Kafka", "kafka", "kafka"};
  workload.shared_template = {read_component_template(kafka, "kafka", warnings), rack_label_of(kafka)};
  add_component_budget(kafka, brokers, workload);
  if (kafka["replicas"] && object["metadata"]["annotations"]["strimzi.io/node-pools"].text() != "enabled")
    workload.sets.push_back(read_component(kafka, "/spec/kafka", brokers, 1, warnings));
  if (const Value zookeeper = spec["zookeeper"]) {
    const StrimziComponent ensemble{workload.name, "Kafka", "zookeeper", "zookeeper"};
    workload.sets.push_back(read_component(zookeeper, "/spec/zookeeper", ensemble, 1, warnings));
    add_component_budget(zookeeper, ensemble, workload);
  }
  // A cluster has these as Deployments of their own. Without rules or requests, they fit anywhere.
  for (const char* part : {"entityOperator", "cruiseControl", "kafkaExporter"}) {
    if ((spec[part]["template"]["pod"] || spec[part]["resources"]) && !workload.stored)
      warnings.add(spec[part].source(), fmt::format("the pod of a Kafka's {} is not planned", part));
  }
}

void amend_kafka_pool(Value object, Workload& workload, Warnings& warnings) {
  const Value spec = object["spec"];
  const std::string cluster = object["metadata"]["labels"]["strimzi.io/cluster"].required_string();
  PodSet& set = workload.sets.emplace_back(
      read_component(spec, "/spec", {cluster, "Kafka", "kafka", "kafka"}, 1, warnings));
  set.name = cluster + "-" + workload.name;
  set.template_ref = {.workload = fmt::format("Kafka/{}/{}", workload.ns, cluster),
                      .has_own_rules = static_cast<bool>(spec["template"]["pod"])};
  set.selector.require("strimzi.io/pool-name", Operator::in, workload.name);
  set.pod.labels.set("strimzi.io/pool-name", workload.name);
  set.pod.labels.set("strimzi.io/controller-name", set.name);
  for (const char* role : {"broker", "controller"})
    set.pod.labels.set(fmt::format("strimzi.io/{}-role", role),
                       absl::c_linear_search(spec["roles"].strings(), role) ? "true" : "false");
  for (const auto& [key, value] : workload.labels) {
    if (!key.starts_with("app.kubernetes.io/") && !key.starts_with("kustomize.toolkit.fluxcd.io"))
      set.pod.labels.set_if_absent(key, value);
  }
}

void amend_kafka_client(Value object, Workload& workload, Warnings& warnings) {
  const bool is_bridge = workload.kind == "KafkaBridge";
  const StrimziComponent component =
      is_bridge ? StrimziComponent{workload.name, workload.kind, "bridge", "kafka-bridge"}
      : workload.kind == "KafkaConnect"
          ? StrimziComponent{workload.name, workload.kind, "connect", "kafka-connect"}
          : StrimziComponent{workload.name, workload.kind, "mirrormaker2", "kafka-mirror-maker-2"};
  PodSet& set = workload.sets.emplace_back(
      read_component(object["spec"], "/spec", component, is_bridge ? 1 : 3, warnings));
  add_component_budget(object["spec"], component, workload);
  if (!is_bridge) return;
  set.controller = Controller::deployment;
  set.kept_by_operator = false;
  set.revision_label = "pod-template-hash";
  set.update = UpdateStrategy::of_deployment();
  if (object["spec"]["template"]["deployment"]["deploymentStrategy"].text() == "Recreate")
    set.update.type = UpdateStrategy::Type::recreate;
}

}  // namespace kubestow::manifest
