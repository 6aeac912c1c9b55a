"""A seeded soak of `run --autoscale --rebalance` on real controllers, over workloads whose pods may not come back."""

import base64
import collections
import contextlib
import json
import os
import random
import time

from autoscaling_case import EAGER, AutoscalingCase
from clouds import Simulated, zone
from control_plane import path_of, wait_for
from generated_cluster import HOST, placement_rule
from kubelets import serve_pods
from live_cluster import is_deleted, is_ready, node_of
from objects import await_events, budget, clear, node, pod_spec, workload
from product import make
from replica import grant
from servers import admission

SEEDS = range(*map(int, os.environ.get("KUBESTOW_SOAKS", "0:2").split(":")))
NODES = 12


class Kinds:
    """Each method gives a workload's objects, and what happens to it once its pods run."""

    def __init__(self, plane, dice, name):
        self.plane, self.dice, self.name = plane, dice, name

    def web(self, kind="Deployment", replicas=2, **spec):
        return workload("app", replicas, kind, self.name, **{"cpu": self.dice.choice(["100m", "300m", "700m"]), **spec})

    def later(self, *items):
        return lambda: self.plane.create_all(items)

    def plain(self):
        return [self.web(replicas=self.dice.randint(2, 4))], None

    def large(self):
        return [self.web(replicas=1, cpu="3")], None

    def with_budget(self):
        return [self.web(replicas=3, **placement_rule("preferred", "app")), budget("app", self.name, maxUnavailable=1)], None

    def slow_to_be_available(self):
        item = self.web()
        item["spec"]["minReadySeconds"] = 2
        return [item], None

    def ordered(self):
        return [self.web("StatefulSet", 3)], None

    def with_sidecar(self):
        return [self.web()], None

    def under_a_full_quota(self):
        return [self.web()], self.later(make("v1", "ResourceQuota", "q", self.name, spec={"hard": {"pods": "2"}}))

    def under_a_lowered_quota(self):
        return [self.web()], self.later(make("v1", "ResourceQuota", "q", self.name, spec={"hard": {"pods": "1"}}))

    def under_a_quota_on_limits(self):
        return [self.web()], self.later(make("v1", "ResourceQuota", "q", self.name, spec={"hard": {"limits.cpu": "9"}}))

    def under_a_limit_range(self):
        limits = [{"type": "Container", "default": {"cpu": "50m"}}]
        return [self.web()], self.later(make("v1", "LimitRange", "r", self.name, spec={"limits": limits}))

    def without_its_class(self):
        priority = make("scheduling.k8s.io/v1", "PriorityClass", self.name, value=0)
        return [priority, self.web(priorityClassName=self.name)], lambda: self.plane.delete(priority)

    def tolerating_everything(self):
        return [self.web(replicas=1, tolerations=[{"operator": "Exists"}])], None

    def with_local_data(self):
        return [self.web(volumes=[{"name": "data", "emptyDir": {}}])], None

    def with_a_larger_template(self):
        item = self.web("StatefulSet")
        item["spec"]["updateStrategy"] = {"type": "OnDelete"}
        return [item], lambda: self.plane.request("PATCH", path_of(item), {"spec": {"template": {"spec": pod_spec("9")}}})

    def resized(self):
        def shrink():
            for pod in self.pods():
                self.plane.request("PATCH", path_of(pod) + "/resize", {"spec": {"containers": [
                    {**pod["spec"]["containers"][0], "resources": {"requests": {"cpu": "100m"}}}]}})

        return [self.web(replicas=1, cpu="7")], shrink

    def behind_an_unready_member(self):
        unready = {"conditions": [{"type": "Ready", "status": "False"}]}
        return [self.web("StatefulSet", 3)], lambda: self.plane.set_status(self.pods()[0], unready)

    def job_without_retries(self):
        return [make("batch/v1", "Job", "app", self.name,
                     spec={"backoffLimit": 0, "template": {"spec": pod_spec(restartPolicy="Never")}})], None

    def under_pod_security(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        return [self.web()], lambda: self.plane.request("PATCH", f"/api/v1/namespaces/{self.name}",
                                                        {"metadata": {"labels": labels}})

    def pods(self):
        return [each for each in self.plane.list("v1", "Pod") if each["metadata"]["namespace"] == self.name]


SAFE = [Kinds.plain, Kinds.large, Kinds.with_budget, Kinds.slow_to_be_available, Kinds.ordered, Kinds.with_sidecar,
        Kinds.under_a_full_quota, Kinds.resized]
# No pod of these may be evicted.
UNSAFE = [Kinds.under_a_lowered_quota, Kinds.under_a_quota_on_limits, Kinds.under_a_limit_range, Kinds.without_its_class,
          Kinds.tolerating_everything, Kinds.with_local_data, Kinds.with_a_larger_template, Kinds.job_without_retries]


def inject_sidecar(pod):
    if not pod["metadata"]["namespace"].startswith("with-sidecar"):
        return None
    patch = [{"op": "add", "path": "/spec/containers/-", "value": {**pod_spec("1")["containers"][0], "name": "proxy"}}]
    return {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}


def ready_counts(pods):
    return collections.Counter(each["metadata"]["namespace"] for each in pods if is_ready(each) and not is_deleted(each))


class SafeEvictions(AutoscalingCase):
    def start_cluster(self, *features):
        clear(self.plane, [("apps/v1", "StatefulSet"), ("batch/v1", "Job")])
        cloud = self.use(Simulated)
        self.plane.request("DELETE", "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=kubestow-rebalance")
        self.config = self.plane.write_kubeconfig("account",
                                                  {"token": grant(self.plane, "autoscale", "rebalance", "simulated", *features)})
        cloud.add_group("general", "ab")
        return cloud

    def add_nodes(self, numbers, letter):
        self.plane.create_all(node(f"general-{number}", zone(letter), "8", {"kubestow.dev/node-group": "general"})
                              for number in numbers)

    def deploy(self, dice, seed, kinds):
        """Returns the namespace of each kind's workload."""
        names, wanted, changes = {}, collections.Counter(), []
        for kind in kinds:
            name = names[kind] = f"{kind.__name__.replace('_', '-')}-{seed}"
            items, change = kind(Kinds(self.plane, dice, name))
            for item in (make("v1", "Namespace", name), *items):
                self.plane.create(item)
                wanted[name] += item["spec"].get("replicas", 1) if "template" in item.get("spec", {}) else 0
            changes += [change] if change else []
            if kind is Kinds.resized:  # It needs an empty node.
                wait_for("the large pod", lambda: ready_counts(serve_pods(self.plane)) == wanted, pause=0.05)
        wait_for("every pod", lambda: ready_counts(serve_pods(self.plane)) == wanted, pause=0.05)
        for change in changes:
            change()
        return names

    def soak(self, seed):
        dice, asks_server = random.Random(seed), seed % 2 == 1
        cloud = self.start_cluster(*["askServer"] * asks_server)
        unsafe = dice.sample(UNSAFE, 3) + [Kinds.under_pod_security] * asks_server
        kinds = dice.sample(SAFE, 5) + unsafe + [Kinds.behind_an_unready_member] * (dice.random() < 0.4)
        # The pods start in one zone, so that the rebalancer has work too.
        self.add_nodes(range(NODES - 2), "a")
        names = self.deploy(dice, seed, sorted(kinds, key=lambda kind: kind is not Kinds.resized))
        self.add_nodes(range(NODES - 2, NODES), "b")
        self.plane.request("PATCH", f"/api/v1/nodes/general-{NODES - 1}",
                           {"metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}}})
        time.sleep(1)  # for the controllers and the admission plugins to see the changes
        at_start = ready_counts(self.plane.list("v1", "Pod"))
        originals = {f"{each['metadata']['namespace']}/{each['metadata']['name']}" for each in self.plane.list("v1", "Pod")}
        pods_seen, drained_nodes, last_change = set(), set(), time.monotonic()
        nodes_seen = {each["metadata"]["labels"][HOST] for each in self.plane.list("v1", "Node")}

        def is_at_rest():
            nonlocal last_change
            pods = serve_pods(self.plane)
            for name, count in at_start.items():
                self.assertGreaterEqual(ready_counts(pods)[name], count - 1, name)
            for pod in (each for each in pods if node_of(each) and each["metadata"]["uid"] not in pods_seen):
                pods_seen.add(pod["metadata"]["uid"])
                # A pod that came to a node from which scale-down is evicting would be evicted again.
                self.assertNotIn(node_of(pod), drained_nodes, pod["metadata"]["name"])
            for entry in replica.logged("ScaleDown"):
                if entry["object"].startswith("Pod/"):
                    drained_nodes.add(entry["note"].split()[4])
            present = {each["metadata"]["name"] for each in self.plane.list("v1", "Node")}
            self.assertLessEqual(present, nodes_seen)
            if self.marked_nodes() or at_start - ready_counts(pods) or replica.metric("unneeded_nodes"):
                last_change = time.monotonic()
            return time.monotonic() > last_change + 5

        with self.autoscaler(*EAGER, "--rebalance", "--rebalance-interval=1s", "--max-drain-parallelism=3",
                             *["--ask-server"] * asks_server) as replica:
            wait_for("both loops", lambda: replica.metric("leader") == 2, pause=0.1)
            last_change = time.monotonic()
            wait_for("rest", is_at_rest, 240, 0.1)
            figures = {name: replica.metric(name)
                       for name in ("scale_ups_total", "rebalance_stopped", "scale_down_backed_off", "rebalance_backed_off")}
            self.assertEqual(figures, dict.fromkeys(figures, 0))
            evicted = [entry["object"].removeprefix("Pod/") for entry in replica.logged("ScaleDown")
                       if entry["object"].startswith("Pod/")]
            moved = [entry["pod"] for entry in replica.logged("evict")]
            given_up = replica.metric("failed_scale_downs_total")
        self.assertEqual({each.split("/")[0] for each in evicted + moved} & {names[kind] for kind in unsafe}, set())
        self.assertFalse([each for each in self.plane.list("batch/v1", "Job") if each["status"].get("failed")])
        removed = NODES - cloud.desired()["general"]
        again = len(evicted + moved) - len(originals & set(evicted + moved))
        print(f"seed {seed}: {removed} nodes removed, {given_up:.0f} drains given up, {len(evicted)} pods drained, "
              f"{len(moved)} moved; {again} of these were replacements")
        self.assertGreater(removed, 0)
        return len(evicted), len(moved)

    def test_no_workload_is_left_short_and_no_node_is_bought_back(self):
        with admission(self.plane, "pods", inject_sidecar, mutating=True):
            counts = [self.soak(seed) for seed in SEEDS]
        self.assertTrue(all(map(sum, zip(*counts))), "one of the loops has evicted nothing")

    def test_both_loops_back_off_from_a_workload_whose_replacement_fails(self):
        for flags, metric in ((EAGER, "scale_down_backed_off"),
                              (["--rebalance", "--scale-down-enabled=false"], "rebalance_backed_off")):
            with self.subTest(metric), contextlib.ExitStack() as stack:
                cloud = self.start_cluster()
                self.add_nodes([0], "a")
                self.plane.create(workload("web", 3))
                wait_for("three pods", lambda: ready_counts(serve_pods(self.plane))["default"] == 3, pause=0.05)
                self.plane.create(node("spare", zone("b"), "8"))
                refusal = {"allowed": False, "status": {"message": "no"}}
                # The drain meets a replacement that never starts, and the rebalancer one that is never created.
                stack.enter_context(admission(self.plane, "pods", lambda _: refusal if "--rebalance" in flags else None))
                for _ in ("a leader", "the next leader"):
                    with self.autoscaler(*flags, "--landing-timeout=2s", "--rebalance-interval=1s",
                                         "--scale-down-delay-after-failure=0s") as replica:
                        wait_for("a back-off", lambda: serve_pods(self.plane, lambda _: False)
                                 and replica.metric(metric, "Deployment/default/web"), pause=0.1)
                        self.await_scans(replica, 3)
                        self.assertEqual(replica.metric("rebalance_stopped"), "--rebalance" in flags)
                await_events(self.plane, "WorkloadBackedOff", "no pod of Deployment/default/web is evicted for 1 h")
                self.assertEqual((ready_counts(self.plane.list("v1", "Pod"))["default"], self.marked_nodes(), cloud.desired()),
                                 (2, [], {"general": 1}))
