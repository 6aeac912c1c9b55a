"""Updates the instance type table from the output of `aws ec2 describe-instance-types`.

Types that the input lacks, and columns that EC2 does not report, keep their values.
"""

import argparse
import csv
import json
from pathlib import Path
from typing import Any

COLUMNS = ["name", "arch", "vcpus", "memory_mib", "gpus", "gpu_vendor", "enis", "ipv4_per_eni", "prefixes",
           "branch_enis", "max_pods", "usd_per_hour"]
UNKNOWN = "-"


def described_columns(item: dict[str, Any]) -> dict[str, object]:
    network = item["NetworkInfo"]
    # The CNI uses only the default network card.
    cards = {card["NetworkCardIndex"]: card for card in network.get("NetworkCards", [])}
    default_card = cards.get(network.get("DefaultNetworkCardIndex", 0), network)
    gpus = item.get("GpuInfo", {}).get("Gpus", [])
    is_arm = any(name.startswith("arm64") for name in item["ProcessorInfo"]["SupportedArchitectures"])
    return {"name": item["InstanceType"], "arch": "arm64" if is_arm else "amd64",
            "vcpus": item["VCpuInfo"]["DefaultVCpus"], "memory_mib": item["MemoryInfo"]["SizeInMiB"],
            "gpus": sum(gpu.get("Count", 0) for gpu in gpus),
            "gpu_vendor": gpus[0]["Manufacturer"].lower() if gpus else UNKNOWN,
            "enis": default_card["MaximumNetworkInterfaces"], "ipv4_per_eni": network["Ipv4AddressesPerInterface"],
            "prefixes": "yes" if item.get("Hypervisor") == "nitro" or item.get("BareMetal") else "no"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("described", type=Path, help="the JSON that the AWS CLI printed")
    parser.add_argument("--prices", type=Path, help="CSV lines of type and hourly price, without a header")
    parser.add_argument("--table", type=Path, default=Path(__file__).parent.parent / "data/instance-types.txt")
    args = parser.parse_args()

    lines = args.table.read_text().splitlines()
    rows = {line.split()[0]: dict(zip(COLUMNS, line.split())) for line in lines if not line.startswith("#")}
    for item in json.loads(args.described.read_bytes())["InstanceTypes"]:
        fresh = {column: str(value) for column, value in described_columns(item).items()}
        row = rows.setdefault(fresh["name"], dict.fromkeys(COLUMNS, UNKNOWN))
        if (row["enis"], row["ipv4_per_eni"]) != (fresh["enis"], fresh["ipv4_per_eni"]):
            row["max_pods"] = UNKNOWN  # It was published for other limits.
        row.update(fresh)
    if args.prices:
        for name, price in filter(None, csv.reader(args.prices.read_text(encoding="utf-8-sig").splitlines())):
            if name not in rows:
                parser.error(f"{args.prices}: {name} is not an instance type")
            rows[name]["usd_per_hour"] = repr(float(price))
    header = [line for line in lines if line.startswith("#")]
    args.table.write_text("\n".join([*header, *(" ".join(rows[name].values()) for name in sorted(rows))]) + "\n")


if __name__ == "__main__":
    main()
