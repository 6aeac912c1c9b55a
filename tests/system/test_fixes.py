"""Reproduces each kind of failure on the real control plane, applies kubestow's patch, and sees it cured."""

import itertools
import json
import random
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import objects
from control_plane import ApiError, ControlPlane, path_of, program, wait_for
from generated_cluster import HOST, ZONE
from live_cluster import LiveCluster, is_deleted, is_ready, node_of
from product import kubestow, make, run

NAMESPACES = (f"fix-{number}" for number in itertools.count())


def node(name, cpu="2", **spec):
    return objects.node(name, name[0], cpu, memory="1Gi", **spec)


def workload(name="web", kind="Deployment", labels=None, container=None, pod=None, **spec):
    container = {"name": "main", "image": "pause", "resources": {"requests": {"cpu": "500m"}}, **(container or {})}
    template = {"metadata": {"labels": {"app": name, "team": "shop"}}, "spec": {"containers": [container], **(pod or {})}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return make("apps/v1", kind, name, labels=labels, spec=spec)


def spread(key=ZONE, labels=None, **fields):
    return {"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule",
                                           "labelSelector": {"matchLabels": labels or {"app": "web"}}, **fields}]}


def anti_affinity(key, labels=None):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": labels or {"app": "web"}}}
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}


def budget(name, labels, **limit):
    return make("policy/v1", "PodDisruptionBudget", name, spec={"selector": {"matchLabels": labels}, **limit})


THREE_ZONES = [node("a"), node("b"), node("c")]
# Without a working rule, the large node wins every pod.
LOPSIDED = [node("a", "64"), node("b"), node("c")]


class Fixes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.plane.start_scheduler({"podInitialBackoffSeconds": 1, "podMaxBackoffSeconds": 1})
        cls.plane.start_controllers()
        wait_for("the controllers", lambda: cls.plane.list("v1", "ServiceAccount"), pause=0.2)

    def deploy(self, nodes, *objects):
        self.plane.create_all(nodes)
        self.cluster = LiveCluster(self.plane, next(NAMESPACES), random.Random(1))
        self.addCleanup(self.plane.delete_all, "v1", "Node")
        self.addCleanup(self.cluster.remove)
        self.cluster.create(objects)
        self.objects = list(objects)
        return self.cluster.settle()

    def fix(self, summary, *arguments):
        """From a dump with the manifests laid over it. Returns the pods once they have settled."""
        result = kubestow("fix", *arguments, "-n", self.cluster.namespace, objects=self.cluster.dump() + self.objects)
        self.assertIn(summary, "; ".join(fix["summary"] for fix in result["fixes"]), result["unfixed"])
        for fix in result["fixes"]:
            self.plane.kubectl("patch", fix["target"]["kind"], fix["target"]["name"], "-n", self.cluster.namespace,
                               "--type=json", "-p", json.dumps(fix["patch"]))
        return self.cluster.settle()

    def restart(self, kind="deployment"):
        old = {pod["metadata"]["uid"] for pod in self.cluster.pods()}
        stamp = {"spec": {"template": {"metadata": {"annotations": {"restart": next(NAMESPACES)}}}}}
        self.plane.kubectl("patch", kind, "web", "-n", self.cluster.namespace, "-p", json.dumps(stamp))
        return self.cluster.settle(is_done=lambda pods: len(pods) == len(old) and all(
            is_ready(pod) and pod["metadata"]["uid"] not in old for pod in pods))

    def retry_pending_pods(self):
        """When another pod's anti-affinity goes, kube-scheduler does this by itself only after five minutes."""
        for _ in range(4):
            self.plane.stop("kube-scheduler")
            self.plane.start_scheduler({"podInitialBackoffSeconds": 1, "podMaxBackoffSeconds": 1})
            pods = self.cluster.settle(4, lambda pods: all(map(is_ready, pods)))
            if all(map(is_ready, pods)):
                break
        return pods

    def assert_on(self, pods, expected):
        """`expected` has a letter for the zone of each pod, or a dash if it is pending."""
        self.assertEqual("".join(sorted((node_of(pod) or "-")[0] for pod in pods if not is_deleted(pod))), expected)

    def test_max_unavailable_frees_a_deadlocked_rollout(self):
        self.deploy(THREE_ZONES, workload(replicas=3, pod=anti_affinity(ZONE)))
        self.assert_on(self.restart(), "-abc")
        self.assert_on(self.fix("maxUnavailable: 1"), "abc")
        self.assert_on(self.restart(), "abc")

    def test_a_daemon_set_stops_surging_onto_its_own_port(self):
        self.deploy(THREE_ZONES, workload(kind="DaemonSet", container={"ports": [{"containerPort": 80, "hostPort": 80}]},
                                          updateStrategy={"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}))
        self.assert_on(self.restart("daemonset"), "-abc")
        self.assert_on(self.fix("maxSurge: 0"), "abc")

    def test_match_label_keys_end_the_drift(self):
        def is_skewed(pods):
            return len(Counter(map(node_of, pods))) < 3

        self.deploy(LOPSIDED, workload(replicas=3, pod=spread()))
        self.assertTrue(any(is_skewed(self.restart()) for _ in range(20)))
        self.assert_on(self.fix("matchLabelKeys"), "abc")
        self.assertFalse(any(is_skewed(self.restart()) for _ in range(5)))

    def test_honouring_taints_lets_the_rest_run(self):
        nodes = [node("a"), node("b"), node("c", taints=[{"key": "k", "effect": "NoSchedule"}])]
        self.assert_on(self.deploy(nodes, workload(replicas=4, pod=spread(HOST))), "--ab")
        self.assert_on(self.fix("nodeTaintsPolicy: Honor"), "aabb")

    def test_honouring_node_affinity_lets_the_rest_run(self):
        pod = {"nodeSelector": {ZONE: "a"}, **spread(HOST, nodeAffinityPolicy="Ignore")}
        self.assert_on(self.deploy(THREE_ZONES, workload(replicas=2, pod=pod)), "-a")
        self.assert_on(self.fix("nodeAffinityPolicy: Honor"), "aa")

    def test_a_corrected_selector_spreads_the_replicas(self):
        self.assert_on(self.deploy(LOPSIDED, workload(replicas=3, pod=spread(labels={"app": "webb"}))), "aaa")
        self.assert_on(self.fix("select app=web"), "abc")

    def test_a_label_on_the_pods_spreads_the_replicas(self):
        front = {"tier": "front"}
        self.assert_on(self.deploy(LOPSIDED, workload(replicas=3, labels=front, pod=spread(labels=front))), "aaa")
        self.assert_on(self.fix("label tier=front"), "abc")

    def test_a_narrower_selector_lets_a_sibling_in(self):
        rule = anti_affinity(HOST, {"team": "shop"})
        self.deploy(THREE_ZONES[:1], workload(replicas=1, strategy={"type": "Recreate"}, pod=rule))
        self.cluster.create([workload("api", replicas=1)])
        self.assert_on(self.cluster.settle(), "-a")
        self.fix("select app=web")
        self.assert_on(self.retry_pending_pods(), "aa")

    def test_spread_takes_the_place_of_anti_affinity(self):
        self.assert_on(self.deploy(THREE_ZONES[:2], workload(replicas=4, pod=anti_affinity(ZONE))), "--ab")
        self.fix("in place of the anti-affinity")
        self.assert_on(self.retry_pending_pods(), "aabb")

    def test_a_corrected_topology_key_lets_the_pods_run(self):
        self.assert_on(self.deploy(THREE_ZONES, workload(replicas=3, pod=spread("zone"))), "---")
        self.assert_on(self.fix("write " + ZONE), "abc")

    def test_a_corrected_quantity_is_reserved(self):
        def requests(pods):
            return [pod["spec"]["containers"][0]["resources"]["requests"]["memory"] for pod in pods]

        pods = self.deploy(THREE_ZONES, workload(container={"resources": {"requests": {"memory": "500m"}}}))
        self.assertEqual(requests(pods), ["500m"])
        self.assertEqual(requests(self.fix("write Mi")), ["500Mi"])

    def test_the_default_spread_separates_replicas(self):
        self.deploy(THREE_ZONES[:1], workload(replicas=2))
        self.plane.create(node("b"))
        self.assert_on(self.cluster.settle(), "aa")
        self.assert_on(self.fix("prefer separate", "--spread", "web"), "ab")
        self.assert_on(self.fix("require each revision", "--spread", "web", "--strict"), "ab")

    def hangs_a_drain(self):
        self.cluster.begin_drain(["a"])
        left = self.cluster.not_evicted(self.cluster.settle())
        self.cluster.restore(["a"])
        return bool(left)

    def test_an_opened_budget_lets_a_drain_finish(self):
        self.deploy(THREE_ZONES, workload(replicas=3), budget("web", {"app": "web"}, minAvailable=3))
        self.assertTrue(self.hangs_a_drain())
        self.fix("allow one eviction")
        self.assertFalse(self.hangs_a_drain())

    def test_narrowed_budgets_let_a_drain_finish(self):
        budgets = [budget(name, {"team": "shop"}, maxUnavailable=1) for name in ("web", "api")]
        self.deploy(THREE_ZONES, workload(replicas=3), workload("api", replicas=3), *budgets)
        self.assertTrue(self.hangs_a_drain())
        self.fix("narrow the budget")
        self.assertFalse(self.hangs_a_drain())

    def is_accepted(self, item):
        """Both the workload, and a pod from its template."""
        template = item["spec"]["template"]
        pod = make("v1", "Pod", "p", "default", template["metadata"]["labels"], spec=template["spec"])
        try:
            for each in ({**item, "metadata": {**item["metadata"], "namespace": "default"}}, pod):
                self.plane.request("POST", path_of(each).rpartition("/")[0] + "?dryRun=All&fieldValidation=Strict", each)
        except ApiError:
            return False
        return True

    def test_invalid_field_is_what_the_api_server_rejects(self):
        def asking(**resources):
            return workload(container={"resources": resources})

        gpu = "example.com/gpu"
        for item in [
            workload(pod=spread()), workload(pod=spread(maxSkew=0)), workload(pod=spread(matchLabelKeys=["app"])),
            workload(pod=spread(matchLabelKeys=["team"])), workload(pod=spread(labelSelector=None, matchLabelKeys=["team"])),
            workload(pod={"topologySpreadConstraints": spread()["topologySpreadConstraints"] * 2}), workload(pod=spread("a b")),
            workload(pod=anti_affinity("a b")), workload(pod=anti_affinity(HOST, {"app": "a b"})),
            workload(pod=spread(labels={"a b": "c"})),
            workload(pod={"nodeSelector": {"a": "-b"}}), workload(pod={"nodeSelector": {"A.com/b": "c"}}),
            workload(pod={"tolerations": [{"key": "k", "tolerationSeconds": 1}]}), workload(**spread()),
            asking(requests={"cpu": 2}, limits={"cpu": 1}), asking(requests={gpu: 1}), asking(limits={gpu: 1}),
            asking(requests={gpu: "500m"}, limits={gpu: "500m"}), asking(requests={"memory": "500m"}), asking(request={"cpu": 1}),
        ]:
            codes = [finding["code"] for finding in kubestow("check", objects=[item])["findings"]]
            self.assertEqual("invalid-field" not in codes, self.is_accepted(item), item)

    def test_a_misspelled_or_misplaced_field_is_accepted_once_kustomize_has_patched_it(self):
        for broken in (workload(pod={"nodeselector": {"a": "b"}}), workload(nodeSelector={"a": "b"})):
            self.assertFalse(self.is_accepted(broken))
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "app.json").write_text(json.dumps(broken))
                patches = run("fix", "-f", f"{folder}/app.json", "-o", "patch").stdout
                Path(folder, "kustomization.yaml").write_text("resources: [app.json]\n" + patches)
                built = subprocess.run([program("kubectl"), "kustomize", folder], check=True, capture_output=True).stdout
                Path(folder, "built.yaml").write_bytes(built)
                fixed = json.loads(self.plane.kubectl("create", "--dry-run=server", "-f", f"{folder}/built.yaml", "-o", "json"))
            self.assertEqual(fixed["spec"]["template"]["spec"]["nodeSelector"], {"a": "b"})
