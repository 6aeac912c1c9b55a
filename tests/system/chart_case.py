"""Installs the Helm chart on a real control plane, for the tests that then start its command."""

import base64
import http.client
import json
import random
import re
import shutil
import socket
import ssl
import subprocess
import unittest
from urllib.parse import urlsplit

import yaml

from control_plane import ControlPlane, free_port, program
from live_cluster import LiveCluster, is_ready
from objects import node, pod, stored
from product import ROOT, make
from replica import CHART, MODES, chart_values

RELEASE = "placer.v1"  # Helm allows a dot, which the names of some kinds do not.
NAMESPACE = "stow"


class ChartCase(unittest.TestCase):
    def setUp(self):
        self.plane = self.enterContext(ControlPlane())
        self.plane.start_controllers()
        self.plane.start_scheduler()
        self.plane.create_all([node("a1", "a", "64"), node("a2", "a", "64"), node("b1", "b"), node("b2", "b")])
        self.live = LiveCluster(self.plane, NAMESPACE, random.Random(1))
        self.plane.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        self.webhook_port = free_port()
        self.chart = self.copy_chart_with_webhooks_on_loopback()
        group = json.dumps(yaml.safe_load((ROOT / "examples/live/groups.yaml").read_text()))
        self.values = [*chart_values(*MODES, "simulated"), f"--set-json=objects=[{group}]"]

    def copy_chart_with_webhooks_on_loopback(self):
        """Nothing routes a Service's address here, so the API server would send its calls off this machine."""
        chart = shutil.copytree(CHART, self.plane.folder / "chart")
        webhooks = chart / "templates/webhooks.yaml"
        webhooks.write_text(re.sub(r"service: \{.*path: (\S+)\}", rf"url: https://127.0.0.1:{self.webhook_port}\1",
                                   webhooks.read_text()))
        self.assertNotIn("service:", webhooks.read_text())
        return chart

    def helm(self, *arguments):
        subprocess.run([program("helm"), f"--kubeconfig={self.plane.kubeconfig}", f"--namespace={NAMESPACE}", *arguments],
                       check=True, stdout=subprocess.DEVNULL)

    def install(self, *flags):
        """Returns the chart's pods, once both are ready."""
        self.helm("install", RELEASE, self.chart, *self.values, *flags)
        return self.live.settle(30, lambda pods: sum(map(is_ready, pods)) == 2)

    def write_volumes(self, spec):
        """Each becomes a folder of its name, in the control plane's folder."""
        for volume in spec["volumes"]:
            is_secret = "secret" in volume
            kind, name = ("Secret", volume["secret"]["secretName"]) if is_secret else ("ConfigMap", volume["configMap"]["name"])
            (self.plane.folder / volume["name"]).mkdir()
            for key, text in stored(self.plane, make("v1", kind, name, NAMESPACE))["data"].items():
                (self.plane.folder / volume["name"] / key).write_bytes(base64.b64decode(text) if is_secret else text.encode())

    def token_of(self, spec):
        return self.plane.kubectl("create", "token", spec["serviceAccountName"], "-n", NAMESPACE).strip()

    def assert_its_certificate_is_trusted(self):
        (hook,) = self.plane.list("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration")[0]["webhooks"]
        trust = ssl.create_default_context(cadata=base64.b64decode(hook["clientConfig"]["caBundle"]).decode())
        (service,) = (each["metadata"] for each in self.plane.list("v1", "Service") if each["metadata"]["namespace"] == NAMESPACE)
        connection = http.client.HTTPConnection("127.0.0.1", self.webhook_port)
        self.addCleanup(connection.close)
        connection.sock = trust.wrap_socket(socket.create_connection(("127.0.0.1", self.webhook_port)),
                                            server_hostname="{name}.{namespace}.svc".format(**service))
        connection.request("POST", urlsplit(hook["clientConfig"]["url"]).path,
                           json.dumps({"request": {"uid": "1", "object": pod("web")}}))
        self.assertTrue(json.load(connection.getresponse())["response"]["allowed"])
