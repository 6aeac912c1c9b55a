"""Compares kubestow's admission with the real API server's, on generated LimitRanges, quotas and classes."""

import base64
import collections
import json
import os
import random
import re
import tempfile
import time
import unittest

from control_plane import ApiError, ControlPlane, wait_for
from objects import node, pod_spec, workload
from product import kubestow, make, run
from replica import grant_reading
from servers import admission

SEEDS = range(*map(int, os.environ.get("KUBESTOW_ADMISSIONS", "0:40").split(":")))
AMOUNTS = {"cpu": ["50m", "100m", "250m", "500m", "1", "2"], "memory": ["64Mi", "128Mi", "500M", "1Gi", "2Gi", "4Gi"]}
GPU = "example.com/gpu"
CAUSES = "PriorityClass|conflict|must be less than or equal|per Pod|per Container|must specify|exceeded quota"
CHARGED = ["requests.cpu", "requests.memory", "limits.cpu", "limits.memory"]


def ascending(dice, resource, fields, chance):
    amounts = sorted(dice.choices(AMOUNTS[resource], k=len(fields)), key=AMOUNTS[resource].index)
    return {field: amount for field, amount in zip(fields, amounts) if dice.random() < chance}


def by_field(dice, fields, chance):
    result = collections.defaultdict(dict)
    for resource in AMOUNTS:
        for field, amount in ascending(dice, resource, fields, chance).items():
            result[field][resource] = amount
    return dict(result)


def limit_range(dice, namespace):
    items = [{"type": "Container", **by_field(dice, ["min", "defaultRequest", "default", "max"], 0.3)}]
    if dice.random() < 0.3:
        items.append({"type": "Pod", **by_field(dice, ["min", "max"], 0.3)})
    if dice.random() < 0.3:
        dice.choice(items)["maxLimitRequestRatio"] = {dice.choice(list(AMOUNTS)): dice.choice(["1", "2", "2500m"])}
    return make("v1", "LimitRange", "range", namespace, spec={"limits": items})


def quota(dice, namespace):
    choices = {"pods": ["0", "5"], "count/pods": ["0", "5", "5"], "cpu": ["500m", "4"], "requests.memory": ["1Gi", "16Gi"],
               "limits.cpu": ["1", "8"], "limits.memory": ["2Gi", "32Gi"], "requests." + GPU: ["0", "1"], "limits." + GPU: ["0"]}
    spec = {"hard": {key: dice.choice(choices[key]) for key in dice.sample(sorted(choices), 2)}}
    scope = dice.choice([None, None, "BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "PriorityClass"])
    if scope == "PriorityClass":
        operator = dice.choice(["In", "NotIn", "Exists", "DoesNotExist"])
        values = {"values": [dice.choice(["high", "normal"])]} if operator.endswith("In") else {}
        spec["scopeSelector"] = {"matchExpressions": [{"scopeName": scope, "operator": operator, **values}]}
    elif scope:
        spec["scopes"] = [scope]
    return make("v1", "ResourceQuota", "team", namespace, spec=spec)


def generated_pod(dice, namespace):
    def container(name):
        resources = by_field(dice, ["requests", "limits"], dice.choice([0, 0.5, 1, 1]))
        if dice.random() < 0.1:
            resources.setdefault("limits", {})[GPU] = "1"
        return {"name": name, "image": "pause", "resources": resources}

    spec = {"containers": [container(name) for name in ["main", "helper"][:dice.randint(1, 2)]]}
    if dice.random() < 0.4:
        spec["initContainers"] = [{**container("setup"), **dice.choice([{}, {"restartPolicy": "Always"}])}]
    for field, values in (("priorityClassName", ["high", "high", "missing"]), ("runtimeClassName", ["sandbox"]),
                          ("activeDeadlineSeconds", [60]), ("nodeSelector", [{"sandbox": "no"}, {"sandbox": "yes"}])):
        if dice.random() < 0.2:
            spec[field] = dice.choice(values)
    return make("v1", "Pod", "p", namespace, spec=spec)


class Admission(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.plane.create_all([
            node("large", "a", "64", memory="256Gi"), make("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000),
            make("scheduling.k8s.io/v1", "PriorityClass", "normal", value=10, globalDefault=True),
            make("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="sandbox", overhead={"podFixed": {"cpu": "250m"}},
                 scheduling={"nodeSelector": {"sandbox": "yes"}})])
        cls.classes = [*cls.plane.list("scheduling.k8s.io/v1", "PriorityClass"),
                       *cls.plane.list("node.k8s.io/v1", "RuntimeClass")]

    def create_valid(self, generate):
        """Returns the object as it was written."""
        while True:
            item = generate()
            try:
                stored = self.plane.create(item)
            except ApiError as error:
                self.assertIn("is invalid", str(error))
                continue
            if item["kind"] == "ResourceQuota":
                self.plane.set_status(stored, {"hard": item["spec"]["hard"], "used": dict.fromkeys(item["spec"]["hard"], "0")})
            return item

    def ask_server(self, pod):
        """The admitted pod and None, or None and the refusal."""
        try:
            return self.plane.request("POST", f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods?dryRun=All", pod), None
        except ApiError as error:
            return None, str(error)

    def refusal_by_kubestow(self, pod, policies):
        plan = kubestow("plan", objects=[*self.classes, *policies, pod])
        return next((each["detail"] for stuck in plan["pending"] for each in stuck["blockers"]
                     if each["rule"] in ("admission", "quota")), None)

    def test_the_same_pods_are_refused_and_the_others_get_the_same_resources(self):
        cases, seen = [], collections.Counter()
        for seed in SEEDS:
            dice, namespace = random.Random(seed), f"case-{seed}"
            self.plane.create(make("v1", "Namespace", namespace))
            policies = [self.create_valid(lambda: generate(dice, namespace)) for generate in (limit_range, quota)
                        if dice.random() < 0.8]
            cases += [(policies, generated_pod(dice, namespace)) for _ in range(8)]
        time.sleep(1)  # for the admission plugins' caches
        for policies, pod in cases:
            case = json.dumps([policies, pod])
            (admitted, real), ours = self.ask_server(pod), self.refusal_by_kubestow(pod, policies)
            self.assertEqual(real is None, ours is None, f"{real}\n{ours}\n{case}")
            if real:
                cause = re.search(CAUSES, ours)
                seen[cause.group()] += 1
                # The server lists every bound that is broken, and kubestow the first.
                self.assertIn("per " if cause.group().startswith("per ") else cause.group(), real, f"{ours}\n{case}")
                continue
            seen["admitted"] += 1
            # A quota of nothing shows what a pod is charged: once as kubestow admits it, and once as the server did.
            ranges = [each for each in policies if each["kind"] == "LimitRange"]
            nothing = make("v1", "ResourceQuota", "zero", pod["metadata"]["namespace"],
                           spec={"hard": dict.fromkeys(CHARGED, "0")})
            as_admitted = {**pod, "spec": admitted["spec"]}
            self.assertEqual(self.refusal_by_kubestow(pod, [*ranges, nothing]), self.refusal_by_kubestow(as_admitted, [nothing]),
                             case)
        print(dict(seen))
        self.assertGreaterEqual(len(seen), 7)

    def test_the_server_can_be_asked_for_what_the_input_does_not_show(self):
        for name, labels in (("mesh", None), ("locked", {"pod-security.kubernetes.io/enforce": "restricted"})):
            self.plane.create(make("v1", "Namespace", name, labels=labels))
        db = workload("db", 1, "StatefulSet", "mesh")
        db["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": {
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]
        db["spec"]["template"]["spec"]["containers"][0].update(volumeMounts=[{"name": "data", "mountPath": "/data"}],
                                                               env=[{"name": "PASSWORD", "value": "hunter2"}])
        self.plane.create_all([workload("web", 1, namespace="mesh"), workload("root", 1, namespace="locked"), db])
        proxy = [{"op": "add", "path": "/spec/containers/-", "value": {**pod_spec("100")["containers"][0], "name": "proxy"}}]
        patch = {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(proxy).encode()).decode()}

        def blockers(*flags, config=self.plane.kubeconfig):
            plan = json.loads(run("plan", "--kubeconfig", config, "-o", "json", *flags).stdout)
            return {each["workload"]: each["blockers"][0] for each in plan["pending"]}, plan["warnings"]

        self.assertEqual(list(blockers()[0]), ["StatefulSet/mesh/db"])
        added = self.enterContext(tempfile.NamedTemporaryFile("w", suffix=".json"))
        print(json.dumps(workload("new", 1, namespace="locked")), file=added, flush=True)
        with admission(self.plane, "pods", lambda _: patch, mutating=True):
            wait_for("the webhook", lambda: "Deployment/mesh/web" in blockers("--ask-server")[0])
            found, warnings = blockers("--ask-server", "--live", "-f", added.name)
            snapshot = run("snapshot", "--ask-server", "--kubeconfig", self.plane.kubeconfig).stdout
        self.assertEqual(({name: each["rule"] for name, each in found.items()}, warnings), ({
            "Deployment/mesh/web": "resources", "StatefulSet/mesh/db": "volume", "Deployment/locked/root": "admission",
            "Deployment/locked/new": "admission"}, []))
        self.assertIn('violates PodSecurity "restricted:latest"', found["Deployment/locked/new"]["detail"])
        self.assertEqual(len(kubestow("plan", text=snapshot)["pending"]), 3)
        self.assertNotIn("hunter2", snapshot)
        self.assertEqual(self.plane.list("v1", "Pod"), [])
        reader = self.plane.write_kubeconfig("reader", {"token": grant_reading(self.plane)})
        self.assertIn("--ask-server needs the right to create pods in namespace mesh", blockers("--ask-server", config=reader)[1])
