"""Inputs that invite quadratic work. Each is timed at two sizes, of which the second has four times the pods."""

import itertools
import os
import random
from collections.abc import Callable
from pathlib import Path

import openb
from control_plane import Object
from generated_cluster import HOST, ZONE, generate_nodes, placement_rule, write_list
from measure import Scoreboard, measure_plans

NODES = 5000
Case = Callable[[int], list[Object]]  # from the number of pending pods


def make_pod(name: str, labels: Object, spec: Object, namespace: str = "default", cpu: str = "100m") -> Object:
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace, "labels": labels},
            "spec": {"containers": [{"name": "main", "image": "pause", "resources": {"requests": {"cpu": cpu}}}], **spec}}


def avoiding(term: Callable[[str], Object], is_required: bool = False, namespaces: int = 1) -> Case:
    """Each workload has a term of its own, two pending pods, and six running ones on nodes of its own."""
    def build(pending: int) -> list[Object]:
        items = generate_nodes(NODES, random.Random(1))
        share = NODES // (pending // 2)
        for number in range(pending // 2):
            app = f"app-{number}"
            written: Object = {"topologyKey": HOST, **term(app)}
            rule: Object = (
                {"requiredDuringSchedulingIgnoredDuringExecution": [written]} if is_required else
                {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 10, "podAffinityTerm": written}]})
            for replica in range(8):
                home = {"nodeName": f"node-{number * share + replica % share:05}"} if replica >= 2 else {}
                spec: Object = {"affinity": {"podAntiAffinity": rule}, **home}
                items.append(make_pod(f"{app}-{replica}", {"app": app, f"has-{app}": ""}, spec, f"team-{number % namespaces}"))
        return items

    return build


def expression(key: str, operator: str, *values: str) -> Object:
    return {"labelSelector": {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}}


def one_workload(pending: int) -> list[Object]:
    spec = {**placement_rule("spread", "web"), **placement_rule("anti-affinity", "web")}
    return [*generate_nodes(NODES + 1, random.Random(1)),
            *(make_pod(f"web-{number}", {"app": "web"}, spec) for number in range(pending))]


def full_cluster(can_preempt: bool) -> Case:
    """Every node is full of pods of a low priority. The pending ones come in workloads of ten."""
    def build(pending: int) -> list[Object]:
        nodes = generate_nodes(NODES, random.Random(1))
        items = nodes[:]
        for node, slot in itertools.product(nodes, range(8)):
            name, cores = node["metadata"]["name"], int(node["status"]["capacity"]["cpu"])
            items.append(make_pod(f"{name}-{slot}", {}, {"nodeName": name, "priority": 0 if slot else 100}, cpu=str(cores // 8)))
        return items + [make_pod(f"new-{number}", {"app": f"new-{number // 10}"}, {"priority": 10},
                                 cpu="2" if can_preempt else "60") for number in range(pending)]

    return build


CASES: dict[str, Case] = {
    "distinct selectors": avoiding(lambda app: expression("app", "In", app)),
    "only Exists": avoiding(lambda app: expression(f"has-{app}", "Exists")),
    "only NotIn, preferred": avoiding(lambda app: expression("app", "NotIn", app)),
    "only NotIn, required": avoiding(lambda app: expression("app", "NotIn", app), is_required=True),
    "all namespaces": avoiding(lambda app: {**expression("app", "In", app), "namespaceSelector": {}, "topologyKey": ZONE},
                               namespaces=500),
    "one workload": one_workload,
    "every pod preempts": full_cluster(True),
    "every pod tries, and fails": full_cluster(False)}


def hard_cases(scratch: Path, board: Scoreboard) -> None:
    print("Per pod on 5,000 nodes, at 1,250 and 5,000 pending pods. Quadratic work would take four times as long")

    def compare(name: str, inputs: list[list[Object]]) -> None:
        paths = [write_list(items, scratch.with_stem(size)) for size, items in zip(("few", "many"), inputs)]
        few, many = (run.fastest_per_pod for run in measure_plans(paths, "--no-scale", repeats=3))
        board.report(f"{name:27} {few:7.1f} and {many:7.1f} µs: {many / few:.1f} times", "under 2 times", many < 2 * few)

    for name, build in CASES.items():
        compare(name, [build(1250), build(5000)])
    if folder := os.environ.get("KUBESTOW_OPENB"):
        nodes, pods = openb.read_nodes(Path(folder)), openb.read_pods(Path(folder))
        compare("openb, a quarter and all", [nodes + pods[::4], nodes + pods])
