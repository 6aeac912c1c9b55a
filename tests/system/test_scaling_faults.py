"""`run --autoscale` when the cloud, the nodes or kubestow itself fail."""

import collections
import datetime
import itertools
import re
import time

from autoscaling_case import EAGER, AutoscalingCase, plain_pod, spread_over_zones
from clouds import CAPI, Aws, ClusterApi, Simulated, aws_error, zone
from control_plane import path_of, wait_for
from objects import await_events, await_failure, node, stored
from product import make


class ScalingFaults(AutoscalingCase):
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
        enabled, ours = (f"--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/{key}" for key in ("enabled", "test"))
        # Instances that were there before; then one that was ordered, from a group that may be any cluster's; then one that
        # may be the Node without a provider ID.
        for size, flags, has_anonymous_node in ((2, [enabled, ours], False), (0, [enabled], False), (0, [ours], True)):
            with self.subTest(size=size, flags=flags):
                cloud = self.use(Aws)
                cloud.flags = flags
                cloud.add_group("general", "a", size)
                cloud.never_joins.add("general")
                self.plane.create(plain_pod("waiting", "5"))
                with self.autoscaler("--max-node-provision-time=3s") as replica:
                    if has_anonymous_node:
                        wait_for("an order", lambda: cloud.running_instances(), pause=0.05)
                        self.plane.create(node("anonymous", zone("a")))
                    await_events(self.plane, "UnregisteredKept")
                    self.await_scans(replica)
                    self.assertEqual(cloud.running_instances(), size or 1)
        cloud = self.use(ClusterApi)
        cloud.flags = []
        cloud.add_group("ours", "a")
        cloud.add_group("theirs", "a", cluster="other")
        with self.autoscaler() as replica:
            self.assertIn("name this cluster", wait_for("a refusal", lambda: replica.logged("a scan failed"))[0]["cause"])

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
                <StatusCode>Cancelled</StatusCode><StatusMessage>no capacity</StatusMessage>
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

    def test_a_group_whose_instances_die_at_boot_gives_way_to_another(self):
        cloud, generations = self.use(Aws), itertools.count()
        cloud.add_group("doomed", "a", instance_type="m5.large")
        cloud.add_group("dear", "a")
        cloud.never_joins.add("doomed")

        def meddle(fields, forward):
            """The group is never seen short, but always with another instance."""
            status, body = forward()
            return status, re.sub(rb"(>doomed</AutoScalingGroupName>(?:(?!<AutoScalingGroupName>).)*?<InstanceId>)[^<]+",
                                  rb"\g<1>i-%d" % next(generations), body, 1, re.S)

        cloud.meddle = meddle
        self.plane.create(plain_pod("waiting", "1"))
        with self.autoscaler():
            self.await_bound(1)
            await_events(self.plane, "FailedToScaleUpGroup", "has ended before its node started")
        self.assertEqual(cloud.desired(), {"doomed": 1, "dear": 1})

    def test_an_order_of_another_that_never_comes_is_neither_counted_on_nor_taken_back(self):
        cloud = self.use(Aws)
        cloud.add_group("sold-out", "a", instance_type="m5.large")
        cloud.add_group("dear", "a")

        def meddle(fields, forward):
            status, body = forward()
            return status, re.sub(rb"(>sold-out</AutoScalingGroupName>.*?<DesiredCapacity>)\d+", rb"\g<1>2", body, 1, re.S)

        cloud.meddle = meddle
        self.plane.create(plain_pod("waiting", "1"))
        with self.autoscaler("--max-node-provision-time=4s"):
            self.await_bound(1)
        self.assertEqual({each["fields"]["AutoScalingGroupName"] for each in cloud.requests
                          if each["fields"]["Action"] == "SetDesiredCapacity"}, {"dear"})

    def test_a_group_that_may_be_anothers_gets_one_order_at_most_and_is_not_waited_for(self):
        cloud = self.use(Aws)
        cloud.flags = ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled"]
        cloud.add_group("theirs", "a", 2)
        cloud.add_group("empty", "a")
        cloud.never_joins.update(("theirs", "empty"))
        self.plane.create(plain_pod("waiting", "5"))
        with self.autoscaler("--max-node-provision-time=3s", "--initial-node-group-backoff-duration=1s") as replica:
            await_events(self.plane, "NotTriggerScaleUp", "empty (none of its instances is a node of this cluster)")
            self.await_scans(replica, 3)
            notes = [each["note"] for each in replica.logged("ScaledUpGroup") + replica.logged("UnregisteredKept")]
        self.assertEqual(cloud.desired(), {"theirs": 2, "empty": 1})
        self.assertIn("empty from 0 to 1", notes[0])

    def test_the_end_of_a_working_instance_is_no_death_at_boot(self):
        cloud = self.use(Aws)
        cloud.add_group("spot", "a", 1)
        self.plane.create(plain_pod("first", "1"))
        self.await_bound(1)
        (name,) = self.nodes_in("a")
        with self.autoscaler() as replica:
            self.await_scans(replica, 2)
            cloud.never_joins.add("spot")
            self.plane.request("DELETE", f"/api/v1/nodes/{name}")
            self.await_scans(replica, 2)

            def meddle(fields, forward):
                status, body = forward()
                return status, re.sub(rb"<InstanceId>[^<]+", b"<InstanceId>i-next", body)

            cloud.meddle = meddle
            self.await_scans(replica, 3)
            self.assertEqual(replica.logged("FailedToScaleUpGroup"), [])

    def test_a_cordoned_nodes_labels_are_remembered(self):
        cloud = self.use(Aws)
        cloud.add_group("general", "a", 1)
        self.plane.create(plain_pod("first", "1"))
        self.await_bound(1)
        path = "/api/v1/nodes/" + self.nodes_in("a")[0]
        self.plane.request("PATCH", path, {"metadata": {"labels": {"pool": "db"}}})
        with self.autoscaler() as replica:
            self.await_scans(replica, 2)
            self.plane.request("PATCH", path, {"spec": {"unschedulable": True}})
            self.await_scans(replica, 2)
            self.plane.create(plain_pod("db", "1", nodeSelector={"pool": "db"}))
            wait_for("an order", lambda: cloud.desired() == {"general": 2}, pause=0.1)

    def test_a_group_that_is_mostly_unready_gets_no_order(self):
        cloud = self.use(Simulated)
        cloud.add_group("sick", "a", 4)
        cloud.add_group("well", "b", 6)
        for name in self.nodes_in("a"):
            self.plane.request("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": [
                {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]}})
            self.plane.request("PATCH", f"/api/v1/nodes/{name}/status",
                               {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}})
        self.plane.create(plain_pod("waiting", "1", nodeSelector={"kubestow.dev/node-group": "sick"}))
        with self.autoscaler():
            await_events(self.plane, "NotTriggerScaleUp", "sick (4 of its 4 nodes are not ready)")
        self.assertEqual(cloud.desired(), {"sick": 4, "well": 6})

    def test_no_machine_is_removed_during_a_rollout(self):
        cloud = self.use(ClusterApi)
        cloud.add_group("general", "a", 2)
        cloud.serve()
        old = cloud.add_machine_set("general", 9, 2)
        cloud.add_machine_set("general", 10, 0)
        machine = cloud.machines("general")[0]

        def put_in_set(name):
            self.plane.request("PATCH", path_of(machine), {"metadata": {"labels": {f"{CAPI}/set-name": name}}})

        with self.autoscaler(*EAGER) as replica:
            self.await_scans(replica, 3)
            put_in_set("general-9")
            self.plane.request("PATCH", path_of(old), {"spec": {"replicas": 0}})
            self.await_scans(replica, 3)
            self.assertEqual((cloud.desired(), replica.logged("unneeded")), ({"general": 2}, []))
            put_in_set(None)
            self.await_state("no machine", lambda _: not stored(self.plane, machine) and cloud.desired() == {"general": 0})
