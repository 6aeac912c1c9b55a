#include "support/random_scene.h"

#include <fmt/format.h>

#include "simulate/upgrades/procedure.h"
#include "support/scene.h"

namespace kubestow::test {
namespace {

std::string random_rules(Dice& dice, const std::string& app) {
  const auto term = [&](const std::string& whom) {
    return fmt::format("topologyKey: {}, labelSelector: {{matchLabels: {{app: {}}}}}",
                       dice.pick({kZoneKey, kHostKey}), whom);
  };
  const auto revision = [&] { return dice.percent(30) ? ", matchLabelKeys: [pod-template-hash]" : ""; };
  const auto whom = [&] { return dice.percent(85) ? app : dice.pick<std::string>({"w0", "w1"}); };
  std::string rules;
  if (dice.percent(45)) {
    rules += fmt::format("topologySpreadConstraints: [{{{}, maxSkew: {}, whenUnsatisfiable: {}", term(whom()),
                         dice.pick({1, 1, 2}),
                         dice.pick({"DoNotSchedule", "DoNotSchedule, nodeTaintsPolicy: Honor",
                                    "DoNotSchedule, minDomains: 3", "ScheduleAnyway"}));
    rules += revision() + std::string("}], ");
  }
  const char* kind = dice.pick({"podAntiAffinity", "podAntiAffinity", "podAntiAffinity", "podAffinity"});
  if (dice.percent(30)) {
    const std::string required = term(whom());
    rules += fmt::format("affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{}{}}}]}}}}, ",
                         kind, required, revision());
  } else if (dice.percent(20)) {
    rules += fmt::format(
        "affinity: {{{}: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 50, podAffinityTerm: "
        "{{{}}}}}]}}}}, ",
        kind, term(whom()));
  }
  if (dice.percent(20)) rules += "priority: 10, ";
  if (dice.percent(8)) rules += "tolerations: [{operator: Exists}], ";
  if (dice.percent(8))
    rules +=
        "initContainers: [{name: proxy, restartPolicy: Always, ports: [{containerPort: 80, hostPort: "
        "80}]}], ";
  return rules;
}

std::string random_strategy(Dice& dice, const std::string& kind) {
  const char* limits = dice.pick({"maxSurge: 1, maxUnavailable: 0", "maxSurge: 0, maxUnavailable: 1"});
  if (kind == "DaemonSet") return fmt::format("updateStrategy: {{rollingUpdate: {{{}}}}}", limits);
  if (kind == "StatefulSet")
    return dice.pick(
        {"", "", "podManagementPolicy: Parallel", "updateStrategy: {rollingUpdate: {partition: 1}}"});
  return dice.pick<std::string>({"", "", "strategy: {type: Recreate}",
                                 "strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 1}}",
                                 fmt::format("strategy: {{rollingUpdate: {{{}}}}}", limits)});
}

std::string random_workload(Dice& dice, const std::string& name, const SceneLimits& limits, int nodes) {
  const std::string kind = name == "w0" && dice.percent(10)
                               ? "DaemonSet"
                               : dice.pick({"Deployment", "Deployment", "Deployment", "StatefulSet"});
  const int replicas = dice.between(1, limits.replicas);
  const std::string cpu = dice.pick({"100m", "500m", "1"});
  const std::string rules = random_rules(dice, name);
  const std::string size = kind == "DaemonSet" ? "" : fmt::format("replicas: {}, ", replicas);
  const bool has_disks = kind == "StatefulSet" && limits.beyond_the_twin && dice.percent(50);
  const char* disks = has_disks ? "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: "
                                  "disk, accessModes: [ReadWriteOnce]}}], "
                                : "";
  std::string text = workload(kind, name, size + disks + random_strategy(dice, kind), cpu, rules);
  const int running =
      kind == "DaemonSet" ? 0 : dice.pick({0, replicas, replicas, replicas, replicas - 1, replicas + 1});
  for (int ordinal = 0; ordinal < running; ++ordinal) {
    text +=
        pod(fmt::format("{}-{}", name, ordinal), cpu,
            fmt::format("{}nodeName: n{}", rules, dice.between(0, nodes - 1)), "labels: {app: " + name + "}",
            dice.percent(4) ? "phase: Running, conditions: [{type: Ready, status: 'False'}]" : "");
  }
  if (dice.percent(50)) {
    const char* limit =
        dice.pick({"maxUnavailable: 1", "maxUnavailable: 1", "minAvailable: 1", "minAvailable: 2"});
    text += object("policy/v1", "PodDisruptionBudget", "name: " + name,
                   fmt::format("spec: {{{}, selector: {{{}}}}}", limit,
                               dice.percent(90) ? "matchLabels: {app: " + name + "}" : ""));
  }
  return text;
}

// Turns the scenario into an upgrade if the baseline has the group `work`.
void upgrade_if_grouped(Dice& dice, const simulate::Baseline& baseline, simulate::Scenario& scenario) {
  using simulate::UpgradeStrategy;
  simulate::UpgradedGroup group{"work"};
  for (const NodeId node : baseline.search_order()) {
    if (baseline.node(node).labels.contains(label::kNodeGroup)) group.nodes.push_back(node);
  }
  if (group.nodes.empty()) return;
  simulate::UpgradeSettings settings{
      dice.pick({UpgradeStrategy::eks, UpgradeStrategy::gke, UpgradeStrategy::aks, UpgradeStrategy::karpenter,
                 UpgradeStrategy::in_place})};
  if (dice.percent(40)) settings.max_unavailable = {dice.between(1, 2)};
  if (settings.strategy != UpgradeStrategy::in_place && dice.percent(50))
    settings.max_surge = {dice.between(settings.max_unavailable ? 0 : 1, 2)};
  scenario = {.disruption = simulate::Disruption::upgrade,
              .procedure = simulate::make_procedure(baseline, group, settings)};
  for (const NodeId node : group.nodes) scenario.nodes.insert(node);
  scenario.autoscale = std::ranges::count(scenario.procedure->closed_groups, 0) > 0;
}

}  // namespace

Snapshot with_group_to_upgrade(Dice& dice, Snapshot snapshot) {
  if (!dice.percent(30)) return snapshot;
  for (const std::shared_ptr<Node>& node : snapshot.nodes) {
    if (dice.percent(65)) node->labels.set(label::kNodeGroup, "work");
  }
  return snapshot;
}

std::string random_scene(Dice& dice, const SceneLimits& limits) {
  const int nodes = dice.between(2, limits.nodes);
  const int zones = dice.between(2, 3);
  const bool roomy = dice.percent(40);
  const bool has_few_addresses = limits.beyond_the_twin && dice.percent(15);
  std::string text;
  for (int index = 0; index < nodes; ++index) {
    NodeSpec details{.cpu = roomy ? dice.pick({"32", "32", "64"}) : dice.pick({"1", "2", "2", "2"})};
    if (dice.percent(8))
      details.spec =
          fmt::format("taints: [{{key: k, effect: {}}}]", dice.pick({"NoSchedule", "PreferNoSchedule"}));
    if (has_few_addresses) details.labels = "node.kubernetes.io/instance-type: t3.nano";
    text += node(fmt::format("n{}", index), fmt::format("z{}", index % zones), details);
    if (dice.percent(15))
      text +=
          pod(fmt::format("filler-{}", index), roomy ? "20" : "500m", fmt::format("nodeName: n{}", index));
  }
  text += random_workload(dice, "w0", limits, nodes);
  if (dice.percent(45)) text += random_workload(dice, "w1", {2, 0, limits.beyond_the_twin}, nodes);
  if (limits.beyond_the_twin) {
    text += object("storage.k8s.io/v1", "StorageClass", "name: disk",
                   "provisioner: disk.csi, volumeBindingMode: WaitForFirstConsumer");
    if (dice.percent(20))
      text += group("more", dice.pick({"z0", "z0, z1", "z3"}), "2", dice.pick({"maxSize: 2", ""}));
  }
  if (has_few_addresses) text += vpc_cni();
  if (dice.percent(10))
    text += object("v1", "ResourceQuota", "name: q",
                   fmt::format("spec: {{hard: {{pods: {}}}}}", dice.between(2, 6)));
  return text;
}

std::string random_full_cluster(Dice& dice) {
  constexpr int kMillicores = 4000;
  std::vector<int> free(static_cast<std::size_t>(dice.pick({3, 4, 6, 12, 14})), kMillicores);
  const int nodes = static_cast<int>(free.size());
  std::string text = object("storage.k8s.io/v1", "StorageClass", "name: disk",
                            "provisioner: disk.csi, volumeBindingMode: WaitForFirstConsumer");
  for (int index = 0; index < nodes; ++index)
    text += node(fmt::format("n{}", index), fmt::format("z{}", index % 3),
                 {.labels = index % 4 == 0 ? "pool: few" : ""});
  if (dice.percent(20))
    text += group("more", dice.pick({"z0", "z0, z1, z2"}), "4", dice.pick({"maxSize: 2", "maxSize: 20", ""}));
  const bool has_missing_pods = dice.percent(25);
  int wanted_load = nodes * kMillicores * dice.between(50, 95) / 100;
  for (int index = 0; index < 24 && wanted_load > 0; ++index) {
    const std::string name = fmt::format("w{}", index);
    const int millicores = dice.pick({100, 500, 1000, 1000, 2000});
    const std::string cpu = fmt::format("{}m", millicores);
    std::string rules = dice.percent(50) ? random_rules(dice, name) : "";
    if (rules.find("priority") == std::string::npos)
      rules += fmt::format("priority: {}, ", dice.pick({-5, 0, 0, 0, 100, 1000}));
    rules += dice.pick({"", "", "", "", "", "", "nodeSelector: {pool: few}, ", "preemptionPolicy: Never, "});
    int running = 0;
    for (int tries = dice.between(1, 5); tries > 0; --tries) {
      const auto on = static_cast<std::size_t>(dice.between(0, nodes - 1));
      if (free[on] < millicores) continue;
      free[on] -= millicores;
      wanted_load -= millicores;
      text += pod(fmt::format("{}-{}", name, running++), cpu, fmt::format("{}nodeName: n{}", rules, on),
                  "labels: {app: " + name + "}",
                  dice.percent(3) ? "phase: Running, conditions: [{type: Ready, status: 'False'}]" : "");
    }
    const int replicas = std::max(1, running + (has_missing_pods && dice.percent(20) ? 1 : 0));
    const std::string kind = dice.pick({"Deployment", "Deployment", "Deployment", "StatefulSet"});
    if (running == 0 && !has_missing_pods && index > 0) continue;
    const char* disks = kind == "StatefulSet" && dice.percent(40)
                            ? "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: "
                              "disk, accessModes: [ReadWriteOnce]}}], "
                            : "";
    text +=
        workload(kind, name, fmt::format("replicas: {}, {}{}", replicas, disks, random_strategy(dice, kind)),
                 cpu, rules);
    if (dice.percent(45))
      text += budget(name, dice.pick({"maxUnavailable: 1", "maxUnavailable: 1", "minAvailable: 1",
                                      "maxUnavailable: 0"}));
  }
  return text;
}

WhatIf random_what_if(Dice& dice, const simulate::Baseline& baseline) {
  WhatIf what_if;
  simulate::Scenario& scenario = what_if.scenario;
  scenario.disruption =
      dice.pick({simulate::Disruption::rollout, simulate::Disruption::rollout, simulate::Disruption::rollout,
                 simulate::Disruption::outage, simulate::Disruption::outage, simulate::Disruption::none,
                 simulate::Disruption::drain, simulate::Disruption::drain_in_turn});
  scenario.autoscale = !baseline.catalog().offerings.empty();
  if (scenario.disruption != simulate::Disruption::rollout) {
    const auto chosen = static_cast<NodeId>(dice.between(0, static_cast<int>(baseline.node_count()) - 1));
    if (!scenario.drains() && dice.percent(60)) scenario.zone = baseline.zone_of(chosen);
    for (const NodeId each : baseline.search_order())
      scenario.nodes.set(each, each == chosen || scenario.zone == baseline.zone_of(each) ||
                                   scenario.disruption == simulate::Disruption::drain_in_turn);
  }
  upgrade_if_grouped(dice, baseline, scenario);
  for (const simulate::ReplicaGroup& group : baseline.replica_groups()) {
    const bool rolls = scenario.rolls(group.index);
    if (group.is_daemon() && !rolls) continue;
    scenario.participants.push_back({&group, group.set.wanted(), true});
    const auto ask = [&](simulate::Property property) { what_if.questions.push_back({&group, property}); };
    if (rolls || scenario.drains()) ask(simulate::Property::completes);
    if (rolls && !group.is_daemon()) ask(simulate::Property::keeps_spread);
    if (scenario.procedure) ask(simulate::Property::stays_up);
    if (scenario.procedure && group.can_scale()) ask(simulate::Property::keeps_spread);
    if (scenario.disruption == simulate::Disruption::none) ask(simulate::Property::survives);
    if (scenario.disruption == simulate::Disruption::outage || scenario.drains())
      ask(simulate::Property::recovers);
  }
  return what_if;
}

}  // namespace kubestow::test
