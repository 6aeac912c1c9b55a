"""Plays each upgrade procedure on the real controllers and scheduler, and holds the verdicts to it.

KUBESTOW_UPGRADES has ranges of seeds, such as 0:50,70:100.
"""

import os
import random
import unittest
from collections import Counter

from control_plane import ControlPlane, wait_for
from generated_cluster import HOST, ZONE
from live_cluster import LiveCluster, app_of, is_deleted, is_ready, node_of
from objects import workload
from outcomes import compare_verdict, keeps_spread
from product import kubestow, make
from random_disruptions import FIXTURES, give_disks, random_workload
from upgrade_drivers import DRIVERS


def random_upgrade(rng, strategy):
    """The nodes, the objects without a namespace, and the surge and the number of unavailable nodes."""
    size = {"cpu": rng.choice(["2", "3", "4", "8"]), "memory": "8Gi", "pods": "110"}
    zones, in_group = rng.choice([1, 2, 2, 3]), rng.randint(2, 4)
    nodes = [make("v1", "Node", f"n{index}", status={"capacity": size}, labels={
        HOST: f"n{index}", ZONE: f"z{index % zones}", **({DRIVERS[strategy][1]: "work"} if index < in_group else {})})
        for index in range(in_group + rng.choice([0, 0, 1]))]
    objects = []
    for index in range(rng.randint(2, 4)):
        item = random_workload(rng, f"w{index}", rng.choice(["Deployment"] * 3 + ["StatefulSet"]), 3)
        item["spec"]["replicas"] -= rng.random() < 0.3
        item["spec"]["template"]["spec"]["priorityClassName"] = rng.choice(["usual", "usual", "usual", "high"])
        if item["kind"] == "StatefulSet" and rng.random() < 0.6:
            give_disks(item)
        if rng.random() < 0.6:
            limit = rng.choice([{"maxUnavailable": 1}, {"maxUnavailable": 1}, {"minAvailable": 1}, {"minAvailable": 2}])
            objects.append(make("policy/v1", "PodDisruptionBudget", f"w{index}",
                                spec={"selector": item["spec"]["selector"], **limit}))
        objects.append(item)
    if rng.random() < 0.4:
        objects.insert(0, workload("daemon", None, "DaemonSet", cpu="200m", priorityClassName="high"))
    limits = {"eks": [(None, 1), (None, 1), (None, 2)], "gke": [(1, 0), (1, 0), (0, 1), (1, 1), (2, 0)],
              "aks": [(1, 0), (1, 0), (2, 0), (0, 1)], "karpenter": [(None, 1)], "in-place": [(None, 1), (None, 2)]}
    return nodes, objects, *rng.choice(limits[strategy])


class Upgrades(unittest.TestCase):
    def play(self, plane, seed, tally):
        rng = random.Random(seed)
        strategy = list(DRIVERS)[seed % len(DRIVERS)]
        nodes, objects, surge, unavailable = random_upgrade(rng, strategy)
        specs = {item["metadata"]["name"]: item["spec"] for item in objects if "replicas" in item["spec"]}

        def running(pods, app):
            return [pod for pod in pods if app_of(pod) == app and node_of(pod) and not is_deleted(pod)]

        def all_run(pods):
            return all(sum(map(is_ready, running(pods, app))) == spec["replicas"] for app, spec in specs.items())

        plane.create_all(nodes)
        cluster = LiveCluster(plane, f"case-{seed}", rng)
        cluster.create(objects)
        cluster.settle(2, all_run)
        make_driver, group_label = DRIVERS[strategy]
        driver = make_driver(cluster, nodes, group_label, surge, unavailable)
        driver.wait_for_scheduler()
        cluster.settle(2, all_run)
        flags = [f"--strategy={strategy}", f"--max-unavailable={unavailable}"] + [f"--max-surge={surge}"] * (surge is not None)
        verdicts = kubestow("upgrade", "work", *flags, objects=FIXTURES + cluster.dump())["verdicts"]
        cluster.watched_apps = set(specs)
        driver.play()
        driver.wait_for_scheduler()

        def compare(pods, counts):
            faults = []
            for verdict in verdicts:
                app = verdict["workload"].split("/")[-1]
                recovers = len(running(pods, app)) >= specs[app]["replicas"]
                real = {"completes": app not in driver.held_up, "recovers": recovers, "stays-up": app not in cluster.went_down,
                        "keeps-spread": keeps_spread(specs[app], running(pods, app), driver.labels) if recovers else None}
                faults += compare_verdict(verdict, real[verdict["property"]], counts)
            return faults

        pods = cluster.settle(2, all_run)
        if compare(pods, Counter()):  # A pause may have looked like the end.
            pods = cluster.settle(20)
        faults = compare(pods, tally)
        cluster.remove()
        plane.delete_all("v1", "Node")
        return [f"seed {seed}, {strategy}: {fault}" for fault in faults]

    def test_no_real_upgrade_contradicts_a_verdict(self):
        ranges = os.environ.get("KUBESTOW_UPGRADES", "0:5").split(",")
        seeds = [seed for each in ranges for seed in range(*map(int, each.split(":")))]
        tally = Counter()
        with ControlPlane() as plane:
            plane.start_scheduler({"podInitialBackoffSeconds": 1, "podMaxBackoffSeconds": 1})
            plane.start_controllers()
            wait_for("the controllers", lambda: plane.list("v1", "ServiceAccount"), pause=0.2)
            plane.create_all(FIXTURES)
            faults = [fault for seed in seeds for fault in self.play(plane, seed, tally)]
        print(f"\n{len(seeds)} upgrades: {dict(sorted(tally.items()))}")
        self.assertEqual(faults, [], "\n".join(faults))
        # No real run can contradict `unknown`, so most verdicts must say more.
        self.assertGreater(tally["always, was True"], tally["unknown, was True"] + tally["unknown, was False"])
