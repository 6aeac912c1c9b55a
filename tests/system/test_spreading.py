"""`run --rebalance` and `run --webhook`, beside the real controllers and the default scheduler."""

import base64
import http.client
import json
import random
import shutil
import ssl
import time
import unittest

import yaml

from control_plane import ControlPlane, free_port, wait_for
from generated_cluster import placement_rule
from live_cluster import LiveCluster, is_deleted, is_ready, node_of
from objects import await_events, budget, node, workload
from product import kubestow
from replica import Replica, chart_values, grant, render_chart
from servers import admission

STATE = "/api/v1/namespaces/kube-system/configmaps/kubestow-rebalance"


class Spreading(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.plane.start_controllers()
        cls.plane.start_scheduler()
        cls.plane.create_all([node("a1", "a"), node("b1", "b")])

    def setUp(self):
        self.live = LiveCluster(self.plane, self._testMethodName[5:45].replace("_", "-").strip("-"), random.Random(1))
        self.addCleanup(self.live.remove)

    def replica(self, mode, *flags):
        config = self.plane.write_kubeconfig("account", {"token": grant(self.plane, mode)})
        return Replica(config, f"--{mode}", "--rebalance-interval=1s", *flags).await_ready()

    def start_on_one_node(self, *items):
        self.plane.request("PATCH", "/api/v1/nodes/b1", {"spec": {"unschedulable": True}})
        time.sleep(0.2)
        self.live.create(items)
        wanted = items[0]["spec"]["replicas"]
        self.live.settle(30, lambda pods: sum(map(is_ready, pods)) == wanted)
        self.plane.request("PATCH", "/api/v1/nodes/b1", {"spec": {"unschedulable": False}})

    def test_replicas_on_one_node_end_in_two_zones(self):
        for replicas in (2, 4):
            self.start_on_one_node(workload("dns", replicas, **placement_rule("preferred", "dns")),
                                   budget("dns", maxUnavailable=1))
            with self.replica("rebalance", "--dry-run") as replica:
                wait_for("a decision", lambda: replica.logged("evict"))
            self.assertFalse(any(map(is_deleted, self.live.pods())))
            fewest_ready = replicas

            def is_spread():
                nonlocal fewest_ready
                pods = self.live.pods()
                ready = [node_of(each) for each in pods if is_ready(each) and not is_deleted(each)]
                fewest_ready = min(fewest_ready, len(ready))
                self.live.serve(pods)
                return len(pods) == len(ready) == replicas and "b1" in ready

            with self.replica("rebalance") as replica:
                wait_for("two zones", is_spread, pause=0.03)
                wait_for("the move's end", lambda: replica.metric("rebalance_moves_total", "landed"))
            self.assertEqual(fewest_ready, replicas - 1)
            await_events(self.plane, "Rebalancing", "to land on b1")
            self.live.remove()

    def test_a_misprediction_stops_it_for_good(self):
        self.start_on_one_node(workload("dns", 2))
        pin = base64.b64encode(b'[{"op": "add", "path": "/spec/nodeName", "value": "a1"}]').decode()
        with admission(self.plane, "pods", lambda _: {"patchType": "JSONPatch", "patch": pin}, mutating=True):
            with self.replica("rebalance") as replica:
                wait_for("it to stop", lambda: replica.metric("rebalance_stopped"))
                await_events(self.plane, "RebalanceStopped", "landed on a1 where b1 was predicted")
        self.live.settle(0.5)
        with self.replica("rebalance") as replica:
            wait_for("it to say so", lambda: replica.logged("rebalancing has stopped"))
            time.sleep(1.5)
            self.assertEqual(replica.logged("evict"), [])
            self.plane.request("DELETE", STATE)
            wait_for("it to go on",
                     lambda: not self.live.serve(self.live.pods()) and replica.metric("rebalance_moves_total", "landed"))

    def register_webhooks(self, port, certificate):
        for item in (each for each in yaml.safe_load_all(render_chart(*chart_values("webhook"))) if "webhooks" in each):
            path = item["webhooks"][0]["clientConfig"]["service"]["path"]
            item["webhooks"][0]["clientConfig"] = {"url": f"https://127.0.0.1:{port}{path}",
                                                   "caBundle": base64.b64encode(certificate.read_bytes()).decode()}
            self.plane.kubectl("apply", "-f", "-", text=json.dumps(item))
        time.sleep(0.5)

    def apply(self, item):
        return self.plane.kubectl("apply", "-f", "-", text=json.dumps(self.live.in_namespace(item)))

    def constraints_of(self, item):
        self.apply(item)

        def pods():
            found = [each for each in self.live.pods() if each["metadata"]["labels"]["app"] == item["metadata"]["name"]]
            return found if len(found) == item["spec"]["replicas"] else None

        return [each["spec"].get("topologySpreadConstraints") for each in wait_for("its pods", pods, pause=0.05)]

    def test_the_api_server_calls_both_webhooks(self):
        port, (certificate, key) = free_port(), self.plane.make_certificate("webhook")
        self.addCleanup(self.plane.kubectl, "delete", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "kubestow")
        self.register_webhooks(port, certificate)
        with self.replica("webhook", f"--webhook-listen=127.0.0.1:{port}", f"--tls-cert-file={certificate}",
                          f"--tls-private-key-file={key}") as replica:
            self.assertEqual(self.constraints_of(workload("not-asked", 1)), [None])
            self.plane.kubectl("label", "namespace", self.live.namespace, "kubestow.dev/spread=enabled")
            for item in (workload("web", 40, cpu="0"), workload("db", 1, "StatefulSet")):
                (fix,) = kubestow("fix", "--spread", item["metadata"]["name"], objects=[item])["fixes"]
                for constraints in self.constraints_of(item):
                    for constraint in constraints:
                        del constraint["labelSelector"]["matchExpressions"]  # the API server's, from matchLabelKeys
                    self.assertEqual(constraints, fix["patch"][0]["value"])
            self.assertEqual(self.constraints_of(workload("own-rule", 1, **placement_rule("preferred", "own-rule"))), [None])

            self.assertIn("Warning: kubestow error [unschedulable] Deployment/",
                          self.apply(workload("loner", 3, **placement_rule("anti-affinity", "loner"))))
            self.assertIn("[budget-blocks-drain]", self.apply(budget("web", minAvailable=40)))
            self.assertNotIn("Warning", self.apply(workload("fine", 1)))

            for part, path in zip(self.plane.make_certificate("renewed"), (certificate, key)):
                shutil.copy(part, path)
            self.register_webhooks(port, certificate)
            self.assertIsNotNone(self.constraints_of(workload("renewed", 1))[0])

            for body, status in ((b"{", 400), (b'{"request": {"uid": "1", "object": 5}}', 200), (b" " * (9 << 20), 413)):
                connection = http.client.HTTPSConnection("127.0.0.1", port,
                                                         context=ssl.create_default_context(cafile=certificate))
                self.addCleanup(connection.close)
                try:
                    connection.request("POST", "/validate", body)
                    self.assertEqual(connection.getresponse().status, status)
                except OSError:  # It hangs up on a body that is too large.
                    self.assertEqual(status, 413)
            self.assertEqual(replica.metric("webhook_reviews_total", "failed"), 1)
        self.assertEqual(self.constraints_of(workload("fails-open", 1)), [None])
