"""The fixture of the tests of `run --autoscale`: a real control plane, the default scheduler, and a cloud."""

import unittest

from clouds import Aws, ClusterApi, moto, zone
from control_plane import ControlPlane, wait_for
from generated_cluster import ZONE, placement_rule
from kubelets import serve_pods
from objects import clear, pod, workload
from replica import Replica, grant, install_crds

QUICK = ["--scan-interval=1s", "--leader-elect-lease-duration=3s"]
EAGER = ["--scale-down-unneeded-time=1s", "--scale-down-delay-after-add=0s", "--node-delete-delay-after-taint=0s"]
CLEARED = [("apps/v1", "Deployment"), ("apps/v1", "ReplicaSet"), ("apps/v1", "DaemonSet"), ("v1", "Pod"), ("v1", "Node"),
           ("policy/v1", "PodDisruptionBudget"), ("kubestow.dev/v1", "NodeGroup"), ("kubestow.dev/v1", "Subnet"), ("v1", "Event"),
           *ClusterApi.KINDS]


def spread_over_zones(replicas, cpu="200m", **fields):
    constraint = {**placement_rule("spread", "web")["topologySpreadConstraints"][0], **fields}
    return workload("web", replicas, cpu=cpu, topologySpreadConstraints=[constraint])


def plain_pod(name, cpu, **spec):
    return pod(name, cpu, schedulerName="default-scheduler", **spec)


class AutoscalingCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.moto = cls.enterClassContext(moto())
        cls.plane.start_controllers()
        cls.plane.start_scheduler({"podInitialBackoffSeconds": 1, "podMaxBackoffSeconds": 1})
        install_crds(cls.plane)
        ClusterApi.install(cls.plane)

    def use(self, kind):
        clear(self.plane, CLEARED)
        for path in ("/api/v1/namespaces/kube-system/configmaps", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"):
            self.plane.request("DELETE", path + "?fieldSelector=metadata.name=kubestow-autoscale")
        self.cloud = self.enterContext(Aws(self.plane, self.moto)) if kind is Aws else kind(self.plane)
        self.config = self.plane.write_kubeconfig("account", {"token": grant(self.plane, "autoscale", kind.name)})
        return self.cloud

    def autoscaler(self, *flags):
        return Replica(self.config, "--autoscale", f"--provider={self.cloud.name}", *self.cloud.flags, *QUICK, *flags,
                       environment=self.cloud.environment)

    def await_state(self, what, is_reached, with_kubelets=False):
        def look():
            self.cloud.serve()
            return is_reached(serve_pods(self.plane) if with_kubelets else self.plane.list("v1", "Pod"))

        wait_for(what, look, pause=0.2)

    def await_bound(self, count, **options):
        self.await_state("every pod's node", lambda pods: len(pods) == count
                         and all("nodeName" in each["spec"] for each in pods), **options)

    def await_scans(self, replica, count=2):
        goal = replica.metric("decision_seconds_count") + count
        self.await_state("more scans", lambda _: replica.metric("decision_seconds_count") >= goal)

    def marked_nodes(self):
        return [each["metadata"]["name"] for each in self.plane.list("v1", "Node")
                if each["spec"].get("taints") or each["spec"].get("unschedulable")]

    def nodes_in(self, letter):
        return [each["metadata"]["name"] for each in self.plane.list("v1", "Node")
                if each["metadata"]["labels"][ZONE] == zone(letter)]
