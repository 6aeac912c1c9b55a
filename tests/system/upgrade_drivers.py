"""Plays each provider's upgrade procedure on a real control plane, as its documentation describes it."""

import itertools
import time
from collections import Counter

from generated_cluster import ZONE
from live_cluster import app_of, is_deleted, node_of
from product import kubestow
from random_disruptions import FIXTURES


class Driver:
    """Upgrades the nodes with the label `group_label`. Like kubestow, it goes on past a drain that it has given up."""

    forces = False

    def __init__(self, cluster, nodes, group_label, surge, unavailable):
        self.cluster, self.rng, self.surge, self.unavailable = cluster, cluster.rng, surge, unavailable
        self.labels = {node["metadata"]["name"]: node["metadata"]["labels"] for node in nodes}
        self.old = [name for name, labels in self.labels.items() if group_label in labels]
        self.rng.shuffle(self.old)
        self.example = next(node for node in nodes if group_label in node["metadata"]["labels"])
        self.zones = sorted({self.zone_of(name) for name in self.old})
        self.held_up, self.numbers = set(), itertools.count()

    def zone_of(self, name):
        return self.labels[name][ZONE]

    def wait_for_scheduler(self):
        """A provider's step takes minutes, so every pod that can be placed is. Pods need not be ready by then."""
        time.sleep(0.25)
        self.cluster.settle(1.5, lambda pods: all(map(node_of, pods)), waits_for_starts=False)

    def launch(self, zone):
        name = f"new-{next(self.numbers)}"
        self.labels[name] = {**self.example["metadata"]["labels"], ZONE: zone, "kubernetes.io/hostname": name}
        self.cluster.add_node(name, self.labels[name], self.example["status"]["capacity"])
        return name

    def delete(self, name):
        self.cluster.delete_node(name)
        del self.labels[name]

    def drain(self, names):
        """Returns the nodes that are empty in the end."""
        cluster = self.cluster
        self.wait_for_scheduler()
        cluster.begin_drain(names)
        left = cluster.not_evicted(self.wait_for_evictions())
        self.held_up.update(map(app_of, left))
        cluster.to_evict = set()
        for pod in left if self.forces else []:
            cluster.plane.delete(pod)
        self.wait_for_scheduler()
        return [name for name in names if self.forces or name not in map(node_of, left)]

    def wait_for_evictions(self):
        return self.cluster.settle(2.5, lambda pods: not self.cluster.not_evicted(pods), waits_for_starts=False)

    def replace(self, names, launched=()):
        """Drains and deletes the nodes, and launches another for each that has none in `launched`."""
        zones = [self.zone_of(name) for name in names if name not in launched]
        for name in self.drain(names):
            self.delete(name)
        return [self.launch(zone) for zone in zones]

    def reimage(self, names):
        self.drain(names)
        self.cluster.restore(names)


def batches(names, size):
    return [names[first:first + size] for first in range(0, len(names), size)]


class Eks(Driver):
    def play(self):
        wanted = Counter(map(self.zone_of, self.old))
        surge = self.rng.randint(max(len(self.zones), self.unavailable), max(2 * len(self.zones), self.unavailable))
        new = [self.launch(zone) for zone in itertools.islice(itertools.cycle(self.zones), surge)]
        self.cluster.cordon(self.old)
        for batch in batches(self.old, self.unavailable):
            new += self.replace(batch)
        self.rng.shuffle(new)
        surplus = Counter(map(self.zone_of, new)) - wanted
        for name in new:
            if surplus[self.zone_of(name)] > 0:
                surplus[self.zone_of(name)] -= 1
                self.replace([name], launched=[name])


class Gke(Driver):
    forces = True

    def play(self):
        in_zones = [[name for name in self.old if self.zone_of(name) == zone] for zone in self.zones]
        for names in self.rng.sample(in_zones, len(in_zones)):
            for batch in batches(names, self.surge + self.unavailable):
                for name in batch[:self.surge]:
                    self.launch(self.zone_of(name))
                self.replace(batch, launched=batch[:self.surge])


class Aks(Driver):
    def play(self):
        surge = [self.launch(self.rng.choice(self.zones)) for _ in range(min(self.surge, len(self.old)))]
        for batch in batches(self.old, self.surge or self.unavailable):
            self.reimage(batch)
        self.replace(surge, launched=surge)


class InPlace(Driver):
    def play(self):
        for batch in batches(self.old, self.unavailable):
            self.reimage(batch)


class Karpenter(Driver):
    """kubestow's planner stands in for Karpenter's, which cannot run here."""

    def provision(self, leaving=None):
        """Launches nodes for the pending pods, and for those of the node that is leaving. Returns whether it launched any."""
        dump = [item for item in self.cluster.dump()
                if not leaving or leaving not in (item["metadata"]["name"], item["spec"].get("nodeName"))]
        group = {"zones": self.zones, "allocatable": self.example["status"]["capacity"]}
        node_group = {"apiVersion": "kubestow.dev/v1", "kind": "NodeGroup", "metadata": {"name": "work"}, "spec": group}
        new_nodes = kubestow("plan", objects=[*FIXTURES, node_group, *dump])["newNodes"]
        for node in new_nodes:
            self.launch(node["zone"])
        return bool(new_nodes)

    def has_pending_pod(self, pods):
        return any(not node_of(pod) and not is_deleted(pod) for pod in pods)

    def wait_for_evictions(self):
        while self.has_pending_pod(pods := super().wait_for_evictions()) and self.provision():
            pass
        return pods

    def wait_for_scheduler(self):
        super().wait_for_scheduler()
        while self.has_pending_pod(self.cluster.pods()) and self.provision():
            super().wait_for_scheduler()

    def play(self):
        for name in self.old:
            self.wait_for_scheduler()
            self.provision(leaving=name)
            self.replace([name], launched=[name])
        # A StatefulSet creates a pod only once the one before it is ready.
        while self.has_pending_pod(self.cluster.settle(1)) and self.provision():
            pass


DRIVERS = {"eks": (Eks, "eks.amazonaws.com/nodegroup"), "gke": (Gke, "cloud.google.com/gke-nodepool"),
           "aks": (Aks, "kubernetes.azure.com/agentpool"), "karpenter": (Karpenter, "karpenter.sh/nodepool"),
           "in-place": (InPlace, "kubestow.dev/node-group")}
