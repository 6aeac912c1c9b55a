"""Stands in for kubelets, the node lifecycle controller and kubectl drain on a real control plane."""

import time

from control_plane import ApiError, path_of, wait_for
from random_disruptions import UNREACHABLE

KINDS = [("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet"), ("apps/v1", "ReplicaSet"),
         ("policy/v1", "PodDisruptionBudget"), ("v1", "ResourceQuota"), ("v1", "Pod")]


def is_ready(pod):
    return any(each["type"] == "Ready" and each["status"] == "True" for each in pod["status"].get("conditions", []))


def is_deleted(pod):
    return "deletionTimestamp" in pod["metadata"]


def node_of(pod):
    return pod["spec"].get("nodeName")


class LiveCluster:
    """One namespace's life. Its pods start and stop after delays that `rng` picks."""

    def __init__(self, plane, namespace, rng):
        self.plane, self.namespace, self.rng = plane, namespace, rng
        self.lost, self.to_evict, self.touched = set(), set(), set()
        self.haste = {step: rng.choice([0.15, 0.5, 1]) for step in ("start", "stop", "evict")}
        plane.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})

    def in_namespace(self, item):
        return {**item, "metadata": {**item["metadata"], "namespace": self.namespace}}

    def create(self, items):
        for item in map(self.in_namespace, items):
            self.plane.create(item)
            if item["kind"] == "ResourceQuota":
                wait_for("the quota's status", lambda: self.plane.request("GET", path_of(item))["status"].get("used"))

    def replace(self, workload):
        self.plane.request("PATCH", path_of(self.in_namespace(workload)), {"spec": workload["spec"]})

    def pods(self):
        return self.plane.list("v1", "Pod")

    def dump(self):
        return [item for kind in [("v1", "Node"), *KINDS] for item in self.plane.list(*kind)]

    def _set_ready(self, pod, ready):
        self.plane.request("PATCH", path_of(pod) + "/status", {
            "metadata": {"uid": pod["metadata"]["uid"]},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": str(ready)}]}})

    def _serve(self, pod):
        """Whether the pod waits for something that is sure to come."""
        if not node_of(pod) or node_of(pod) in self.lost:
            return False
        step = "stop" if is_deleted(pod) else "start" if not is_ready(pod) else "evict"
        if step == "evict" and pod["metadata"]["uid"] not in self.to_evict:
            return False
        try:
            if self.rng.random() >= self.haste[step]:
                pass
            elif step == "stop":
                self.plane.request("DELETE", path_of(pod),
                                   {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}})
            elif step == "start":
                self._set_ready(pod, True)
            else:
                metadata = {key: pod["metadata"][key] for key in ("name", "namespace")}
                self.plane.request("POST", path_of(pod) + "/eviction",
                                   {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata})
        except ApiError:  # the pod has gone, or a budget refuses
            pass
        return step != "evict"

    def serve(self, pods):
        """Whether any of them waits for something that is sure to come."""
        return any([self._serve(pod) for pod in pods])

    def settle(self, patience=1.5, is_done=lambda pods: False):
        """Returns the pods once nothing has changed for `patience` seconds, or at once if `is_done`."""
        seen, since = None, time.monotonic()
        while True:
            pods = self.pods()
            busy = self.serve(pods)
            versions = [(pod["metadata"]["uid"], node_of(pod), is_deleted(pod), is_ready(pod)) for pod in pods]
            if busy or versions != seen:
                seen, since = versions, time.monotonic()
            elif is_done(pods) or time.monotonic() - since > patience:
                return pods
            time.sleep(0.03)

    def _set_nodes(self, names, spec):
        self.touched.update(names)
        for name in names:
            self.plane.request("PATCH", f"/api/v1/nodes/{name}", {"spec": spec})

    def lose(self, names):
        self.lost.update(names)
        # Nothing is evicted before every node is closed and the scheduler knows.
        self._set_nodes(names, {"taints": [{"key": UNREACHABLE, "effect": "NoSchedule"}]})
        for pod in self.pods():
            if node_of(pod) in names:
                self._set_ready(pod, False)
        time.sleep(0.2)
        self._set_nodes(names, {"taints": [{"key": UNREACHABLE, "effect": effect} for effect in ("NoSchedule", "NoExecute")]})

    def begin_drain(self, names):
        taint = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
        self._set_nodes(names, {"unschedulable": True, "taints": [taint]})
        time.sleep(0.2)
        self.to_evict = {pod["metadata"]["uid"] for pod in self.pods() if node_of(pod) in names}

    def not_evicted(self, pods):
        return [pod for pod in pods if pod["metadata"]["uid"] in self.to_evict]

    def restore(self, names):
        self.to_evict = set()
        self._set_nodes(list(names), {"unschedulable": None, "taints": None})

    def remove(self):
        def is_empty():
            for kind in KINDS:
                self.plane.delete_all(*kind)
            time.sleep(0.15)
            return not any(self.plane.list(*kind) for kind in KINDS)

        wait_for("an empty cluster", is_empty)
        self.restore(self.touched)
