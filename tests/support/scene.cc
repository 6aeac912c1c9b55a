#include "support/scene.h"

#include <fmt/format.h>

#include "manifest/loader.h"
#include "workload/prepare.h"

namespace kubestow::test {
namespace {

std::string containers(const std::string& cpu) {
  return "containers: [{name: main, image: app, resources: {requests: {cpu: " + cpu + "}}}]";
}

}  // namespace

std::string object(const std::string& api_version, const std::string& kind, const std::string& metadata,
                   const std::string& fields) {
  return fmt::format("--- {{apiVersion: {}, kind: {}, metadata: {{{}}}, {}}}\n", api_version, kind, metadata,
                     fields);
}

std::string node(const std::string& name, const std::string& zone, const NodeSpec& details) {
  return object("v1", "Node",
                fmt::format("name: {0}, labels: {{{1}: {0}, {2}: {3}, {4}}}", name, kHostKey, kZoneKey, zone,
                            details.labels),
                fmt::format("spec: {{{}}}, status: {{allocatable: {{cpu: {}, memory: 64Gi, pods: {}}}, {}}}",
                            details.spec, details.cpu, details.pods, details.status));
}

std::string group(const std::string& name, const std::string& zones, const std::string& cpu,
                  const std::string& spec) {
  return object(
      "kubestow.dev/v1", "NodeGroup", "name: " + name,
      fmt::format("spec: {{zones: [{}], allocatable: {{cpu: {}, memory: 64Gi}}, {}}}", zones, cpu, spec));
}

std::string workload(const std::string& kind, const std::string& name, const std::string& fields,
                     const std::string& cpu, const std::string& pod_spec) {
  return object(
      kind == "Job" ? "batch/v1" : "apps/v1", kind, "name: " + name,
      fmt::format(
          "spec: {{selector: {{matchLabels: {{app: {0}}}}}, template: {{metadata: {{labels: {{app: {0}}}}}, "
          "spec: {{{1}, {2}}}}}, {3}}}",
          name, containers(cpu), pod_spec, fields));
}

std::string deployment(const std::string& name, int replicas, const std::string& cpu,
                       const std::string& pod_spec) {
  return workload("Deployment", name, fmt::format("replicas: {}", replicas), cpu, pod_spec);
}

std::string daemon_set(const std::string& name, const std::string& cpu, const std::string& pod_spec) {
  return workload("DaemonSet", name, "", cpu, pod_spec);
}

std::string pod(const std::string& name, const std::string& cpu, const std::string& spec,
                const std::string& metadata, const std::string& status) {
  return object("v1", "Pod", "name: " + name + ", " + metadata,
                fmt::format("spec: {{{}, {}}}, status: {{{}}}", containers(cpu), spec, status));
}

std::string spread(const std::string& app, const std::string& key, const std::string& fields) {
  return fmt::format(
      "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {}, whenUnsatisfiable: DoNotSchedule, "
      "labelSelector: {{matchLabels: {{app: {}}}}}, {}}}]",
      key, app, fields);
}

std::string anti_affinity(const std::string& app, const std::string& key) {
  return fmt::format(
      "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: "
      "[{{topologyKey: {}, labelSelector: {{matchLabels: {{app: {}}}}}}}]}}}}",
      key, app);
}

std::string three_zones(const NodeSpec& details) {
  return node("a", "a", details) + node("b", "b", details) + node("c", "c", details);
}

std::string vpc_cni() {
  return daemon_set("aws-node", "0", "hostNetwork: true, containers: [{name: aws-node}]");
}

std::string running(const std::string& app, const std::string& nodes, const std::string& cpu,
                    const std::string& spec) {
  std::string text;
  for (std::size_t index = 0; index < nodes.size(); ++index)
    text += pod(fmt::format("{}-{}", app, index), cpu, fmt::format("nodeName: {}, {}", nodes[index], spec),
                "labels: {app: " + app + "}");
  return text;
}

std::string budget(const std::string& app, const std::string& limit) {
  return object("policy/v1", "PodDisruptionBudget", "name: " + app,
                fmt::format("spec: {{{}, selector: {{matchLabels: {{app: {}}}}}}}", limit, app));
}

std::string node_pool(const std::string& name, const std::string& requirements, const std::string& spec,
                      const std::string& node_spec) {
  return object("karpenter.sh/v1", "NodePool", "name: " + name,
                "spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: "
                "default}, requirements: [" +
                    requirements + "], " + node_spec + "}}, " + spec + "}");
}

std::string requirement(const std::string& key, const std::string& values, const std::string& op,
                        const std::string& fields) {
  return fmt::format("{{key: {}, operator: {}, values: [{}], {}}}, ", key, op, values, fields);
}

std::string webhook(const std::string& name, const std::string& fields) {
  return object("v1", "Service", "name: " + name, "spec: {selector: {app: " + name + "}}") +
         object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: " + name,
                fmt::format("webhooks: [{{name: {0}.example.com, clientConfig: {{service: {{namespace: "
                            "default, name: {0}}}}}, "
                            "rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: "
                            "[pods]}}], {1}}}]",
                            name, fields));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

Snapshot load(const std::string& text, const workload::AssumedClusterOptions& assumed) {
  manifest::Loader loader;
  loader.load_text(text, "in.yaml");
  return workload::prepare(loader.finish(), assumed);
}

std::string error_of(const std::string& text) {
  try {
    const Planned planned(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::vector<std::string> pending_names(const Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const auto& each : snapshot.pods) {
    if (each->node_name.empty()) names.push_back(each->name);
  }
  return names;
}

Planned::Planned(const std::string& text, const capacity::PlanOptions& options)
    : snapshot(load(text)),
      cluster(std::make_unique<schedule::Cluster>(snapshot)),
      plan(capacity::make_plan(*cluster, options)) {}

Counts Planned::zones_of(const std::string& workload_name) const {
  for (const advise::WorkloadSpread& each : advise::spread_after(plan, snapshot)) {
    if (each.workload.ends_with("/" + workload_name)) return {each.zones.begin(), each.zones.end()};
  }
  throw std::out_of_range("no workload " + workload_name);
}

Counts Planned::new_nodes_by_group() const {
  Counts counts;
  for (const capacity::NewNode& added : plan.new_nodes) ++counts[added.group];
  return counts;
}

Counts Planned::new_nodes_by_zone() const {
  Counts counts;
  for (const capacity::NewNode& added : plan.new_nodes) ++counts[added.node->zone()];
  return counts;
}

std::string Planned::node_of(const std::string& pod_name) const {
  for (const capacity::Placement& placement : plan.placements) {
    if (placement.pod->name == pod_name) return placement.node->name;
  }
  return "";
}

std::vector<std::string> Planned::blockers() const {
  std::vector<std::string> rules;
  for (const schedule::Blocker& blocker : plan.pending.at(0).diagnosis->blockers)
    rules.emplace_back(schedule::name_of(blocker.rule));
  return rules;
}

Counts Planned::new_nodes_by_label(std::string_view key) const {
  Counts counts;
  for (const capacity::NewNode& added : plan.new_nodes) ++counts[added.node->labels.value_or(key)];
  return counts;
}

std::string Planned::warnings() const {
  return fmt::format("{}\n{}", fmt::join(plan.warnings.messages(), "\n"),
                     fmt::join(snapshot.warnings.messages(), "\n"));
}

std::string Planned::details() const { return schedule::details_of(plan.pending.at(0).diagnosis->blockers); }

std::string Planned::message() const { return plan.pending.at(0).diagnosis->message; }

}  // namespace kubestow::test
