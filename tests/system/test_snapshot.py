"""Each command gives one answer, whether it reads the cluster, a snapshot or kubectl's dump."""

import json
import random
import unittest

from control_plane import ControlPlane, wait_for
from generated_cluster import placement_rule
from live_cluster import LiveCluster
from objects import budget, install_open_crd, node, node_pool, pod, workload
from product import make, run
from replica import grant_reading, install_crds

DUMPED = ("pods,nodes,ns,services,rc,ds,deploy,rs,sts,cronjobs,jobs,hpa,pdb,quota,limitranges,priorityclasses,runtimeclasses,"
          "pvc,pv,sc,csinodes,volumeattachments,csidrivers,csistoragecapacities,events,nodegroups,subnets,prometheuses,"
          "nodepools,nodeclaims,ec2nodeclasses,configmaps")
COMMANDS = [["plan"], ["plan", "--scale-down"], ["explain"], ["check"], ["fix"], ["fix", "--spread", "deploy/dns"], ["rebalance"],
            ["rollout"], ["outage"], ["drain", "--all"]]
SECRET = "hunter2"
TYPED = {"node.kubernetes.io/instance-type": "m5.4xlarge", "kubestow.dev/node-group": "general"}


def with_secrets(item, env=()):
    template = item["spec"]["template"]
    template["metadata"]["annotations"] = {"vault/password": SECRET}
    template["spec"]["containers"][0].update(
        env=[{"name": "PASSWORD", "value": SECRET}, *env], args=[SECRET], command=[SECRET],
        livenessProbe={"httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": SECRET}]}})
    return item


def objects():
    database = workload("db", 2, "StatefulSet")
    database["spec"].update(podManagementPolicy="Parallel", volumeClaimTemplates=[{
        "metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}])
    return [
        with_secrets(workload("web", 4, **placement_rule("spread", "web"))), workload("dns", 2), budget("dns", minAvailable=2),
        with_secrets(workload("loner", 4, **placement_rule("anti-affinity", "loner"))), database,
        workload("typo", 2, **placement_rule("preferred", "tpyo")),
        with_secrets(workload("aws-node", None, "DaemonSet", hostNetwork=True), [{"name": "WARM_IP_TARGET", "value": "3"}]),
        pod("ours", "3"), make("v1", "Secret", "password", "default", stringData={"password": SECRET}),
        make("storage.k8s.io/v1", "StorageClass", "disks", provisioner="disks.test", parameters={"key": SECRET}),
        make("v1", "LimitRange", "usual", "default", spec={"limits": [{"type": "Container", "default": {"memory": "64Mi"}}]}),
        make("kubestow.dev/v1", "Subnet", "a", spec={"zone": "a", "cidr": "10.0.1.0/24"}, status={"availableAddresses": 200}),
        make("kubestow.dev/v1", "Subnet", "b", spec={"zone": "b", "cidr": "10.0.2.0/24"}),
        make("kubestow.dev/v1", "NodeGroup", "general", spec={"subnets": ["a", "b"], "instanceType": "m5.4xlarge"}),
        make("monitoring.coreos.com/v1", "Prometheus", "main", "default", spec={
            "replicas": 2, "resources": {"requests": {"cpu": "1"}},
            "remoteWrite": [{"url": f"https://me:{SECRET}@metrics.test"}]}),
        *karpenter_objects(), pod("huge", "40", tolerations=[{"key": "batch", "operator": "Exists"}]),
        make("v1", "ConfigMap", "settings", "default", data={"status": SECRET}),
        make("v1", "ConfigMap", "cluster-autoscaler-status", "kube-system", data={
            "status": "nodeGroups: [{name: general, health: {cloudProviderTarget: 3, maxSize: 3}}]"})]


def karpenter_objects():
    taints = [{"key": "batch", "effect": "NoSchedule"}]
    return [
        node_pool("batch", taints=taints, requirements=[{"key": "karpenter.k8s.aws/instance-family", "operator": "In",
                                                         "values": ["m5"]}]),
        make("karpenter.k8s.aws/v1", "EC2NodeClass", "default", spec={"userData": SECRET, "kubelet": {"maxPods": 9}},
             status={"subnets": [{"id": "b", "zone": "b"}]}),
        make("karpenter.sh/v1", "NodeClaim", "batch-1", spec={"taints": taints},
             status={"allocatable": {"cpu": "1", "memory": "4Gi", "pods": "9"}})]


def without_places(value):
    """Files and lines are those of each input."""
    if isinstance(value, dict):
        return {key: without_places(each) for key, each in value.items() if key not in ("file", "line", "refusal")}
    return [without_places(each) for each in value] if isinstance(value, list) else value


class Snapshot(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = plane = cls.enterClassContext(ControlPlane())
        install_crds(plane)
        install_open_crd(plane, "monitoring.coreos.com", "Prometheus", "prometheuses", "Namespaced")
        install_open_crd(plane, "karpenter.sh", "NodePool", "nodepools")
        install_open_crd(plane, "karpenter.sh", "NodeClaim", "nodeclaims")
        install_open_crd(plane, "karpenter.k8s.aws", "EC2NodeClass", "ec2nodeclasses")
        plane.start_controllers()
        plane.start_scheduler()
        plane.create(node("a1", "a", labels=TYPED, address="10.0.1.5"))
        plane.kubectl("apply", "-f", "-", text=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects()}))
        wait_for("the controllers' pods", lambda: len(plane.list("v1", "Pod")) == 17, pause=0.2)
        live = LiveCluster(plane, "unused", random.Random(1))
        live.settle()
        plane.create_all([node("b1", "b", labels=TYPED, address="10.0.2.5"), node("b2", "b", labels=TYPED, address="10.0.2.6")])
        live.settle(3)
        plane.stop("kube-scheduler")
        plane.stop("kube-controller-manager")
        # A dump tells the version only through its kubelets.
        version = plane.request("GET", "/version")["gitVersion"]
        for each in plane.list("v1", "Node"):
            plane.set_status(each, {"nodeInfo": {"kubeletVersion": version}})
        cls.cluster = ["--kubeconfig", plane.write_kubeconfig("account", {"token": grant_reading(plane)})]
        cls.files = {name: plane.folder / name for name in ("json", "yaml", "dump")}
        cls.files["dump"].write_text(plane.kubectl("get", DUMPED, "-A", "-o", "yaml"))
        for form in ("json", "yaml"):
            cls.files[form].write_text(run("snapshot", "-o", form, *cls.cluster, check=True).stdout)

    def answer(self, *arguments, **options):
        result = run(*arguments, "-o", "json", **options)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        answer = without_places(json.loads(result.stdout))
        answer["warnings"] = [warning.partition(": ")[2] or warning for warning in answer["warnings"]]
        if "findings" in answer:
            answer["findings"].sort(key=json.dumps)
        for fix in answer.get("fixes", []):
            fix["patch"].sort(key=json.dumps)  # The operations follow the order of the input's keys.
        return result.returncode, answer

    def test_every_command_agrees(self):
        for command in COMMANDS:
            live = self.answer(*command, *self.cluster)
            main_list = next(live[1][key] for key in ("placements", "pods", "findings", "fixes", "moves", "verdicts")
                             if key in live[1])
            self.assertTrue(main_list, command)
            for name, path in self.files.items():
                with self.subTest(command=command, source=name):
                    self.assertEqual(self.answer(*command, "-f", path), live)

    def test_the_autoscalers_objects_are_read(self):
        _, plan = self.answer("plan", "-f", self.files["json"])
        self.assertEqual([(each["nodeGroup"], each["zone"], each["capacityType"]) for each in plan["newNodes"]],
                         [("batch", "b", "spot")])
        self.assertIn("maxSize is reached", json.dumps(plan["pending"]))
        self.assertIn("batch-1", json.dumps(plan["warnings"]))

    def test_a_snapshot_holds_no_secret(self):
        self.assertIn(SECRET, self.files["dump"].read_text())
        for form in ("json", "yaml"):
            text = self.files[form].read_text()
            self.assertIn("WARM_IP_TARGET", text)
            for word in (SECRET, "PASSWORD", "last-applied", "managedFields", "Secret"):
                self.assertNotIn(word, text)

    def test_files_are_laid_over_the_cluster(self):
        larger = json.dumps(workload("dns", 5))
        live = self.answer("plan", "--live", "-f", "-", *self.cluster, input=larger)
        self.assertEqual(sum(each["workload"] == "Deployment/default/dns" for each in live[1]["placements"]), 3)
        self.assertEqual(self.answer("plan", "-f", self.files["json"], "-f", "-", input=larger), live)
        self.assertIn("only if --live", run("plan", "-f", "-", *self.cluster, input=larger).stderr)

    def test_a_fix_for_the_cluster_is_a_patch_that_applies(self):
        result = run("fix", "--write", "--spread", "deploy/dns", "-o", "json", *self.cluster)
        (fix,) = json.loads(result.stdout)["fixes"]
        self.assertEqual((result.returncode, fix["written"]), (1, False))
        self.assertIn("topologySpreadConstraints", self.plane.kubectl(
            "patch", "deploy/dns", "--dry-run=server", "-o", "yaml", "--type=json", "-p", json.dumps(fix["patch"])))

    def test_a_later_format_is_refused(self):
        result = run("plan", "-f", "-", input=self.files["json"].read_text().replace('"formatVersion":1', '"formatVersion":2'))
        self.assertEqual(result.returncode, 2)
        self.assertIn("newer kubestow", result.stderr)
