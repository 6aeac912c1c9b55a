"""Benchmarks of the node planner."""

import os
import random
import statistics
from pathlib import Path

import openb
from control_plane import Object
from generated_cluster import HOST, write_list
from measure import Scoreboard, measure_plan
from one_group_baseline import grow_one_group_at_a_time
from small_problems import ZONES, App, Size, exact_optimum, generate_problem, manifests, node_group, replica_set

# Per hour, near those of public clouds.
PRICE_OF_CORE, PRICE_OF_GIBIBYTE, PRICE_OF_GPU = 0.03, 0.004, 1.0


def small_problems(scratch: Path, board: Scoreboard) -> None:
    print("--pack on 200 small problems with zone rules, against CBC's optimum")
    gaps, extra_nodes, false_bounds, incomplete = [], [], 0, 0
    for seed in range(200):
        problem = generate_problem(seed)
        cents, nodes = exact_optimum(problem)
        plan = measure_plan(write_list(manifests(problem), scratch), "--pack", repeats=1).plan
        gaps.append(round(100 * plan["cost"]["added"]) / cents - 1)
        extra_nodes.append(len(plan["newNodes"]) - nodes)
        false_bounds += round(100 * plan["cost"]["lowerBound"]) > cents
        incomplete += bool(plan["pending"])
    board.report(f"{statistics.mean(gaps):.2%} over on average, {max(gaps):.1%} at worst; optimal in {gaps.count(0)}; "
                 f"pods left pending in {incomplete}", "1% on average", statistics.mean(gaps) <= 0.01 and not incomplete)
    board.report(f"at most {max(extra_nodes)} more nodes than the optimum", "1 node", max(extra_nodes) <= 1)
    board.report(f"the bound exceeds the optimum in {false_bounds}", "never", false_bounds == 0)


def openb_groups(nodes: list[Object]) -> list[Object]:
    groups = []
    for index, items in enumerate(sorted({tuple(node["status"]["capacity"].items()) for node in nodes})):
        size = dict(items)
        price = (PRICE_OF_CORE * int(size["cpu"][:-1]) / 1000 + PRICE_OF_GIBIBYTE * int(size["memory"][:-2]) / 1024
                 + PRICE_OF_GPU * int(size.get("nvidia.com/gpu", 0)))
        groups.append({"apiVersion": "kubestow.dev/v1", "kind": "NodeGroup", "metadata": {"name": f"type-{index:02}"},
                       "spec": {"allocatable": size, "hourlyCost": round(price, 4)}})
    return groups


def openb_trace(scratch: Path, board: Scoreboard) -> None:
    print("--pack on the openb pods, with its node types as groups")
    if "KUBESTOW_OPENB" not in os.environ:
        print("  not run: set KUBESTOW_OPENB to the folder with the trace's CSV files")
        return
    folder = Path(os.environ["KUBESTOW_OPENB"])
    groups = openb_groups(openb.read_nodes(folder))
    run = measure_plan(write_list(groups + openb.read_pods(folder), scratch), "--pack", repeats=1)
    cost, bound = run.plan["cost"]["added"], run.plan["cost"]["lowerBound"]
    board.report(f"{len(run.plan['placements'])} pods on {len(run.plan['newNodes'])} nodes of {len(groups)} types in "
                 f"{run.seconds:.1f} s: {cost:.1f}/h, bound {bound:.1f}/h, {cost / bound - 1:.2%} over",
                 "3%", cost <= 1.03 * bound and not run.plan["pending"])


def spread_workloads(rng: random.Random) -> tuple[list[App], list[Object]]:
    apps = [App(f"app-{index:03}", 40, rng.randrange(100, 2100, 50), 128 * rng.randint(1, 32), "spread") for index in range(500)]
    workloads = [replica_set(app) for app in apps]
    for workload in workloads:
        one_per_host = [{"topologyKey": HOST, "labelSelector": workload["spec"]["selector"]}]
        workload["spec"]["template"]["spec"]["affinity"] = {
            "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": one_per_host}}
    return apps, workloads


def many_workloads() -> tuple[list[App], list[Size], list[Object]]:
    rng = random.Random(1)
    apps, workloads = spread_workloads(rng)
    sizes = [Size(f"size-{cores}x{ratio}", 1000 * cores - 100, 1024 * (cores * ratio - 1),
                  round(100 * cores * (PRICE_OF_CORE + PRICE_OF_GIBIBYTE * ratio) * rng.uniform(0.9, 1.1)))
             for cores in (4, 8, 16, 32, 64) for ratio in (2, 3, 4, 8)]
    return apps, sizes, [*(node_group(f"{size.name}-{zone}", size, [zone]) for size in sizes for zone in ZONES), *workloads]


def many_groups(scratch: Path, board: Scoreboard) -> None:
    print("20,000 pending pods in 500 workloads with zone spread and host anti-affinity, over 60 groups")
    apps, sizes, items = many_workloads()
    variants: list[list[str]] = [[], ["--pack"]]
    for flags in variants:
        run = measure_plan(write_list(items, scratch), *flags)
        figures = (f"{' '.join(['plan', *flags]):20} {len(run.plan['newNodes'])} nodes, {run.plan['cost']['added']:.1f}/h "
                   f"(bound {run.plan['cost']['lowerBound']:.1f}), 1 round, {run.seconds:.2f} s")
        board.report(figures, "2 s", run.seconds < 2 and not run.plan["pending"])
    nodes, cost, rounds = grow_one_group_at_a_time(apps, sizes)
    print(f"  {'one group at a time':20} {nodes} nodes, {cost:.1f}/h, {rounds} rounds")


def node_pool_of_700_types() -> list[Object]:
    def requirement(key: str, operator: str, *values: str) -> Object:
        return {"key": key, "operator": operator, "values": list(values)}

    requirements = [requirement("kubernetes.io/arch", "In", "amd64"),
                    requirement("karpenter.k8s.aws/instance-category", "In", "c", "m", "r"),
                    requirement("karpenter.k8s.aws/instance-generation", "Gt", "2"),
                    requirement("karpenter.sh/capacity-type", "In", "spot", "on-demand"),
                    requirement("topology.kubernetes.io/zone", "In", *ZONES)]
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    return [{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "default"},
             "spec": {"template": {"spec": {"nodeClassRef": reference, "requirements": requirements}}}},
            {"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "default"}, "spec": {}}]


def node_pool(scratch: Path, board: Scoreboard) -> None:
    print("20,000 pending pods with zone spread and host anti-affinity, over a NodePool of 714 types, 3 zones and 2 "
          "capacity types; every fifth workload needs on-demand nodes")
    for seed in (11, 12, 13):
        _, workloads = spread_workloads(random.Random(seed))
        for workload in workloads[::5]:
            workload["spec"]["template"]["spec"]["nodeSelector"] = {"karpenter.sh/capacity-type": "on-demand"}
        run = measure_plan(write_list([*node_pool_of_700_types(), *workloads], scratch))
        board.report(f"seed {seed}: {len(run.plan['newNodes'])} nodes, {run.plan['cost']['added']:.1f}/h (bound "
                     f"{run.plan['cost']['lowerBound']:.1f}), {run.seconds:.2f} s, {run.megabytes:.0f} MB", "3 s and 1 GB",
                     run.seconds < 3 and run.megabytes < 1000 and not run.plan["pending"])
