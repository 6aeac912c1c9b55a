"""Seeded clusters for benchmarks. Running pods carry the same rules as pending ones."""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

from control_plane import Object

ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
RULES = ["plain", "spread", "anti-affinity", "preferred"]


def placement_rule(rule: str, app: str) -> Object:
    by_zone, by_host = ({"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}} for key in (ZONE, HOST))
    if rule == "spread":
        return {"topologySpreadConstraints": [{**by_zone, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"},
                                              {**by_host, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}]}
    if rule == "anti-affinity":
        return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [by_host]}}}
    if rule == "affinity":
        return {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [by_zone]}}}
    if rule == "preferred":
        terms = [{"weight": 100, "podAffinityTerm": by_zone}, {"weight": 50, "podAffinityTerm": by_host}]
        return {"affinity": {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}}}
    return {}


def generate_nodes(count: int, rng: random.Random) -> list[Object]:
    nodes = []
    for index, zone in zip(range(count), itertools.cycle(["zone-a", "zone-b", "zone-c"])):
        cores, gibibytes_per_core = rng.choice([(16, 4), (32, 2), (32, 4), (64, 4)])
        size = {"cpu": str(cores), "memory": f"{cores * gibibytes_per_core}Gi", "pods": "110"}
        name = f"node-{index:05}"
        nodes.append({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {HOST: name, ZONE: zone}},
                      "status": {"capacity": size, "allocatable": size}})
    return nodes


def endless_pods(nodes: list[Object], bound: bool, rules: str, rng: random.Random) -> Iterator[Object]:
    """Workload after workload, most of them small and a few of up to 500 replicas."""
    for number in itertools.count():
        app = f"{'running' if bound else 'pending'}-{number}"
        drawn_rule = rng.choice(RULES)  # always drawn, so that every choice of rules gives the same workloads
        requests = {"cpu": f"{10 * rng.randint(5, 54)}m", "memory": f"{32 * rng.randint(2, 33)}Mi"}
        spec = {"containers": [{"name": "main", "image": "pause", "resources": {"requests": requests}}],
                **placement_rule(drawn_rule if rules == "mixed" else rules, app)}
        offset = rng.randrange(len(nodes))
        for replica in range(min(int(2 * rng.paretovariate(0.9)), 500, len(nodes))):
            home = nodes[(offset + replica) % len(nodes)]["metadata"]["name"]
            yield {"apiVersion": "v1", "kind": "Pod", "spec": {**spec, "nodeName": home} if bound else spec,
                   "metadata": {"name": f"{app}-{replica}", "namespace": "default", "labels": {"app": app}}}


def generate_cluster(node_count: int, running: int, pending: int, rules: str, seed: int = 1) -> list[Object]:
    rng = random.Random(seed)
    nodes = generate_nodes(node_count, rng)
    return [*nodes, *itertools.islice(endless_pods(nodes, True, rules, rng), running),
            *itertools.islice(endless_pods(nodes, False, rules, rng), pending)]


def write_list(items: list[Object], path: Path) -> Path:
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    return path


def deployment(app: str, replicas: int, spec: Object) -> Object:
    labels = {"app": app}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": app, "namespace": "default"},
            "spec": {"replicas": replicas, "selector": {"matchLabels": labels},
                     "template": {"metadata": {"labels": labels}, "spec": spec}}}


def app_of(pod: Object) -> str:
    return str(pod["metadata"]["labels"]["app"])


def generate_deployments(node_count: int, count: int, seed: int = 1) -> list[Object]:
    """Nodes, and that many Deployments with mixed rules and all their replicas running."""
    rng = random.Random(seed)
    items = generate_nodes(node_count, rng)
    by_app = itertools.groupby(endless_pods(items[:], True, "mixed", rng), app_of)
    for app, group in itertools.islice(by_app, count):
        pods = list(group)
        spec = {field: value for field, value in pods[0]["spec"].items() if field != "nodeName"}
        items += [deployment(app, len(pods), spec), *pods]
    return items
