"""Benchmarks of `plan --scale-down` and `capacity`."""

import random
from collections import defaultdict
from pathlib import Path

import karpenter_model
from bench_planner import node_pool_of_700_types, priced_size
from control_plane import Object
from generated_cluster import HOST, ZONE, write_list
from measure import Scoreboard, run_once
from production_cluster import named, running_pods, write_production_cluster
from small_problems import ZONES, App, Size, allocatable, node_group, replica_set

NODES = 150
# With what Karpenter leaves of them for pods, and their list price.
EC2_SIZES = [Size("m5.2xlarge", 7910, 29317, 38), Size("c5.4xlarge", 15890, 27381, 68), Size("r5.xlarge", 3920, 29317, 25),
             Size("m5.4xlarge", 15890, 57691, 77)]


def half_the_load(sizes: list[Size], rng: random.Random) -> list[App]:
    apps: list[App] = []
    while sum(app.replicas * app.millicores for app in apps) < sum(size.millicores for size in sizes) / 2:
        millicores = rng.choice([100, 250, 250, 500, 500, 1000, 2000])
        apps.append(App(f"app-{len(apps):03}", rng.choice([1, 2, 3, 3, 6, 6, 9, 12]), millicores,
                        millicores * rng.choice([1, 2, 2, 3, 4]), rng.choice(["none", "none", "spread", "one-per-host"])))
    return apps


def write_running_cluster(path: Path, supply: list[Object], nodes: list[Object], apps: list[App]) -> dict[str, list[App]]:
    """kubestow places the pods as kube-scheduler would. Returns the pods of each node."""
    workloads = {app.name: replica_set(app) for app in apps}
    by_name, app_of = {node["metadata"]["name"]: node for node in nodes}, {app.name: app for app in apps}
    homes, pods = defaultdict(list), defaultdict(list)
    write_list([*nodes, *workloads.values()], path)
    for placement in run_once(["plan", "--no-scale", "-f", str(path)]).output["placements"]:
        homes[name := placement["workload"].split("/")[-1]].append(by_name[placement["node"]])
        pods[placement["node"]].append(app_of[name])
    write_list([*supply, *nodes, *workloads.values(),
                *(pod for name, workload in workloads.items() for pod in running_pods(workload, homes[name]))], path)
    return pods


def node_of(index: int, size: Size, labels: dict[str, str]) -> Object:
    node = named("v1", "Node", f"node-{index:03}", status={"allocatable": allocatable(size), "capacity": allocatable(size)})
    node["metadata"]["labels"] = {HOST: f"node-{index:03}", ZONE: ZONES[index % 3], "kubernetes.io/arch": "amd64", **labels}
    return node


def report_scale_down(title: str, path: Path, board: Scoreboard) -> None:
    run = run_once(["plan", "--scale-down", "-f", str(path)])
    cost = run.output["cost"]
    after, bound = cost["current"] + cost["added"] - cost["removed"], cost["lowerBoundTotal"]
    board.report(f"{title}: {cost['current']:.1f}/h becomes {after:.1f}/h, {after / bound - 1:.1%} over the bound of "
                 f"{bound:.1f}, with {len(run.output['evictions'])} evictions, in {run.seconds:.1f} s", "8%",
                 after <= 1.08 * bound and not run.output["pending"])


def half_empty_clusters(scratch: Path, board: Scoreboard) -> None:
    print(f"--scale-down of {NODES} nodes, half of whose CPU is requested")
    for seed in (31, 32, 33):
        rng = random.Random(seed)
        sizes = [priced_size(cores, ratio, rng) for cores in (2, 4, 8, 12, 16, 24, 32, 48) for ratio in (2, 3, 4, 6, 8)]
        present = rng.choices([size for size in sizes if 3000 < size.millicores < 16000], k=NODES)
        nodes = [node_of(index, size, {"kubestow.dev/node-group": size.name}) for index, size in enumerate(present)]
        pods = write_running_cluster(scratch, [node_group(size.name, size, ZONES) for size in sizes], nodes,
                                     half_the_load(present, rng))
        report_scale_down(f"seed {seed}, 40 groups", scratch, board)
        claims = [karpenter_model.Claim([size], ZONES[index % 3]) for index, size in enumerate(present)]
        for node, claim in zip(nodes, claims):
            for app in pods[node["metadata"]["name"]]:
                claim.take(app)
        left, evictions = karpenter_model.consolidate(claims, sizes)
        print(f"    a model of Karpenter: {sum(node.cents() for node in left) / 100:.1f}/h, with {evictions} evictions")

        present = rng.choices(EC2_SIZES, k=NODES)
        nodes = [node_of(index, size, {"karpenter.sh/nodepool": "default", "karpenter.sh/capacity-type": "on-demand",
                                       "node.kubernetes.io/instance-type": size.name}) for index, size in enumerate(present)]
        write_running_cluster(scratch, node_pool_of_700_types("on-demand"), nodes, half_the_load(present, rng))
        report_scale_down(f"seed {seed}, a NodePool", scratch, board)


def headroom(scratch: Path, board: Scoreboard) -> None:
    print("capacity for every workload of 300 nodes, 85% of whose CPU is requested")
    run = run_once(["capacity", "-f", str(write_production_cluster(scratch, 300, 0.85, 34))])
    board.report(f"{len(run.output['headroom'])} workloads in {run.seconds:.1f} s", "5 s", run.seconds < 5)
