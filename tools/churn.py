"""Pods that come and go on a nearly full cluster, and what must hold of it all the while."""

import collections
import http.client
import itertools
import json
import os
import random
import subprocess
import threading

from control_plane import ApiError, ControlPlane, Object, wait_for
from generated_cluster import HOST, ZONE, app_of, placement_rule
from replica import Replica

NODE_MILLICORES = 2000


def churn_node(index: int) -> Object:
    size = {"cpu": f"{NODE_MILLICORES}m", "memory": "8Gi", "pods": "110"}
    return {"apiVersion": "v1", "kind": "Node", "status": {"capacity": size},
            "metadata": {"name": f"n{index}", "labels": {HOST: f"n{index}", ZONE: "abc"[index % 3]}}}


def millicores(pod: Object) -> int:
    return int(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"].rstrip("m"))


def pods_by_node(pods: list[Object]) -> dict[str, list[Object]]:
    by_node = collections.defaultdict(list)
    for pod in pods:
        if "nodeName" in pod["spec"]:
            by_node[pod["spec"]["nodeName"]].append(pod)
    return by_node


def breaches_on_nodes(pods: list[Object]) -> list[str]:
    found = []
    for node, residents in pods_by_node(pods).items():
        loners = collections.Counter(app_of(pod) for pod in residents if app_of(pod).startswith("anti-affinity"))
        found += [f"{app} is twice on {node}" for app, count in loners.items() if count > 1]
        if sum(map(millicores, residents)) > NODE_MILLICORES:
            found.append(f"{node} is overcommitted")
    return found


def breaches_of_spread(pods: list[Object], nodes: list[Object]) -> list[str]:
    zone_of = {node["metadata"]["name"]: node["metadata"]["labels"][ZONE] for node in nodes}
    counts: dict[str, dict[str, int]] = collections.defaultdict(lambda: dict.fromkeys(zone_of.values(), 0))
    for pod in pods:
        if app_of(pod).startswith("spread") and "nodeName" in pod["spec"]:
            counts[app_of(pod)][zone_of[pod["spec"]["nodeName"]]] += 1
    return [f"{app} is at {zones}" for app, zones in counts.items() if max(zones.values()) - min(zones.values()) > 1]


class Churn:
    """While its `with` block lasts, it creates workloads, deletes the oldest, and looks for breaches."""

    MOST_APPS = 24
    _numbers = itertools.count()

    def __init__(self, plane: ControlPlane, seed: int = 1) -> None:
        self.plane = plane
        self.created = 0
        self._rng = random.Random(seed)
        self._breaches: list[str] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self) -> "Churn":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def await_more(self, pods: int = 80) -> None:
        goal = self.created + pods
        wait_for("more churn", lambda: self.created >= goal)

    def _delete_app(self, app: str) -> None:
        self.plane.request("DELETE", f"/api/v1/namespaces/default/pods?labelSelector=app={app}", {"gracePeriodSeconds": 0})

    def _step(self) -> None:
        rule = self._rng.choice(["plain", "spread", "anti-affinity", "preferred"])
        app = f"{rule}-{next(self._numbers)}"
        # A spread is sure to end even only if every zone has room.
        requests = {"cpu": "0" if rule == "spread" else f"{self._rng.choice([100, 300, 700])}m"}
        spec = {"schedulerName": "kubestow", **placement_rule(rule, app),
                "containers": [{"name": "main", "image": "pause", "resources": {"requests": requests}}]}
        for replica in range(self._rng.randint(2, 6)):
            self.plane.create({"apiVersion": "v1", "kind": "Pod", "spec": spec,
                               "metadata": {"name": f"{app}-{replica}", "namespace": "default", "labels": {"app": app}}})
            self.created += 1
        pods = self.plane.list("v1", "Pod")
        self._breaches += breaches_on_nodes(pods)
        for old in sorted(set(map(app_of, pods)), key=lambda name: int(name.rpartition("-")[2]))[:-self.MOST_APPS]:
            self._delete_app(old)

    def _run(self) -> None:
        while not self._stop.wait(0.02):
            try:
                self._step()
            except (OSError, ApiError, http.client.HTTPException):  # the API server is down
                self._stop.wait(0.2)

    def _unsettled(self, leader: Replica) -> str | None:
        pods, nodes = self.plane.list("v1", "Pod"), self.plane.list("v1", "Node")
        by_node = pods_by_node(pods)
        expected = {name: {"pods": sorted("default/" + pod["metadata"]["name"] for pod in by_node[name]),
                           "milliCpu": sum(map(millicores, by_node[name])), "memory": 0, "taints": [], "cordoned": False}
                    for name in (node["metadata"]["name"] for node in nodes)}
        # As the pod garbage collector would, in a minute.
        for orphan in (pod for name, residents in by_node.items() if name not in expected for pod in residents):
            self._delete_app(app_of(orphan))
            return "a pod is bound to a node that is gone"
        if json.loads(leader.get("/debug/state") or "null") != expected:
            return "the engine's state differs from a fresh list"
        plan = subprocess.run([os.environ["KUBESTOW"], "plan", "--no-scale", "-f", "-", "-o", "json"], capture_output=True,
                              text=True, input=json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes + pods}))
        placements = json.loads(plan.stdout)["placements"]
        return f"{placements[0]['pod']} could be bound" if placements else None

    def faults(self, leader: Replica) -> list[str]:
        """All that is or was wrong, once the churn has ended and the scheduler has had time."""
        try:
            wait_for("a settled cluster", lambda: not self._unsettled(leader), seconds=40, pause=0.2)
        except TimeoutError:
            return [str(self._unsettled(leader)), *self._breaches]
        pods = self.plane.list("v1", "Pod")
        return self._breaches + breaches_on_nodes(pods) + breaches_of_spread(pods, self.plane.list("v1", "Node"))
