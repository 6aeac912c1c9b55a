"""Reading what kubectl really prints, against a bare pass of the parser."""

import os
import random
import statistics
import subprocess
from pathlib import Path

from control_plane import ControlPlane, Object, wait_for
from generated_cluster import RULES, deployment, generate_nodes, placement_rule
from measure import REPEATS, Scoreboard, measure, median_of, run_once

NODES, DEPLOYMENTS, REPLICAS = 200, 200, 20
STARTED = "2026-01-01T00:00:00Z"


def ordinary_spec(app: str, rule: str) -> Object:
    probe = {"httpGet": {"path": "/healthz", "port": 8080}}
    return {**placement_rule(rule, app), "volumes": [{"name": "config", "configMap": {"name": app}}], "containers": [{
        "name": "main", "image": f"registry.example/{app}:1.0", "args": ["--port=8080"], "ports": [{"containerPort": 8080}],
        "env": [{"name": f"SETTING_{number}", "value": "on"} for number in range(6)], "livenessProbe": probe,
        "readinessProbe": probe, "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}}}]}


def running_status(pod: Object) -> Object:
    """As a kubelet writes it."""
    (container,) = pod["spec"]["containers"]
    conditions = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    return {"phase": "Running", "hostIP": "192.0.2.1", "podIP": "192.0.2.2", "startTime": STARTED,
            "conditions": [{"type": each, "status": "True", "lastTransitionTime": STARTED} for each in conditions],
            "containerStatuses": [{
                "name": "main", "ready": True, "started": True, "restartCount": 0, "state": {"running": {"startedAt": STARTED}},
                "image": container["image"], "imageID": "sha256:" + "0" * 64, "containerID": "containerd://" + "0" * 64,
                "resources": container["resources"], "allocatedResources": container["resources"]["requests"]}]}


def write_real_dumps(folder: Path) -> None:
    with ControlPlane() as plane:
        plane.create_all(generate_nodes(NODES, random.Random(1)))
        plane.start_controllers()
        plane.start_scheduler()
        plane.create_all(deployment(f"app-{number}", REPLICAS, ordinary_spec(f"app-{number}", RULES[number % len(RULES)]))
                         for number in range(DEPLOYMENTS))
        wait_for("every bind",
                 lambda: sum("nodeName" in pod["spec"] for pod in plane.list("v1", "Pod")) == DEPLOYMENTS * REPLICAS,
                 seconds=600, pause=5)
        plane.stop("kube-scheduler")
        plane.stop("kube-controller-manager")
        for pod in plane.list("v1", "Pod"):
            plane.set_status(pod, running_status(pod))
        for form in ("json", "yaml"):
            (folder / f"dump.{form}").write_text(plane.kubectl("get", "nodes,all", "-A", "-o", form, "--show-managed-fields"))


def compare_with_parsers(folder: Path, board: Scoreboard) -> None:
    bare_parse = Path(os.environ["KUBESTOW"]).parent / "tests" / "bare_parse"
    for form, parser, most in (("json", "simdjson", 3), ("yaml", "libyaml", 1.5)):
        dump = folder / f"dump.{form}"
        turns = [(float(subprocess.check_output([bare_parse, dump])), run_once(["plan", "-f", str(dump), "--timings"]))
                 for _ in range(REPEATS)]
        bare = statistics.median(seconds for seconds, _ in turns)
        ours = statistics.median(each.output["timings"]["loadSeconds"] for _, each in turns)
        run = median_of([each for _, each in turns])
        board.report(f"{dump.stat().st_size / 1e6:.0f} MB of {form}: {parser} {bare:.3f} s, kubestow {ours:.3f} s "
                     f"({ours / bare:.2f} times), {run.megabytes:.0f} MB", f"{most} times", ours <= most * bare)
    # The same model, from a file four times as large.
    repeated = folder / "repeated.yaml"
    repeated.write_text("---\n".join([dump.read_text()] * 4))
    megabytes = measure("plan", "-f", str(repeated), repeats=1).megabytes
    board.report(f"the YAML four times over: {megabytes:.0f} MB", "within 20% of once", megabytes <= 1.2 * run.megabytes)


def loading(scratch: Path, board: Scoreboard) -> None:
    print(f"Loading kubectl's dump, with managed fields, of {NODES} nodes and {DEPLOYMENTS * REPLICAS:,} pods")
    write_real_dumps(scratch.parent)
    compare_with_parsers(scratch.parent, board)
