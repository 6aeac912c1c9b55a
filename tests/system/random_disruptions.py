"""Seeded rollouts, drains and outages that are small enough to play on a real control plane."""

import copy
import random
from dataclasses import dataclass

from generated_cluster import HOST, ZONE
from product import make

UNREACHABLE = "node.kubernetes.io/unreachable"
FIRST_FULL_SEED = 1000  # From this seed on, a case is a full cluster with priorities.
PRIORITY_CLASSES = [make("scheduling.k8s.io/v1", "PriorityClass", name, value=value)
                    for name, value in (("low", -5), ("usual", 0), ("high", 1000))]
DISK_CLASS = make("storage.k8s.io/v1", "StorageClass", "disk", provisioner="disk.example.com",
                  volumeBindingMode="WaitForFirstConsumer")
FIXTURES = [*PRIORITY_CLASSES, DISK_CLASS]


@dataclass
class Disruption:
    arguments: list  # of kubestow
    nodes: list
    objects: list  # without a namespace; the workload "w0" comes last
    next_template: dict
    node_group: dict = None  # a NodeGroup that grows, or None

    def updated_workload(self):
        workload = copy.deepcopy(self.objects[-1])
        workload["spec"]["template"] = self.next_template
        return workload


def random_rules(rng, app):
    def term():
        revision = {"matchLabelKeys": ["pod-template-hash"]} if rng.random() < 0.25 else {}
        return {"topologyKey": rng.choice([ZONE, ZONE, HOST]), "labelSelector": {"matchLabels": {"app": app}}, **revision}

    kind = rng.choice(["none", "hard", "hard", "hard", "soft", "anti", "anti", "preferred"])
    if kind in ("hard", "soft"):
        return {"topologySpreadConstraints": [{
            **term(), "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule" if kind == "hard" else "ScheduleAnyway",
            "nodeTaintsPolicy": rng.choice(["Ignore", "Ignore", "Honor"])}]}
    terms = {"anti": {"requiredDuringSchedulingIgnoredDuringExecution": [term()]},
             "preferred": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": term()}]}}
    return {"affinity": {"podAntiAffinity": terms[kind]}} if kind in terms else {}


def random_workload(rng, name, kind, most_replicas):
    container = {"name": "main", "image": "pause", "resources": {"requests": {"cpu": rng.choice(["100m", "600m", "1"])}}}
    if rng.random() < (0.5 if kind == "DaemonSet" else 0.1):
        container["ports"] = [{"containerPort": 80, "hostPort": 80}]
    # The default toleration would hold a pod on a lost node for five minutes.
    pod = {"containers": [container], **({} if kind == "DaemonSet" else random_rules(rng, name)),
           "tolerations": [{"key": UNREACHABLE, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}]}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": {"app": name}}, "spec": pod}}
    limits = [{"maxSurge": 1, "maxUnavailable": 0}, {"maxSurge": 0, "maxUnavailable": 1}]
    if kind == "DaemonSet":
        spec["updateStrategy"] = {"rollingUpdate": rng.choice(limits)}
    else:
        spec["replicas"] = rng.randint(2, most_replicas)
    if kind == "StatefulSet":
        spec["podManagementPolicy"] = rng.choice(["OrderedReady", "Parallel"])
        spec["updateStrategy"] = {"rollingUpdate": {"partition": rng.choice([0, 0, 0, 1])}}
    if kind == "Deployment":
        limits.append({"maxSurge": "50%", "maxUnavailable": "40%"})
        spec["strategy"] = rng.choice([{}, {}, {}, {"type": "Recreate"}, *({"rollingUpdate": each} for each in limits)])
    return make("apps/v1", kind, name, spec=spec)


def give_disks(stateful_set):
    claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": "disk", "resources": {"requests": {"storage": "1Gi"}}}
    stateful_set["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]


def full_cluster_disruption(rng, command):
    """12 nodes that 20 workloads fill to between 50 and 95%. Some have zonal disks, and a third of the clusters can grow."""
    objects, millicores = [], 0
    for index in reversed(range(20)):
        workload = random_workload(rng, f"w{index}", rng.choice(["Deployment"] * 5 + ["StatefulSet"]), 3)
        pod = workload["spec"]["template"]["spec"]
        pod["priorityClassName"] = rng.choice(["low", "usual", "usual", "usual", "high"])
        request = rng.choice([200, 500, 1000, 1500])
        pod["containers"][0]["resources"]["requests"]["cpu"] = f"{request}m"
        if workload["kind"] == "StatefulSet" and rng.random() < 0.4:
            give_disks(workload)
        millicores += request * workload["spec"]["replicas"]
        if command == "drain" and rng.random() < 0.4:
            limit = rng.choice([{"maxUnavailable": 1}, {"maxUnavailable": 1}, {"minAvailable": 2}])
            objects.append(make("policy/v1", "PodDisruptionBudget", f"w{index}",
                                spec={"selector": workload["spec"]["selector"], **limit}))
        objects.append(workload)
    size = {"cpu": f"{int(millicores / 12 / rng.uniform(0.5, 0.95))}m", "memory": "8Gi", "pods": "110"}
    nodes = [make("v1", "Node", f"n{index:03}", labels={HOST: f"n{index:03}", ZONE: f"z{index % 3}"}, status={"capacity": size})
             for index in range(12)]
    targets = {"rollout": [], "outage": rng.choice([["--zone", "z0"], ["--node", "n001"]]),
               "drain": rng.choice([["n000"], ["n000", "n001"], ["n000", "n001", "n002"]])}[command]
    template = copy.deepcopy(objects[-1]["spec"]["template"])
    template["spec"]["containers"][0]["image"] = "pause:next"
    if rng.random() >= 1 / 3:
        return Disruption([command, *targets], nodes, objects, template)
    group = make("kubestow.dev/v1", "NodeGroup", "more",
                 spec={"zones": ["z0", "z1", "z2"], "allocatable": size, "maxSize": rng.choice([1, 3, 100])})
    return Disruption([command, *targets], nodes, objects, template, group)


def random_disruption(seed):
    rng = random.Random(seed)
    if seed >= FIRST_FULL_SEED:
        return full_cluster_disruption(rng, ["outage", "drain", "outage", "drain", "rollout"][seed % 5])
    large = seed % 10 == 9
    command = ["rollout", "outage", "rollout", "drain"][(seed + seed // 10) % 4]
    zones = rng.choice([2, 3, 3])
    nodes = []
    for index in range(300 if large else rng.randint(3, 6)):
        size = {"cpu": rng.choice(["8", "16"] if large else ["1", "2", "2", "4"]), "memory": "8Gi", "pods": "110"}
        name = f"n{index:03}"
        nodes.append(make("v1", "Node", name, labels={HOST: name, ZONE: f"z{index % zones}"}, status={"capacity": size}))
    kinds = ["Deployment"] * 4 + ["StatefulSet"] + (["DaemonSet"] if command == "rollout" and not large else [])
    workload = random_workload(rng, "w0", rng.choice(kinds), 3 if large else 4)
    objects = [random_workload(rng, "w1", "Deployment", 2)] if command != "rollout" and rng.random() < 0.4 else []
    arguments = [command]
    if command == "rollout" and rng.random() < 0.2:
        spare = rng.choice([0, 1])
        objects.append(make("v1", "ResourceQuota", "pods", spec={"hard": {"pods": workload["spec"].get("replicas", 6) + spare}}))
    if command == "outage":
        arguments += ["--zone", "z0"] if large or rng.random() < 0.6 else ["--node", "n001"]
    if command == "drain":
        a_third = [node["metadata"]["name"] for node in nodes[:100]]
        arguments += a_third if large else rng.choice([["n000"], ["n000", "n001"], ["--all"]])
        limit = rng.choice([{"maxUnavailable": 1}, {"maxUnavailable": 1}, {"minAvailable": 2}, {"minAvailable": "50%"}])
        objects.append(make("policy/v1", "PodDisruptionBudget", "w0", spec={"selector": workload["spec"]["selector"], **limit}))
    template = copy.deepcopy(workload["spec"]["template"])
    template["spec"]["containers"][0]["image"] = "pause:next"
    if rng.random() < 0.25:
        template["spec"]["containers"][0]["resources"]["requests"]["cpu"] = rng.choice(["200m", "1500m"])
    return Disruption(arguments, nodes, [*objects, workload], template)
