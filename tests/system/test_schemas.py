"""The published JSON Schemas, against what the commands really print and read."""

import json
import unittest

import jsonschema
import yaml

from product import ROOT, run

EXAMPLES = sorted((ROOT / "examples").iterdir())
COMMANDS = [["plan"], ["plan", "--no-scale", "--timings"], ["plan", "--pack", "--scale-down"], ["explain"], ["check"], ["fix"],
            ["rebalance"], ["capacity"], ["rollout", "--ends"], ["outage", "--autoscale"], ["drain", "--all"]]


def closed(schema):
    """Users' schemas allow new fields, so that upgrades pass. Ours must know every one."""
    if "properties" in schema and "type" in schema:
        return {"additionalProperties": False, **schema}
    return schema


def validator(name, hook=closed):
    schemas = {path.name: json.loads(path.read_text(), object_hook=hook) for path in (ROOT / "schemas").iterdir()}
    jsonschema.Draft7Validator.check_schema(schemas[f"{name}.json"])
    resolver = jsonschema.RefResolver(f"{name}.json", schemas[f"{name}.json"], store=schemas)
    return jsonschema.Draft7Validator(schemas[f"{name}.json"], resolver=resolver)


class Schemas(unittest.TestCase):
    def assert_valid(self, *arguments):
        result = run(*arguments, "-o", "json")
        self.assertIn(result.returncode, (0, 1), result.stderr)
        validator(arguments[0]).validate(output := json.loads(result.stdout))
        return output

    def test_every_command_on_every_example(self):
        for example in EXAMPLES:
            for command in COMMANDS:
                with self.subTest(example=example.name, command=command):
                    output = self.assert_valid(*command, "-f", example)
                    del output["warnings"]
                    self.assertFalse(validator(command[0]).is_valid(output))

    def test_an_upgrade(self):
        for flags in ([], ["--strategy", "karpenter", "--max-unavailable", "0"]):
            self.assertTrue(self.assert_valid("upgrade", *flags, "-f", ROOT / "examples/upgrade")["verdicts"])

    def test_a_difference(self):
        output = self.assert_valid("diff", "--before", ROOT / "examples/rollout", "--after", ROOT / "examples/rollout", "--after",
                                   ROOT / "examples/upgrade")
        self.assertTrue(output["newFindings"] and output["changedVerdicts"])

    def test_the_scores_of_one_pod(self):
        self.assertTrue(self.assert_valid("explain", "web-0", "--nodes", "-f", ROOT / "examples/shop")["nodes"])

    def test_the_examples_node_groups_and_subnets(self):
        items = [item for example in EXAMPLES for path in example.iterdir() for item in yaml.safe_load_all(path.read_text())]
        for kind in ("NodeGroup", "Subnet", "PriceList"):
            found = [item for item in items if item["kind"] == kind]
            self.assertTrue(found, kind)
            for item in found:
                validator(kind.lower(), dict).validate(item)

    def test_what_a_schema_refuses_kubestow_does_not_take_silently(self):
        group = {"zones": ["a"], "instanceType": "m5.large"}
        for kind, spec in [("NodeGroup", {**group, "maxsize": 3}), ("NodeGroup", {**group, "hourlyCost": -1}),
                           ("NodeGroup", {**group, "minSize": "1"}), ("PriceList", {"prices": [{"instanceType": "m5.large"}]}),
                           ("Subnet", {"zone": "a"}), ("Subnet", {"zone": "a", "cidr": "10.0.0.0/30"})]:
            item = {"apiVersion": "kubestow.dev/v1", "kind": kind, "metadata": {"name": "x"}, "spec": spec}
            self.assertFalse(validator(kind.lower(), dict).is_valid(item), spec)
            self.assertIn("<stdin>:1", run("plan", "-f", "-", input=json.dumps(item)).stderr, spec)

    def test_the_crds_have_the_same_fields(self):
        for crd in yaml.safe_load_all((ROOT / "deploy/chart/crds/crds.yaml").read_text()):
            published = validator(crd["spec"]["names"]["kind"].lower()).schema["properties"]
            for part, schema in crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"].items():
                self.assertEqual(set(schema["properties"]), set(published[part]["properties"]))
