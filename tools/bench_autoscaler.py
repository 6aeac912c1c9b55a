"""One decision of `run --autoscale` on a cluster too large for a real control plane here, from a server of fixed lists."""

import collections
import http.server
import itertools
import json
import re
import threading
import time
import urllib.parse
from pathlib import Path

from control_plane import Object, collection_path, wait_for
from generated_cluster import ZONE, app_of, deployment, generate_cluster
from measure import Scoreboard
from replica import Replica

CREATED = "2026-01-01T00:00:00Z"
DECISIONS = 5


def owned_by(kind: str, name: str) -> Object:
    return {"ownerReferences": [{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True}]}


def full_cluster() -> list[Object]:
    """Each node has just the CPU that its pods request, and each pod a ReplicaSet and a Deployment."""
    items = generate_cluster(5000, 150_000, 1000, "mixed")
    nodes, pods = items[:5000], items[5000:]
    used: collections.Counter[str] = collections.Counter()
    for app, group in itertools.groupby(pods, app_of):
        replicas = list(group)
        owner = deployment(app, len(replicas), {key: value for key, value in replicas[0]["spec"].items() if key != "nodeName"})
        items += [owner, {**owner, "kind": "ReplicaSet", "metadata": {**owner["metadata"], **owned_by("Deployment", app)}}]
        for pod in replicas:
            pod["metadata"].update(owned_by("ReplicaSet", app))
            pod["status"] = ({"phase": "Running", "podIP": "192.0.2.1"} if "nodeName" in pod["spec"] else
                             {"phase": "Pending",
                              "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]})
            used[pod["spec"].get("nodeName")] += int(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"][:-1])
    groups = {}
    for node in nodes:
        size, labels = node["status"]["capacity"], node["metadata"]["labels"]
        name = labels["kubestow.dev/node-group"] = f"{size['cpu']}-{size['memory'].lower()}-{labels[ZONE]}"
        groups[name] = {"zones": [labels[ZONE]], "allocatable": size, "hourlyCost": int(size["cpu"]) / 20}
        node["status"]["allocatable"] = {**size, "cpu": f"{used[node['metadata']['name']]}m"}
    items += [{"apiVersion": "kubestow.dev/v1", "kind": "NodeGroup", "metadata": {"name": name}, "spec": spec}
              for name, spec in groups.items()]
    for number, item in enumerate(items):
        item["metadata"].update(uid=f"00000000-0000-0000-0000-{number:012}", resourceVersion="1", creationTimestamp=CREATED)
    return items


def fixed_api_server(items: list[Object]) -> http.server.ThreadingHTTPServer:
    def as_list(members: list[Object]) -> bytes:
        return json.dumps({"kind": "List", "metadata": {"resourceVersion": "1"}, "items": members}).encode()

    by_path = collections.defaultdict(list)
    for item in items:
        by_path[collection_path(item["apiVersion"], item["kind"])].append(item)
    bodies = {path: as_list(members) for path, members in by_path.items()}
    bodies["/apis/kubestow.dev"] = b'{"versions": [{"version": "v1"}]}'
    bodies["/apis/kubestow.dev/v1"] = b'{"resources": [{"name": "nodegroups", "kind": "NodeGroup"}]}'

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urllib.parse.urlsplit(self.path)
            watch = re.search(r"timeoutSeconds=(\d+)", url.query)
            self.send_response(200)
            self.end_headers()
            if watch:
                time.sleep(int(watch[1]))
            else:
                self.wfile.write(bodies.get(url.path, as_list([])))

        def log_message(self, *_: object) -> None:
            pass

    http.server.ThreadingHTTPServer.request_queue_size = 128
    return http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def one_decision(scratch: Path, board: Scoreboard) -> None:
    print("One decision of the autoscaler, on 5,000 full nodes with 150,000 running and 1,000 pending pods with mixed rules")
    items = full_cluster()
    with fixed_api_server(items) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        scratch.write_text(json.dumps({
            "current-context": "fixed", "contexts": [{"name": "fixed", "context": {"cluster": "fixed"}}],
            "clusters": [{"name": "fixed", "cluster": {"server": f"http://127.0.0.1:{server.server_address[1]}"}}]}))
        with Replica(scratch, "--autoscale", "--provider=simulated", "--dry-run", "--scan-interval=1s") as replica:
            totals = [0.0]
            for count in range(1, DECISIONS + 1):
                wait_for("a decision", lambda: replica.metric("decision_seconds_count") >= count, pause=0.2)
                totals.append(replica.metric("decision_seconds_sum"))
            seconds = sorted(later - earlier for earlier, later in itertools.pairwise(totals))
            board.report(f"{sum(item['kind'] == 'Deployment' for item in items)} Deployments; "
                         f"{replica.metric('scaled_up_nodes_total'):.0f} nodes, {len(replica.logged('NotTriggerScaleUp'))} pods "
                         f"left out; {seconds[DECISIONS // 2]:.2f} s (at worst {seconds[-1]:.2f} s), "
                         f"{replica.megabytes():.0f} MB",
                         "1 s", seconds[DECISIONS // 2] < 1)
        server.shutdown()
