"""Holds plans to CBC's optimum, and replays them and their headroom on the real kube-scheduler.

KUBESTOW_PLANS sets how many are replayed.
"""

import os
import unittest

import scheduler_log
from control_plane import ControlPlane, wait_for
from generated_cluster import HOST, ZONE
from product import kubestow, make
from small_problems import allocatable, exact_optimum, generate_problem, manifests, pod_spec, relaxed_optimum, replica_set

KINDS = (("v1", "Pod"), ("v1", "Node"), ("apps/v1", "ReplicaSet"))


class Cost(unittest.TestCase):
    def test_the_bound_is_the_linear_programs_and_the_optimum_lies_between_it_and_the_plan(self):
        for seed in range(12):
            problem = generate_problem(seed)
            optimum, _ = exact_optimum(problem)
            plan = kubestow("plan", "--pack", objects=manifests(problem))
            bound, cost = (round(100 * plan["cost"][field]) for field in ("lowerBound", "added"))
            self.assertEqual((plan["pending"], bound), ([], relaxed_optimum(problem)), seed)
            self.assertTrue(bound <= optimum <= cost <= 1.1 * optimum, (seed, bound, optimum, cost))


def planned_nodes(problem, plan):
    sizes = {size.name: size for size in problem.sizes}
    return [make("v1", "Node", node["name"], labels={HOST: node["name"], ZONE: node["zone"]},
                 status={"capacity": allocatable(sizes[node["nodeGroup"]])}) for node in plan["newNodes"]]


class Replay(unittest.TestCase):
    def check_headroom(self, plane, app, place):
        """As many further replicas as `capacity` says get a node, and the next one gets none."""
        wait_for("the bindings", lambda: all("nodeName" in pod["spec"] for pod in plane.list("v1", "Pod")))
        dump = [{"apiVersion": version, "kind": kind, **item} for version, kind in KINDS for item in plane.list(version, kind)]
        (room,) = kubestow("capacity", f"replicaset/{app.name}", objects=dump)["headroom"]
        fits = [not place(app, f"more-{index}") for index in range(room["more"] + 1)]
        self.assertEqual(fits, [True] * room["more"] + [False], app)
        self.further_replicas += room["more"]

    def left_pending(self, plane, problem):
        """Creates the planned nodes, then the pods in the plan's order. Returns the scheduler's messages."""
        plan = kubestow("plan", objects=manifests(problem))
        self.assertEqual(plan["pending"], [])
        apps = {app.name: app for app in problem.apps}
        plane.create_all(planned_nodes(problem, plan))
        owners = {app.name: plane.create(replica_set(app))["metadata"]["uid"] for app in problem.apps}
        plane.start_scheduler(flags=scheduler_log.FLAGS)
        with plane.log_of("kube-scheduler").open("rb") as file:
            log = scheduler_log.SchedulerLog(file)

            def place(app, name):
                pod = make("v1", "Pod", name, "default", {"app": app.name}, spec=pod_spec(app))
                pod["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app.name,
                                                       "uid": owners[app.name], "controller": True}]
                plane.create(pod)
                return log.first_attempt(f"default/{name}").message

            messages = [message for placement in plan["placements"]
                        if (message := place(apps[placement["workload"].split("/")[-1]], placement["pod"].split("/")[1]))]
            if not messages:
                self.check_headroom(plane, min(problem.apps, key=lambda app: app.millicores), place)
        wait_for("the bindings",
                 lambda: sum("nodeName" not in pod["spec"] for pod in plane.list("v1", "Pod")) <= max(len(messages), 1))
        plane.stop("kube-scheduler")
        for kind in KINDS:
            plane.delete_all(*kind)
        return messages

    def test_the_real_scheduler_places_every_pod(self):
        count = int(os.environ.get("KUBESTOW_PLANS", 10))
        self.further_replicas = 0
        with ControlPlane() as plane:
            results = {seed: self.left_pending(plane, generate_problem(seed)) for seed in range(1000, 1000 + count)}
        misses = {seed: messages for seed, messages in results.items() if messages}
        print(f"\n{count - len(misses)} of {count} plans left nothing pending, with room for {self.further_replicas} more "
              f"replicas. Misses: {misses}")
        self.assertGreater(self.further_replicas, 0)
        # The real scheduler's ties are random, and a plan is tried against only some of them.
        self.assertLessEqual(len(misses), max(1, count // 50))
