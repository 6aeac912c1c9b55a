"""The whole loop on a local control plane: pods come, nodes are added for them, and both go again."""

import collections
from collections.abc import Callable
from pathlib import Path

from control_plane import ControlPlane, wait_for
from generated_cluster import ZONE
from kubelets import serve_pods
from replica import Replica, grant, install_crds

EXAMPLE = Path(__file__).parent.parent / "examples" / "live"
FLAGS = ["--schedule", "--autoscale", "--provider=simulated", "--scan-interval=1s", "--scale-down-unneeded-time=3s",
         "--scale-down-delay-after-add=0s", "--node-delete-delay-after-taint=1s"]


class Narrator:
    def __init__(self, plane: ControlPlane, replica: Replica) -> None:
        self._plane, self._replica = plane, replica
        self._told = 0

    def kubectl(self, *arguments: str) -> None:
        print(f"\n$ kubectl {' '.join(arguments).replace(str(EXAMPLE), 'examples/live')}")
        print(self._plane.kubectl(*arguments), end="", flush=True)

    def follow(self, is_over: Callable[[int, int], bool]) -> None:
        """Until `is_over(running pods, nodes)`."""
        def look() -> bool:
            pods, nodes = serve_pods(self._plane), self._plane.list("v1", "Node")
            decisions = [entry for entry in self._replica.logged("Scale") if not entry["object"].startswith("Pod/")]
            for entry in decisions[self._told:]:
                kind, _, name = entry["object"].partition("/")
                print(f"  {entry['message']:15}{name + ': ' if kind == 'Node' else ''}{entry['note']}", flush=True)
            self._told = len(decisions)
            zone_of = {node["metadata"]["name"]: node["metadata"]["labels"][ZONE] for node in nodes}
            running = collections.Counter(zone_of.get(pod["spec"]["nodeName"], "") for pod in pods
                                          if pod["status"]["phase"] == "Running")
            if running.total() != len(pods) or not is_over(len(pods), len(nodes)):
                return False
            print(f"{len(pods)} pods on {len(nodes)} nodes", *(f"{zone}: {count}" for zone, count in sorted(running.items())),
                  sep="  ")
            return True

        wait_for("the cluster to settle", look, seconds=120, pause=0.3)


def main() -> None:
    print("Starting etcd, kube-apiserver and kube-controller-manager on loopback", flush=True)
    with ControlPlane() as plane:
        plane.start_controllers()
        install_crds(plane)
        config = plane.write_kubeconfig("account", {"token": grant(plane, "schedule", "autoscale", "simulated")})
        print("\n$ kubestow run", *FLAGS, "&")
        with Replica(config, *FLAGS) as replica:
            narrator = Narrator(plane, replica.await_ready())
            narrator.kubectl("apply", "-f", str(EXAMPLE))
            narrator.follow(lambda pods, _: pods == 36)
            narrator.kubectl("scale", "deployment/web", "--replicas=12")
            narrator.follow(lambda pods, nodes: (pods, nodes) == (12, 3))


if __name__ == "__main__":
    main()
