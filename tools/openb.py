"""Converts the openb trace of a GPU cluster at Alibaba to a List of Nodes and pending Pods.

The trace comes with Weng et al., "Beware of Fragmentation", USENIX ATC 2023, in the repository
hkust-adsl/kubernetes-scheduler-simulator (data/csv, Apache-2.0). All pods are made pending at once,
and a share of a GPU is rounded up to a whole one, since Kubernetes has no smaller unit.
"""

import argparse
import csv
import json
import sys
from pathlib import Path

from control_plane import Object


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def resources(row: dict[str, str], gpu_column: str) -> dict[str, str]:
    gpus = {"nvidia.com/gpu": row[gpu_column]} if int(row[gpu_column]) else {}
    return {"cpu": row["cpu_milli"] + "m", "memory": row["memory_mib"] + "Mi", **gpus}


def read_nodes(folder: Path) -> list[Object]:
    return [{"apiVersion": "v1", "kind": "Node",
             "metadata": {"name": row["sn"], "labels": {"kubernetes.io/hostname": row["sn"]}},
             "status": {"capacity": {**resources(row, "gpu"), "pods": "110"}}}
            for row in read_rows(folder / "openb_node_list_all_node.csv")]


def read_pods(folder: Path) -> list[Object]:
    return [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": row["name"], "namespace": "default"},
             "spec": {"containers": [{"name": "main", "image": "pause", "resources": {"limits": resources(row, "num_gpu")}}]}}
            for row in read_rows(folder / "openb_pod_list_default.csv")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds the node list and the default pod list")
    trace = parser.parse_args().folder
    json.dump({"apiVersion": "v1", "kind": "List", "items": read_nodes(trace) + read_pods(trace)}, sys.stdout)
