"""`run --autoscale` removes the nodes that pods can do without."""

from autoscaling_case import EAGER, AutoscalingCase, plain_pod, spread_over_zones
from clouds import Aws, ClusterApi, Simulated, aws_error
from control_plane import path_of, wait_for
from generated_cluster import placement_rule
from objects import await_events, budget, workload
from product import make


class ScaleDown(AutoscalingCase):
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

    def test_full_nodes_give_way_to_a_cheaper_one_only_if_asked(self):
        cloud = self.use(Simulated)
        for name, size, cost in (("dear", 2, 1), ("thrifty", 0, 0.4)):
            cloud.add_group(name, "a", size)
            self.plane.request("PATCH", f"/apis/kubestow.dev/v1/nodegroups/{name}", {"spec": {"hourlyCost": cost}})
        self.plane.create_all([workload("web", 2, cpu="5"), budget("web", maxUnavailable=1)])
        self.await_bound(2, with_kubelets=True)
        with self.autoscaler(*EAGER) as replica:
            self.await_scans(replica, 3)
            self.assertEqual(cloud.desired(), {"dear": 2, "thrifty": 0})
        with self.autoscaler(*EAGER, "--replace-with-cheaper-nodes") as replica:
            self.await_state("the cheaper nodes", lambda _: cloud.desired() == {"dear": 0, "thrifty": 2}, with_kubelets=True)
            self.await_bound(2, with_kubelets=True)
            self.await_scans(replica, 3)
            self.assertEqual((cloud.desired(), replica.metric("failed_scale_downs_total")), ({"dear": 0, "thrifty": 2}, 0))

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
