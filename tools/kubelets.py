"""Stands in for the kubelets and the pod garbage collector of a control plane that has neither."""

import contextlib
import time
from collections.abc import Callable

from control_plane import ApiError, ControlPlane, Object, path_of


def serve_pods(plane: ControlPlane, starts: Callable[[Object], bool] = lambda _: True) -> list[Object]:
    """Starts each bound pod that `starts`, and ends those that are deleted or have lost their node. Returns them as they were."""
    pods = plane.list("v1", "Pod")
    nodes = {node["metadata"]["name"] for node in plane.list("v1", "Node")}
    for pod in (each for each in pods if "nodeName" in each["spec"]):
        with contextlib.suppress(ApiError):  # it has gone meanwhile
            if "deletionTimestamp" in pod["metadata"] or pod["spec"]["nodeName"] not in nodes:
                plane.delete(pod)
            elif pod["status"]["phase"] == "Pending" and starts(pod):
                plane.request("PATCH", path_of(pod) + "/status", {"status": {
                    "phase": "Running", "podIP": "192.0.2.1", "conditions": [
                        {"type": "Ready", "status": "True", "lastTransitionTime": time.strftime("%FT%TZ", time.gmtime())}]}})
    return pods
