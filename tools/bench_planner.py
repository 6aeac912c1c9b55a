"""Benchmarks of the node planner."""

import math
import os
import random
import statistics
from dataclasses import replace
from pathlib import Path

import karpenter_model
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


def spread_workloads(rng: random.Random, gibibytes_per_core: range | None = None) -> tuple[list[App], list[Object]]:
    """By default there are 500 workloads, whose CPU and memory are drawn apart."""
    apps = []
    for index in range(400 if gibibytes_per_core else 500):
        millicores = rng.randrange(100, 2100, 50)
        mebibytes = millicores * rng.choice(gibibytes_per_core) * 1024 // 1000 if gibibytes_per_core else 128 * rng.randint(1, 32)
        apps.append(App(f"app-{index:03}", 50 if gibibytes_per_core else 40, millicores, mebibytes, "spread and one-per-host"))
    workloads = [replica_set(replace(app, rule="spread")) for app in apps]
    for workload in workloads:
        one_per_host = [{"topologyKey": HOST, "labelSelector": workload["spec"]["selector"]}]
        workload["spec"]["template"]["spec"]["affinity"] = {
            "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": one_per_host}}
    return apps, workloads


def priced_size(cores: int, gibibytes_per_core: int, rng: random.Random) -> Size:
    return Size(f"size-{cores}x{gibibytes_per_core}", 1000 * cores - 100, 1024 * (cores * gibibytes_per_core - 1),
                round(100 * cores * (PRICE_OF_CORE + PRICE_OF_GIBIBYTE * gibibytes_per_core) * rng.uniform(0.9, 1.1)))


def many_groups(scratch: Path, board: Scoreboard) -> None:
    for ratios, most_over in ((None, 0.03), (range(1, 7), 0.1)):
        print("20,000 pending pods with zone spread and host anti-affinity, over 60 groups"
              + (", with 1 to 6 GiB for each core" if ratios else ""))
        for seed in (51, 52, 53, 54, 55):
            rng = random.Random(seed)
            apps, workloads = spread_workloads(rng, ratios)
            sizes = [priced_size(cores, ratio, rng) for cores in (4, 8, 16, 32, 64) for ratio in (2, 3, 4, 8)]
            groups = [node_group(f"{size.name}-{zone}", size, [zone]) for size in sizes for zone in ZONES]
            write_list([*groups, *workloads], scratch)
            for flags, allowed, seconds in (((), most_over, 2), (("--pack",), 0.03, math.inf)):
                run = measure_plan(scratch, *flags, repeats=3)
                cost, bound = run.plan["cost"]["added"], run.plan["cost"]["lowerBound"]
                board.report(f"seed {seed}: {' '.join(['plan', *flags]):11} {len(run.plan['newNodes'])} nodes, {cost:.1f}/h, "
                             f"{cost / bound - 1:.1%} over the bound, {run.seconds:.2f} s",
                             f"{allowed:.0%}" + " in 2 s" * (not flags),
                             cost <= (1 + allowed) * bound and run.seconds < seconds and not run.plan["pending"])
            _, cost, rounds = grow_one_group_at_a_time(apps, sizes)
            provisioned = sum(node.cents() for node in karpenter_model.provision(apps, sizes)) / 100
            print(f"    one group at a time: {cost / bound - 1:.1%} over, in {rounds} rounds; "
                  f"a model of Karpenter's provisioning: {provisioned / bound - 1:.1%} over")


def node_pool_of_700_types(*capacity_types: str) -> list[Object]:
    def requirement(key: str, operator: str, *values: str) -> Object:
        return {"key": key, "operator": operator, "values": list(values)}

    requirements = [requirement("kubernetes.io/arch", "In", "amd64"),
                    requirement("karpenter.k8s.aws/instance-category", "In", "c", "m", "r"),
                    requirement("karpenter.k8s.aws/instance-generation", "Gt", "2"),
                    requirement("karpenter.sh/capacity-type", "In", *capacity_types),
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
        run = measure_plan(write_list([*node_pool_of_700_types("spot", "on-demand"), *workloads], scratch))
        board.report(f"seed {seed}: {len(run.plan['newNodes'])} nodes, {run.plan['cost']['added']:.1f}/h (bound "
                     f"{run.plan['cost']['lowerBound']:.1f}), {run.seconds:.2f} s, {run.megabytes:.0f} MB", "3 s and 1 GB",
                     run.seconds < 3 and run.megabytes < 1000 and not run.plan["pending"])
