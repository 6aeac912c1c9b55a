"""The benchmarks behind docs/performance.md. Exits with 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench_autoscaler import one_decision
from bench_explorer import checks, many_deployments, one_rollout
from bench_live import binds_beside_kube_scheduler, soak
from bench_planner import many_groups, openb_trace, small_problems
from generated_cluster import RULES, generate_cluster, write_list
from measure import Scoreboard, kube_scheduler_microseconds_per_pod, measure_plan


def beside_kube_scheduler(scratch: Path, board: Scoreboard) -> None:
    print("Per pod, on 1,000 nodes with 5,000 running and 500 pending pods")
    for rules in ("plain", "mixed"):
        items = generate_cluster(1000, 5000, 500, rules)
        theirs = kube_scheduler_microseconds_per_pod(items)
        ours = measure_plan(write_list(items, scratch)).microseconds_per_pod
        board.report(f"{rules:14} kube-scheduler {theirs:6.0f} µs, kubestow {ours:4.1f} µs: {theirs / ours:5.0f} times",
                     "300 times", theirs / ours >= 300)


def large_cluster(scratch: Path, board: Scoreboard) -> None:
    print("On 5,000 nodes with 150,000 running and 10,000 pending pods")
    plain = 0.0
    for rules in (*RULES, "mixed"):
        run = measure_plan(write_list(generate_cluster(5000, 150_000, 10_000, rules), scratch))
        plain = plain or run.microseconds_per_pod
        cheap_enough = run.microseconds_per_pod <= max(3 * plain, plain + 10)
        board.report(f"{rules:14} {run.microseconds_per_pod:4.1f} µs per pod ({run.microseconds_per_pod / plain:.1f} times "
                     f"plain), whole command {run.seconds:.2f} s, {run.megabytes:.0f} MB",
                     "3 times or 10 µs more, 2 s, 600 MB", cheap_enough and run.seconds < 2 and run.megabytes < 600)


BENCHMARKS = {"peer": beside_kube_scheduler, "large": large_cluster, "groups": many_groups, "optimum": small_problems,
              "openb": openb_trace, "rollout": one_rollout, "deployments": many_deployments, "check": checks,
              "binds": binds_beside_kube_scheduler, "soak": soak, "decision": one_decision}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no benchmark named {unknown.pop()}")
    board = Scoreboard()
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            BENCHMARKS[name](Path(folder, "cluster.json"), board)
    return 1 if board.missed else 0


if __name__ == "__main__":
    sys.exit(main())
