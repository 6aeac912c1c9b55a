"""What a team that moves from Cluster Autoscaler brings along: its flags, its priorities, its limits and its readers."""

import json
import unittest

import yaml
from autoscaling_case import EAGER, QUICK, AutoscalingCase, plain_pod
from clouds import CAPI, TEMPLATE_TAG, Aws, ClusterApi, Simulated
from control_plane import wait_for
from objects import await_events, stored, workload
from product import make, run
from replica import Replica, chart_values, render_chart
from servers import admission

# As Cluster Autoscaler's chart at 1.36.1 renders them, with its default extraArgs.
LOGGING = ["--logtostderr=true", "--stderrthreshold=info", "--v=4"]
RENDERED = {
    Aws: ["--cloud-provider=aws", "--namespace=scaling",
          "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/test",
          "--balance-similar-node-groups=true", "--expander=priority", "--leader-elect=true",
          "--leader-elect-resource-name=old-one", "--status-config-map-name=old-status", *LOGGING],
    ClusterApi: ["--cloud-provider=clusterapi", "--namespace=kube-system",
                 "--node-group-auto-discovery=clusterapi:clusterName=test", *LOGGING]}


class Migration(AutoscalingCase):
    def status(self, name="cluster-autoscaler-status", namespace="kube-system"):
        found = stored(self.plane, make("v1", "ConfigMap", name, namespace))
        return found and "data" in found and yaml.safe_load(found["data"]["status"])

    def test_the_chart_works_with_the_flags_of_cluster_autoscalers_chart(self):
        self.plane.create(make("v1", "Namespace", "scaling"))
        for kind, flags in RENDERED.items():
            with self.subTest(kind.name):
                cloud = self.use(kind)
                cloud.add_group("general", "a")
                values = [*chart_values("autoscale", kind.name), f"--set-json=extraArgs={json.dumps(flags)}"]
                self.plane.kubectl("apply", "-f", "-", text=render_chart("--show-only=templates/rbac.yaml", *values))
                (deployment,) = (each for each in yaml.safe_load_all(render_chart(*values)) if each["kind"] == "Deployment")
                self.plane.create(plain_pod("waiting", "1"))
                with Replica(self.config, *deployment["spec"]["template"]["spec"]["containers"][0]["args"][1:], *QUICK,
                             environment=cloud.environment) as replica:
                    self.await_bound(1)
                    self.assertEqual(replica.logged("a scan failed") + replica.logged("the status is not written"), [])
                    self.assertIn("--v", [each["flag"] for each in replica.logged("a flag has no effect")])
        self.assertEqual(self.status("old-status", "scaling")["nodeGroups"][0]["name"], "general")

    def test_priorities_come_before_prices_and_the_status_shows_the_result(self):
        cloud = self.use(Aws)
        cloud.add_group("cheap", "a", instance_type="m5a.2xlarge")
        cloud.add_group("reserved-1", "a", most=2, instance_type="r5.2xlarge")
        cloud.add_group("spare", "a", instance_type="m5.2xlarge")
        self.addCleanup(self.plane.delete, self.plane.create(make(
            "v1", "ConfigMap", "cluster-autoscaler-priority-expander", "kube-system",
            data={"priorities": "10:\n  - spa\n50:\n  - .*-\\d$\n"})))
        self.plane.create(workload("web", 3, cpu="7"))
        with self.autoscaler("--expander=priority,least-waste") as replica:
            self.await_bound(3)
            self.await_scans(replica)
        self.assertEqual(cloud.desired(), {"cheap": 0, "reserved-1": 2, "spare": 1})
        status = self.status()
        health = status["nodeGroups"][1]["health"]
        self.assertEqual([health[key] for key in ("status", "cloudProviderTarget", "minSize", "maxSize")], ["Healthy", 2, 0, 2])
        self.assertEqual((status["autoscalerStatus"], status["clusterWide"]["health"]["nodeCounts"]["registered"]["ready"],
                          status["clusterWide"]["scaleUp"]["status"]), ("Running", 3, "NoActivity"))

    def test_totals_bound_the_cluster_from_both_sides(self):
        for flag in ("--cores-total=16:31", "--memory-total=33:111"):
            with self.subTest(flag):
                cloud = self.use(Simulated)
                cloud.add_group("general", "a")
                web = self.plane.create(workload("web", 5, cpu="7"))
                with self.autoscaler(*EAGER, flag) as replica:
                    await_events(self.plane, "NotTriggerScaleUp", f"would take it, but {flag.partition('=')[0]} is reached")
                    self.await_scans(replica)
                    self.assertEqual(cloud.desired(), {"general": 3})
                    self.plane.delete(web)
                    self.await_state("fewer nodes", lambda pods: not pods and cloud.desired()["general"] < 3, with_kubelets=True)
                    self.await_scans(replica, 3)
                    self.assertEqual(cloud.desired(), {"general": 2})

    def test_gpus_are_limited_by_type(self):
        cloud = self.use(Aws)
        for name, instance_type in (("t4", "g4dn.xlarge"), ("a10", "g5.xlarge")):
            cloud.add_group(name, "a", instance_type=instance_type,
                            tags={TEMPLATE_TAG + "label/k8s.amazonaws.com/accelerator": name})
        self.plane.create(workload("train", 3, containers=[
            {"name": "main", "image": "pause", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]))
        with self.autoscaler("--gpu-total=t4:0:1", "--gpu-total=other:0:0"):
            wait_for("the order", lambda: cloud.desired() == {"t4": 1, "a10": 2}, pause=0.1)

    def test_a_threshold_of_zero_removes_empty_nodes_once_nothing_delays_it(self):
        cloud = self.use(Simulated)
        cloud.add_group("general", "a", 3)
        self.plane.create(workload("web", 1, nodeSelector={"kubernetes.io/hostname": "general-0"}))

        def delay(value):
            self.plane.request("PATCH", "/api/v1/nodes/general-1", {"metadata": {"annotations": {
                "delay-deletion.cluster-autoscaler.kubernetes.io/backup": value}}})

        delay("true")
        self.await_bound(1)
        with self.autoscaler(*EAGER, "--scale-down-utilization-threshold=0") as replica:
            self.await_state("two nodes", lambda _: len(self.nodes_in("a")) == 2)
            self.await_scans(replica, 3)
            self.assertEqual((self.nodes_in("a"), self.marked_nodes()), (["general-0", "general-1"], ["general-1"]))
            delay(None)
            self.await_state("one node", lambda _: self.nodes_in("a") == ["general-0"])

    def test_an_empty_machine_deployment_is_described_in_full(self):
        cloud = self.use(ClusterApi)
        cloud.add_group("general", "a")
        path = "/apis/%s/v1beta1/namespaces/default/%s/general"
        self.plane.request("PATCH", path % (f"infrastructure.{CAPI}", "testtemplates"),
                           {"status": {"nodeInfo": {"operatingSystem": "windows"}}})
        self.plane.request("PATCH", path % (CAPI, "machinedeployments"), {
            "metadata": {"annotations": {"capacity.cluster-autoscaler.kubernetes.io/csi-driver": "disk.example.com=25",
                                         "capacity.cluster-autoscaler.kubernetes.io/taints": "team=b:NoSchedule"}},
            "spec": {"template": {"spec": {"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"},
                                                      {"key": "os", "effect": "NoExecute"}]}}}})
        result = run("snapshot", "--provider=clusterapi", env={"KUBECONFIG": str(self.plane.kubeconfig),
                                                               "CAPI_SCALE_ZERO_DEFAULT_ARCH": "arm64"})
        (group,) = (each for each in json.loads(result.stdout)["items"] if each["kind"] == "NodeGroup")
        self.assertEqual(group["spec"]["labels"], {"kubernetes.io/arch": "arm64", "kubernetes.io/os": "windows"})
        self.assertEqual([(each["key"], each["value"]) for each in group["spec"]["taints"]], [("os", ""), ("team", "b")])
        self.assertEqual(group["status"]["estimatedVolumeLimits"], {"disk.example.com": 25})

    def test_a_status_write_does_not_stop_a_resize(self):
        cloud, writes = self.use(ClusterApi), []
        cloud.add_group("general", "a")

        def write_status(scale):
            if len(writes) < 2:
                writes.append(self.plane.request(
                    "PATCH", f"/apis/{CAPI}/v1beta1/namespaces/default/machinedeployments/general",
                    {"status": {"replicas": len(writes)}}))

        self.plane.create(plain_pod("waiting", "1"))
        with admission(self.plane, "machinedeployments/scale", write_status, group=CAPI, operation="UPDATE"):
            with self.autoscaler() as replica:
                self.await_bound(1)
                self.assertEqual((len(writes), replica.logged("an order got no clear answer")), (2, []))


class Flags(unittest.TestCase):
    def complaint(self, *flags):
        """There is no cluster, so flags that are accepted end in a complaint about that."""
        result = run("run", "--autoscale", "--provider=simulated", *flags, env={"KUBECONFIG": "/dev/null"})
        self.assertEqual(result.returncode, 2)
        return result.stderr

    def test_a_flag_that_cannot_be_honoured_is_refused_by_name(self):
        for flag in ("--enable-provisioning-requests", "--min-replica-count=2", "--drain-priority-config=0:60", "--expander=grpc",
                     "--scale-up-from-zero=false", "--cores-total=10", "--gpu-total=0:8", "--scan-interval=10", "--no-such-flag"):
            self.assertIn(flag.partition("=")[0], self.complaint(flag))

    def test_harmless_values_and_repeats_are_accepted(self):
        self.assertIn("kubeconfig", self.complaint(
            "--enable-provisioning-requests=false", "--min-replica-count=0", "--profiling", "-v", "4", "--logtostderr",
            "--skip_headers", "--skip-log-headers=true",
            "--balancing-ignore-label=a", "--balancing-ignore-label=b", "--scan-interval=5s", "--scan-interval=1m0s"))
