"""Stands in for kubelets, the node lifecycle controller, a disk driver and kubectl drain on a real control plane."""

import contextlib
import time

from control_plane import ApiError, path_of, wait_for
from generated_cluster import HOST, ZONE
from product import make
from random_disruptions import DISK_CLASS, UNREACHABLE

KINDS = [("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet"), ("apps/v1", "ReplicaSet"),
         ("policy/v1", "PodDisruptionBudget"), ("v1", "ResourceQuota"), ("v1", "Pod"), ("v1", "PersistentVolumeClaim"),
         ("v1", "PersistentVolume")]


def app_of(pod):
    return pod["metadata"]["labels"]["app"]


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
        self.has_disks, self.provisioned, self.went_down = False, set(), set()
        self.watched_apps = set()  # those whose loss of every ready pod goes into `went_down`
        self.haste = {step: rng.choice([0.15, 0.5, 1]) for step in ("start", "stop", "evict")}
        plane.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})

    def in_namespace(self, item):
        return {**item, "metadata": {**item["metadata"], "namespace": self.namespace}}

    def create(self, items):
        for item in map(self.in_namespace, items):
            self.plane.create(item)
            self.has_disks |= "volumeClaimTemplates" in item["spec"]
            if item["kind"] == "ResourceQuota":
                wait_for("the quota's status", lambda: self.plane.request("GET", path_of(item))["status"].get("used"))

    def replace(self, workload):
        self.plane.request("PATCH", path_of(self.in_namespace(workload)), {"spec": workload["spec"]})

    def pods(self):
        pods = self.plane.list("v1", "Pod")
        if self.watched_apps:
            self.went_down |= self.watched_apps - {app_of(pod) for pod in pods if is_ready(pod) and not is_deleted(pod)}
        return pods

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

    def _provision(self):
        """Makes a disk in the zone of each claim's selected node. Returns whether a claim waits for one."""
        waiting = False
        for claim in self.plane.list("v1", "PersistentVolumeClaim"):
            node = claim["metadata"].get("annotations", {}).get("volume.kubernetes.io/selected-node")
            waiting |= bool(node) and claim["status"]["phase"] != "Bound"
            if not node or (uid := claim["metadata"]["uid"]) in self.provisioned:
                continue
            self.provisioned.add(uid)
            zone = self.plane.request("GET", f"/api/v1/nodes/{node}")["metadata"]["labels"][ZONE]
            in_zone = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
            self.plane.create(make("v1", "PersistentVolume", uid, spec={
                "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": "disk",
                "csi": {"driver": DISK_CLASS["provisioner"], "volumeHandle": uid},
                "claimRef": {key: claim["metadata"][key] for key in ("namespace", "name", "uid")},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [in_zone]}}}))
        return waiting

    def serve(self, pods):
        """Whether any of them waits for something that is sure to come."""
        waits_for_disk = self.has_disks and not all(map(node_of, pods)) and self._provision()
        return any([self._serve(pod) for pod in pods]) or waits_for_disk

    def add_node(self, name, labels, size):
        """The node opens only once its daemon pod is there, since a pending pod could otherwise take the room."""
        has_daemon = any(each["metadata"]["name"] == "daemon" for each in self.plane.list("apps/v1", "DaemonSet"))
        self.plane.create(make("v1", "Node", name, labels={**labels, HOST: name}, spec={"unschedulable": has_daemon},
                               status={"capacity": size}))
        if has_daemon:
            wait_for("a daemon pod", lambda: any(app_of(pod) == "daemon" and node_of(pod) == name for pod in self.pods()),
                     pause=0.05)
            self.plane.request("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": None}})

    def settle(self, patience=1.5, is_done=lambda pods: False, waits_for_starts=True):
        """Returns the pods once nothing has changed for `patience` seconds, or at once if `is_done`."""
        seen, since = None, time.monotonic()
        while True:
            pods = self.pods()
            busy = self.serve(pods)
            versions = [(pod["metadata"]["uid"], node_of(pod), is_deleted(pod), is_ready(pod)) for pod in pods]
            if not waits_for_starts and is_done(pods):
                return pods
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

    def cordon(self, names):
        taint = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
        self._set_nodes(names, {"unschedulable": True, "taints": [taint]})
        time.sleep(0.2)

    def begin_drain(self, names):
        self.cordon(names)
        self.to_evict = {pod["metadata"]["uid"] for pod in self.pods() if node_of(pod) in names and app_of(pod) != "daemon"}

    def delete_node(self, name):
        self.touched.discard(name)
        self.plane.request("DELETE", f"/api/v1/nodes/{name}")
        for pod in self.pods():
            if node_of(pod) == name:
                with contextlib.suppress(ApiError):  # it has gone meanwhile
                    self.plane.delete(pod)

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
