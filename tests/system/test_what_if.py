"""`--scale`, `--patch` and `--replace-nodes`, as a user types them."""

import json
import tempfile
import unittest
from pathlib import Path

from generated_cluster import HOST, ZONE
from product import kubestow, make, run


def cluster():
    """Three nodes of 4 cores, each with one replica of `web`, which requests one."""
    spec = {"containers": [{"name": "main", "image": "app", "resources": {"requests": {"cpu": "1"}}},
                           {"name": "proxy", "image": "proxy"}]}
    labels = {"app": "web"}
    items = [make("apps/v1", "Deployment", "web", spec={
        "replicas": 3, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}}),
        make("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec={
            "scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 2, "maxReplicas": 15})]
    for name in "abc":
        items += [make("v1", "Node", name, status={"allocatable": {"cpu": "4", "memory": "14Gi", "pods": "58"}}, labels={
            HOST: name, ZONE: f"us-east-1{name}", "eks.amazonaws.com/nodegroup": "work",
            "node.kubernetes.io/instance-type": "m5.xlarge", "kubernetes.io/arch": "amd64"}),
            make("v1", "Pod", f"web-{name}", labels=labels, spec={**spec, "nodeName": name})]
    return items


def ask(*arguments):
    return kubestow(*arguments, objects=cluster())


def refusal(*arguments):
    result = run(*arguments, "-f", "-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": cluster()}))
    assert result.returncode == 2, result.stdout
    return result.stderr


class WhatIf(unittest.TestCase):
    def patch(self, text):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "patch.yaml")
        path.write_text(text)
        return path

    def requests_of(self, cpu, name="web"):
        return self.patch(f"apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec: {{template: {{spec: "
                          f"{{containers: [{{name: proxy, resources: {{requests: {{cpu: {cpu}}}}}}}]}}}}}}\n")

    def test_sizes(self):
        self.assertEqual(len(ask("plan", "--no-scale", "--scale", "max")["pending"]), 3)
        self.assertEqual(len(ask("plan", "--scale", "deploy/web=12")["placements"]), 9)
        self.assertEqual([ask("capacity", *flags)["headroom"][0]["more"] for flags in ([], ["--scale", "min"])], [9, 10])

    def test_a_patch_merges_containers_by_name_and_counts_as_rolled_out(self):
        review = ask("capacity", "--patch", self.requests_of(1))
        self.assertEqual((review["groups"][0]["requested"]["cpu"], review["headroom"][0]["more"]), ("6", 3))

    def test_rollout_judges_the_way_to_the_patched_template(self):
        for cpu, holds in ((1, "always"), (3, "never")):
            verdicts = ask("rollout", "--property", "completes", "--patch", self.requests_of(cpu))["verdicts"]
            self.assertEqual([each["holds"] for each in verdicts if each["size"] == "current"], [holds])

    def test_a_group_moves_to_another_type(self):
        plan = ask("plan", "--replace-nodes", "work=m7g.xlarge")
        self.assertEqual((plan["removedNodes"], plan["pending"]), (["a", "b", "c"], []))
        self.assertEqual({node["instanceType"] for node in plan["newNodes"]}, {"m7g.xlarge"})
        cost = ask("capacity", "--replace-nodes", "work=m7g.xlarge")["cost"]
        self.assertEqual((cost["current"], cost["after"]), (plan["cost"]["current"], plan["cost"]["added"]))

    def test_a_name_that_matches_nothing_is_an_error_with_the_nearest_names(self):
        for arguments, hint in [(["capacity", "deploy/wbe"], "web"), (["plan", "--scale", "wbe=3"], "web"),
                                (["plan", "--patch", self.requests_of(1, "wbe")], "web"),
                                (["plan", "--replace-nodes", "wrok=m5.large"], "work"),
                                (["plan", "--replace-nodes", "work=m5.lagre"], "m5.large"),
                                (["plan", "--scale", "web=-1"], "deployment/web=12")]:
            self.assertIn(hint, refusal(*arguments), arguments)

    def test_a_patch_that_cannot_be_merged_is_named_with_its_line(self):
        patch = self.patch("# a comment\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"
                           "spec: {template: {spec: {containers: [{image: other}]}}}\n")
        self.assertIn("patch.yaml:2:", refusal("plan", "--patch", patch))
        patch = self.patch("\n\n" + self.requests_of("lots").read_text())
        self.assertIn("patch.yaml:3:", refusal("plan", "--patch", patch))
