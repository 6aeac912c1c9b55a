"""Plays rollouts, drains and outages on the real controllers and scheduler, and holds the verdicts to them.

KUBESTOW_DISRUPTIONS has ranges of seeds, such as 0:60,1000:1020, and KUBESTOW_RUNS the runs of each.
"""

import copy
import os
import random
import unittest
from collections import Counter

from control_plane import ControlPlane, wait_for
from generated_cluster import HOST, ZONE
from live_cluster import LiveCluster, app_of, is_deleted, is_ready, node_of
from outcomes import compare_verdict, keeps_spread
from product import kubestow
from random_disruptions import FIRST_FULL_SEED, FIXTURES, random_disruption


def is_updated(pod):
    return pod["spec"]["containers"][0]["image"] == "pause:next"


class Run:
    """One disruption, played once. What it saw is worked out here, and not by kubestow."""

    def __init__(self, cluster, disruption):
        self.cluster, self.disruption = cluster, disruption
        self.command, *self.targets = disruption.arguments
        self.labels = {node["metadata"]["name"]: node["metadata"]["labels"] for node in disruption.nodes}
        self.specs = {item["metadata"]["name"]: item["spec"] for item in disruption.objects if "template" in item["spec"]}
        self.survivors, self.hung = set(), set()

    def wanted(self, app):
        return self.specs[app].get("replicas", len(self.labels))

    def running(self, pods, app):
        return [pod for pod in pods
                if app_of(pod) == app and node_of(pod) and not is_deleted(pod) and node_of(pod) not in self.cluster.lost]

    def all_run(self, pods):
        return all(sum(map(is_ready, self.running(pods, app))) == self.wanted(app) for app in self.specs)

    def is_over(self, pods):
        rolled = self.command != "rollout" or all(is_updated(pod) for pod in pods if app_of(pod) == "w0")
        return self.all_run(pods) and rolled and not self.cluster.not_evicted(pods)

    def disrupt(self):
        cluster = self.cluster
        if self.command == "rollout":
            cluster.replace(self.disruption.updated_workload())
        elif self.command == "outage":
            lost = [name for name, labels in self.labels.items() if self.targets[1] in labels.values()]
            self.survivors = {app_of(pod) for pod in cluster.pods() if is_ready(pod) and node_of(pod) not in lost}
            cluster.lose(lost)
        elif self.targets != ["--all"]:
            cluster.begin_drain(self.targets)
        else:
            for name in sorted(self.labels):
                cluster.begin_drain([name])
                pods = cluster.settle(3, lambda pods: not cluster.not_evicted(pods))
                self.hung.update(map(app_of, cluster.not_evicted(pods)))
                cluster.restore([name])

    def settle(self, patience, is_done):
        """Lets the node group grow by kubestow's plan whenever nothing else happens."""
        while True:
            pods = self.cluster.settle(patience, is_done)
            group = copy.deepcopy(self.disruption.node_group)
            if not group or all(map(node_of, pods)):
                return pods
            if self.cluster.lost and self.targets[0] == "--zone":
                group["spec"]["zones"].remove(self.targets[1])
            new_nodes = kubestow("plan", objects=[*FIXTURES, group, *self.cluster.dump()])["newNodes"]
            if not new_nodes:
                return pods
            for node in new_nodes:
                name = f"more-{len(self.labels)}"
                self.labels[name] = {HOST: name, ZONE: node["zone"], "kubestow.dev/node-group": "more"}
                self.cluster.add_node(name, self.labels[name], group["spec"]["allocatable"])

    def holds(self, pods, app, name):
        """None for the spread of a rollout that did not complete."""
        running = self.running(pods, app)
        if name == "survives":
            return app in self.survivors
        if name == "recovers":
            return len(running) >= self.wanted(app)
        if self.command == "drain":
            return app not in self.hung | set(map(app_of, self.cluster.not_evicted(pods)))
        complete = sum(map(is_updated, running)) == self.wanted(app)
        return complete if name == "completes" else keeps_spread(self.specs[app], running, self.labels) if complete else None

    def census(self, pods, app):
        running = self.running(pods, app)
        return {"zones": Counter(self.labels[node_of(pod)][ZONE] for pod in running),
                "updated": Counter(self.labels[node_of(pod)][ZONE] for pod in running if is_updated(pod)),
                "pending": sum(app_of(pod) == app and not node_of(pod) for pod in pods)}

    def compare(self, pods, verdicts):
        """The disagreements, and a tally of what was compared."""
        faults, tally = [], Counter()
        is_full = len(self.specs) >= 20
        for verdict in verdicts:
            app, name = verdict["workload"].split("/")[-1], verdict["property"]
            real = self.holds(pods, app, name)
            faults += compare_verdict(verdict, real, tally)
            tally[("undecided" if verdict["holds"] == "unknown" else "decided") + (", when full" if is_full else "")] += 1
            if name != "survives" and not is_full:
                tally["ends compared" if "ends" in verdict else "ends not listed"] += 1
                if self.census(pods, app) not in verdict.get("ends", [self.census(pods, app)]):
                    faults.append(f"{app} ended as {self.census(pods, app)}, not in {verdict['ends']}")
        return faults, tally


class Verdicts(unittest.TestCase):
    def predict(self, disruption, objects, namespace):
        rolls = disruption.arguments == ["rollout"]
        update = [disruption.updated_workload()] if rolls else []
        effort = ["--ends", "--budget=4000000"] if len(disruption.objects) < 20 else []
        target = [f"{update[0]['kind'].lower()}/w0"] if rolls else []
        groups = [disruption.node_group] if disruption.node_group else []
        return kubestow(*disruption.arguments, *target, *effort, *["--autoscale"] * len(groups), "-n", namespace,
                        objects=FIXTURES + groups + objects + update)["verdicts"]

    def play(self, plane, seed, number, from_manifests):
        disruption = random_disruption(seed)
        cluster = LiveCluster(plane, f"case-{seed}-{number}", random.Random(1000 * seed + number))
        run = Run(cluster, disruption)
        cluster.create(disruption.objects)
        run.settle(2, run.all_run)
        verdicts = from_manifests + self.predict(disruption, cluster.dump(), cluster.namespace)
        run.disrupt()
        faults, tally = run.compare(run.settle(2 if cluster.has_disks else 1.5, run.is_over), verdicts)
        if faults:  # A pause may have looked like the end.
            faults, tally = run.compare(run.settle(20, lambda pods: False), verdicts)
        cluster.remove()
        return [f"seed {seed}, run {number}: {fault}" for fault in faults], tally

    def test_no_real_run_contradicts_a_verdict(self):
        ranges = os.environ.get("KUBESTOW_DISRUPTIONS", "0:10,1000:1002").split(",")
        seeds = [seed for each in ranges for seed in range(*map(int, each.split(":")))]
        faults, tally = [], Counter()
        with ControlPlane() as plane:
            plane.start_scheduler({"podInitialBackoffSeconds": 1, "podMaxBackoffSeconds": 1})
            plane.start_controllers()
            wait_for("the controllers", lambda: plane.list("v1", "ServiceAccount"), pause=0.2)
            plane.create_all(FIXTURES)
            for seed in seeds:
                disruption = random_disruption(seed)
                plane.create_all(disruption.nodes)
                manifests = disruption.nodes + disruption.objects
                from_manifests = self.predict(disruption, manifests, "default") if seed < FIRST_FULL_SEED else []
                for number in range(int(os.environ.get("KUBESTOW_RUNS", 1))):
                    new_faults, new_tally = self.play(plane, seed, number, from_manifests)
                    faults += new_faults
                    tally += new_tally
                plane.delete_all("v1", "Node")
        print(f"\n{len(seeds)} disruptions: {dict(sorted(tally.items()))}")
        self.assertEqual(faults, [], "\n".join(faults))
        self.assertGreater(tally["always, was True"], 0)
        self.assertGreaterEqual(tally["ends compared"], 4 * tally["ends not listed"])
        # No real run can contradict `unknown`, so most verdicts must say more, and nine in ten of a small case.
        self.assertGreaterEqual(tally["decided"], 9 * tally["undecided"])
        self.assertGreaterEqual(tally["decided, when full"], tally["undecided, when full"])
