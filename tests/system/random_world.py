"""A random cluster, a scheduler profile for it, and pods to schedule on it."""

import random

import random_devices
import random_storage
from product import make
from random_pods import (APPS, EFFECTS, GPU, HOST, NAMESPACES, PREFERRED, RACK, REQUIRED, TAINT_KEYS, ZONE, ZONES,
                         RandomPods, expression)

MEBIBYTE = 2**20
IMAGE_SIZES = {"small:latest": 40 * MEBIBYTE, "big:1": 700 * MEBIBYTE,
               "registry.example.com:5000/huge:latest": 2500 * MEBIBYTE}


def controller(kind, app, namespace):
    return make("apps/v1", kind, app, namespace, spec={
        "replicas": 0, "selector": {"matchLabels": {"app": app}},
        "template": {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "main", "image": "x"}]}}})


def priority_class(name, value, **fields):
    return make("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)


# The same in every world.
FIXTURES = [
    make("v1", "Namespace", "red", labels={"team": "one"}),
    make("v1", "Namespace", "green", labels={"team": "two"}),
    make("v1", "Namespace", "limited"),
    make("v1", "LimitRange", "defaults", "limited", spec={"limits": [
        {"type": "Container", "default": {"cpu": "3"}, "defaultRequest": {"cpu": "150m", "memory": "100Mi"}}]}),
    priority_class("low", -10), priority_class("usual", 5, globalDefault=True), priority_class("medium", 100),
    priority_class("high", 1000), priority_class("polite", 2000, preemptionPolicy="Never"),
    make("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="sandbox",
         overhead={"podFixed": {"cpu": "120m", "memory": "90Mi"}},
         scheduling={"nodeSelector": {"sandboxes": "yes"}, "tolerations": [{"key": "spot", "operator": "Exists"}]}),
    *[controller("StatefulSet" if app == "db" else "ReplicaSet", app, namespace)
      for app in APPS for namespace in NAMESPACES],
    *random_storage.FIXTURES,
]


class World:
    def __init__(self, seed, incoming_count, with_devices=False):
        self.rng = rng = random.Random(seed)
        self.clock = 0
        self.roomy = rng.random() < 0.6  # Tight worlds test messages and preemption; roomy ones test scores.
        names = [f"node-{index:02}" for index in range(70 if rng.random() < 0.06 else rng.randint(2 + 4 * self.roomy, 14))]
        self.pods = RandomPods(rng, names)
        storage = random_storage.RandomStorage(rng, names)
        self.nodes = [self.node(name) for name in names]
        self.running = [self.running_pod(f"running-{index}", rng.choice(names), storage)
                        for index in range(int(len(names) * rng.uniform(0.5, 4)))]
        self.terminating = [pod for pod in self.running if rng.random() < 0.1]
        self.nominated = [self.nominated_pod(f"nominated-{index}", rng.choice(names))
                          for index in range(rng.choice([0, 0, 1, 3]))]
        self.incoming = [self.incoming_pod(f"incoming-{index}", storage) for index in range(incoming_count)]
        self.others = [*storage.objects, *self.services(), *self.budgets()]
        if with_devices:
            self.claim_devices(random_devices.RandomDevices(rng, names))
        self.profile = self.custom_profile() if rng.random() < 0.4 else {"schedulerName": "default-scheduler"}
        if {"name": "InterPodAffinity"} in self.profile.get("plugins", {}).get("filter", {}).get("disabled", []):
            self.nominated = []  # Only that filter keeps them pending.

    def claim_devices(self, devices):
        for pod in self.incoming:
            # A pod that stays half bound would not write its allocation.
            if pod["spec"].get("priorityClassName") != "polite":
                devices.attach(pod)
                if self.pods.chance(0.6):
                    del pod["spec"]["affinity"]
        self.others += devices.objects

    def start_time(self):
        """Distinct times, because kube-scheduler orders victims that started together arbitrarily."""
        self.clock += 1
        return f"2025-{self.rng.randint(1, 12):02}-01T00:{self.clock // 60:02}:{self.clock % 60:02}Z"

    def node(self, name):
        maybe, pick = self.pods.maybe, self.pods.pick
        labels = maybe(disk=(0.6, pick("ssd", "hdd")), generation=(0.8, pick("1", "3", "5", "new")),
                       sandboxes=(0.7, pick("yes")),
                       **{HOST: (0.96, pick(name)), ZONE: (0.92, pick(*ZONES)), RACK: (0.85, pick("r1", "r2", "r3", ""))})
        taints = [{"key": key, "value": self.rng.choice("xy"), "effect": self.rng.choice(EFFECTS)}
                  for key in TAINT_KEYS if self.pods.chance(0.2)]
        room = {"cpu": self.rng.choice(["1930m", "2", "4", "7910m"]), "pods": self.rng.choice(["3", "6", "110", "110"]),
                "memory": self.rng.choice(["3300Mi", "7654321Ki", "16Gi"]),
                **maybe(**{GPU: (0.5, pick("1", "4")), "ephemeral-storage": (0.8, pick("10Gi", "100G"))})}
        if self.roomy:
            room.update(cpu=self.rng.choice(["7910m", "16", "31"]), memory=self.rng.choice(["15Gi", "64G"]), pods="110")
        images = [{"names": [image], "sizeBytes": size} for image, size in IMAGE_SIZES.items() if self.pods.chance(0.3)]
        return make("v1", "Node", name, labels=labels, spec={"taints": taints, "unschedulable": self.pods.chance(0.07)},
                    status={"capacity": room, "allocatable": room, "images": images})

    def running_pod(self, name, node, storage):
        # Two pods that were bound by hand could share a host port, which no scheduled pods can.
        pod = self.pods.pod(name, with_ports=False, required=0.05)
        pod["spec"]["nodeName"] = node
        pod["status"] = {"phase": self.rng.choice(["Running"] * 15 + ["Succeeded"]), "startTime": self.start_time()}
        if self.pods.chance(0.15):
            storage.attach(pod, incoming=False)
        if self.pods.chance(0.08):
            pod["status"]["containerStatuses"] = [{"name": "main-0", "resources": {"requests": {"cpu": "400m"}},
                                                   "allocatedResources": {"cpu": "600m", "memory": "1Gi"}}]
            if self.pods.chance(0.5):
                pod["status"]["conditions"] = [{"type": "PodResizePending", "status": "True", "reason": "Infeasible"}]
        return pod

    def nominated_pod(self, name, node):
        """It never fits, and so keeps its claim on the node."""
        pod = self.pods.pod(name)
        pod["spec"]["priorityClassName"] = "polite"
        pod["spec"]["affinity"]["podAffinity"][REQUIRED] = [
            {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": "nobody"}}}]
        pod["status"] = {"nominatedNodeName": node}
        return pod

    def incoming_pod(self, name, storage):
        pod = self.pods.pod(name)
        # No volume controller runs, so a pod whose claim waits stays half bound; it must not become a victim.
        if self.pods.chance(0.25) and storage.attach(pod, incoming=True):
            pod["spec"]["priorityClassName"] = "polite"
        return pod

    def services(self):
        selectors = [{"app": "web"}, {"tier": "front"}, {"app": "db", "rev": "1"}]
        return [make("v1", "Service", f"service-{index}", "red",
                     spec={"selector": selector, "clusterIP": "None"})
                for index, selector in enumerate(selectors) if self.pods.chance(0.5)]

    def budgets(self):
        return [make("policy/v1", "PodDisruptionBudget", app, "red",
                     spec={"minAvailable": 1, "selector": self.pods.selector(app)},
                     status={"disruptionsAllowed": self.rng.choice([0, 0, 1]), "currentHealthy": 1,
                             "desiredHealthy": 1, "expectedPods": 1})
                for app in APPS if self.pods.chance(0.5)]

    def custom_profile(self):
        rng = self.rng
        resources = ["cpu", "memory", "ephemeral-storage", GPU]
        strategy = {"type": rng.choice(["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]),
                    "resources": [{"name": name, "weight": rng.randint(1, 7)}
                                  for name in rng.sample(resources, rng.randint(1, 4))]}
        if strategy["type"] == "RequestedToCapacityRatio":
            strategy["requestedToCapacityRatio"] = {"shape": [
                {"utilization": percent, "score": rng.randint(0, 10)} for percent in sorted(rng.sample(range(101), 3))]}
        arguments = {
            "NodeResourcesFit": {"scoringStrategy": strategy, "ignoredResources": rng.choice([[], [], [GPU]])},
            "NodeResourcesBalancedAllocation": {"resources": [
                {"name": name, "weight": 1} for name in rng.sample(resources, rng.randint(1, 4))]},
            "InterPodAffinity": {"hardPodAffinityWeight": rng.choice([0, 1, 40]),
                                 "ignorePreferredTermsOfExistingPods": rng.random() < 0.4},
            "PodTopologySpread": {"defaultingType": "List", "defaultConstraints": [
                {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": rng.choice(["DoNotSchedule", "ScheduleAnyway"])}
                for key in rng.sample([HOST, ZONE, RACK], rng.randint(0, 2))]},
            "NodeAffinity": {"addedAffinity": {
                REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [expression("generation", "NotIn", "new")]}]},
                PREFERRED: [{"weight": 30, "preference": {"matchExpressions": [expression("disk", "In", "ssd")]}}]}},
        }
        plugins = rng.sample(["TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread",
                              "InterPodAffinity", "NodeResourcesBalancedAllocation", "ImageLocality"], 4)
        # Without their filters, pods could come to share a port or a disk, or overfill a node.
        filters = rng.sample(["TaintToleration", "NodeUnschedulable", "PodTopologySpread", "InterPodAffinity", "VolumeZone"], 2)
        changes = self.pods.maybe(filter=(0.4, lambda: {"disabled": [{"name": filters[0]}], "enabled": [{"name": filters[1]}]}),
                                  postFilter=(0.15, lambda: {"disabled": [{"name": "DefaultPreemption"}]}))
        return {"schedulerName": "default-scheduler",
                "pluginConfig": [{"name": name, "args": args} for name, args in arguments.items() if rng.random() < 0.6],
                "plugins": {**changes, "multiPoint": {"enabled": [{"name": plugins[0], "weight": rng.randint(1, 9)}]},
                            "score": {"enabled": [{"name": plugins[1], "weight": 5}, {"name": plugins[2]}],
                                      "disabled": [{"name": plugins[3]}]}}}
