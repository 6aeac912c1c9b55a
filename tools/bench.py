"""The benchmarks behind docs/performance.md. Exits with 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench_autoscaler import one_decision
from bench_commands import growth_with_size, whole_commands
from bench_consolidation import half_empty_clusters, headroom
from bench_engine import beside_kube_scheduler, cost_by_size, cost_of_rules, huge_cluster, more_running_pods
from bench_explorer import checks, many_deployments, one_rollout, threads
from bench_hard_cases import hard_cases
from bench_live import binds_beside_kube_scheduler, soak
from bench_loading import loading
from bench_planner import many_groups, node_pool, openb_trace, small_problems
from bench_report import large_report
from bench_verdicts import full_clusters
from measure import Scoreboard


BENCHMARKS = {"commands": whole_commands, "growth": growth_with_size,
              "peer": beside_kube_scheduler, "rules": cost_of_rules, "running": more_running_pods, "hard": hard_cases,
              "huge": huge_cluster, "sizes": cost_by_size, "loading": loading, "threads": threads,
              "groups": many_groups, "nodepool": node_pool, "optimum": small_problems, "openb": openb_trace,
              "scale-down": half_empty_clusters, "capacity": headroom,
              "rollout": one_rollout, "deployments": many_deployments, "verdicts": full_clusters, "check": checks,
              "report": large_report, "binds": binds_beside_kube_scheduler, "soak": soak, "decision": one_decision}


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
