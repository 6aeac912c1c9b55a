"""The Helm chart on a real control plane. No kubelet runs its pods, so the test starts their command itself."""

import base64
import http.client
import json
import random
import socket
import ssl
import subprocess
import unittest

import yaml

from control_plane import ControlPlane, free_port, program, wait_for
from generated_cluster import ZONE
from live_cluster import LiveCluster, is_ready, node_of
from objects import await_node, node, pod, stored
from product import ROOT, make, run
from replica import CHART, MODES, Replica, chart_values, render_chart


def granted(*flags):
    roles = [item for item in yaml.safe_load_all(render_chart(*flags)) if "rules" in item]
    return {(verb, kind) for role in roles for rule in role["rules"] for verb in rule["verbs"] for kind in rule["resources"]}


class Rendering(unittest.TestCase):
    def test_each_mode_gets_only_the_writes_that_it_makes(self):
        powers = {("create", "pods/binding"), ("delete", "pods"), ("create", "pods/eviction"), ("patch", "nodes"),
                  ("create", "nodes"), ("list", "secrets"), ("get", "secrets")}
        for features, expected in [(["schedule"], {("create", "pods/binding"), ("delete", "pods")}),
                                   (["rebalance"], {("create", "pods/eviction")}),
                                   (["autoscale", "aws"], {("create", "pods/eviction"), ("patch", "nodes")})]:
            self.assertEqual(granted(*chart_values(*features)) & powers, expected)
        for flags in (chart_values("webhook"), [*chart_values(*MODES, "simulated"), "--set=dryRun=true"]):
            self.assertLessEqual({verb for verb, _ in granted(*flags)}, {"get", "list", "watch"})

    def test_further_kinds_and_names_get_their_rules(self):
        kind = {"apiVersion": "kubestow.dev/v1", "kind": "WorkloadKind", "spec": {"group": "example.com", "kind": "Proxy"}}
        rule = {"apiGroups": ["example.com"], "resources": ["geese"], "verbs": ["list"]}
        self.assertLessEqual({("watch", "proxies"), ("list", "geese")},
                             granted(f"--set-json=objects=[{json.dumps(kind)}]", f"--set-json=extraRules=[{json.dumps(rule)}]"))
        for flag in ("--cluster-autoscaler-lease=scaling/theirs", "--lease-resource-name=theirs"):
            self.assertIn('"resourceNames":["theirs"]',
                          render_chart(*chart_values("autoscale", "aws"), f"--set=extraArgs={{{flag}}}"))

    def test_two_replicas_that_act_need_an_election(self):
        flags = [*chart_values("autoscale", "aws"), "--set=extraArgs={--leader-elect=false}"]
        self.assertIn("replicas: 1", render_chart(*flags, "--set=replicas=1"))
        with self.assertRaises(subprocess.CalledProcessError):
            render_chart(*flags)

    def test_it_is_admitted_on_gke_and_keeps_to_its_architecture(self):
        gke = node("n", "a", labels={"cloud.google.com/gke-nodepool": "pool", "kubernetes.io/arch": "amd64"})
        for architecture, stuck in (("amd64", 0), ("arm64", 2)):
            text = render_chart("--namespace=stow", f"--set=image.architectures={{{architecture}}}")
            plan = json.loads(run("plan", "-f", "-", "-o", "json", input=f"{text}\n---\n{json.dumps(gke)}").stdout)
            self.assertEqual(len(plan["pending"]), stuck)

    def test_values_that_cannot_work_are_refused(self):
        for flags in (chart_values(), chart_values("autoscale"), ["--set=mode.webhook=true"],
                      ["--set=provider=aws,extraArgs={--cloud-provider=clusterapi}"],
                      ["--set=modes.webhook=true,webhook.existingSecret=trusted-by-none"]):
            result = subprocess.run([program("helm"), "template", CHART, *flags], capture_output=True)
            self.assertEqual(result.returncode, 1, flags)


class Installing(unittest.TestCase):
    def helm(self, *arguments):
        subprocess.run([program("helm"), f"--kubeconfig={self.plane.kubeconfig}", "--namespace=stow", *arguments],
                       check=True, stdout=subprocess.DEVNULL)

    def start_its_command(self, spec, port):
        """With its volumes as files of ours, and under its service account."""
        for volume in spec["volumes"]:
            source = stored(self.plane, make("v1", "Secret" if "secret" in volume else "ConfigMap", "placer", "stow"))
            (self.plane.folder / volume["name"]).mkdir()
            for name, text in source["data"].items():
                content = base64.b64decode(text) if "secret" in volume else text.encode()
                (self.plane.folder / volume["name"] / name).write_bytes(content)
        flags = [each.replace("/etc/kubestow", str(self.plane.folder)) for each in spec["containers"][0]["args"][1:]]
        token = self.plane.kubectl("create", "token", spec["serviceAccountName"], "-n", "stow").strip()
        return Replica(self.plane.write_kubeconfig("account", {"token": token}), *flags, f"--webhook-listen=127.0.0.1:{port}")

    def assert_its_certificate_is_trusted(self, port):
        (hook,) = self.plane.list("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration")[0]["webhooks"]
        trust = ssl.create_default_context(cadata=base64.b64decode(hook["clientConfig"]["caBundle"]).decode())
        service = hook["clientConfig"]["service"]
        connection = http.client.HTTPConnection("127.0.0.1", port)
        self.addCleanup(connection.close)
        connection.sock = trust.wrap_socket(socket.create_connection(("127.0.0.1", port)),
                                            server_hostname="{name}.{namespace}.svc".format(**service))
        connection.request("POST", service["path"], json.dumps({"request": {"uid": "1", "object": pod("web")}}))
        self.assertTrue(json.load(connection.getresponse())["response"]["allowed"])

    def test_it_installs_spreads_passes_check_works_and_upgrades(self):
        self.plane = plane = self.enterContext(ControlPlane())
        plane.start_controllers()
        plane.start_scheduler()
        plane.create_all([node("a1", "a", "64"), node("a2", "a", "64"), node("b1", "b"), node("b2", "b")])
        live = LiveCluster(plane, "stow", random.Random(1))
        plane.kubectl("label", "namespace", "stow", "pod-security.kubernetes.io/enforce=restricted")
        group = json.dumps(yaml.safe_load((ROOT / "examples/live/groups.yaml").read_text()))
        values = [*chart_values(*MODES, "simulated"), f"--set-json=objects=[{group}]"]
        self.helm("install", "placer", CHART, *values)
        pods = live.settle(30, lambda pods: sum(map(is_ready, pods)) == 2)
        zones = {each["metadata"]["name"]: each["metadata"]["labels"][ZONE] for each in plane.list("v1", "Node")}
        self.assertEqual(sorted(zones[node_of(each)] for each in pods), ["a", "b"])
        for source, text in ((["--kubeconfig", plane.kubeconfig], None), (["-f", "-"], render_chart(*values))):
            self.assertEqual(json.loads(run("check", "-o", "json", *source, input=text).stdout)["findings"], [])

        self.helm("upgrade", "placer", CHART, *values)
        with self.start_its_command(pods[0]["spec"], port := free_port()) as replica:
            replica.await_ready()
            for probe in ("livenessProbe", "readinessProbe"):
                self.assertIsNotNone(replica.get(pods[0]["spec"]["containers"][0][probe]["httpGet"]["path"]))
            wait_for("three Leases", lambda: replica.metric("leader") == 3, pause=0.1)
            self.helm("upgrade", "placer", CHART, *values)
            self.assert_its_certificate_is_trusted(port)
            await_node(plane, plane.create(pod("web")))
            self.assertEqual(replica.metric("loop_failures_total"), 0)
        self.helm("uninstall", "placer")
        self.assertEqual(plane.list("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"), [])
