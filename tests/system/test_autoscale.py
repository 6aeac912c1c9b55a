"""`run --autoscale` on a real control plane, beside the default scheduler."""

import collections
import datetime
import itertools
import re
import time
import unittest

from clouds import TEMPLATE_TAG, Aws, ClusterApi, Simulated, aws_error, moto, zone
from control_plane import ControlPlane, path_of, wait_for
from generated_cluster import ZONE, placement_rule
from kubelets import serve_pods
from objects import await_events, await_failure, budget, clear, node, pod, stored, workload
from product import make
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


class Autoscale(unittest.TestCase):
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
        for path in ("/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=kubestow-autoscale",
                     "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases?fieldSelector=metadata.name=kubestow-autoscale"):
            self.plane.request("DELETE", path)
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

    def test_one_zone_needs_nodes(self):
        for kind in (Simulated, ClusterApi, Aws):
            with self.subTest(kind.name):
                cloud = self.use(kind)
                for letter, size in zip("abc", (1, 3, 3)):
                    cloud.add_group(letter, letter, size)
                cloud.serve()
                self.plane.create(plain_pod("batch", "8", nodeName=self.nodes_in("a")[0]))
                with self.autoscaler() as replica:
                    self.plane.create(spread_over_zones(300))
                    self.await_bound(301)
                    self.await_scans(replica, 1)
                    self.assertEqual((cloud.desired(), replica.metric("scale_ups_total")), ({"a": 4, "b": 3, "c": 3}, 1))
                    await_events(self.plane, "ScaledUpGroup",
                                 "a from 1 to 4 nodes, in a plan for 298 pods of Deployment/default/web")
                    await_events(self.plane, "TriggeredScaleUp")

    def test_three_zones_from_zero_and_back_to_the_minimum(self):
        for kind in (Simulated, ClusterApi, Aws):
            with self.subTest(kind.name):
                cloud = self.use(kind)
                for letter in "abc":
                    cloud.add_group(letter, letter)
                with self.autoscaler(*EAGER) as replica:
                    web = self.plane.create(spread_over_zones(100, minDomains=3))
                    self.await_bound(100)
                    self.await_scans(replica, 1)
                    self.assertEqual((cloud.desired(), replica.metric("scale_ups_total")), ({"a": 1, "b": 1, "c": 1}, 1))
                    self.plane.request("PATCH", path_of(web), {"spec": {"replicas": 0}})
                    self.await_state("no node", lambda _: not self.plane.list("v1", "Node"), with_kubelets=True)
                    self.assertEqual((cloud.desired(), replica.metric("scale_ups_total")), ({"a": 0, "b": 0, "c": 0}, 1))

    def start_thinly_spread(self, kind):
        """Three nodes with two small pods each, of which one at a time may be down."""
        cloud = self.use(kind)
        cloud.add_group("general", "a", 3, least=1)
        cloud.serve()
        self.plane.create_all([workload("web", 6, **placement_rule("preferred", "web")), budget("web", maxUnavailable=1)])
        self.await_state("six ready pods", lambda pods: [each["status"]["phase"] for each in pods] == ["Running"] * 6,
                         with_kubelets=True)
        return cloud

    def test_nodes_with_pods_go_without_breaking_a_budget(self):
        for kind in (ClusterApi, Aws):
            with self.subTest(kind.name):
                cloud, ready_counts = self.start_thinly_spread(kind), set()

                def is_shrunk(pods):
                    ready = sum(each["status"]["phase"] == "Running" and "deletionTimestamp" not in each["metadata"]
                                for each in pods)
                    ready_counts.add(ready)
                    return ready == 6 and len(self.plane.list("v1", "Node")) == 1

                with self.autoscaler(*EAGER) as replica:
                    self.await_state("one node", is_shrunk, with_kubelets=True)
                    self.await_scans(replica)
                    self.assertEqual((min(ready_counts), cloud.desired(), self.marked_nodes()), (5, {"general": 1}, []))
                    self.assertEqual((replica.metric("scale_ups_total"), replica.metric("failed_scale_downs_total")), (0, 0))
        self.assertEqual(cloud.running_instances(), 1)

    def test_a_drain_that_is_killed_or_fails_leaves_no_taint(self):
        cloud = self.start_thinly_spread(Aws)
        with self.autoscaler(*EAGER) as replica:
            wait_for("an eviction", lambda: any("deletionTimestamp" in each["metadata"] for each in self.plane.list("v1", "Pod")))
            replica.kill()
        self.assertEqual(len(self.marked_nodes()), 1)
        with self.autoscaler():
            await_events(self.plane, "ScaleDownUndone")
            self.assertEqual(self.marked_nodes(), [])
        cloud.meddle = lambda fields, forward: aws_error("AccessDenied",
                                                         403) if fields["Action"].startswith("Terminate") else forward()
        with self.autoscaler(*EAGER) as replica:
            self.await_state("a failure", lambda _: replica.logged("ScaleDownFailed") and not self.marked_nodes(),
                             with_kubelets=True)
        self.assertEqual((cloud.desired(), cloud.running_instances()), ({"general": 3}, 3))

    def test_what_keeps_a_node_and_what_orders_none(self):
        cloud = self.use(Simulated)
        cloud.add_group("general", "a", 5)
        self.plane.create(make("scheduling.k8s.io/v1", "PriorityClass", "filler", value=-100))
        self.plane.request("PATCH", "/api/v1/nodes/general-0",
                           {"metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}}})
        busy = plain_pod("busy", "5", nodeName="general-2")
        busy["metadata"]["annotations"] = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}
        self.plane.create_all([
            plain_pod("bare", "100m", nodeName="general-1"), busy,
            plain_pod("filler", "7", nodeName="general-3", priorityClassName="filler"),
            workload("fillers", 5, cpu="7", priorityClassName="filler"), workload("giant", None, "DaemonSet", cpu="9"),
            plain_pod("gated", "7", schedulingGates=[{"name": "wait"}]), plain_pod("hopeless", "9")])
        with self.autoscaler(*EAGER) as replica:
            self.await_state("three nodes", lambda _: cloud.desired() == {"general": 3}, with_kubelets=True)
            (event,) = await_events(self.plane, "NotTriggerScaleUp", "a new node of general: Insufficient cpu")[-1:]
            self.await_scans(replica, 3)
            self.assertEqual((self.nodes_in("a"), replica.metric("scale_ups_total")),
                             (["general-0", "general-1", "general-2"], 0))
            self.assertEqual(event["involvedObject"]["name"], "hopeless")

    def test_it_holds_still_in_a_dry_run_beside_cluster_autoscaler_and_when_many_nodes_are_unready(self):
        cloud = self.use(Simulated)
        cloud.add_group("general", "a")
        await_failure(self.plane, self.plane.create(plain_pod("waiting", "1")))
        now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        lease = self.plane.create(make("coordination.k8s.io/v1", "Lease", "cluster-autoscaler", "kube-system",
                                       spec={"holderIdentity": "the-old-one", "leaseDurationSeconds": 600, "renewTime": now}))
        with self.autoscaler("--dry-run") as replica:
            self.assertIn("general from 0 to 1", wait_for("a decision", lambda: replica.logged("ScaledUpGroup"))[0]["note"])
        for index in range(4):
            unready = node(f"unready-{index}", "b", "0")
            unready["status"]["conditions"][0]["status"] = "False"
            self.plane.create(unready)
        with self.autoscaler():
            await_events(self.plane, "ClusterAutoscalerActive", "the-old-one")
            self.plane.delete(lease)
            await_events(self.plane, "ClusterUnhealthy", "4 of 4 nodes")
            self.assertEqual(cloud.desired(), {"general": 0})
            self.plane.delete(unready)
            self.await_bound(1)

    def test_the_pod_limit_of_an_empty_group_is_its_real_one(self):
        cloud = self.use(Aws)
        cloud.add_group("small", "a", instance_type="t3.medium")
        cloud.add_group("of-another-cluster", "a", instance_type="t3.micro", cluster="other")
        cloud.sizes["small"] = {"cpu": "2", "pods": "17"}
        self.plane.create_all(workload(name, None, "DaemonSet", hostNetwork=True, priorityClassName="system-node-critical")
                              for name in ("aws-node", "kube-proxy"))
        with self.autoscaler() as replica:
            web = self.plane.create(workload("web", 30, cpu="1m"))
            self.await_bound(30 + 2 * 2, with_kubelets=True)
            self.assertEqual((cloud.desired(), replica.metric("scale_ups_total")), ({"small": 2, "of-another-cluster": 0}, 1))
            self.plane.request("PATCH", path_of(web), {"spec": {"replicas": 31}})
            self.await_bound(31 + 3 * 2, with_kubelets=True)
            self.assertEqual(cloud.desired()["small"], 3)

    def test_tags_yield_to_what_nodes_show(self):
        cloud = self.use(Aws)
        cloud.add_group("stale", "a", tags={TEMPLATE_TAG + "label/tier": "gone",
                                            TEMPLATE_TAG + "taint/node.cilium.io/agent-not-ready": "true:NoExecute"})
        self.plane.create(plain_pod("waiting", "1", nodeSelector={"tier": "gone"}))
        with self.autoscaler(*EAGER) as replica:
            self.await_state("a node to come and go", lambda _: replica.metric("scaled_down_nodes_total"))
            self.await_scans(replica, 3)
            self.assertEqual((cloud.desired(), replica.metric("scale_ups_total")), ({"stale": 0}, 1))

    def test_a_node_that_never_starts_and_a_group_that_never_answers_hold_up_nothing(self):
        cloud = self.use(Aws)
        for name, instance_type in (("mute", "m5.large"), ("stuck", "m5.xlarge"), ("dear", "m5.2xlarge")):
            cloud.add_group(name, "a", instance_type=instance_type)
        cloud.taints["stuck"] = [{"key": "node.cilium.io/agent-not-ready", "effect": "NoSchedule"}]
        cloud.meddle = lambda fields, forward: (500, b"") if fields.get("AutoScalingGroupName") == "mute" else forward()
        self.plane.create(plain_pod("waiting", "1"))
        with self.autoscaler("--max-node-provision-time=3s") as replica:
            self.await_bound(1)
            self.assertEqual((cloud.desired(), replica.metric("scaled_up_nodes_total")), ({"mute": 0, "stuck": 0, "dear": 1}, 2))

    def test_an_instance_that_may_be_at_work_is_not_taken_for_a_lost_one(self):
        cloud = self.use(Aws)
        cloud.add_group("general", "a", 2)
        cloud.never_joins.add("general")
        anonymous = self.plane.create(node("anonymous", zone("a")))
        with self.autoscaler("--max-node-provision-time=1s") as replica:
            self.await_scans(replica, 3)
            self.assertEqual(cloud.running_instances(), 2)
            self.plane.delete(anonymous)
            wait_for("their end", lambda: cloud.running_instances() == 0, pause=0.2)
        cloud = self.use(ClusterApi)
        cloud.flags = []
        cloud.add_group("ours", "a")
        cloud.add_group("theirs", "a", cluster="other")
        with self.autoscaler() as replica:
            self.assertIn("name this cluster", wait_for("a refusal", lambda: replica.logged("a scan failed"))[0]["cause"])

    def test_a_dry_subnet_gets_no_node(self):
        cloud = self.use(Aws)
        dry = cloud.subnet("a", bits=28)
        for _ in range(11):
            cloud.ec2.create_network_interface(SubnetId=dry)
        cloud.add_group("cheap", "a", instance_type="m5.large")
        cloud.add_group("dear", "b")
        with self.autoscaler() as replica:
            self.plane.create_all([plain_pod("anywhere", "1"), plain_pod("only-there", "1", nodeSelector={ZONE: zone("a")})])
            await_events(self.plane, "NotTriggerScaleUp",
                         f"a new node of cheap gets no more addresses from subnet {dry} (0 left)")
            self.await_scans(replica)
            self.assertEqual(cloud.desired(), {"cheap": 0, "dear": 1})
            self.assertRegex(replica.get("/metrics"), f'subnet_available_addresses{{subnet="{dry}".*}} 0')

    def test_a_starved_pod_is_moved_and_its_node_reopens_with_its_subnet(self):
        cloud = self.use(Simulated)
        for letter, available in (("a", 0), ("b", 100)):
            self.plane.request("POST", "/apis/kubestow.dev/v1/subnets", make("kubestow.dev/v1", "Subnet", letter, spec={
                "zone": zone(letter), "cidr": f"10.0.{ord(letter)}.0/24"}, status={"availableAddresses": available}))
        self.plane.create_all([node("starved", zone("a"), "64", address="10.0.97.4"), workload("web", 1)])
        self.await_bound(1)
        (first,) = self.plane.list("v1", "Pod")
        self.plane.create(make("v1", "Event", "no-address", "default", reason="FailedCreatePodSandBox", count=5,
                               message="failed to assign an IP address to container",
                               involvedObject={key: first["metadata"][key] for key in ("namespace", "name", "uid")}))
        with self.autoscaler() as replica:
            await_events(self.plane, "NoAddresses", "subnet a (0 left)")
            self.await_scans(replica)
            self.assertEqual((self.marked_nodes(), stored(self.plane, first)["metadata"].get("deletionTimestamp")),
                             (["starved"], None))
            cloud.add_group("general", "ab")
            self.await_state("a replacement",
                             lambda pods: any(each["spec"].get("nodeName", "").startswith("general") for each in pods))
            self.assertEqual((len(self.nodes_in("b")), self.marked_nodes()), (1, ["starved"]))
            serve_pods(self.plane)
            self.plane.request("PATCH", "/apis/kubestow.dev/v1/subnets/a", {"status": {"availableAddresses": 100}})
            await_events(self.plane, "AddressesReturned")
            self.assertEqual(self.marked_nodes(), [])

    def test_a_kill_in_the_middle_of_a_throttled_order_doubles_nothing(self):
        cloud, calls, sizes = self.use(Aws), itertools.count(), collections.defaultdict(list)
        for letter in "abc":
            cloud.add_group(letter, letter)

        def meddle(fields, forward):
            if fields["Action"] != "DescribeSubnets" and next(calls) % 2 == 0:
                return aws_error("Throttling")
            answer = forward()
            if fields["Action"] != "SetDesiredCapacity":
                return answer
            sizes[fields["AutoScalingGroupName"]].append(fields["DesiredCapacity"])
            if len(sizes) == 1:
                first.kill()
            return aws_error("InternalFailure", 500) if len(sizes) == 2 else answer  # though it was done

        cloud.meddle = meddle
        self.plane.create(spread_over_zones(9, "2", minDomains=3))
        with self.autoscaler() as first:
            wait_for("its death", lambda: first.process.poll() is not None)
        with self.autoscaler() as second:
            wait_for("the rest of the order", lambda: len(sizes) == 3)
            goal = second.metric("decision_seconds_count") + 2
            wait_for("scans while no node has joined", lambda: second.metric("decision_seconds_count") >= goal, pause=0.1)
            self.await_bound(9)
        self.assertEqual((sizes, cloud.running_instances()), ({letter: ["1"] for letter in "abc"}, 3))

    def test_groups_that_fail_are_backed_off_and_planned_around(self):
        cloud, promised = self.use(Aws), {"size": "0"}
        for name, instance_type in (("sold-out", "m5.large"), ("broken", "m5.xlarge"), ("dear", "m5.2xlarge")):
            cloud.add_group(name, "a", instance_type=instance_type)
        cloud.never_joins.add("broken")

        def meddle(fields, forward):
            if fields.get("AutoScalingGroupName") != "sold-out":
                status, body = forward()
                return status, re.sub(rb"(>sold-out</AutoScalingGroupName>.*?<DesiredCapacity>)\d+",
                                      rb"\g<1>" + promised["size"].encode(), body, 1, re.S)
            if fields["Action"] == "SetDesiredCapacity":
                promised["size"] = fields["DesiredCapacity"]
                return 200, b"<SetDesiredCapacityResponse/>"
            return 200, f"""<DescribeScalingActivitiesResponse><DescribeScalingActivitiesResult><Activities><member>
                <StatusCode>Failed</StatusCode><StatusMessage>no capacity</StatusMessage>
                <StartTime>{time.strftime('%FT%T.000Z', time.gmtime())}</StartTime>
                </member></Activities></DescribeScalingActivitiesResult></DescribeScalingActivitiesResponse>""".encode()

        cloud.meddle = meddle
        self.plane.create(plain_pod("waiting", "1"))
        with self.autoscaler("--max-node-provision-time=4s"):
            await_events(self.plane, "FailedToScaleUpGroup", "sold-out is backed off for 300 s: no capacity")
            wait_for("an order from the next group", lambda: cloud.desired()["broken"], pause=0.1)
        with self.autoscaler("--max-node-provision-time=4s"):  # The back-off must outlast a leader.
            self.await_bound(1)
            await_events(self.plane, "DeleteUnregistered", "has not joined")
        self.assertEqual((promised["size"], cloud.desired(), cloud.running_instances()),
                         ("0", {"sold-out": 0, "broken": 0, "dear": 1}, 1))
        self.assertEqual(len([each for each in cloud.requests if each["fields"]["Action"] == "SetDesiredCapacity"]), 4)
