"""Seeded dumps like those of clusters in production: fairly full, with priorities, DaemonSets, budgets, disks and HPAs."""

import random
from collections import defaultdict
from pathlib import Path

from control_plane import Object
from generated_cluster import HOST, ZONE, deployment, placement_rule, write_list
from measure import run_once

ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"]
DRIVER = "ebs.csi.aws.com"
PRIORITIES = {"batch": -10, "critical": 100_000}


def named(api_version: str, kind: str, name: str, **fields: object) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def pod_spec(millicores: int, mebibytes: int, **fields: object) -> Object:
    requests = {"cpu": f"{millicores}m", "memory": f"{mebibytes}Mi"}
    return {"containers": [{"name": "main", "image": "pause", "resources": {"requests": requests}}], **fields}


def production_nodes(count: int, rng: random.Random) -> list[Object]:
    """Half of them are in an EKS node group, and half in a NodePool."""
    nodes = []
    for index in range(count):
        is_managed = index < count // 2
        instance_type, cores, gibibytes = ("m6i.2xlarge", 8, 32) if is_managed else rng.choice(
            [("m6i.2xlarge", 8, 32), ("m6i.4xlarge", 16, 64), ("c6i.4xlarge", 16, 32)])
        group = {"eks.amazonaws.com/nodegroup": "apps"} if is_managed else {
            "karpenter.sh/nodepool": "default", "karpenter.sh/capacity-type": "on-demand"}
        size = {"cpu": f"{1000 * cores - 100}m", "memory": f"{gibibytes * 920}Mi", "pods": "56"}
        node = named("v1", "Node", f"node-{index:04}",
                     status={"capacity": {**size, "cpu": str(cores)}, "allocatable": size})
        node["metadata"]["labels"] = {HOST: f"node-{index:04}", ZONE: ZONES[index % 3], "kubernetes.io/arch": "amd64",
                                      "node.kubernetes.io/instance-type": instance_type, **group}
        nodes.append(node)
    return nodes


def node_pool(cpu_limit: int) -> list[Object]:
    values = {"karpenter.k8s.aws/instance-category": ["c", "m", "r"], "kubernetes.io/arch": ["amd64"], ZONE: ZONES}
    node_spec = {"nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
                 "requirements": [{"key": key, "operator": "In", "values": each} for key, each in values.items()]}
    return [named("karpenter.sh/v1", "NodePool", "default", spec={"limits": {"cpu": cpu_limit}, "template": {"spec": node_spec}}),
            named("karpenter.k8s.aws/v1", "EC2NodeClass", "default", spec={})]


def production_workloads(millicores: float, rng: random.Random) -> list[Object]:
    daemon_sets = []
    for name in ("logs", "metrics", "disks"):
        daemon_set = deployment(name, 0, pod_spec(50, 128, priorityClassName="system-node-critical"))
        del daemon_set["spec"]["replicas"]
        daemon_sets.append({**daemon_set, "kind": "DaemonSet"})
    workloads: list[Object] = []
    while millicores > 0:
        name, request = f"app-{len(workloads)}", rng.choice([100, 100, 250, 250, 500, 500, 1000, 2000])
        spec = pod_spec(request, request * rng.choice([2, 2, 3, 4]),
                        **placement_rule(rng.choice(["plain", "plain", "preferred", "spread", "anti-affinity"]), name))
        if priority := rng.choice(["batch", "critical", *[""] * 8]):
            spec["priorityClassName"] = priority
        workloads.append(deployment(name, rng.choice([1, 2, 2, 3, 3, 4, 6, 9, 12]), spec))
        millicores -= request * workloads[-1]["spec"]["replicas"]
        if rng.random() < 0.1:
            workloads[-1]["kind"] = "StatefulSet"
            claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3", "resources": {"requests": {"storage": "1Gi"}}}
            workloads[-1]["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
    return daemon_sets + workloads


def disk_of(pod_name: str, zone: str) -> list[Object]:
    name = f"data-{pod_name}"
    in_zone = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
    common: Object = {"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3"}
    claim = named("v1", "PersistentVolumeClaim", name, spec={**common, "volumeName": name}, status={"phase": "Bound"})
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return [claim, named("v1", "PersistentVolume", name, spec={
        **common, "csi": {"driver": DRIVER, "volumeHandle": name}, "claimRef": {"namespace": "default", "name": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [in_zone]}}})]


def running_pods(workload: Object, nodes: list[Object]) -> list[Object]:
    """A pod on each of the nodes, with its disk if it has one."""
    items: list[Object] = []
    for ordinal, node in enumerate(nodes):
        name, template = f"{workload['metadata']['name']}-{ordinal}", workload["spec"]["template"]
        pod = named("v1", "Pod", name, spec={**template["spec"], "nodeName": node["metadata"]["name"]})
        owner = {"apiVersion": "apps/v1", "kind": workload["kind"], "name": workload["metadata"]["name"], "controller": True}
        pod["metadata"].update(labels=template["metadata"]["labels"], ownerReferences=[owner])
        items.append(pod)
        if workload["kind"] == "StatefulSet":
            pod["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{name}"}}]
            items += disk_of(name, node["metadata"]["labels"][ZONE])
    return items


def policies_of(workload: Object, rng: random.Random) -> list[Object]:
    name, replicas = workload["metadata"]["name"], workload["spec"].get("replicas", 0)
    items: list[Object] = []
    if replicas > 1 and rng.random() < 0.6:
        limits: list[Object] = [{"maxUnavailable": 1}, {"maxUnavailable": "25%"}, {"minAvailable": 1}]
        items.append(named("policy/v1", "PodDisruptionBudget", name,
                           spec={"selector": workload["spec"]["selector"], **rng.choice(limits)}))
    if workload["kind"] == "Deployment" and rng.random() < 0.2:
        items.append(named("autoscaling/v2", "HorizontalPodAutoscaler", name, spec={
            "scaleTargetRef": {"kind": "Deployment", "name": name},
            "minReplicas": min(2, replicas), "maxReplicas": 2 * replicas}))
    return items


def write_production_cluster(path: Path, node_count: int, load: float, seed: int) -> Path:
    """`load` is the share of the CPU that the workloads request. kubestow places their pods."""
    rng = random.Random(seed)
    nodes = production_nodes(node_count, rng)
    by_name = {node["metadata"]["name"]: node for node in nodes}
    cores = [int(node["status"]["capacity"]["cpu"]) for node in nodes]
    fixtures = [named("storage.k8s.io/v1", "StorageClass", "gp3", provisioner=DRIVER, volumeBindingMode="WaitForFirstConsumer"),
                *(named("scheduling.k8s.io/v1", "PriorityClass", name, value=value) for name, value in PRIORITIES.items())]
    workloads = production_workloads(1000 * load * sum(cores), rng)
    homes = defaultdict(list)
    write_list([*fixtures, *nodes, *workloads], path)
    for placement in run_once(["plan", "--no-scale", "-f", str(path)]).output["placements"]:
        homes[placement["workload"].split("/")[-1]].append(by_name[placement["node"]])
    items = [*fixtures, *nodes, *node_pool(2 * sum(cores[node_count // 2:]))]
    for workload in workloads:
        if its_nodes := homes[workload["metadata"]["name"]]:
            if "replicas" in workload["spec"]:
                workload["spec"]["replicas"] = len(its_nodes)
            items += [workload, *running_pods(workload, its_nodes), *policies_of(workload, rng)]
    return write_list(items, path)
