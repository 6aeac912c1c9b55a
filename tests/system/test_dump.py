"""Plans from manifests and from `kubectl get -A -o yaml`, and compares with what real controllers then do."""

import collections
import unittest

from control_plane import ControlPlane, wait_for
from generated_cluster import ZONE, placement_rule
from objects import node
from product import kubestow, make

DUMPED = "all,nodes,namespaces,pdb,pvc,pv,storageclasses,priorityclasses,limitranges,controllerrevisions,events"


def template(app, cpu, **spec):
    return {"metadata": {"labels": {"app": app}},
            "spec": {"containers": [{"name": "main", "image": "pause", "resources": {"limits": {"cpu": cpu}}}], **spec}}


def workload(kind, app, pod, **spec):
    return make("apps/v1", kind, app, "default", spec={"selector": {"matchLabels": {"app": app}}, "template": pod, **spec})


NODES = [node("a1", "a", "8"), node("a2", "a", "8"), node("b1", "b", "8"), node("c1", "c", "8"),
         node("control", "c", "8", taints=[{"key": "control-plane", "effect": "NoSchedule"}])]
WORKLOADS = [
    workload("Deployment", "web", template("web", "100m", **placement_rule("spread", "web")), replicas=6),
    workload("Deployment", "loner", template("loner", "100m", **placement_rule("anti-affinity", "loner")), replicas=6),
    workload("StatefulSet", "db", template("db", "1"), replicas=3, podManagementPolicy="Parallel"),
    workload("StatefulSet", "diskless", template("diskless", "1"), volumeClaimTemplates=[{
        "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]),
    workload("DaemonSet", "logs", template("logs", "100m")),
    workload("DaemonSet", "giant", template("giant", "9", nodeSelector={ZONE: "b"})),
    make("batch/v1", "Job", "batch", "default",
         spec={"parallelism": 2, "completions": 5, "template": template("batch", "1", restartPolicy="Never")}),
    make("v1", "Pod", "gated", "default", spec=template("gated", "1", schedulingGates=[{"name": "wait"}])["spec"]),
]


def by_workload(entries):
    return collections.Counter(entry["workload"] for entry in entries)


def failure_message(pod):
    return next((c.get("message") for c in pod["status"].get("conditions", []) if c["type"] == "PodScheduled"), None)


class Dump(unittest.TestCase):
    def test_plans_agree_with_the_real_outcome(self):
        from_manifests = kubestow("plan", objects=[*NODES, *WORKLOADS])
        expected_pods = len(from_manifests["placements"]) + len(from_manifests["pending"])
        self.assertEqual(expected_pods, 24)
        with ControlPlane() as plane:
            plane.create_all([*NODES, *WORKLOADS])
            plane.start_controllers()
            wait_for("the controllers' pods", lambda: len(plane.list("v1", "Pod")) == expected_pods, pause=0.2)
            before = kubestow("plan", text=plane.kubectl("get", DUMPED, "-A", "-o", "yaml", "--show-managed-fields"))
            plane.start_scheduler()
            wait_for("the scheduler", lambda: all("nodeName" in pod["spec"] or failure_message(pod)
                                                  for pod in plane.list("v1", "Pod")), pause=0.2)
            pods = {"default/" + pod["metadata"]["name"]: pod for pod in plane.list("v1", "Pod")}
            after = kubestow("plan", text=plane.kubectl("get", DUMPED, "-A", "-o", "yaml"))
            self.assertEqual(kubestow("plan", text=plane.kubectl("get", DUMPED, "-A", "-o", "json"))["workloads"],
                             after["workloads"])

        self.assertEqual({entry["pod"] for entry in before["placements"] + before["pending"]}, set(pods))
        self.assertEqual((before["warnings"], after["placements"]), ([], []))
        self.assertEqual({entry["pod"]: entry["message"] for entry in after["pending"]},
                         {name: failure_message(pod) for name, pod in pods.items() if "nodeName" not in pod["spec"]})
        for plan in (from_manifests, before):
            self.assertEqual(by_workload(plan["pending"]), by_workload(after["pending"]))
            for name in ("Deployment/default/web", "Deployment/default/loner", "DaemonSet/default/logs"):
                self.assertIn(next(each for each in plan["workloads"] if each["workload"] == name), after["workloads"])
