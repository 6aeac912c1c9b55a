"""Short ways to write the objects of the live tests, and to wait for what becomes of them."""

import contextlib

from control_plane import ApiError, path_of, wait_for
from generated_cluster import HOST, ZONE
from product import make


def node(name, zone, cpu="4", labels=None, address=None, memory="16Gi", **spec):
    status = {"capacity": {"cpu": cpu, "memory": memory, "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}
    if address:
        status["addresses"] = [{"type": "InternalIP", "address": address}]
    return make("v1", "Node", name, labels={HOST: name, ZONE: zone, **(labels or {})}, spec=spec, status=status)


def pod_spec(cpu="100m", **spec):
    return {"containers": [{"name": "main", "image": "pause", "resources": {"requests": {"cpu": cpu}}}], **spec}


def pod(name, cpu="100m", **spec):
    return make("v1", "Pod", name, "default", {"app": name}, spec=pod_spec(cpu, **{"schedulerName": "kubestow", **spec}))


def workload(name, replicas, kind="Deployment", namespace="default", **spec):
    return make("apps/v1", kind, name, namespace, spec={
        **({} if replicas is None else {"replicas": replicas}), "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod_spec(**spec)}})


def budget(app, namespace="default", **spec):
    return make("policy/v1", "PodDisruptionBudget", app, namespace, spec={"selector": {"matchLabels": {"app": app}}, **spec})


def stored(plane, item):
    try:
        return plane.request("GET", path_of(item))
    except ApiError:
        return None


def condition(item, kind="PodScheduled"):
    return next((each for each in item["status"].get("conditions", []) if each["type"] == kind), {})


def await_node(plane, item):
    return wait_for(f"a node for {item['metadata']['name']}", lambda: stored(plane, item)["spec"].get("nodeName"), 30, 0.02)


def await_failure(plane, item, containing=""):
    def message():
        text = condition(stored(plane, item)).get("message", "")
        return containing in text and text

    return wait_for(f"{item['metadata']['name']} to fail with '{containing}'", message, 30, 0.02)


def await_events(plane, reason, containing=""):
    return wait_for(f"the event {reason}", lambda: [each for each in plane.list("v1", "Event")
                                                    if each["reason"] == reason and containing in each["message"]], 30, 0.05)


def clear(plane, kinds):
    def is_empty():
        for kind in kinds:
            for item in plane.list(*kind):
                if item["metadata"].get("finalizers"):
                    with contextlib.suppress(ApiError):  # it has gone meanwhile
                        plane.request("PATCH", path_of(item), {"metadata": {"finalizers": None}})
            plane.delete_all(*kind)
        return not any(plane.list(*kind) for kind in kinds)

    wait_for("an empty cluster", is_empty)


def node_pool(name, limits=None, **node_spec):
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    return make("karpenter.sh/v1", "NodePool", name, spec={
        "limits": limits or {}, "template": {"spec": {"nodeClassRef": reference, "requirements": [], **node_spec}}})


def install_open_crd(plane, group, kind, plural, scope="Cluster"):
    """A stand-in for another project's CRD, which takes any fields."""
    plane.create(make("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec={
        "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]}))
    plane.kubectl("wait", "--for=condition=Established", f"crd/{plural}.{group}")
