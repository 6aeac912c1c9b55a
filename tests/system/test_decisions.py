"""Holds `explain POD --nodes` to the real kube-scheduler, one generated decision after another.

KUBESTOW_WORLDS and KUBESTOW_FIRST_SEED choose the worlds; each has 25 decisions. KUBESTOW_OLD_K8S_BINS lists
the folders of earlier Kubernetes versions, and KUBESTOW_OLD_WORLDS says how many worlds each of those gets.
"""

import collections
import contextlib
import json
import os
import re
import tempfile
import time
import unittest
from pathlib import Path

import random_devices
import scheduler_log
from control_plane import ControlPlane, path_of, wait_for
from product import kubestow, make
from random_world import FIXTURES, World

DECISIONS_PER_WORLD = 25
WORLD_KINDS = [("v1", "Pod"), ("v1", "Node"), ("v1", "PersistentVolumeClaim"), ("v1", "PersistentVolume"),
               ("storage.k8s.io/v1", "CSINode"), ("storage.k8s.io/v1", "VolumeAttachment"),
               ("policy/v1", "PodDisruptionBudget"), ("v1", "Service")]
DEVICE_KINDS = [(random_devices.RESOURCE, "ResourceSlice"), (random_devices.RESOURCE, "ResourceClaim")]


def full_name(pod):
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def terminating(pods):
    return {full_name(pod) for pod in pods if "deletionTimestamp" in pod["metadata"]}


class DecisionCase(unittest.TestCase):
    maxDiff = None

    def start_plane(self, plane, with_devices=False):
        self.plane = plane
        self.version = plane.request("GET", "/version")["gitVersion"]
        self.fixtures = FIXTURES + (random_devices.FIXTURES if with_devices else [])
        self.kinds = WORLD_KINDS + (DEVICE_KINDS if with_devices else [])
        self.seen = collections.Counter()
        self.half_bound = {}
        self.config = None
        for item in self.fixtures:
            plane.create(item)

    @contextlib.contextmanager
    def scheduler(self, profile):
        """Started after the nodes exist, since the image score depends on the order in which it sees them."""
        settings = {"percentageOfNodesToScore": 100, "profiles": [profile]}
        self.config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", **settings}
        self.half_bound.clear()
        self.plane.start_scheduler(settings, scheduler_log.FLAGS)
        try:
            with self.plane.log_of("kube-scheduler").open("rb") as file:
                self.log = scheduler_log.SchedulerLog(file)
                yield
        finally:
            self.plane.stop("kube-scheduler")
            for claim in self.plane.list(*DEVICE_KINDS[1]) if DEVICE_KINDS[1] in self.kinds else []:
                self.plane.request("PATCH", path_of(claim), {"metadata": {"finalizers": None}})
            for kind in self.kinds:
                self.plane.delete_all(*kind)

    def stored_objects(self):
        objects = [item for kind in self.kinds for item in self.plane.list(*kind)]
        for pod in objects:
            if pod["kind"] == "Pod" and full_name(pod) in self.half_bound:
                pod["spec"]["nodeName"] = self.half_bound[full_name(pod)]
        return objects

    def predict(self, pod, objects):
        self.input = [self.config, *self.fixtures, *objects]
        return kubestow("explain", "pod/" + pod["metadata"]["name"], "-n", pod["metadata"]["namespace"], "--nodes",
                        "--kubernetes-version", self.version, objects=self.input)

    def compare(self, predicted, real):
        feasible = {node["name"]: node for node in predicted["nodes"] if node["feasible"]}
        self.assertEqual(predicted["message"], real.message)
        if real.message:
            self.assertEqual(feasible, {})
            self.seen["refused"] += 1
            reasons = re.split(r"available: |, |\. ", re.sub(r'"[^"]*"', "X", real.message))
            self.seen.update({re.sub(r"^\d+ |\.$", "", reason) for reason in reasons if not reason.endswith(" are ")})
            return
        self.assertEqual(set(feasible), set(real.totals) or {real.node})
        self.assertEqual(feasible[real.node]["total"], max(node["total"] for node in feasible.values()))
        self.seen["scored" if real.totals else "one feasible node"] += 1
        for name, scores in real.scores.items():
            # These two log a score of 0 where they have nothing to say.
            for plugin in ("VolumeBinding", "DynamicResources"):
                self.assertEqual(scores.pop(plugin, 0), 0)
            self.assertEqual(feasible[name]["scores"], scores, name)
            self.assertEqual(feasible[name]["total"], real.totals[name], name)
        self.seen.update({plugin for scores in real.scores.values() for plugin, score in scores.items() if score})

    def compare_victims(self, pod, choices, leaving_before):
        node = wait_for("the nomination",
                        lambda: self.plane.request("GET", path_of(pod))["status"].get("nominatedNodeName"))
        victims = {choice["node"]: set(choice["victims"]) for choice in choices}
        self.assertIn(node, victims)
        expected = victims[node] | leaving_before
        with contextlib.suppress(TimeoutError):
            wait_for("the victims", lambda: terminating(self.plane.list("v1", "Pod")) >= expected, seconds=10)
        time.sleep(0.1)  # for any further victim, and for the scheduler's own cache
        self.assertEqual(terminating(self.plane.list("v1", "Pod")), expected)
        self.seen["preempted"] += 1

    def adopt(self, pod, node, world):
        """Waits until the API server shows all that the scheduler has decided."""
        names = {volume.get("persistentVolumeClaim", {}).get("claimName") for volume in pod["spec"].get("volumes", [])}
        waiting = {claim["metadata"]["name"] for claim in world.others if claim["kind"] == "PersistentVolumeClaim"
                   and claim["metadata"]["name"] in names and "volumeName" not in claim["spec"]}
        if not waiting:
            wait_for("the binding", lambda: self.plane.request("GET", path_of(pod))["spec"].get("nodeName"))
            self.plane.set_status(pod, {"startTime": world.start_time()})
            time.sleep(0.01)
            return
        self.half_bound[full_name(pod)] = node

        def promised():
            return {claim["metadata"]["name"] for claim in self.plane.list("v1", "PersistentVolumeClaim")
                    if claim["metadata"].get("annotations")} | {
                volume["spec"].get("claimRef", {}).get("name") for volume in self.plane.list("v1", "PersistentVolume")}
        wait_for("the claims", lambda: waiting <= promised())

    def run_world(self, world):
        self.plane.create_all([*world.nodes, *world.others])
        self.plane.create_all([*world.running, *world.nominated])
        for pod in world.terminating:
            self.plane.delete(pod, grace_seconds=3600)
        with self.scheduler(world.profile):
            for pod in world.nominated:
                self.log.first_attempt(full_name(pod))
            for pod in world.incoming:
                objects = self.stored_objects()
                # kubestow gets the pod as submitted, so that its defaulting and admission are tested too.
                predicted = self.predict(pod, [*objects, pod])
                self.plane.create(pod)
                real = self.log.first_attempt(full_name(pod))
                self.seen["decisions"] += 1
                self.seen["beside nominated pods"] += any("nominatedNodeName" in item.get("status", {}) for item in objects)
                self.seen["with device claims"] += "resourceClaims" in pod["spec"]
                self.compare(predicted, real)
                if real.node:
                    self.adopt(pod, real.node, world)
                    continue
                if predicted["preemption"]:
                    self.compare_victims(pod, predicted["preemption"], terminating(objects))
                self.plane.delete(pod)

    def run_worlds(self, count, with_devices=False):
        first = int(os.environ.get("KUBESTOW_FIRST_SEED", 1))
        for seed in range(first, first + count):
            with self.subTest(seed=seed, version=self.version):
                try:
                    self.run_world(World(seed, DECISIONS_PER_WORLD, with_devices))
                except AssertionError as error:
                    with tempfile.NamedTemporaryFile("w", prefix=f"world-{seed}-", suffix=".json", delete=False) as kept:
                        json.dump({"apiVersion": "v1", "kind": "List", "items": self.input}, kept)
                    raise AssertionError(f"{error}\nThe pod is the last item of {kept.name}") from None
        print(f"\n{self.version}\n" + "\n".join(f"{times:6} {what}" for what, times in self.seen.most_common()))
        self.assertEqual(self.seen["decisions"], count * DECISIONS_PER_WORLD)


class EarlierVersions(DecisionCase):
    def test_generated_decisions_agree(self):
        for folder in os.environ["KUBESTOW_OLD_K8S_BINS"].split(os.pathsep):
            with self.subTest(folder=folder), ControlPlane(Path(folder)) as plane:
                self.start_plane(plane)
                self.run_worlds(int(os.environ.get("KUBESTOW_OLD_WORLDS", 4)))


class Devices(DecisionCase):
    def test_generated_decisions_agree(self):
        self.start_plane(self.enterContext(ControlPlane()), with_devices=True)
        self.run_worlds(int(os.environ.get("KUBESTOW_WORLDS", 6)), with_devices=True)


class Decisions(DecisionCase):
    def setUp(self):
        self.start_plane(self.enterContext(ControlPlane()))

    def test_generated_decisions_agree(self):
        self.run_worlds(int(os.environ.get("KUBESTOW_WORLDS", 10)))

    def check_stored_pod(self, pod):
        predicted = self.predict(pod, self.stored_objects())
        with self.scheduler({"schedulerName": "default-scheduler"}):
            real = self.log.first_attempt(full_name(pod))
        self.compare(predicted, real)
        return real.message

    def test_preemptor_waits_for_its_victims(self):
        def pod(name, priority, status, **spec):
            containers = [{"name": "main", "image": "x", "resources": {"requests": {"cpu": "1"}}}]
            return self.plane.create(make("v1", "Pod", name, "red", status=status,
                                          spec={"containers": containers, "priorityClassName": priority, **spec}))
        self.plane.create(make("v1", "Node", "only", status={"capacity": {"cpu": "1", "pods": "9"}}))
        marked = {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]}
        self.plane.delete(pod("victim", "low", marked, nodeName="only"), grace_seconds=3600)
        message = self.check_stored_pod(pod("preemptor", "high", {"nominatedNodeName": "only"}))
        self.assertIn("a terminating pod on the nominated node", message)
