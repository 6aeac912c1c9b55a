"""`run --schedule` on a real control plane, with the least RBAC."""

import time
import unittest

from control_plane import ControlPlane, path_of, wait_for
from generated_cluster import ZONE, placement_rule
from objects import await_events, await_failure, await_node, clear, condition, node, pod, stored, workload
from product import make
from replica import Replica, grant, grant_reading, install_crds
from servers import admission

CLEARED = [("apps/v1", "Deployment"), ("apps/v1", "ReplicaSet"), ("v1", "Pod"), ("v1", "Node"), ("kubestow.dev/v1", "Subnet"),
           ("v1", "PersistentVolumeClaim"), ("v1", "PersistentVolume"), ("v1", "Event")]


def claim(name, storage_class):
    return make("v1", "PersistentVolumeClaim", name, "default", spec={
        "accessModes": ["ReadWriteOnce"], "storageClassName": storage_class, "resources": {"requests": {"storage": "1Gi"}}})


def volume(name, storage_class, zone, **spec):
    in_zone = {"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]}
    return make("v1", "PersistentVolume", name, spec={
        "accessModes": ["ReadWriteOnce"], "storageClassName": storage_class, "capacity": {"storage": "1Gi"},
        "csi": {"driver": "disks.test", "volumeHandle": name}, "nodeAffinity": {"required": in_zone}, **spec})


def pod_with_claim(name):
    return pod(name, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": name}}])


class Schedule(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = plane = cls.enterClassContext(ControlPlane())
        plane.start_controllers()
        plane.start_scheduler()
        install_crds(plane)
        cls.config = plane.write_kubeconfig("account", {"token": grant(plane, "schedule")})
        plane.create(make("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000))
        for name, provisioner in (("local", "kubernetes.io/no-provisioner"), ("made", "disks.test")):
            plane.create(make("storage.k8s.io/v1", "StorageClass", name, provisioner=provisioner,
                              volumeBindingMode="WaitForFirstConsumer"))

    def setUp(self):
        clear(self.plane, CLEARED)

    def forbid(self, verb, resource):
        """Drops the resource from the rules that have the verb, until the cleanups run."""
        role = self.plane.request("GET", "/apis/rbac.authorization.k8s.io/v1/clusterroles/kubestow")
        rules = [{**rule, "resources": [each for each in rule["resources"] if each != resource or verb not in rule["verbs"]]}
                 for rule in role["rules"]]
        self.plane.request("PATCH", path_of(role), {"rules": [rule for rule in rules if rule["resources"]]})
        self.addCleanup(self.plane.request, "PATCH", path_of(role), {"rules": role["rules"]})

    def scheduler(self, *flags):
        return Replica(self.config, "--schedule", *flags).await_ready()

    def test_it_spreads_its_pods_and_leaves_the_default_schedulers_alone(self):
        self.plane.create_all([node("a1", "a"), node("a2", "a"), node("b1", "b"), node("c1", "c")])
        with self.scheduler() as replica:
            theirs = self.plane.create(pod("theirs", schedulerName="default-scheduler"))
            self.plane.create(workload("web", 9, schedulerName="kubestow", **placement_rule("spread", "web")))
            await_node(self.plane, theirs)
            wait_for("nine binds", lambda: len(replica.logged("bind")) == 9)
            zones = [each["spec"]["nodeName"][0] for each in self.plane.list("v1", "Pod") if each["metadata"]["name"] != "theirs"]
            self.assertEqual(sorted(zones), list("aaabbbccc"))
            self.assertEqual(await_events(self.plane, "Scheduled", "default/web-")[0]["reportingComponent"], "kubestow")

    def test_a_stuck_pod_gets_kube_schedulers_message_and_is_tried_again(self):
        self.plane.create_all([node("small", "a", "1"), node("tainted", "b", taints=[{"key": "k", "effect": "NoSchedule"}])])
        with self.scheduler():
            ours, theirs = self.plane.create(pod("ours", "3")), self.plane.create(pod("theirs", "3",
                                                                                      schedulerName="default-scheduler"))
            message = await_failure(self.plane, ours)
            self.assertEqual(message.partition(" kubestow: ")[0], await_failure(self.plane, theirs))
            self.assertIn("2 nodes had untolerated taint(s), such as k", message)
            self.assertEqual(condition(stored(self.plane, ours))["reason"], "Unschedulable")
            self.assertEqual(await_events(self.plane, "FailedScheduling", "kubestow: ")[0]["message"], message)
            self.plane.delete(theirs)
            self.plane.request("PATCH", "/api/v1/nodes/tainted", {"spec": {"taints": None}})
            self.assertEqual(await_node(self.plane, ours), "tainted")
            for name, spec, change, home in [
                    ("room", {"cpu": "3"}, lambda: self.plane.delete(ours), "tainted"),
                    ("node", {"cpu": "3"}, lambda: self.plane.create(node("new", "c")), "new"),
                    ("label", {"nodeSelector": {"x": "y"}},
                     lambda: self.plane.request("PATCH", "/api/v1/nodes/small", {"metadata": {"labels": {"x": "y"}}}), "small")]:
                waiting = self.plane.create(pod(name, **spec))
                await_failure(self.plane, waiting)
                change()
                self.assertEqual(await_node(self.plane, waiting), home)

    def test_priority_gates_and_preemption(self):
        self.plane.create(node("only", "a", "2"))
        low, high = self.plane.create(pod("a-low", "2")), self.plane.create(pod("b-high", "2", priorityClassName="high"))
        gated = self.plane.create(pod("gated", "2", priorityClassName="high", schedulingGates=[{"name": "wait"}]))
        with self.scheduler() as replica:
            await_node(self.plane, high)
            await_failure(self.plane, low)
            self.plane.delete(high)
            await_node(self.plane, low)
            self.assertEqual(condition(stored(self.plane, gated))["reason"], "SchedulingGated")
            self.plane.request("PATCH", path_of(gated), {"spec": {"schedulingGates": None}})
            wait_for("the victim's end", lambda: stored(self.plane, low)["metadata"].get("deletionTimestamp"))
            self.assertEqual(condition(stored(self.plane, low), "DisruptionTarget")["reason"], "PreemptionByScheduler")
            self.assertEqual(stored(self.plane, gated)["status"]["nominatedNodeName"], "only")
            self.assertNotIn("nodeName", stored(self.plane, gated)["spec"])
            rival = self.plane.create(pod("rival", "1"))
            await_failure(self.plane, rival)
            self.plane.delete(low)
            self.assertEqual(await_node(self.plane, gated), "only")
            self.assertEqual(replica.metric("preempted_pods_total"), 1)
            await_events(self.plane, "Preempted")

    def test_freed_room_goes_to_the_higher_priority(self):
        self.plane.create(make("scheduling.k8s.io/v1", "PriorityClass", "patient", value=1000, preemptionPolicy="Never"))
        self.plane.create(node("only", "a", "2"))
        with self.scheduler():
            resident = self.plane.create(pod("first", "2", nodeName="only"))
            for name in "xyz":
                patient = self.plane.create(pod(name, "2", priorityClassName="patient"))
                await_failure(self.plane, patient)
                self.plane.delete(resident)
                newcomer = self.plane.create(pod("newcomer", "2"))
                await_node(self.plane, resident := patient)
                self.plane.delete(newcomer)

    def test_pods_that_share_a_claim_ask_again_after_a_failed_write(self):
        self.forbid("patch", "persistentvolumeclaims")
        self.plane.create_all([node("only", "a"), data := claim("shared", "made")])
        pods = [self.plane.create(pod(name, volumes=pod_with_claim("shared")["spec"]["volumes"])) for name in "xyz"]
        with self.scheduler():
            await_failure(self.plane, pods[0], "forbidden")
            self.doCleanups()
            wait_for("a selected node", lambda: stored(self.plane, data)["metadata"].get("annotations"), 20)

    def test_claims_take_existing_volumes_once_each(self):
        self.plane.create_all([node("a1", "a"), node("b1", "b"), node("c1", "c"), volume("in-a", "local", "a"),
                               volume("in-c", "local", "c"), *(claim(name, "local") for name in "xyz")])
        with self.scheduler():
            x, y, z = (self.plane.create(pod_with_claim(name)) for name in "xyz")
            for each in (x, y):
                home = await_node(self.plane, each)
                self.assertEqual(stored(self.plane, claim(each["metadata"]["name"], ""))["spec"]["volumeName"], "in-" + home[0])
            await_failure(self.plane, z, "didn't find available persistent volumes")

    def test_a_pod_waits_for_its_new_volume_and_moves_on_if_the_provisioner_refuses(self):
        key = "volume.kubernetes.io/selected-node"
        self.plane.create_all([node("a1", "a"), node("b1", "b")])
        data = self.plane.create(claim("db", "made"))

        def selected():
            return stored(self.plane, data)["metadata"].get("annotations", {}).get(key)

        with self.scheduler():
            db = self.plane.create(pod_with_claim("db"))
            first = wait_for("a selected node", selected)
            self.plane.request("PATCH", f"/api/v1/nodes/{first}", {"spec": {"unschedulable": True}})
            self.plane.request("PATCH", path_of(data), {"metadata": {"annotations": {key: None}}})
            second = wait_for("another node", selected)
            self.assertNotEqual(second, first)
            self.assertNotIn("nodeName", stored(self.plane, db)["spec"])
            self.plane.create(volume("new", "made", second[0],
                                     claimRef={"namespace": "default", "name": "db", "uid": data["metadata"]["uid"]}))
            self.assertEqual(await_node(self.plane, db), second)

    def test_no_pod_is_bound_where_it_would_get_no_address(self):
        typed = {"node.kubernetes.io/instance-type": "m5.xlarge"}
        dry = make("kubestow.dev/v1", "Subnet", "dry", spec={"zone": "a", "cidr": "10.0.1.0/24"},
                   status={"availableAddresses": 0})
        self.plane.request("POST", "/apis/kubestow.dev/v1/subnets", dry)
        self.plane.create(make("kubestow.dev/v1", "Subnet", "tiny", spec={"zone": "b", "cidr": "10.0.2.0/29"}))
        self.plane.create_all([node("in-dry", "a", "64", typed, "10.0.1.5"), node("in-tiny", "b", "2", None, "10.0.2.4")])
        with self.scheduler():
            first, second, third = (self.plane.create(pod(f"p{index}")) for index in range(3))
            # A /29 has three addresses to give, and the node takes one.
            self.assertEqual([await_node(self.plane, first), await_node(self.plane, second)], ["in-tiny"] * 2)
            await_failure(self.plane, third, "gets no more addresses from subnet dry")
            await_node(self.plane, self.plane.create(pod("on-host", hostNetwork=True)))
            self.plane.request("PATCH", path_of(dry), {"status": {"availableAddresses": 200}})
            self.assertEqual(await_node(self.plane, third), "in-dry")

    def device_object(self, kind, name, namespace=None, **spec):
        item = self.plane.create(make("resource.k8s.io/v1", kind, name, namespace, spec=spec))
        self.addCleanup(self.plane.delete, item)
        self.addCleanup(self.plane.request, "PATCH", path_of(item), {"metadata": {"finalizers": None}})
        return item

    def device_claim(self, name, **fields):
        return self.device_object("ResourceClaim", name, "default",
                                  devices={"requests": [{"name": "r", "exactly": {"deviceClassName": "gpu", **fields}}]})

    def test_devices_are_allocated_once_and_reserved_for_each_pod(self):
        config = {"opaque": {"driver": "d.example.com", "parameters": {"mode": "shared"}}}
        self.device_object("DeviceClass", "gpu", config=[config])
        self.plane.create_all([node("a1", "a"), node("b1", "b")])
        self.device_object("ResourceSlice", "b1", driver="d.example.com", nodeName="b1", devices=[{"name": "g0"}, {"name": "g1"}],
                           pool={"name": "b1", "generation": 1, "resourceSliceCount": 1})
        claims = {name: self.device_claim(name) for name in "xyz"}

        def using(name, claim_name):
            return self.plane.create(pod(name, resourceClaims=[{"name": "c", "resourceClaimName": claim_name}]))
        with self.scheduler():
            pods = [using("x1", "x"), using("x2", "x"), using("y1", "y")]
            self.assertEqual([await_node(self.plane, each) for each in pods], ["b1"] * 3)
            x, y = (stored(self.plane, claims[name]) for name in "xy")
            self.assertEqual({each["name"] for each in x["status"]["reservedFor"]}, {"x1", "x2"})
            self.assertEqual({each["status"]["allocation"]["devices"]["results"][0]["device"] for each in (x, y)}, {"g0", "g1"})
            self.assertEqual(y["metadata"]["finalizers"], ["resource.kubernetes.io/delete-protection"])
            self.assertEqual(y["status"]["allocation"]["devices"]["config"],
                             [{"source": "FromClass", "requests": ["r"], **config}])
            self.assertEqual(y["status"]["allocation"]["nodeSelector"]["nodeSelectorTerms"][0]["matchFields"][0]["values"],
                             ["b1"])
            await_failure(self.plane, last := using("z1", "z"), "2 cannot allocate all claims")
            self.plane.delete(pods[2])
            self.plane.set_status(y, {"reservedFor": None, "allocation": None})
            self.assertEqual(await_node(self.plane, last), "b1")

    def test_what_is_not_modelled_is_neither_bound_nor_preempted(self):
        self.plane.create(node("only", "a", "2"))
        devices = {"resourceClaims": [{"name": "gpu", "resourceClaimName": "odd"}]}
        self.device_claim("odd", selectors=[{"cel": {"expression": "1 + 1 == 2"}}])
        resident = self.plane.create(pod("resident", "1", nodeName="only", **devices))
        with self.scheduler():
            await_failure(self.plane, self.plane.create(pod("devices", **devices)), "a device claim that is not modelled")
            await_failure(self.plane, self.plane.create(pod("huge", "2P")), "cannot be read")
            await_failure(self.plane, self.plane.create(pod("high", "2", priorityClassName="high")), "a pod that is not modelled")
            self.plane.create_all(pod(name, "1", nodeName="other") for name in "xy")
            self.plane.create(node("other", "a", "2"))
            await_events(self.plane, "Preempted", "on node other")
            self.assertNotIn("deletionTimestamp", stored(self.plane, resident)["metadata"])

    def test_a_refused_bind_is_rolled_back(self):
        self.plane.create(node("only", "a", "2"))
        with self.scheduler():
            with admission(self.plane, "pods/binding", lambda binding: {"allowed": binding["metadata"]["name"] != "refused"}):
                refused = self.plane.create(pod("refused", "2"))
                await_failure(self.plane, refused, "could not bind")
                other = self.plane.create(pod("other", "2"))
                await_node(self.plane, other)
            self.plane.delete(other)
            await_node(self.plane, refused)

    def test_it_does_not_act_while_a_list_is_forbidden(self):
        self.forbid("list", "poddisruptionbudgets")
        self.plane.create(node("only", "a"))
        waiting = self.plane.create(pod("waiting"))
        with Replica(self.config, "--schedule") as replica:
            wait_for("a complaint", lambda: replica.logged("poddisruptionbudgets may not be listed")
                     and replica.logged("leading"))
            time.sleep(1)
            self.assertEqual((replica.get("/readyz"), stored(self.plane, waiting)["spec"].get("nodeName")), (None, None))
            self.doCleanups()
            await_node(self.plane, waiting)

    def test_a_dry_run_needs_no_right_to_write(self):
        self.plane.create(node("only", "a", "2"))
        pods = [self.plane.create(each) for each in (pod("fits", "1"), pod("then-not", "2"))]
        self.addCleanup(grant, self.plane, "schedule")
        grant_reading(self.plane)
        with self.scheduler("--dry-run") as replica:
            wait_for("its decisions", lambda: replica.logged("bind") and replica.logged("leave pending"))
            self.assertEqual([(entry["pod"], entry["dryRun"]) for entry in replica.logged("bind")], [("default/fits", True)])
            self.assertEqual([entry for entry in replica.logged("") if entry["level"] != "info"], [])
        self.assertEqual([stored(self.plane, each) for each in pods], pods)
