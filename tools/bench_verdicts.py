"""How many verdicts are decided on clusters like those in production."""

import json
from collections import Counter
from pathlib import Path

from measure import Scoreboard, run_once
from production_cluster import ZONES, write_production_cluster

COMMANDS = ["rollout", f"outage --zone {ZONES[0]}", "drain node-0001", "drain --all"]


def decided_shares(path: Path, command: str, board: Scoreboard) -> None:
    """`keeps-spread` counts only for the workloads that declare a spread."""
    declaring = {item["metadata"]["name"] for item in json.loads(path.read_text())["items"]
                 if "topologySpreadConstraints" in item.get("spec", {}).get("template", {}).get("spec", {})}
    run = run_once([*command.split(), "-f", str(path)])
    verdicts = [verdict for verdict in run.output["verdicts"]
                if verdict["property"] != "keeps-spread" or verdict["workload"].split("/")[-1] in declaring]
    totals = Counter(verdict["property"] for verdict in verdicts)
    decided = Counter(verdict["property"] for verdict in verdicts if verdict["holds"] != "unknown")
    shares = {name: decided[name] / total for name, total in totals.items()}
    figures = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
    board.report(f"{command:38} {run.seconds:5.1f} s  {figures}", "90% of each", min(shares.values()) >= 0.9)


def full_clusters(scratch: Path, board: Scoreboard) -> None:
    for seed, load in ((21, 0.5), (22, 0.8), (23, 0.95)):
        print(f"30 nodes, {load:.0%} of whose CPU is requested")
        write_production_cluster(scratch, 30, load, seed)
        for command in [*COMMANDS, *(f"{each} --autoscale" for each in COMMANDS), "upgrade"]:
            decided_shares(scratch, command, board)
