"""`check`, `diff` and `fix` as a pipeline runs them."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml

from product import ROOT, run

ZONE = "topology.kubernetes.io/zone"


def deployment(name, replicas=3, cpu="1", rule="", annotations="{}"):
    return f"""---
# Source: shop/templates/{name}.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}, annotations: {annotations}}}
    spec:
      containers: [{{name: c, image: x, env: [{{name: TOKEN, value: hunter2}}], resources: {{requests: {{cpu: "{cpu}"}}}}}}]
      {rule}
"""


def one_for_each_zone(app):
    return ("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
            f"[{{topologyKey: {ZONE}, labelSelector: {{matchLabels: {{app: {app}}}}}}}]}}}}")


def spread(app):
    return (f"topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {ZONE}, whenUnsatisfiable: DoNotSchedule, "
            f"labelSelector: {{matchLabels: {{app: {app}}}}}}}]")


GROUP = """apiVersion: kubestow.dev/v1
kind: NodeGroup
metadata: {name: workers}
spec: {zones: [a, b, c], instanceType: m5.xlarge, hourlyCost: 1, maxSize: 6}
"""
STUCK = deployment("api", rule=one_for_each_zone("api"))


class Gate(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)
        return name

    def run_here(self, *arguments, **options):
        return run(*arguments, cwd=self.folder, **options)

    def diff(self, before, after, *flags):
        result = self.run_here("diff", "--before", self.write("a.yaml", before), "--after", self.write("b.yaml", after), *flags,
                               "-o", "json")
        return result.returncode, json.loads(result.stdout)

    def codes(self, *flags):
        result = self.run_here("check", "-f", "app.yaml", "-o", "json", *flags)
        return [(f["code"], f["workload"][-3:]) for f in json.loads(result.stdout)["findings"] if f["severity"] == "error"]

    def test_a_finding_that_only_moves_is_no_news(self):
        status, result = self.diff(STUCK, deployment("web", 1) + STUCK)
        self.assertEqual((status, result["newFindings"], result["resolvedFindings"], result["changedVerdicts"]), (0, [], [], []))

    def test_a_finding_that_becomes_more_severe_is_news(self):
        status, result = self.diff(deployment("api", 1, rule=spread("typo")), deployment("api", 2, rule=spread("typo")))
        self.assertEqual((status, [f["code"] for f in result["newFindings"]]), (1, ["selector-matches-nothing"]))
        self.assertEqual(result["resolvedFindings"], [])

    def test_a_new_rule_changes_a_verdict(self):
        status, result = self.diff(deployment("api"), STUCK, "--ignore", "rollout-deadlock")
        self.assertEqual((status, result["newFindings"]), (0, []))
        self.assertIn({"workload": "Deployment/default/api", "scenario": "rollout", "property": "completes", "size": "current",
                       "before": "always", "after": "never"}, result["changedVerdicts"])

    def test_nodes_cost_and_pending_pods(self):
        group = self.write("group.yaml", GROUP)
        status, result = self.diff(deployment("api", 2, "3"), deployment("api", 8, "3"), "-f", group, "--ignore", "unschedulable")
        self.assertEqual([result[total] for total in ("nodes", "cost", "pending")],
                         [{"before": 2, "after": 6}, {"before": 2, "after": 6}, {"before": 0, "after": 2}])
        self.assertEqual(status, 1)

    def test_an_object_that_only_the_cluster_still_has_is_named(self):
        _, result = self.diff(STUCK, deployment("web"), "-f", self.write("cluster.yaml", STUCK))
        self.assertIn("Deployment/default/api is in --before and not in --after", "".join(result["warnings"]))

    def test_a_baseline_hides_only_what_it_has(self):
        self.write("app.yaml", STUCK)
        self.write("known.json", self.run_here("check", "-f", "app.yaml", "-o", "json").stdout)
        self.write("app.yaml", deployment("web", rule=one_for_each_zone("web")) + STUCK)
        self.assertEqual(self.codes("--baseline", "known.json"), [("rollout-deadlock", "web")])
        fixes = json.loads(self.run_here("fix", "-f", "app.yaml", "--baseline", "known.json", "-o", "json").stdout)["fixes"]
        self.assertEqual([fix["workload"] for fix in fixes], ["Deployment/default/web"])
        for wrong in ("app.yaml", self.write("empty.json", "")):
            result = self.run_here("check", "-f", "app.yaml", "--baseline", wrong)
            self.assertEqual((result.returncode, "check -o json" in result.stderr), (2, True))

    def test_ignoring_by_flag_file_and_annotation(self):
        self.write("app.yaml", deployment("web", rule=one_for_each_zone("web")) + STUCK)
        for name in ("api", "deploy/api", "Deployment/default/api"):
            self.assertEqual(self.codes("--ignore", f"rollout-deadlock={name}"), [("rollout-deadlock", "web")])
        self.assertEqual(len(self.codes("--ignore", "rollout-deadlock=sts/api")), 2)
        self.assertIn("rollout-deadlock", self.run_here("check", "-f", "app.yaml", "--ignore", "rollout-dedlock").stderr)
        config = self.write("k.toml", '\ufeffoutput = "text"\r\nno-scale = true\r\n[check]\r\nignore = [\r\n'
                                      '  "rollout-deadlock=web",  # until the move\r\n]\r\n')
        self.assertEqual(self.codes("--config", config), [("rollout-deadlock", "api")])
        self.assertEqual(self.codes("--config", config, "--ignore", "rollout-deadlock=api"), [])
        self.write("app.yaml",
                   deployment("api", rule=one_for_each_zone("api"), annotations="{kubestow.dev/ignore: rollout-deadlock}"))
        self.assertEqual(self.codes(), [])

    def test_a_config_file_with_an_unknown_key_is_refused(self):
        for text in ("\nfailon = 1", "\nfail-on: warning", "[plan]\nignore = 1"):
            result = self.run_here("check", "-f", self.write("app.yaml", STUCK), "--config", self.write("k.toml", text))
            self.assertEqual((result.returncode, result.stderr[:9]), (2, "k.toml:2:"), text)

    def test_warnings_as_errors(self):
        for text, flags, status in [("", ["--zones", "3"], 2), (deployment("a"), [], 2), (deployment("a"), ["--zones", "3"], 0)]:
            self.assertEqual(run("check", "-f", "-", "--warnings-as-errors", *flags, input=text).returncode, status)
        self.run_here("fix", "-f", self.write("app.yaml", STUCK), "--write", "--warnings-as-errors")
        self.assertEqual((self.folder / "app.yaml").read_text(), STUCK)

    def test_two_environments_in_one_folder_get_a_warning_and_two_arguments_none(self):
        files = [self.write("envs/prod.yaml", STUCK), self.write("envs/test.yaml", deployment("api"))]
        self.assertIn("envs/test.yaml:3: Deployment api replaces the one at envs/prod.yaml:3",
                      self.run_here("plan", "-f", "envs").stderr)
        self.assertNotIn("replaces", self.run_here("plan", "-f", files[0], "-f", files[1]).stderr)

    def test_what_a_server_sends_in_place_of_a_whole_list(self):
        table = {"apiVersion": "meta.k8s.io/v1", "kind": "Table", "rows": []}
        error = {"apiVersion": "v1", "kind": "Status", "reason": "Forbidden", "code": 403}
        page = {"apiVersion": "v1", "kind": "PodList", "metadata": {"continue": "abc"}, "items": []}
        for document, status, says in [(table, 2, "Table"), (error, 2, "Forbidden"), (page, 0, "one page of a PodList")]:
            result = run("check", "-f", "-", input=json.dumps(document))
            self.assertEqual((result.returncode, says in result.stderr), (status, True), says)

    def test_a_rendered_chart_is_answered_in_its_own_terms(self):
        chart = deployment("web", 1) + deployment("api", rule=spread("api"))
        self.assertIn("shop/templates/api.yaml (<stdin>:26): warning[rollout-skew]", run("check", "-f", "-", input=chart).stdout)
        self.assertIn("file=shop/templates/api.yaml,", run("check", "-f", "-", "-o", "github", input=chart).stdout)
        text = run("fix", "-f", "-", input=chart).stdout
        self.assertNotIn("hunter2", text)
        values, patches = (yaml.safe_load(part.split(":\n", 1)[1]) for part in text.split("  Set these")[1].split("  Or patch"))
        expected = yaml.safe_load(spread("api"))
        expected["topologySpreadConstraints"][0]["matchLabelKeys"] = ["pod-template-hash"]
        self.assertEqual((values, patches[0]["target"]["name"]), (expected, "api"))

    def test_markdown_keeps_names_as_text(self):
        text = run("check", "-f", "-", "-o", "markdown",
                   input=STUCK.replace("shop/templates/api", "@all|<b>[x](http://y)")).stdout
        self.assertIn(r"| @&#8288;all\|\<b\>\[x\](http:&#8288;//y).yaml", text)

    def test_the_action_and_the_hook(self):
        path = f"{Path(os.environ['KUBESTOW']).parent}:{os.environ['PATH']}"
        self.write("old one/app.yaml", deployment("api"))
        self.write("manifests/app.yaml", STUCK)
        for before, title in [("", "kubestow check"), ("old one\n", "kubestow diff")]:
            variables = {"PATH": path, "MANIFESTS": "manifests", "BEFORE": before, "CLUSTER": "", "CONFIG": "",
                         "RUNNER_TEMP": str(self.folder), "GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": self.write("summary",
                                                                                                                       "")}
            result = subprocess.run([ROOT / "deploy/action/run"], cwd=self.folder, env=variables, capture_output=True, text=True)
            self.assertEqual((result.returncode, result.stdout[:31]), (1, "::error file=manifests/app.yaml"))
            self.assertRegex((self.folder / "summary").read_text(), f"(?s)### {title}.*error: rollout-deadlock")
        [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
        self.assertIn("rollout-deadlock", self.run_here(*hook["entry"].split()[1:], *hook["args"]).stdout)
