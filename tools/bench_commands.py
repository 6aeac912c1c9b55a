"""How long whole commands take on clusters like those in production, and how that grows with their size."""

import json
import subprocess
from pathlib import Path

from generated_cluster import RULES, deployment, placement_rule, write_list
from measure import Scoreboard, Timed, measure, run_once
from production_cluster import pod_spec, write_production_cluster

ON_60_NODES = {"check": 2, "rollout": 3, "drain --all": 3, "outage --autoscale": 10, "fix": 15}
ON_300_NODES = {"check": 10, "plan --pack": 10, "plan --scale-down": 10}
OFFLINE = ["plan", "plan --pack", "plan --scale-down", "explain", "rebalance", "capacity", "check", "rollout", "drain node-0001",
           "upgrade", "drain --all", "outage", "fix"]
MOST_GROWTH = 15


def with_more_replicas(path: Path) -> Path:
    """Every workload then wants about a fifth more replicas than run."""
    items = json.loads(path.read_text())["items"]
    for item in items:
        if "replicas" in item.get("spec", {}):
            item["spec"]["replicas"] = round(item["spec"]["replicas"] * 1.2)
    return write_list(items, path)


def write_manifests(path: Path, count: int) -> Path:
    return write_list([deployment(f"app-{index}", 2 + index % 5,
                                  pod_spec(100, 128, **placement_rule(RULES[index % len(RULES)], f"app-{index}")))
                       for index in range(count)], path)


def time_commands(path: Path, limits: dict[str, int], board: Scoreboard) -> None:
    for command, limit in limits.items():
        run = measure(*command.split(), "-f", str(path), repeats=3)
        board.report(f"{command:20} {run.seconds:5.2f} s, {run.megabytes:.0f} MB", f"{limit} s", run.seconds <= limit)


def whole_commands(scratch: Path, board: Scoreboard) -> None:
    print("60 nodes, 83% of whose CPU is requested")
    time_commands(write_production_cluster(scratch, 60, 0.83, 81), ON_60_NODES, board)
    print("300 nodes, 90% full, with a fifth more replicas wanted than run")
    time_commands(with_more_replicas(write_production_cluster(scratch, 300, 0.9, 82)), ON_300_NODES, board)
    print("fix, on manifests alone")
    few, many = (measure("fix", "-f", str(write_manifests(scratch, count)), repeats=3) for count in (100, 1000))
    board.report(f"100 Deployments {few.seconds:.2f} s, and 1,000 {many.seconds:.2f} s",
                 f"2 s, and {MOST_GROWTH} times that", few.seconds <= 2 and many.seconds <= MOST_GROWTH * few.seconds)


def run_or_give_up(command: str, path: Path) -> Timed | None:
    try:
        return run_once([*command.split(), "-f", str(path)], seconds=60)
    except subprocess.TimeoutExpired:
        return None


def growth_with_size(scratch: Path, board: Scoreboard) -> None:
    print("Each command on 30, 300 and 3,000 nodes, 83% full. A run is given up after 60 s")
    paths = [write_production_cluster(scratch.with_name(f"{nodes}.json"), nodes, 0.83, 83) for nodes in (30, 300, 3000)]
    for command in OFFLINE:
        runs: list[Timed] = []
        # A command that takes over 12 s is not tried on the next size, where it would only be given up.
        while len(runs) < len(paths) and (not runs or runs[-1].seconds < 12):
            if not (run := run_or_give_up(command, paths[len(runs)])):
                break
            runs.append(run)
        figures = "; ".join(f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in runs)
        board.report(f"{command:20} {figures}", f"{MOST_GROWTH} times for each step, and 2 GB",
                     len(runs) == len(paths) and runs[-1].megabytes < 2000
                     and all(large.seconds <= MOST_GROWTH * small.seconds for small, large in zip(runs, runs[1:])))
