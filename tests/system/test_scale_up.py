"""`run --autoscale` adds the nodes that pods need."""

import json

from autoscaling_case import EAGER, AutoscalingCase, plain_pod, spread_over_zones
from clouds import TEMPLATE_TAG, Aws, ClusterApi, Simulated, zone
from control_plane import path_of
from generated_cluster import ZONE
from kubelets import serve_pods
from objects import await_events, install_open_crd, node, node_pool, stored, workload
from product import make


class ScaleUp(AutoscalingCase):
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

    def test_karpenters_pods_and_nodes_are_left_alone(self):
        cloud = self.use(Simulated)
        cloud.add_group("ours", "a", 0)
        install_open_crd(self.plane, "karpenter.sh", "NodePool", "nodepools")
        pool = node_pool("theirs", taints=[{"key": "batch", "effect": "NoSchedule"}])
        self.plane.kubectl("apply", "-f", "-", text=json.dumps(pool))
        self.addCleanup(self.plane.kubectl, "delete", "nodepool", "theirs")
        self.plane.create(node("idle", "a", "1", labels={"karpenter.sh/nodepool": "theirs"}))
        self.plane.create(plain_pod("batch", "3", tolerations=[{"key": "batch", "operator": "Exists"}]))
        await_events(self.plane, "FailedScheduling")
        with self.autoscaler(*EAGER) as replica:
            self.await_scans(replica, 3)
            self.assertEqual(cloud.desired(), {"ours": 0})
            self.assertFalse(self.plane.request("GET", "/api/v1/nodes/idle")["spec"].get("taints"))
            self.plane.create(plain_pod("web", "3"))
            self.await_state("a node for the pod that no pool admits", lambda _: cloud.desired() == {"ours": 1})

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
