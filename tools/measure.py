"""Times kubestow and kube-scheduler, and holds figures against targets."""

import json
import os
import re
import ssl
import statistics
import subprocess
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from control_plane import ControlPlane, Object, free_port, wait_for

REPEATS = 5
TIMED_OUT = 124  # the exit status of timeout(1)


@dataclass
class Measured:
    plan: Object
    microseconds_per_pod: float
    fastest_per_pod: float  # for comparing two inputs: a neighbour on the host only ever adds time
    seconds: float
    megabytes: float


@dataclass
class Timed:
    output: Object
    seconds: float
    megabytes: float


def run_once(arguments: Sequence[str], cores: int | None = None, seconds: int = 0) -> Timed:
    """The whole command, as a separate process. Raises TimeoutExpired if it takes over `seconds`, unless that is 0."""
    pinned = [] if cores is None else ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
    # GNU time, because a child forked from this large process would inherit its peak memory.
    result = subprocess.run([*pinned, "/usr/bin/time", "--format=%e %M", "timeout", "--foreground", str(seconds),
                             os.environ["KUBESTOW"], *arguments, "-o", "json"], capture_output=True, text=True)
    if result.returncode == TIMED_OUT:
        raise subprocess.TimeoutExpired(arguments, seconds)
    if result.returncode not in (0, 1):
        raise RuntimeError(result.stderr)
    elapsed, kibibytes = result.stderr.split()[-2:]
    return Timed(json.loads(result.stdout), float(elapsed), int(kibibytes) * 1024 / 1e6)


def median_of(runs: Sequence[Timed]) -> Timed:
    return Timed(runs[-1].output, statistics.median(run.seconds for run in runs),
                 statistics.median(run.megabytes for run in runs))


def measure(*arguments: str, repeats: int = REPEATS) -> Timed:
    return median_of([run_once(arguments) for _ in range(repeats)])


def measure_plans(paths: Sequence[Path], *flags: str, repeats: int = REPEATS) -> list[Measured]:
    """The inputs take turns, so that a slow minute on the host costs them all alike."""
    runs: dict[Path, list[Timed]] = {path: [] for path in paths}
    per_pod: dict[Path, list[float]] = {path: [] for path in paths}
    for _ in range(repeats):
        for path in paths:
            run = run_once(["plan", "-f", str(path), "--timings", *flags])
            plan = run.output
            per_pod[path].append(1e6 * plan["timings"]["scheduleSeconds"] / (len(plan["placements"]) + len(plan["pending"])))
            for earlier in runs[path]:
                earlier.output = {}  # it can be large
            runs[path].append(run)
    wholes = {path: median_of(runs[path]) for path in paths}
    return [Measured(whole.output, statistics.median(per_pod[path]), min(per_pod[path]), whole.seconds, whole.megabytes)
            for path, whole in wholes.items()]


def measure_plan(path: Path, *flags: str, repeats: int = REPEATS) -> Measured:
    return measure_plans([path], *flags, repeats=repeats)[0]


def algorithm_totals(port: int) -> tuple[float, float]:
    """The seconds that kube-scheduler has spent filtering and scoring, and for how many pods."""
    self_signed = ssl.create_default_context()
    self_signed.check_hostname = False
    self_signed.verify_mode = ssl.CERT_NONE
    try:
        with urllib.request.urlopen(f"https://127.0.0.1:{port}/metrics", context=self_signed) as reply:
            metrics = reply.read().decode()
    except OSError:
        return 0, 0
    found = dict(re.findall(r"^scheduler_scheduling_algorithm_duration_seconds_(sum|count) (\S+)$", metrics, re.M))
    return float(found.get("sum", 0)), float(found.get("count", 0))


def kube_scheduler_microseconds_per_pod(items: list[Object]) -> float:
    """With its default node sampling. Binds are held to 50 a second, to keep the API server off its cores."""
    pending = sum(item["kind"] == "Pod" and "nodeName" not in item["spec"] for item in items)
    port = free_port()
    with ControlPlane() as plane:
        plane.create_all(items)
        plane.start_scheduler(flags=[f"--secure-port={port}", "--authorization-always-allow-paths=/metrics"], qps=50)
        wait_for("kube-scheduler", lambda: bool(algorithm_totals(port)[1] >= pending), seconds=600, pause=1)
        seconds, pods = algorithm_totals(port)
    return 1e6 * seconds / pods


class Scoreboard:
    def __init__(self) -> None:
        self.missed = 0

    def report(self, figures: str, target: str, met: bool) -> None:
        self.missed += not met
        print(f"  {figures}  [{'met' if met else 'MISSED'}: {target}]", flush=True)
