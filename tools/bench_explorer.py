"""Benchmarks of the commands that look ahead."""

import random
from collections import Counter
from pathlib import Path

from control_plane import Object
from generated_cluster import RULES, deployment, generate_deployments, generate_nodes, placement_rule, write_list
from measure import Scoreboard, measure, median_of, run_once


def one_rollout(scratch: Path, board: Scoreboard) -> None:
    print("A rollout of 10 replicas on 100 nodes of 4 kinds in 3 zones, from every first deployment")
    nodes = generate_nodes(100, random.Random(1))
    containers = [{"name": "main", "image": "pause", "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}}}]
    variants = {rule: placement_rule(rule, "web") for rule in RULES}
    variants["per revision"] = placement_rule("spread", "web")
    for constraint in variants["per revision"]["topologySpreadConstraints"]:
        constraint["matchLabelKeys"] = ["pod-template-hash"]
    for name, rule in variants.items():
        write_list([*nodes, deployment("web", 10, {"containers": containers, **rule})], scratch)
        run = measure("rollout", "-f", str(scratch))
        holds = {verdict["property"]: verdict["holds"] for verdict in run.output["verdicts"]}
        board.report(f"{name:14} completes {holds['completes']}, keeps-spread {holds['keeps-spread']}, {run.seconds:.2f} s",
                     "proved in 1 s", run.seconds < 1 and "unknown" not in holds.values())


def has_hard_spread(item: Object) -> bool:
    return item["kind"] == "Deployment" and "topologySpreadConstraints" in item["spec"]["template"]["spec"]


def many_deployments(scratch: Path, board: Scoreboard) -> None:
    items = generate_deployments(1000, 500)
    print(f"500 Deployments with {len(items) - 1500:,} running pods on 1,000 nodes")
    spread = {f"Deployment/default/{item['metadata']['name']}" for item in items if has_hard_spread(item)}
    write_list(items, scratch)
    for command, limit in (("rollout", 20), ("outage", 5), ("drain --all", None)):
        run = measure(*command.split(), "-f", str(scratch), repeats=3)
        verdicts = run.output["verdicts"]
        counted = [verdict for verdict in verdicts if verdict["property"] != "keeps-spread" or verdict["workload"] in spread]
        decided = sum(verdict["holds"] != "unknown" for verdict in counted) / len(counted)
        figures = (f"{command:12} {run.seconds:5.2f} s, {run.megabytes:.0f} MB, {decided:.1%} of {len(counted)} decided; "
                   f"of all {len(verdicts)}: {dict(Counter(verdict['holds'] for verdict in verdicts))}")
        if limit:
            board.report(figures, f"{limit} s, 95%", run.seconds < limit and decided >= 0.95)
        else:
            print("  " + figures)


def checks(scratch: Path, board: Scoreboard) -> None:
    print("check")
    run = measure("check", "-f", str(write_list(generate_deployments(1000, 500), scratch)), repeats=3)
    board.report(f"500 Deployments on 1,000 nodes: {len(run.output['findings'])} findings, {run.seconds:.2f} s",
                 "30 s", run.seconds < 30)
    containers = [{"name": "main", "image": "pause"}]
    application = [deployment(f"app-{index}", 2 + index % 5, {"containers": containers, **placement_rule(rule, f"app-{index}")})
                   for index, rule in enumerate(RULES * 3)]
    run = measure("check", "-f", str(write_list(application, scratch)))
    board.report(f"12 Deployments, manifests alone: {len(run.output['findings'])} findings, {run.seconds:.2f} s",
                 "0.2 s", run.seconds < 0.2)


def threads(scratch: Path, board: Scoreboard) -> None:
    print("500 Deployments on 1,000 nodes, on two cores against one")
    write_list(generate_deployments(1000, 500), scratch)
    for command in ("rollout", "outage"):
        turns = [[run_once([command, "-f", str(scratch)], cores) for cores in (1, 2)] for _ in range(7)]
        one, two = map(median_of, zip(*turns))
        board.report(f"{command:8} {one.seconds:.2f} s and {two.seconds:.2f} s: {one.seconds / two.seconds:.2f} times",
                     "1.7 times, and the same output", one.seconds >= 1.7 * two.seconds and one.output == two.output)
