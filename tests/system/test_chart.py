"""The Helm chart on a real control plane. No kubelet runs its pods, so the test starts their command itself."""

import json
import subprocess
import unittest

import yaml

from chart_case import RELEASE, ChartCase
from control_plane import program, wait_for
from generated_cluster import ZONE
from live_cluster import node_of
from objects import await_node, node, pod
from product import run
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

    def service_of(self, release):
        """The name of the webhooks' Service, which both of their configurations must give."""
        text = subprocess.check_output([program("helm"), "template", release, CHART, *chart_values("webhook")])
        items = list(yaml.safe_load_all(text))
        (name,) = (item["metadata"]["name"] for item in items if item["kind"] == "Service")
        self.assertEqual([hook["clientConfig"]["service"]["name"] for item in items for hook in item.get("webhooks", [])],
                         [name, name])
        return name

    def test_only_a_release_with_a_dot_gets_another_name_for_its_service(self):
        self.assertEqual(self.service_of("a-b-c"), "a-b-c")
        names = {self.service_of(release) for release in ("a.b-c", "a-b.c", "1.0", "a." + "b" * 51)}
        self.assertEqual(len(names), 4)
        for name in names:
            self.assertRegex(name, r"^[a-z][a-z0-9-]{,61}[a-z0-9]$")


class Installing(ChartCase):
    def start_its_command(self, spec):
        """With its volumes as files of ours, and under its service account."""
        self.write_volumes(spec)
        flags = [each.replace("/etc/kubestow", str(self.plane.folder)) for each in spec["containers"][0]["args"][1:]]
        return Replica(self.plane.write_kubeconfig("account", {"token": self.token_of(spec)}), *flags,
                       f"--webhook-listen=127.0.0.1:{self.webhook_port}")

    def test_it_installs_spreads_passes_check_works_and_upgrades(self):
        plane = self.plane
        pods = self.install()
        zones = {each["metadata"]["name"]: each["metadata"]["labels"][ZONE] for each in plane.list("v1", "Node")}
        self.assertEqual(sorted(zones[node_of(each)] for each in pods), ["a", "b"])
        for source, text in ((["--kubeconfig", plane.kubeconfig], None), (["-f", "-"], render_chart(*self.values))):
            self.assertEqual(json.loads(run("check", "-o", "json", *source, input=text).stdout)["findings"], [])

        self.helm("upgrade", RELEASE, self.chart, *self.values)
        with self.start_its_command(pods[0]["spec"]) as replica:
            replica.await_ready()
            for probe in ("livenessProbe", "readinessProbe"):
                self.assertIsNotNone(replica.get(pods[0]["spec"]["containers"][0][probe]["httpGet"]["path"]))
            wait_for("three Leases", lambda: replica.metric("leader") == 3, pause=0.1)
            self.helm("upgrade", RELEASE, self.chart, *self.values)
            self.assert_its_certificate_is_trusted()
            await_node(plane, plane.create(pod("web")))
            self.assertEqual(replica.metric("loop_failures_total"), 0)
        self.helm("uninstall", RELEASE)
        self.assertEqual(plane.list("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"), [])
