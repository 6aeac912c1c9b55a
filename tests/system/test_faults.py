"""kubestow as the only scheduler, under pod churn, while things break."""

import contextlib
import signal
import unittest

from churn import Churn, churn_node
from control_plane import ControlPlane, wait_for
from replica import Replica, grant
from servers import Relay, admission


class Faults(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.plane.create_all(map(churn_node, range(12)))
        cls.token = grant(cls.plane, "schedule")

    def replica(self, port=None):
        config = self.plane.write_kubeconfig(f"account-{port}", {"token": self.token},
                                             port and {"server": f"https://127.0.0.1:{port}"})
        return Replica(config, "--schedule", "--leader-elect-lease-duration=4s")

    def await_binds(self, replica):
        before = replica.metric("binds_total", "bound")
        wait_for("binds", lambda: replica.metric("binds_total", "bound") > before + 20, pause=0.05)

    @contextlib.contextmanager
    def leader_and_standby(self):
        with self.replica() as leader:
            wait_for("a leader", lambda: leader.metric("leader"), pause=0.05)
            with self.replica() as standby:
                yield leader, standby.await_ready()

    def test_the_leader_is_killed(self):
        with self.leader_and_standby() as (leader, standby):
            with Churn(self.plane) as churn:
                self.await_binds(leader)
                self.assertEqual(standby.logged("bind"), [])
                leader.kill()
                self.await_binds(standby)
            self.assertEqual(churn.faults(standby), [])

    def test_the_leader_is_paused_past_its_lease(self):
        with self.leader_and_standby() as (leader, standby):
            with Churn(self.plane) as churn:
                self.await_binds(leader)
                leader.process.send_signal(signal.SIGSTOP)
                known_to_it = {"default/" + pod["metadata"]["name"] for pod in self.plane.list("v1", "Pod")}
                self.await_binds(standby)
                leader.process.send_signal(signal.SIGCONT)
                wait_for("it to step down", lambda: leader.logged("no longer leading"))
                churn.await_more()
            self.assertEqual(churn.faults(standby), [])
            later = leader.logged("bind")[-40:]
            self.assertEqual([entry for entry in later if entry["pod"] not in known_to_it and
                              entry["time"] > standby.logged("leading")[0]["time"]], [])
            self.assertEqual((leader.metric("leader"), standby.metric("leader")), (0, 1))

    def test_a_leader_that_stops_hands_over_at_once(self):
        with self.leader_and_standby() as (leader, standby):
            with Churn(self.plane) as churn:
                self.await_binds(leader)
                leader.stop()
                lease = self.plane.request("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kubestow-schedule")
                self.assertNotEqual(lease["spec"]["holderIdentity"], leader.logged("started")[0]["identity"])
                self.await_binds(standby)
            self.assertEqual(churn.faults(standby), [])

    def test_the_api_server_restarts(self):
        with self.replica() as leader:
            with Churn(self.plane) as churn:
                self.await_binds(leader)
                self.plane.stop("kube-apiserver")
                wait_for("it to notice", lambda: leader.metric("stale"))
                self.assertEqual((leader.get("/readyz"), leader.get("/healthz")), (None, "ok\n"))
                self.plane.start_api_server()
                self.await_binds(leader)
            self.assertEqual(churn.faults(leader), [])

    def test_a_watch_resumes_or_if_compacted_lists_again(self):
        # With its cache, the API server would keep history that etcd has dropped.
        self.plane.stop("kube-apiserver")
        self.plane.start_api_server("--watch-cache-sizes=pods#0")
        with Relay(self.plane.port) as relay, self.replica(relay.port) as leader:
            with Churn(self.plane) as churn:
                for compacted in (False, True):
                    self.await_binds(leader)
                    lists, terms = leader.metric("lists_total", '"Pod"'), len(leader.logged("leading"))
                    relay.is_cut = True
                    wait_for("it to notice", lambda: leader.metric("stale"))
                    churn.await_more(10)
                    if compacted:
                        self.plane.compact()
                    relay.is_cut = False
                    leader.await_ready()
                    if len(leader.logged("leading")) == terms:  # A new term lists anyway.
                        self.assertEqual(leader.metric("lists_total", '"Pod"'), lists + compacted)
                        self.assertEqual(len(leader.logged("the watch of pods has expired")), compacted)
                self.await_binds(leader)
            self.assertEqual(churn.faults(leader), [])

    def test_a_node_is_deleted_during_a_bind(self):
        doomed = {"n0": None, "n1": {"allowed": False}}  # One bind goes through, and one is refused.

        def delete_the_node(binding):
            name = binding["target"]["name"]
            if (response := doomed.pop(name, "spared")) != "spared":
                self.plane.request("DELETE", f"/api/v1/nodes/{name}")
                return response

        with self.replica() as leader:
            with Churn(self.plane) as churn, admission(self.plane, "pods/binding", delete_the_node):
                wait_for("binds to both nodes", lambda: not doomed)
                self.await_binds(leader)
                self.plane.create(churn_node(1))
                self.await_binds(leader)
            self.assertEqual(churn.faults(leader), [])
            self.assertTrue(leader.logged("a placement is rolled back"))
        self.plane.create(churn_node(0))
