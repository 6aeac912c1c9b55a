"""Rewrites the tables of EC2 labels, GCE machine types and Azure sizes from the public projects that they credit.

FOLDER holds a git clone of each project in SOURCES, named OWNER+NAME. The files are read from each clone's HEAD.
"""

import argparse
import csv
import json
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

import yaml

SOURCES = {"karpenter": "aws/karpenter-provider-aws", "spot": "alexei-led/spotinfo",
           "calculator": "Cyclenerd/google-cloud-pricing-cost-calculator", "gke": "GoogleCloudPlatform/cluster-autoscaler",
           "autoscaler": "kubernetes/autoscaler", "disks": "kubernetes-sigs/azuredisk-csi-driver",
           "azure": "Azure/karpenter-provider-azure"}
EC2_LABELS = ["category", "generation", "cpu-manufacturer", "cpu-sustained-clock-speed-mhz", "hypervisor",
              "encryption-in-transit-supported", "network-bandwidth", "ebs-bandwidth", "local-nvme", "gpu-name",
              "gpu-manufacturer", "gpu-count", "gpu-memory", "accelerator-name", "accelerator-manufacturer",
              "accelerator-count"]
EC2_DEVICES = ["aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "vpc.amazonaws.com/efa"]
Row = list[object]


class Clones:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def git(self, source: str, *arguments: str) -> str:
        clone = self.folder / SOURCES[source].replace("/", "+")
        return subprocess.run(["git", "-C", clone, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    def read(self, source: str, path: str) -> str:
        return self.git(source, "show", f"HEAD:{path}")

    def credit(self, source: str, facts: str) -> str:
        return f"  {SOURCES[source]} {self.git(source, 'log', '-1', '--format=%h, %cs').strip()}: {facts}"


def write_table(path: Path, comments: list[str], columns: list[str], rows: Iterable[Row]) -> None:
    lines = [f"# {comment}" for comment in [*comments, 'tools/refresh_machine_tables.py writes this file. "-" means unknown '
                                            "or absent.", " ".join(columns)]]
    lines += sorted(" ".join("-" if cell in (None, "") else str(cell) for cell in row) for row in rows)
    path.write_text("\n".join(lines) + "\n")


def write_ec2(clones: Clones, root: Path) -> None:
    page = clones.read("karpenter", "website/content/en/preview/reference/instance-types.md")
    types = {section.split("`")[0]: dict(re.findall(r"^ \|([^|]+)\|([^|]*)\|$", section, re.MULTILINE))
             for section in page.split("### `")[1:]}
    savings = json.loads(clones.read("spot", "internal/spot/data/spot-advisor-data.json"))["spot_advisor"]["us-east-1"]["Linux"]
    write_table(root / "data/ec2-labels.txt",
                ["The EC2 types that Karpenter offers, with the values of its karpenter.k8s.aws/instance-* labels. From:",
                 clones.credit("karpenter", "labels and devices"),
                 clones.credit("spot", "the spot discount in us-east-1, from AWS's Spot Instance Advisor")],
                ["name", "spot_percent_off", *EC2_DEVICES, *EC2_LABELS],
                ([name, savings.get(name, {}).get("s"), *(facts.get(device) for device in EC2_DEVICES),
                  *(facts.get(f"karpenter.k8s.aws/instance-{label}") for label in EC2_LABELS)] for name, facts in types.items()))
    resources = ["cpu", "memory", "pods", "ephemeral-storage"]
    write_table(root / "tests/unit/karpenter-allocatable.txt",
                ["The allocatable resources that Karpenter publishes for AL2023 with default settings. From:",
                 clones.credit("karpenter", "all columns")],
                ["name", *resources], ([name, *(facts[each] for each in resources)] for name, facts in types.items()))


def write_gce(clones: Clones, root: Path) -> None:
    config = clones.read("gke", "pkg/cloudprovider/gke/machinetypes/deprecated_machine_types_config.go")
    arm_families = re.findall(r'name: +"(\w+)",\s+systemArchitecture: +gce\.Arm64', config)
    models = dict(re.findall(r'(Nvidia\w+) += "([^"]+)"', clones.read("gke", "pkg/cloudprovider/gke/labels/system_labels.go")))
    gpus = {section.split('"')[0]: (found[2], models[found[1]]) for section in config.split('NewMachineTypeInfo("')[1:]
            if (found := re.search(r"withGpuOverride\((\w+), (\d+)\)", section))}
    prices = yaml.load(clones.read("calculator", "pricing.yml"), yaml.CSafeLoader)["compute"]["instance"]
    rows: list[Row] = []
    for item in csv.DictReader(clones.read("calculator", "tools/machinetypes.csv").splitlines(), delimiter=";"):
        name = item["NAME"]
        cost = prices.get(name, {}).get("cost", {}).get("us-central1", {})
        rows.append([name, "arm64" if name.split("-")[0] in arm_families else "amd64", item["CPUS"],
                     round(float(item["MEMORY_GB"]) * 1024), "yes" if item["SHARED_CPU"] == "True" else "no",
                     *gpus.get(name, (0, None)), *(round(cost.get(key, 0), 6) or None for key in ("hour", "hour_spot"))])
    write_table(root / "data/gce-machine-types.txt",
                ["GCE machine types. Prices are indicative: us-central1, Linux, without disks or discounts. From:",
                 clones.credit("calculator", "hardware and prices"), clones.credit("gke", "architectures and GPUs")],
                ["name", "arch", "vcpus", "memory_mib", "shared_core", "gpus", "gpu_model", "usd_per_hour",
                 "spot_usd_per_hour"], rows)


def write_azure(clones: Clones, root: Path) -> None:
    sizes = re.findall(r'InstanceType: "(\S+)",.*?VCPU: +(\d+),\s+MemoryMb: +(\d+),\s+GPU: +(\d+),\s+Architecture: "(\w+)"',
                       clones.read("autoscaler", "cluster-autoscaler/cloudprovider/azure/azure_instance_types.go"), re.DOTALL)
    disks = dict(re.findall(r'"(\S+)": +(\d+),', clones.read("disks", "pkg/azuredisk/azure_dd_max_disk_count.go")))
    region = clones.read("azure", "pkg/providers/pricing/zz_generated.pricing.go").split('["eastus"] =')[1].split("\t}")[0]
    prices = {name: float(price) for name, price in re.findall(r'"(\S+)": +([\d.]+),', region)}
    supported = yaml.safe_load(clones.read("azure", "pkg/utils/supported-gpus.yaml"))
    write_table(root / "data/azure-vm-sizes.txt",
                ["Azure VM sizes. Prices are indicative: eastus, on demand, Linux. Memory is cut to whole GiB. From:",
                 clones.credit("autoscaler", "hardware"), clones.credit("disks", "disk limits"),
                 clones.credit("azure", "prices, and the vendors of the GPUs that it supports")],
                ["name", "arch", "vcpus", "memory_mib", "gpus", "gpu_vendor", "max_data_disks", "usd_per_hour"],
                ([name, arch, vcpus, memory, gpus, supported.get(name.lower(), {}).get("gpu"), disks.get(name.upper()),
                  prices.get(name) or None] for name, vcpus, memory, gpus, arch in sizes if int(memory) > 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="SOURCES: " + ", ".join(SOURCES.values()))
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    clones = Clones(parser.parse_args().folder)
    for write in (write_ec2, write_gce, write_azure):
        write(clones, Path(__file__).parent.parent)


if __name__ == "__main__":
    main()
